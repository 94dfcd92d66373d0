"""An entry's runs, read from the folder as its surfaces need them."""

import itertools
import json
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from sweep.analysis.database import Database
from sweep.analysis.traces import Clock
from sweep.methods.method import Settings
from sweep.spec.columns import PHASES, Row
from sweep.spec.objectives import OBJECTIVES, Objective
from sweep.spec.space import Space
from sweep.store.manifest import Manifest
from sweep.store.records import Favourite
from sweep.surface.coordinates import Coordinates
from sweep.surface.failures import broken_trials, without_cliffs
from sweep.surface.observed import Batch, Measured, Observed, fit_surface
from sweep.surface.process import ROUGH, Surface, evenly

_MOST_ROUGH_TRIALS = 1000
_MOST_TRACED_REPETITIONS = 100  # Traces are slow to read.

_TRIALS = """
SELECT trial, varied, score, runs, failed FROM trials
WHERE algorithm = ? AND complete ORDER BY trial
"""
_LATER_BATCHES = """
SELECT phase, round, varied, problem, favg(score) FILTER (failure IS NULL) AS score,
       count(*) AS runs, count(failure) AS failed
FROM counted WHERE algorithm = ? AND list_contains(?, phase) GROUP BY ALL ORDER BY ALL
"""
# A row for each trial on each problem, and then one for each repetition of each problem.
_MOMENTS = """
WITH measured AS (
    SELECT trial, problem, repetition, failure, {measures} FROM runs
    WHERE algorithm = $entry AND phase = 'search' AND repetition < $repetitions
      AND trial IN (SELECT unnest($trials))
)
SELECT coalesce(trial, -1), coalesce(repetition, 0),
       list_position($problems, problem) - 1, count(*) - count(failure), {moments}
FROM measured GROUP BY GROUPING SETS ((trial, problem), (repetition, problem))
"""


class Searched:
    """The trials of an entry that have all their runs.

    `database` gives the folder's present one, since a changed sweep moves the files.
    """

    def __init__(self, database: Callable[[], Database], manifest: Manifest, name: str) -> None:
        self._database = database
        self._name = name
        defined = manifest.sweep["algorithms"][name]
        self._repetitions = None if defined["effort"] else defined["repetitions"]
        self.objective = manifest.objective
        self.problems = sorted(manifest.problems_of("search"))
        # Scores on other problems than the search's would bend its surface.
        self._later_phases = ["race"] if manifest.sweep["problem_roles"] else list(PHASES[1:])
        self._tolerance = manifest.sweep["tolerance"]
        self.coordinates = Coordinates(Space.of(defined))
        trials = database().rows(_TRIALS, [name])
        self.numbers: list[int] = [trial["trial"] for trial in trials]
        self.varied: list[Settings] = [json.loads(trial["varied"]) for trial in trials]
        self._rows = self.coordinates.rows(self.varied)
        self._scores, self._runs, self._failed = (
            np.array([trial[column] for trial in trials], float)
            for column in ("score", "runs", "failed")
        )
        self.has_result = self._failed < self._runs  # By trial.
        self._some = evenly(len(trials), _MOST_ROUGH_TRIALS)

    @property
    def has_surface(self) -> bool:
        return len(self.numbers) > 1 and bool(self.has_result.any())

    @cached_property
    def observed(self) -> Observed:
        """The objective, in the search and in the later phases."""
        (measured,) = self._measure(["score"], self.objective, self.numbers, self._repetitions)
        search = Batch(self.varied, self._runs, self._failed, measured)
        cells = self._database().rows(_LATER_BATCHES, [self._name, self._later_phases])
        groups = itertools.groupby(cells, lambda cell: (cell["phase"], cell["round"]))
        return Observed(self.coordinates, search, [self._batch(list(each)) for _, each in groups])

    @property
    def best_trial(self) -> Favourite:
        """The trial with a result that the search's own surface expects most of."""
        broken = broken_trials(self._rows, ~self.has_result, int(self._runs[0]))
        costs = without_cliffs(self.objective.sign * self._scores, broken)
        expected = Surface(self._rows, costs, self.coordinates.is_ordered).mean(self._rows)
        best = int(np.where(self.has_result, expected, np.inf).argmin())
        return {"trial": self.numbers[best], "score": self.objective.sign * float(expected[best])}

    def surface_of_problem(self, problem: str) -> Surface | None:
        measured = self.observed.search.measured.of_problem(self.problems.index(problem))
        some = self._some
        if self._repetitions is None:  # Only some trials have run on it.
            some = np.flatnonzero(measured.has_result)
            some = some[evenly(len(some), _MOST_ROUGH_TRIALS)]
        return self._rough_surface(measured.of_configurations(some), some)

    @property
    def traced_objective(self) -> Objective:
        """What a trace can tell of a smaller budget. It holds no test error, and no formula."""
        return OBJECTIVES["success" if self.objective.name == "success" else "train_error"]

    def surfaces_at(self, budgets: list[float], clock: Clock) -> list[Surface | None]:
        """Of `traced_objective`, had each run stopped at these readings of the clock."""
        measures = [clock.log_error_at(budget) for budget in budgets]
        if self.traced_objective.is_rate:
            first_hit = clock.first_hit(self._tolerance)
            measures = [f"coalesce({first_hit} <= {mark}, false)::DOUBLE" for mark in budgets]
        numbers = [self.numbers[position] for position in self._some]
        repetitions = self._repetitions and min(self._repetitions, _MOST_TRACED_REPETITIONS)
        measured = self._measure(measures, self.traced_objective, numbers, repetitions)
        return [self._rough_surface(each, self._some) for each in measured]

    def _rough_surface(self, measured: Measured, some: NDArray[np.intp]) -> Surface | None:
        """Over some of the trials. None if none of them has a result."""
        if not measured.has_result.any():
            return None
        if self._repetitions is None and len(measured.costs) > 1:
            # One run that found the formula by luck must not make its trial stand out.
            second_best = np.sort(measured.costs, axis=0)[1]
            floor = np.nan_to_num(second_best, nan=-np.inf)
            measured = measured._replace(costs=np.maximum(measured.costs, floor))
        return fit_surface(self.coordinates, self._rows[some], measured, ROUGH)

    def _batch(self, cells: list[Row]) -> Batch:
        """From a row for each configuration on each problem. Those that lack one are left out."""
        groups = (list(each) for _, each in itertools.groupby(cells, lambda cell: cell["varied"]))
        whole = [group for group in groups if len(group) == len(self.problems)]

        def table(column: str) -> Floats:
            values = [cell[column] for group in whole for cell in group]
            return np.array(values, float).reshape(-1, len(self.problems))

        points = [json.loads(group[0]["varied"]) for group in whole]
        measured = Measured(self.objective.sign * table("score"))
        return Batch(points, table("runs").sum(axis=1), table("failed").sum(axis=1), measured)

    def _measure(
        self, measures: list[str], objective: Objective, numbers: list[int], repetitions: int | None
    ) -> list[Measured]:
        """Over the runs that ended well. `measures` are SQL expressions over `runs`.

        Where each trial is one run, `repetitions` is None, and most cells are NaN.
        """
        query = _MOMENTS.format(
            measures=", ".join(
                f"CASE WHEN failure IS NULL THEN {measure} END AS m{n}"
                for n, measure in enumerate(measures)
            ),
            moments=", ".join(f"favg(m{n}), var_pop(m{n})" for n in range(len(measures))),
        )
        parameters = {"entry": self._name, "trials": numbers, "problems": self.problems}
        cells = self._database().table(query, parameters | {"repetitions": repetitions or 2**62})
        trial, repetition, problems, *columns = (column.to_numpy() for column in cells.columns)
        rows = np.where(trial < 0, len(numbers) + repetition, np.searchsorted(numbers, trial))
        filled = np.full((len(columns), rows.max() + 1, len(self.problems)), np.nan)
        filled[:, rows, problems] = columns
        counts, *tables = np.nan_to_num(filled[0]), *filled[1:]
        trials = len(numbers)
        found = []
        for means, variances in zip(tables[::2], tables[1::2], strict=True):
            by_problem = zip(counts[:trials].T, variances[:trials].T, means[trials:].T, strict=True)
            noise = np.array([_noise(*each) for each in by_problem])
            if objective.is_rate and repetitions:
                # A few runs can all agree by chance, as if none were noisy.
                noise = np.maximum(noise, 1 / (counts[:trials].sum() + 2) / repetitions)
            found.append(Measured(objective.sign * means[:trials], noise))
        return found


def _noise(counts: Floats, variances: Floats, means_by_seed: Floats) -> float:
    """The variance of a trial's mean on one problem. It is NaN unless a trial has two results.

    `counts` and `variances` are those of each trial's runs that ended well.
    """
    if counts.max() < 2:
        return np.nan
    counts, variances = counts[counts > 0], variances[counts > 0]
    trials, variance = len(counts), variances.mean()
    if trials > 1 and (counts == len(means_by_seed)).all():
        # What a shared seed adds to every trial alike does not blur their differences.
        variance = max(variance - means_by_seed.var(), 0) * trials / (trials - 1)
    share = np.mean(1 / counts)  # Of a run's variance, which a mean keeps and `variances` lack.
    return float(variance * share / (1 - share))
