"""Where formulas are probed: at inputs that the table lacks, and that a new row may have."""

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.heuristics import Probing
from engine.compiler.arrays import Floats, Integers

AIMED = 32  # The last of the near and of the inner points, which are aimed anew for each formula.
_FIRST_ROWS = 32  # These refute most orders.


class Orders:
    """The pairs of inputs of which one is above the other in every row, and not by luck.

    The hot side of an engine is above the cold one, whatever their ranges. A law may well have its
    pole where they meet, and no row will come from there.
    """

    def __init__(self, x: Floats) -> None:
        self._below: list[tuple[int, Integers, Floats]] = []  # With the least gap to each.
        first, highest = x[:_FIRST_ROWS], x.max(axis=0)
        for upper, values in enumerate(x.T):
            overlaps = highest >= values.min()
            lower = np.flatnonzero(overlaps & (first[:, [upper]] > first).all(axis=0))
            gaps = (values[:, None] - x[:, lower]).min(axis=0)
            breaks = np.searchsorted(np.sort(values), x[:, lower], "right").mean(axis=0)
            holds = (gaps > 0) & (breaks >= Probing.LEAST_BREAKS)
            if holds.any():
                self._below.append((upper, lower[holds], Probing.NEAREST_TO_ZERO * gaps[holds]))

    def kept(self, rows: Floats, points: Floats) -> Floats:
        """The points, each drawn back towards its row as far as the orders demand."""
        reach = np.ones(len(points))
        for upper, lower, least in self._below:
            room = rows[:, [upper]] - rows[:, lower] - least
            excess = np.maximum(least - (points[:, [upper]] - points[:, lower]), 0)
            reach = np.minimum(reach, (room / (room + excess)).min(axis=1))
        return np.where(reach[:, None] < 1, rows + reach[:, None] * (points - rows), points)


def extreme_rows(x: Floats) -> Integers:
    """Those at which an input has an end of its range."""
    return np.unique([x.argmin(axis=0), x.argmax(axis=0)])


def inner_points(x: Floats) -> Floats:
    """Rows, with the ends of each input's range among them, and points on the way to the next."""
    rows = np.concatenate([x[extreme_rows(x)[: Probing.POINTS]], x[: Probing.POINTS]])
    steps = np.roll(rows, 1, axis=0) - rows
    count = Probing.INNER_POINTS // len(rows)
    points = np.concatenate([rows + step / count * steps for step in range(count)])
    return np.concatenate([points, points[:AIMED]])


def near_points(rng: Generator, x: Floats, orders: Orders) -> Floats:
    """Between two rows, around a row, and where one input of a row has any other value."""
    count = Probing.POINTS
    margin = Probing.NEAR_MARGIN * np.ptp(x, axis=0)
    lowest, highest = _widened(x, margin, margin)

    start = _random_rows(rng, x)
    between = start + rng.random((count, 1)) * (_random_rows(rng, x) - start)

    centres = _random_rows(rng, x)
    extremes = x[extreme_rows(x)[: count // 8]]  # Each four times, in up to half of the points.
    centres[: 4 * len(extremes)] = np.repeat(extremes, 4, axis=0)
    around = np.clip(centres + margin * (2 * rng.random(centres.shape) - 1), lowest, highest)

    unmoved = _random_rows(rng, x)
    moved = unmoved.copy()
    column = np.arange(count) % x.shape[1]
    share = np.clip(1.2 * rng.random(count) - 0.1, 0, 1)  # So that the ends are among them.
    moved[np.arange(count), column] = lowest[column] + share * (highest - lowest)[column]
    beyond = orders.kept(centres, around), orders.kept(unmoved, moved)
    return np.concatenate([between, *beyond, between[:AIMED]])


def far_points(rng: Generator, x: Floats, orders: Orders) -> Floats:
    """Rows with some inputs from other rows, and some at a new record.

    A record is likely to be beaten by about as much as it lies beyond the values before it. With
    few rows, it may also be beaten by far more.
    """
    ordered = np.sort(x, axis=0)
    runner_up = min(Probing.RUNNER_UP, len(x) // 4)
    gaps = ordered[runner_up] - ordered[0], ordered[-1] - ordered[-1 - runner_up]
    least = np.ptp(x, axis=0) * min(Probing.FAR_ROWS / len(x), Probing.FAR_MARGIN)
    lowest, highest = _widened(x, *(np.maximum(Probing.RECORD_GAPS * gap, least) for gap in gaps))
    rows = _random_rows(rng, x)
    luck = rng.random(rows.shape)
    limits = Probing.AT_A_RECORD, 2 * Probing.AT_A_RECORD, 1 - Probing.AS_IN_ITS_ROW
    mixed = np.select([luck < limit for limit in limits], [lowest, highest, rows[::-1]], rows)
    return orders.kept(rows, mixed)


def _widened(x: Floats, below: Floats, above: Floats) -> tuple[Floats, Floats]:
    low, high = x.min(axis=0), x.max(axis=0)
    lowest = np.maximum(low - below, np.where(low >= 0, Probing.NEAREST_TO_ZERO * low, -np.inf))
    highest = np.minimum(high + above, np.where(high <= 0, Probing.NEAREST_TO_ZERO * high, np.inf))
    return lowest, highest


def _random_rows(rng: Generator, x: Floats) -> Floats:
    return np.asarray(x[(rng.random(Probing.POINTS) * len(x)).astype(int)])
