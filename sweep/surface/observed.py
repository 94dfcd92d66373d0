"""From an entry's runs to the landscape that explains them.

A failed run is no result. The surface is fitted to the runs that ended well, and the failed ones
only say where runs fail. The search's own surface differs: it must steer away from failures, and so
takes them for bad scores (`failures.py`).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from sweep.methods.method import Settings
from sweep.surface.coordinates import Coordinates
from sweep.surface.kernel import Flags
from sweep.surface.process import FINE, Detail, Stage, Surface
from sweep.surface.regions import Tally


class Measured(NamedTuple):
    """One figure of the runs that ended well, as a cost: the lower the better."""

    costs: Floats  # A row for each configuration, and a column for each problem. NaN if none did.
    noise: Floats | None = None  # By problem, the variance of such a mean, if repetitions tell it.

    @property
    def has_result(self) -> Flags:
        return np.asarray(~np.isnan(self.costs).all(axis=1))

    def of_configurations(self, chosen: NDArray[np.intp]) -> "Measured":
        return Measured(self.costs[chosen], self.noise)

    def of_problem(self, column: int) -> "Measured":
        return Measured(
            self.costs[:, [column]], None if self.noise is None else self.noise[[column]]
        )

    def over_problems(self) -> tuple[Floats, float | None]:
        """The mean cost of each configuration that has a result, and its variance.

        Each cost is taken against its problem's mean, so that failing on a hard problem is no gain.
        """
        has_run = ~np.isnan(self.costs).all(axis=0)
        costs = self.costs[self.has_result][:, has_run]
        levels = np.nanmean(costs, axis=0)
        means = np.nanmean(costs - levels, axis=1) + levels.mean()
        if self.noise is None or np.isnan(noise := self.noise[has_run]).any():
            return means, None
        return means, float(noise.sum()) / len(noise) ** 2


class Batch(NamedTuple):
    """The configurations of the search, of one round of the race, or of a later phase."""

    points: list[Settings]
    runs: Floats  # By configuration, as is `failed`.
    failed: Floats
    measured: Measured


class Observed:
    """The search's trials, and the later batches, which sharpen the surface around the winner."""

    def __init__(self, coordinates: Coordinates, search: Batch, later: Sequence[Batch]) -> None:
        self.coordinates = coordinates
        self.search = search
        self.rows = coordinates.rows(search.points)
        self._later = [self._within_the_space(batch) for batch in later]

    def surface(self) -> Surface:
        """Some trial must have a result."""
        stages = [stage for batch in self._later if (stage := self._stage(batch))]
        return fit_surface(self.coordinates, self.rows, self.search.measured, FINE, stages)

    def tally(self) -> Tally:
        """Of the trials, and of the later configurations that never ran.

        The other later runs are left out: they share their seeds, and so their chance failures.
        """
        tallies = [Tally(self.rows, self.search.runs, self.search.failed)]
        for batch in self._later:
            whole = Tally(self.coordinates.rows(batch.points), batch.runs, batch.failed)
            tallies.append(whole.only(~batch.measured.has_result))
        return Tally(*(np.concatenate(parts) for parts in zip(*tallies, strict=True)))

    def has_result(self, point: Settings) -> bool:
        """Whether any run of this configuration ended well."""
        return any(
            each == point and has_result
            for batch in (self.search, *self._later)
            for each, has_result in zip(batch.points, batch.measured.has_result, strict=True)
        )

    def _within_the_space(self, batch: Batch) -> Batch:
        chosen = np.flatnonzero([self.coordinates.space.holds(point) for point in batch.points])
        points = [batch.points[position] for position in chosen]
        measured = batch.measured.of_configurations(chosen)
        return Batch(points, batch.runs[chosen], batch.failed[chosen], measured)

    def _stage(self, batch: Batch) -> Stage | None:
        """None unless several configurations have a result. Each counts with the fewest runs."""
        has_result = batch.measured.has_result
        if has_result.sum() < 2:
            return None
        rows = self.coordinates.rows(batch.points)[has_result]
        fewest = batch.runs[has_result].min() / batch.runs[has_result].mean()
        worth = fewest * _runs_behind_a_cost(batch) / _runs_behind_a_cost(self.search)
        return Stage(rows, batch.measured.over_problems()[0], worth)


def fit_surface(
    coordinates: Coordinates,
    rows: Floats,
    measured: Measured,
    detail: Detail,
    stages: Sequence[Stage] = (),
) -> Surface:
    """Through the rows that have a result, of which there must be one."""
    costs, noise = measured.over_problems()
    return Surface(rows[measured.has_result], costs, coordinates.is_ordered, noise, detail, stages)


def _runs_behind_a_cost(batch: Batch) -> float:
    return float((batch.runs - batch.failed)[batch.measured.has_result].mean())
