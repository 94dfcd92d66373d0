"""Two objectives: where to search along their front, and which of its points to confirm."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine import Floats
from sweep.surface.process import Belief, evenly

# A weight is drawn from beyond both ends and moved onto them, so that the ends get more trials.
# The first objective's end gets the most, since the winner lies there.
_WEIGHTS = -0.1, 1.3
_SUM_SHARE = 0.05  # Knowles's (2006): it keeps out points that only tie in the worse objective.


def front_of(costs: Floats) -> NDArray[np.intp]:
    """The rows that no other beats in both columns, from the best in the first."""
    order = np.lexsort((costs[:, 1], costs[:, 0]))
    second = costs[order, 1]
    return np.compress(second < np.minimum.accumulate(np.append(np.inf, second))[:-1], order)


def spread_over_the_front(costs: Floats, start: int, most: int) -> list[int]:
    """Rows at even steps along the front, from beyond `start` to the best in the second column."""
    path = np.array([start, *(at for at in front_of(costs) if costs[at, 1] < costs[start, 1])])
    if len(path) == 1 or not np.isfinite(costs[start]).all():
        return path[1:][evenly(len(path) - 1, most)].tolist()  # type: ignore[no-any-return]
    scaled = costs[path] / np.maximum(np.ptp(costs[path], axis=0), 1e-100)
    along = np.append(0, np.linalg.norm(np.diff(scaled, axis=0), axis=1).cumsum())
    marks = np.linspace(0, along[-1], most + 1)[1:]
    nearest = np.abs(along[1:] - marks[:, None]).argmin(axis=1)
    return path[1:][np.unique(nearest)].tolist()  # type: ignore[no-any-return]


def as_one(surfaces: Sequence[Belief], rows: Floats) -> Belief:
    """One surface for each objective. `rows` are the trials."""
    return surfaces[0] if len(surfaces) == 1 else TradeOff(surfaces[0], surfaces[1], rows)


class TradeOff:
    """Two surfaces as one, for Thompson sampling. Each draw weighs them in its own way.

    A point's cost is the larger of its weighted costs, as in ParEGO (Knowles, 2006). Unlike a
    weighted sum, that also finds the hollow parts of a front.
    """

    def __init__(self, first: Belief, second: Belief, rows: Floats) -> None:
        self._surfaces = first, second
        costs = np.column_stack([first.mean(rows), second.mean(rows)])
        front = front_of(costs)
        self._front = rows[front]
        self._ideal = costs[front].min(axis=0)
        # Where one point is best in both, the front has no extent to measure by.
        self._extent = np.maximum(np.ptp(costs[front], axis=0), 0.1 * costs.std(axis=0) + 1e-100)

    def leaders(self, count: int) -> Floats:
        leaders: Floats = self._front[evenly(len(self._front), count)]
        return leaders

    def mean(self, rows: Floats) -> Floats:
        return self._surfaces[0].mean(rows)

    def draws(self, rows: Floats, count: int, rng: Generator) -> Floats:
        costs = np.stack([each.draws(rows, count, rng) for each in self._surfaces], axis=-1)
        weight = rng.uniform(*_WEIGHTS, count).clip(0, 1)
        weights = np.column_stack([weight, 1 - weight])[:, None]
        weighted = weights * (costs - self._ideal) / self._extent
        # An objective without weight has no say, also where the other's draw passes the ideal.
        larger = np.where(weights > 0, weighted, -np.inf).max(axis=-1)
        drawn: Floats = larger + _SUM_SHARE * weighted.sum(axis=-1)
        return drawn
