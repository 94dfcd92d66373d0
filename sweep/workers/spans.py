"""Runs by the range, so that the driver does nothing for each single one.

A worker works out each run's seed and id for itself, and answers with whole columns.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.methods.record import NO_HITS, Outcome
from sweep.spec import ids
from sweep.spec.columns import JUDGING_PHASES, Columns, Row, as_columns
from sweep.workers.jobs import Job, granted


@dataclass(frozen=True)
class SweepFacts:
    """What all blocks share."""

    seed: int
    with_success: frozenset[str]
    with_truth: frozenset[str]


@dataclass(frozen=True, eq=False)
class BlockRecipe:
    """A block's runs: all repetitions of the first problem, then of the second, and so on."""

    entry: str
    config_id: str
    settings: Settings
    budget: Budget
    sweep: SweepFacts
    phase: str
    attempt: int  # As it goes into the seeds.
    problems: list[str]
    repetitions: range
    seed_owner: Settings | None  # Of a trial that has seeds of its own.

    def job(self, position: int) -> Job:
        problem = self.problems[position // len(self.repetitions)]
        repetition = self._repetition(position)
        seed = ids.run_seed(
            self.sweep.seed, self.phase, self.attempt, problem, repetition, self.seed_owner
        )
        run_id = ids.run_id(self.config_id, seed, self.budget)
        confirming = self.phase in JUDGING_PHASES
        return Job(self.entry, self.settings, problem, confirming, seed, self.budget, run_id)

    def row(self, position: int, job: Job, outcome: Outcome) -> Row:
        """The columns in which this run can differ from the others."""
        row: Row = {
            **outcome,
            **granted(job.budget, outcome),  # A run that died has not said.
            "run_id": job.run_id,
            "problem": job.problem,
            "repetition": self._repetition(position),
            "seed": job.seed,
        }
        if job.problem not in self.sweep.with_success:
            row |= NO_HITS
        if job.problem not in self.sweep.with_truth:
            row["recovered"] = None
        return row

    def _repetition(self, position: int) -> int:
        return self.repetitions[position % len(self.repetitions)]


@dataclass(frozen=True, eq=False)
class GivenJobs:
    """Runs that are no rows of the sweep."""

    jobs: Sequence[Job]

    @property
    def entry(self) -> str:
        return self.jobs[0].entry

    def job(self, position: int) -> Job:
        return self.jobs[position]

    def row(self, position: int, job: Job, outcome: Outcome) -> Row:
        return dict(outcome)


Recipe = BlockRecipe | GivenJobs  # Some numbered runs of one entry.


class Span(NamedTuple):
    """Consecutive runs of a recipe."""

    recipe: Recipe
    positions: range

    def part(self, start: int, stop: int | None) -> "Span":
        return Span(self.recipe, self.positions[start:stop])

    def singles(self) -> Iterator["Span"]:
        return (self.part(at, at + 1) for at in range(len(self.positions)))

    def first_job(self) -> Job:
        return self.recipe.job(self.positions[0])


class Ended(NamedTuple):
    span: Span
    columns: Columns


def batch_of(jobs: Sequence[Job]) -> list[Span]:
    return [Span(GivenJobs(jobs), range(len(jobs)))]


def runs_in(spans: Iterable[Span]) -> int:
    return sum(len(span.positions) for span in spans)


def split(spans: Iterable[Span], runs: int) -> tuple[list[Span], list[Span]]:
    """So many runs from the front, and the rest."""
    front, rest = [], []
    for span in spans:
        taken = min(runs, len(span.positions))
        runs -= taken
        if taken:
            front.append(span.part(0, taken))
        if taken < len(span.positions):
            rest.append(span.part(taken, None))
    return front, rest


def columns_of(spans: Iterable[Span], outcomes: Sequence[Outcome]) -> list[Columns]:
    """From the outcomes of the first runs, for each span that has any."""
    remaining = iter(outcomes)
    return [
        as_columns([recipe.row(at, recipe.job(at), next(remaining)) for at in positions])
        for recipe, positions in split(spans, len(outcomes))[0]
    ]
