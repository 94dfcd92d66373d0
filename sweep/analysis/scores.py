"""A configuration's scores, with all the luck that is in them.

On a known law, each seed draws its own rows, so the seeds' spread tells all. On a table, every seed
meets the same test rows, and their luck never averages out. A jackknife measures it: each run also
has its test error without each block of those rows.

One row can hold nearly all of a formula's error. Other rows could then give a far lower error, but
only a somewhat higher one. So each block is both dropped and doubled, and each end of an interval
takes the changes in its own direction.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine import Floats
from sweep.data.jackknife import BLOCKS
from sweep.spec.columns import Row
from sweep.spec.looks import share_of
from sweep.spec.objectives import WORST_SCORE, Objective, log_errors
from sweep.store.manifest import Manifest

_HUGE = 1e100  # It stands for an error that is not finite.
_RELATIVE_ROUNDING = 1e-13

UNDEFINED = "count(*) FILTER (failure IS NULL AND test_nmse IS NULL) AS undefined"


def scores_sql(column: str = "score") -> str:
    """What a `ScoreReader` needs of a configuration's runs on one problem."""
    return f"""
    list({column} ORDER BY round NULLS FIRST, repetition) AS scores,
    list(failure IS NOT NULL ORDER BY round NULLS FIRST, repetition) AS failures,
    count(*) AS runs, count(failure) AS failed, {UNDEFINED},
    list(list_prepend(test_nmse, test_nmse_without) ORDER BY repetition)
        FILTER (test_nmse_without IS NOT NULL) AS errors
    """


class RowLuck(NamedTuple):
    """How the mean score depends on the test rows. Each array has a row for each problem."""

    changes: Floats  # If a block is dropped, and if it is doubled, by block. NaN where unknown.
    assumed: Floats  # The variance where that is unknown.
    freedom: Floats
    test_per_training_row: Floats
    origin: NDArray[np.intp]  # Equal for several splits of one table.
    split: NDArray[np.intp]  # Equal for one split under several names.

    @property
    def is_measured(self) -> bool:
        return not np.isnan(self.changes).any()

    def variances(self, direction: int) -> tuple[Floats, Floats]:
        """What each table adds to the variance of the scores' sum, and its degrees of freedom.

        `direction` is 1 for the upper end of an interval, and -1 for the lower.
        The training rows have luck too. After Nadeau and Bengio (2003), that is the test rows'
        times their number for each training row, and further splits of a table do not lessen it.
        """
        measured = ((direction * self.changes).max(axis=1).clip(0) ** 2).sum(axis=1)
        of_test_rows = np.where(np.isnan(measured), self.assumed, measured)
        _, first, table = np.unique(self.origin, return_index=True, return_inverse=True)
        training = np.bincount(table, np.sqrt(of_test_rows * self.test_per_training_row)) ** 2
        _, leading, split = np.unique(self.split, return_index=True, return_inverse=True)
        test = np.bincount(table[leading], np.bincount(split, np.sqrt(of_test_rows)) ** 2)
        return np.asarray(test + training, float), self.freedom[first]


@dataclass(frozen=True, eq=False)
class Scores:
    """Of one configuration, or the differences of two on shared seeds."""

    runs: Floats  # A row for each problem, and a column for each repetition.
    problems: Sequence[str]
    row_luck: RowLuck | None = None  # None where no score rests on a table's test rows.
    # Of differences: the problems on which one side alone has had the worst score. Scores are
    # clipped there, so the errors may differ by far more.
    clipped: frozenset[str] = frozenset()
    never_worked: tuple[str, ...] = ()  # What the sides are called of which no run has a result.
    worst: float | None = WORST_SCORE  # Of one configuration's, if the objective has one.
    share: float = 1.0  # The part of the 5% that a verdict on these may use: see `spec/looks.py`.
    # Where the objective has no worst score: its sign at each failed run, and 0 at the others.
    unscored: Floats | None = None

    def called(self, name: str) -> "Scores":
        """One configuration's, under the name that a verdict has for it."""
        return replace(self, never_worked=(name,) if self.never_worked else ())

    def mean(self) -> float:
        return float(self.runs.mean())

    @property
    def share_at_worst(self) -> float:
        """The share of the runs whose scores were clipped."""
        return float(np.mean(self.runs == self.worst))

    @property
    def repetitions(self) -> int:
        return int(self.runs.shape[1])

    def __sub__(self, other: Self) -> "Scores":
        """On the repetitions that both have."""
        luck = None
        if self.row_luck and other.row_luck:
            luck = self.row_luck._replace(
                changes=self.row_luck.changes - other.row_luck.changes,
                assumed=self.row_luck.assumed + other.row_luck.assumed,
            )
        repetitions = min(self.repetitions, other.repetitions)
        pair = side_by_side([self._first(repetitions), other._first(repetitions)])
        own, others = (each.runs for each in pair)
        is_clipped = ((own == self.worst) != (others == other.worst)).any(axis=1)
        clipped = frozenset(itertools.compress(self.problems, is_clipped))
        never_worked = self.never_worked + other.never_worked
        share = min(self.share, other.share)
        differences = np.where(np.isclose(own, others, _RELATIVE_ROUNDING, 0), 0.0, own - others)
        return Scores(differences, self.problems, luck, clipped, never_worked, share=share)

    def on(self, problem: str) -> "Scores":
        """Each problem is tested alone, at 5%."""
        return replace(self._of(np.array([self.problems.index(problem)]), [problem]), share=1.0)

    def without(self, problem: str) -> "Scores":
        at = self.problems.index(problem)
        others = [*self.problems[:at], *self.problems[at + 1 :]]
        return self._of(np.delete(np.arange(len(self.problems)), at), others)

    def _of(self, positions: NDArray[np.intp], problems: list[str]) -> "Scores":
        luck = self.row_luck and RowLuck._make(each[positions] for each in self.row_luck)
        clipped = self.clipped.intersection(problems)
        unscored = None if self.unscored is None else self.unscored[positions]
        runs = self.runs[positions]
        return Scores(runs, problems, luck, clipped, (), self.worst, self.share, unscored)

    def _first(self, repetitions: int) -> "Scores":
        unscored = None if self.unscored is None else self.unscored[:, :repetitions]
        return replace(self, runs=self.runs[:, :repetitions], unscored=unscored)


def side_by_side(compared: Sequence[Scores]) -> list[Scores]:
    """With each run that failed without a score as bad as the worst of them all on its problem."""
    failures = [each.unscored for each in compared if each.unscored is not None]
    sign = np.sign(sum(each.sum() for each in failures))
    if not sign:
        return list(compared)
    worst = sign * (sign * np.hstack([each.runs for each in compared])).max(axis=1, keepdims=True)
    return [
        replace(each, runs=np.where(unscored, worst, each.runs))
        for each, unscored in zip(compared, failures, strict=True)
    ]


class TableRuns(NamedTuple):
    """A configuration's runs on one table, as far as the luck of its rows goes."""

    origin: str
    training_rows: int
    test_rows: int
    changes: Floats | None  # As `RowLuck` has them.
    split: str = ""  # A digest of the rows, in the order of their split.

    @classmethod
    def of(cls, origin: str, parts: dict[str, int], errors: Sequence[ArrayLike], runs: int) -> Self:
        """`parts` counts the rows. `errors` has runs' `test_nmse` and then `test_nmse_without`."""
        changes = _changes(np.array(errors, float)).sum(axis=1) / runs if errors else None
        return cls(origin, sum(parts.values()) - parts["test"], parts["test"], changes)


def _changes(errors: Floats) -> Floats:
    """Of each run's score, if each block is dropped, and if it is doubled."""
    errors = np.nan_to_num(errors, nan=_HUGE).clip(1 / _HUGE, _HUGE)
    whole, dropped = errors[:, :1], errors[:, 1:]
    # Doubling a block adds what dropping it takes away, and the other way round as a ratio.
    doubled = np.where(dropped < whole, 2 * whole - dropped, whole * (whole / dropped))
    return _scores(np.array([dropped, doubled])) - _scores(whole)


def _scores(errors: Floats) -> Floats:
    return log_errors(errors.ravel()).reshape(errors.shape)


def row_luck(tables: Sequence[TableRuns | None]) -> RowLuck:
    """`tables` has an item for each problem, which is None for a known law."""
    count = len(tables)
    origins = [each.origin if each else "" for each in tables]
    splits = [each.split if each and each.split else str(at) for at, each in enumerate(tables)]
    luck = RowLuck(
        changes=np.zeros((count, 2, BLOCKS)),
        assumed=np.zeros(count),
        freedom=np.ones(count),
        test_per_training_row=np.zeros(count),
        origin=np.unique(origins, return_inverse=True)[1],
        split=np.unique(splits, return_inverse=True)[1],
    )
    for at, table in enumerate(tables):
        if table is None:
            continue
        luck.test_per_training_row[at] = table.test_rows / table.training_rows
        # That of the logarithm of a mean square of normal errors.
        luck.assumed[at] = 2 / table.test_rows / math.log(10) ** 2
        if table.changes is None:
            luck.changes[at] = math.nan
            luck.freedom[at] = min(table.test_rows, BLOCKS) - 1
        else:
            blocks = table.changes.shape[1]
            luck.changes[at, :, :blocks] = table.changes
            # Squared errors have heavy tails, so small blocks tell less of their own spread than
            # normal values would. A block of one row counts for half.
            rows_of_a_block = table.test_rows / blocks
            luck.freedom[at] = (blocks - 1) * rows_of_a_block / (rows_of_a_block + 1)
    return luck


class ScoreReader:
    """Reads one entry's scores by one objective, from a row for each problem with `scores_sql`."""

    def __init__(self, manifest: Manifest, entry: str, objective: int = 0) -> None:
        self._manifest = manifest
        self._entry = entry
        self._objective = manifest.objectives[objective]

    def read(self, groups: Sequence[Row], name: str, repetitions: int) -> Scores:
        """The first so many on each problem. `name` is what a verdict calls the configuration."""
        manifest, objective = self._manifest, self._objective
        groups = [group | {"scores": group["scores"][:repetitions]} for group in groups]
        worst = objective.worst(manifest.budget_of(self._entry))
        failures = np.array([group["failures"][:repetitions] for group in groups], float)
        luck = None
        if objective.needs_test_rows and manifest.data:
            luck = row_luck([_table_runs(manifest, group) for group in groups])
        has_results = any(without_a_result(objective, group) < group["runs"] for group in groups)
        return Scores(
            np.array([group["scores"] for group in groups]),
            [group["problem"] for group in groups],
            luck,
            never_worked=() if has_results else (name,),
            worst=worst,
            unscored=objective.sign * failures if worst is None else None,
        )

    def at_look(self, groups: Sequence[Row], name: str, phase: str, look: int) -> Scores | None:
        """Of a phase that judges. None until all are in: a glance must give no verdict."""
        manifest = self._manifest
        complete = [group for group in groups if len(group["scores"]) >= look]
        if len(complete) < len(manifest.problems_of(phase)):
            return None
        share = share_of(manifest.sweep["looks"][phase], look) / manifest.questions(self._entry)
        return replace(self.read(groups, name, look), share=share)


def without_a_result(objective: Objective, group: Row) -> int:
    """The runs that failed, and those that are scored by a test error which is not finite."""
    return int(group["failed"] + (group["undefined"] if objective.needs_test_rows else 0))


def _table_runs(manifest: Manifest, group: Row) -> TableRuns | None:
    if (problem := group["problem"]) not in manifest.data:
        return None
    runs = len(group["scores"])
    errors = group["errors"] or []
    # Not every run has them: tuning's have none. A failed run's score depends on no row.
    is_known = len(errors) + group["failed"] == runs
    rows = manifest.data_definition(problem)["rows"]
    found = TableRuns.of(manifest.origins[problem], rows, errors if is_known else [], runs)
    return found._replace(split=manifest.data_definition(problem)["data"])
