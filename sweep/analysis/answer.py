"""What a sweep has found, as typed records."""

from dataclasses import dataclass
from typing import Literal

import engine
from sweep.methods.method import Settings
from sweep.spec.objectives import Objective

Role = Literal["winner", "baseline"]
Verdict = Literal["better", "worse", "cannot tell", "same", "unconfirmed"]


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


@dataclass(frozen=True)
class Spending:
    """A configuration's confirmation runs. The means leave out the failed ones."""

    runs: int
    failed: int
    evaluations: float | None
    cpu_seconds: float | None


@dataclass(frozen=True, eq=False)
class Side:
    """An entry's winner or its baseline."""

    role: Role
    config_id: str
    settings: Settings
    varied: Settings
    task: Settings  # Function set, terminals, fitness and size limits, as they held.
    spending: Spending
    score: Interval | None  # In confirmation, once that is complete.
    run_scores: dict[str, engine.Floats]  # Those of its runs there, by problem.


@dataclass(frozen=True)
class Search:
    """How an entry's tuning went."""

    trials: int
    repetitions: int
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
class EntryAnswer:
    name: str
    use: str
    fixed: Settings
    search: Search
    winner: Side | None  # Before the race has ended, the best trial.
    baseline: Side | None
    judgement: Judgement  # The winner against the baseline.
    contender: Side | None  # Which of the two is compared with other entries.
    ablation: dict[str, Ablated]  # By varied setting. Empty unless it is complete.
    awaits_ablation: bool

    @property
    def is_confirmed(self) -> bool:
        return self.judgement.verdict != "unconfirmed"

    @property
    def recommended(self) -> Side | None:
        """The settings to use: the winner's if it is confirmed better, and else the baseline's."""
        return self.winner if self.judgement.verdict == "better" else self.baseline

    @property
    def sides(self) -> list[Side]:
        """Winner and baseline, or the winner alone where it is the baseline."""
        sides = [side for side in (self.winner, self.baseline) if side]
        return sides[:1] if len({side.config_id for side in sides}) == 1 else sides


@dataclass(frozen=True)
class Comparison:
    """Two entries, by their contenders."""

    first: EntryAnswer
    second: EntryAnswer
    judgement: Judgement
    unlike: list[str]  # The task settings in which they differ.


@dataclass(frozen=True)
class Failure:
    """The runs of an entry that failed in one way."""

    algorithm: str
    failure: str
    runs: int
    run_id: str  # One of them.


@dataclass(frozen=True)
class Answer:
    objective: Objective
    budget: int
    problems: list[str]
    confirm: int
    finished: bool
    attempts: int
    runs: int
    planned_runs: int | None
    failed_runs: int
    failures: list[Failure]  # The most frequent.
    entries: dict[str, EntryAnswer]
    comparisons: list[Comparison]
