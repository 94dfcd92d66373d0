"""Where to try next, by Thompson sampling.

Each draw of the surface proposes its own lowest point. So a point is tried about as often as it is
likely to be the best, which weighs what looks good against what is still unknown.
"""

import functools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from engine import Floats
from sweep.methods.method import Settings
from sweep.surface.coordinates import Coordinates, distinct
from sweep.surface.process import Belief

_LEADERS = 10  # The trials with the lowest expected cost, around which most candidates lie.
_NEAR = 400  # Candidates around the leaders, which refine what looks good.
_ANYWHERE = 100  # Candidates in the whole space, which can find what the leaders have missed.
_WIDTHS = 0.05, 0.15, 0.2, 0.35  # How far a candidate is from its leader, as shares of each range.
_DRAWS = 80  # On one set of candidates.
_REPEATING_DRAWS = 200  # The same, where a point can be taken again.


def candidates(surface: Belief, coordinates: Coordinates, rng: Generator) -> Floats:
    """Distinct rows among which the best may be: most near the leaders, and some anywhere."""
    leaders = surface.leaders(_LEADERS)
    centres = leaders[rng.integers(len(leaders), size=_NEAR)]
    near = coordinates.near(centres, rng.choice(_WIDTHS, (_NEAR, 1)), rng)
    anywhere = coordinates.spread(rng.random((_ANYWHERE, len(coordinates.axes))))
    return distinct(np.vstack([near, coordinates.switched(anywhere)]))


def thompson_points(
    surface: Belief, coordinates: Coordinates, take: Callable[[Settings], bool], rng: Generator
) -> Iterator[Settings]:
    """The surface's own lowest point, and then the lowest of one draw after another.

    `take` says whether a point is possible and new. The points end when no candidate is.
    """
    while True:
        rows = candidates(surface, coordinates, rng)
        is_open = np.ones(len(rows), bool)
        taken = 0
        for costs in [surface.mean(rows), *surface.draws(rows, _DRAWS, rng)]:
            order = np.argsort(costs, kind="stable")
            for index in order[is_open[order]]:
                is_open[index] = False
                if take(point := coordinates.point(rows[index])):
                    taken += 1
                    yield point
                    break
        if not taken:
            return


def repeating_points(
    surface: Belief,
    coordinates: Coordinates,
    is_possible: Callable[[Settings], bool],
    count: int,
    rng: Generator,
) -> Iterator[Settings]:
    """The lowest possible point of so many draws. One that is lowest in several comes as often."""
    for start in range(0, count, _REPEATING_DRAWS):
        rows = distinct(
            np.vstack([surface.leaders(_LEADERS), candidates(surface, coordinates, rng)])
        )
        point_at = functools.cache(lambda index, rows=rows: coordinates.point(rows[index]))
        for costs in surface.draws(rows, min(count - start, _REPEATING_DRAWS), rng):
            # The leaders have run, so some point is possible.
            yield next(filter(is_possible, map(point_at, np.argsort(costs, kind="stable"))))
