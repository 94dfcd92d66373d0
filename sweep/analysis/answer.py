"""What a sweep has found, as typed records."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sweep.analysis.scores import Scores, side_by_side
from sweep.methods.adapting import Budget
from sweep.methods.method import Abilities, Settings
from sweep.spec.objectives import Objective

Role = Literal["winner", "baseline"]
Verdict = Literal["better", "worse", "cannot tell", "same", "unconfirmed"]

MOST_FAILED = 0.1  # Settings that fail in a larger share of their runs are never recommended.


@dataclass(frozen=True)
class Interval:
    """A mean score with its 95% interval, which one run a problem cannot give."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Difference(Interval):
    p: float | None  # None where every seed gave the same difference.


@dataclass(frozen=True)
class ByProblem:
    wins: int
    ties: int
    losses: int
    carried_by: str | None  # The problem without which the verdict falls.


@dataclass(frozen=True)
class Judgement:
    """One configuration against another."""

    verdict: Verdict
    difference: Difference | None = None
    effect: str | None = None
    repetitions_needed: int | None = None
    by_problem: ByProblem | None = None
    effect_without_carrier: str | None = None
    negligible: bool = False  # A `cannot tell` whose whole interval is too small to matter.
    needs_more_rows: bool = False  # One that no number of seeds would settle, on these test rows.
    has_failed_side: bool = False  # Whether all runs of a side failed, so that no size holds.
    repetitions: int | None = None  # The runs per problem that it rests on.

    @property
    def words(self) -> str:
        """The verdict, as a table has it."""
        return "too small to matter" if self.negligible else self.verdict


@dataclass(frozen=True)
class Spending:
    """A configuration's confirmation runs. The means leave out the failed ones."""

    runs: int
    failed: int
    evaluations: float | None  # None also for a method that counts none.
    cpu_seconds: float | None
    undefined: int = 0  # Runs that took the worst score, as their test error is not finite.
    budget: int | None = None  # The evaluations that each was granted.

    @property
    def all_failed(self) -> bool:
        return self.failed + self.undefined == self.runs > 0


@dataclass(frozen=True)
class Reliability:
    """A configuration's runs in all phases."""

    runs: int = 0
    failed: int = 0

    @property
    def is_failing(self) -> bool:
        return self.failed > MOST_FAILED * self.runs


@dataclass(frozen=True)
class Conduct:
    """How an entry's runs kept to the rules, in all phases."""

    runs: int = 0
    overruns: int = 0  # Runs that took over 10% more than their seconds.
    longest_seconds: float | None = None
    formula_faults: int = 0  # Runs whose formula could not be stored.
    formula_fault: str | None = None  # One of the reasons.
    shows_progress: bool = True  # Whether a trace has more than the final model.


@dataclass(frozen=True, eq=False)
class Side:
    """An entry's winner or its baseline."""

    role: Role
    config_id: str
    settings: Settings
    varied: Settings
    task: Settings  # Function set, terminals, fitness and size limits, as far as they are known.
    spending: Spending
    score: Interval | None  # In confirmation, once that is complete.
    scores: Scores | None  # Those of its runs there.
    failed: dict[str, int]  # How many of those failed, by problem.
    reliability: Reliability

    @property
    def result(self) -> Interval | None:
        """Its score, unless that only stands in for failed runs."""
        return None if self.spending.all_failed else self.score


def scores_of(sides: dict[str, Side]) -> dict[str, Scores]:
    """Those that have any, ready to be set against each other."""
    scores = {name: side.scores for name, side in sides.items() if side.scores}
    return dict(zip(scores, side_by_side(list(scores.values())), strict=True))


@dataclass(frozen=True)
class Search:
    """How an entry's tuning went."""

    trials: int
    repetitions: int
    effort: int | None  # With it, each trial is one run.
    winner_trial: int | None
    winner_score: float | None
    raced: bool  # Whether a race has named the winner.
    tied_with: list[Settings]
    failed_runs: int
    trials_with_failures: list[Settings]
    only_former_space: bool  # Whether all trials are from before the space or the sampler changed.


@dataclass(frozen=True)
class Ablated:
    """The winner against itself with one setting put back to the baseline's."""

    judgement: Judgement
    own: Settings  # The winner's values of this setting and its companions, where they are on.
    back: Settings  # What they were put back to.
    together_with: list[str]  # The settings that had to change with it.
    failed: int  # Runs, on both sides.


@dataclass(frozen=True)
class OnTheFront:
    """Settings that no other confirmed ones of their entry beat in both objectives."""

    config_id: str
    varied: Settings
    scores: dict[str, Interval]  # By objective, as are the verdicts.
    against_baseline: dict[str, Judgement]  # Empty for the baseline itself.


@dataclass(frozen=True)
class EntryAnswer:
    name: str
    use: str
    launch: dict[str, Any]  # Its `command`, `python` and `depends_on`, where it has them.
    fixed: Settings
    is_tuned: bool
    budget: Budget  # Of each of its runs.
    can: Abilities
    version: str | None  # Of an outside method's packages.
    repeats: bool | None  # Whether such a method repeats under a seed, if that is known.
    conduct: Conduct
    search: Search
    winner: Side | None  # Before the race has ended, the best trial.
    baseline: Side | None
    judgement: Judgement  # The winner against the baseline.
    contender: Side | None  # Which of the two is compared with other entries.
    ablation: dict[str, Ablated]  # By varied setting. Empty unless it is complete.
    awaits_ablation: bool
    front: list[OnTheFront]  # With two objectives, from the best in the first.
    attempts: int

    @property
    def is_confirmed(self) -> bool:
        return self.judgement.verdict != "unconfirmed"

    @property
    def recommended(self) -> Side | None:
        """The settings to use: the winner's if it is confirmed better, and else the baseline's.

        Settings that fail give way to the other side, unless that is an unconfirmed winner.
        """
        return next(itertools.filterfalse(self._may_fail, self._by_preference), None)

    @property
    def passed_over(self) -> list[Side]:
        """The sides that would have been recommended, but for failed runs."""
        return list(itertools.takewhile(self._may_fail, self._by_preference))

    @property
    def _by_preference(self) -> list[Side]:
        if self.judgement.verdict == "better":
            return self.sides
        if self.judgement.verdict in ("worse", "cannot tell"):
            return self.sides[::-1]
        return [self.baseline] if self.baseline else []

    def _may_fail(self, side: Side) -> bool:
        """A baseline that has not run is in doubt once the entry has failed with other settings."""
        if not side.reliability.runs:
            return self.search.failed_runs > 0
        in_confirmation = Reliability(side.spending.runs, side.spending.failed)
        return side.reliability.is_failing or in_confirmation.is_failing or side.spending.all_failed

    @property
    def both(self) -> tuple[Side | None, Side | None]:
        return self.winner, self.baseline

    @property
    def failed_in_confirmation(self) -> int:
        return sum(side.spending.failed for side in self.sides)

    @property
    def sides(self) -> list[Side]:
        """Winner and baseline, or the winner alone where it is the baseline."""
        sides = [side for side in self.both if side]
        return sides[:1] if len({side.config_id for side in sides}) == 1 else sides

    def name_of(self, side: Side) -> str:
        """As a table calls it: with its role, unless winner and baseline are one."""
        return f"{self.name} {side.role}" if len(self.sides) > 1 else self.name


@dataclass(frozen=True)
class Comparison:
    """Two entries, by their contenders."""

    first: EntryAnswer
    second: EntryAnswer
    judgement: Judgement
    unlike: list[str]  # The task settings in which they differ.

    @property
    def given_unlike(self) -> list[str]:
        """Those of `unlike` that tuning did not choose."""
        sides = self.first.contender, self.second.contender
        return [key for key in self.unlike if not any(s and key in s.varied for s in sides)]


@dataclass(frozen=True)
class Standing:
    """The figures of an entry's contender in confirmation. None is one that it does not have."""

    recovered: float | None  # A share of the runs on problems whose true formula is known.
    accurate: float
    test_r2: float | None
    test_error: float  # The geometric mean.
    size: float | None
    cpu_seconds: float | None
    evaluations: float | None


@dataclass(frozen=True)
class Friedman:
    statistic: float
    p: float


@dataclass(frozen=True)
class RankedPair:
    """Two entries across problems, the one with the better mean rank first."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    p: float  # Wilcoxon's.
    p_holm: float
    verdict: Verdict  # On problems like these.
    negligible: bool = False  # Whether they differ by too little to matter on every problem.


@dataclass(frozen=True)
class Ranking:
    mean_ranks: dict[str, float]  # The best first.
    problems: int
    alike: list[list[str]]  # Groups of problems that are one at heart, and count as one below.
    seen_in_tuning: list[str]
    unseen_problems: int
    tested_problems: int  # The unseen ones if the ranking generalises, and else all.
    generalises: bool  # Whether the tests can speak of problems like these.
    friedman: Friedman | None
    pairs: list[RankedPair]


@dataclass(frozen=True)
class Failure:
    """The runs of an entry that failed in one way."""

    algorithm: str
    failure: str
    runs: int
    run_id: str  # One of them.


class Pairs(NamedTuple):
    """The pairs of entries. They grow with the square, so they are judged only on demand."""

    repetitions: set[int]  # The runs per problem that their verdicts rest on.
    judge: Callable[[], list[Comparison]]


@dataclass(frozen=True)
class Answer:
    objectives: list[Objective]
    budget: Budget  # The one that the sweep names. Of several, the one that this answer is for.
    budgets: int  # How many it names.
    problems: list[str]  # Those that confirmation judges on.
    tuning_problems: list[str]
    noise: dict[str, float]  # By problem, where there is any.
    tables: list[str]  # The problems that are data files.
    with_repeated_inputs: list[str]  # Tables whose test rows repeat the inputs of training rows.
    confirm: int  # The most runs per problem.
    finished: bool
    runs: int
    planned_runs: int | None
    failed_runs: int
    failures: list[Failure]  # The most frequent.
    entries: dict[str, EntryAnswer]
    pairs: Pairs
    rank: Callable[[], Ranking] | None  # Once two or more entries are all confirmed.
    standings: dict[str, Standing]  # By entry, once all are confirmed.
    cpus: dict[str, int]  # How many timed runs each kind of processor made.

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return self.pairs.judge()

    @cached_property
    def ranking(self) -> Ranking | None:
        return self.rank() if self.rank else None

    @property
    def objective(self) -> Objective:
        """The first, by which winners are chosen and judged."""
        return self.objectives[0]

    @property
    def attempts(self) -> int:
        return max(entry.attempts for entry in self.entries.values())

    @property
    def repetitions(self) -> list[int]:
        """The runs per problem that its verdicts rest on, each number once."""
        own = {count for each in self.entries.values() if (count := each.judgement.repetitions)}
        return sorted(own | self.pairs.repetitions)

    @property
    def contenders(self) -> dict[str, Side]:
        """By entry, of those that are confirmed."""
        return {name: entry.contender for name, entry in self.entries.items() if entry.contender}

    @property
    def is_confirmed(self) -> bool:
        return all(entry.is_confirmed for entry in self.entries.values())
