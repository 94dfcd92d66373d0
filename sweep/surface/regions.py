"""Where in a space runs fail more often than chance can explain.

A region is a box: bounds on one or a few settings. It is found like one branch of a classification
tree, and its trials are set aside before the next is sought.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from engine import Floats
from sweep.spec.dimensions import Choices
from sweep.surface.coordinates import Coordinates, distinct
from sweep.surface.kernel import Flags

_ROUNDING = 1e-8  # Of a coordinate.
# A bound must raise the log-likelihood by this much more than the logarithm of the number of bounds
# that were tried. Runs that fail at random then get a region in one to four sweeps in a hundred.
_BEYOND_CHANCE = 3.0
_LEAST_TRIALS_OF_A_BAND = 3


class Region(NamedTuple):
    """For each setting, the least and the greatest coordinate. An open side is infinite.

    A bound lies on a trial with failed runs, so a region claims nothing beyond what was seen.
    """

    low: Floats
    high: Floats

    @property
    def is_bounded(self) -> Flags:
        """By setting."""
        flags: Flags = np.isfinite(self.low) | np.isfinite(self.high)
        return flags

    def holds(self, rows: Floats) -> Flags:
        """A row in which a bounded setting is off lies outside."""
        is_within = (rows >= self.low - _ROUNDING) & (rows <= self.high + _ROUNDING)
        return np.asarray(is_within[:, self.is_bounded].all(axis=1))

    def with_bounds(self, column: int, low: float, high: float) -> "Region":
        """The same region with other bounds on one setting."""
        region = Region(self.low.copy(), self.high.copy())
        region.low[column], region.high[column] = low, high
        return region


class Tally(NamedTuple):
    """For each of some configurations: its row, its runs, and how many of them failed."""

    rows: Floats
    runs: Floats
    failed: Floats

    def only(self, chosen: Flags) -> "Tally":
        return Tally(self.rows[chosen], self.runs[chosen], self.failed[chosen])


class _Bound(NamedTuple):
    gain: float  # In log-likelihood, from giving each side a rate of failure of its own.
    column: int
    low: float
    high: float


def failing_regions(coordinates: Coordinates, tally: Tally) -> list[Region]:
    """The clearest first. Failed runs outside them may be chance."""
    regions = []
    left = tally
    while region := _clearest_region(left, coordinates.is_ordered):
        region = _without_slivers(region, left, ~_is_listed(coordinates))
        regions.append(region)
        left = left.only(~region.holds(left.rows))
    for region in _listed_suspects(coordinates, left):
        inside = tally.only(region.holds(tally.rows))
        if (inside.failed == inside.runs).all() and region.holds(left.rows).any():
            regions.append(region)
            left = left.only(~region.holds(left.rows))
    return regions


def in_any(regions: list[Region], rows: Floats) -> Flags:
    flags = np.zeros(len(rows), bool)
    for region in regions:
        flags |= region.holds(rows)
    return flags


def _everywhere(settings: int) -> Region:
    return Region(np.full(settings, -np.inf), np.full(settings, np.inf))


def _around(rows: Floats) -> Region:
    """The least box that holds the rows. It is open in a setting that is off in any of them."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    return Region(np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf))


def _is_listed(coordinates: Coordinates) -> Flags:
    dimensions = coordinates.space.dimensions.values()
    return np.array([isinstance(varies, Choices) for varies in dimensions])


def _clearest_region(tally: Tally, is_ordered: Flags) -> Region | None:
    """Narrow a box bound by bound, and keep it as it was when the evidence was at its height.

    A weak bound can lead to a strong one, as on the two sides of a band.
    """
    region, clearest = _everywhere(len(is_ordered)), None
    evidence = most_evidence = 0.0
    while bounds := list(_bounds(tally, is_ordered)):
        gain, column, low, high = max(bounds, key=lambda bound: bound.gain)
        low, high = max(low, region.low[column]), min(high, region.high[column])
        region = region.with_bounds(column, low, high)
        tally = tally.only(region.holds(tally.rows))
        evidence += gain - math.log(len(bounds)) - _BEYOND_CHANCE
        if evidence > most_evidence:
            clearest, most_evidence = region, evidence
    return clearest


def _without_slivers(region: Region, tally: Tally, is_range: Flags) -> Region:
    """A band within a range needs several points. With fewer, the region is just those points.

    A thin band in any one range holds a lone trial, which does not make that setting the cause.
    """
    rows = distinct(tally.rows[region.holds(tally.rows) & (tally.failed > 0)])
    is_band = is_range & np.isfinite(region.low) & np.isfinite(region.high)
    return _around(rows) if is_band.any() and len(rows) < _LEAST_TRIALS_OF_A_BAND else region


def _bounds(tally: Tally, is_ordered: Flags) -> Iterator[_Bound]:
    """Every bound on one setting within which runs fail more often than outside."""
    all_runs, all_failed = tally.runs.sum(), tally.failed.sum()
    for column, coordinates in enumerate(tally.rows.T):
        is_on = ~np.isnan(coordinates)
        levels, places = np.unique(coordinates[is_on], return_inverse=True)
        counts = np.array([np.bincount(places, each[is_on]) for each in (tally.runs, tally.failed)])
        no_end = np.full(len(levels), np.inf)
        sides = [(levels, levels, counts)]
        if is_ordered[column]:
            up_to, onwards = counts.cumsum(axis=1), counts[:, ::-1].cumsum(axis=1)[:, ::-1]
            sides = [(-no_end, levels, up_to), (levels, no_end, onwards)]
        for lows, highs, (runs, failed) in sides:
            gains = _likelihood(failed, runs) + _likelihood(all_failed - failed, all_runs - runs)
            gains -= _likelihood(all_failed, all_runs)
            fails_more = failed * all_runs > all_failed * runs
            for at in np.flatnonzero(fails_more & (counts[1] > 0)):
                yield _Bound(gains[at], column, lows[at], highs[at])


def _likelihood(failed: Floats, runs: Floats) -> Floats:
    """The binomial log-likelihood, at the rate that was seen."""
    ended_well = runs - failed
    value: Floats = xlogy(failed, failed) + xlogy(ended_well, ended_well) - xlogy(runs, runs)
    return value


def _listed_suspects(coordinates: Coordinates, tally: Tally) -> Iterator[Region]:
    """The listed values of each trial without a result: one by one, and on a grid all together.

    What a sweep file names is failing if it has never run, however few its tries.
    """
    is_listed = _is_listed(coordinates)
    rows = tally.rows[tally.failed == tally.runs]
    for column in np.flatnonzero(is_listed).tolist():
        for level in np.unique(rows[~np.isnan(rows[:, column]), column]):
            yield _everywhere(len(is_listed)).with_bounds(column, level, level)
    if is_listed.all():
        yield from (_around(row[None]) for row in rows)
