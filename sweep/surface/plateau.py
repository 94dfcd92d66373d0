"""The values of each setting that the search cannot tell from the winner's."""

from typing import Any

import numpy as np

from engine import Floats
from sweep.spec.dimensions import Range
from sweep.surface.coordinates import Axis
from sweep.surface.kernel import Flags
from sweep.surface.landscape import Landscape
from sweep.surface.thompson import candidates

_Z = 1.28  # Standard deviations beyond which the surface is 90% sure of a loss.
_RIVALS = 12


def plateaus(landscape: Landscape, winner: Floats, margin: float) -> dict[str, Flags]:
    """For each setting that is on in the winner, which of its `levels` lie on the plateau.

    A level does if its loss against the winner is at most `margin`, or less than 90% sure.
    The other settings may follow, as they must along a ridge: they are the winner's, or those of
    another point that may be the best. Of a number, only the stretch around the winner counts.
    """
    backgrounds = [winner, *_rivals(landscape)]
    found = {}
    for key, column in landscape.coordinates.columns.items():
        if np.isnan(winner[column]):
            continue
        levels = landscape.levels(key, winner)
        rows = np.vstack([landscape.moved(row, {key: levels}) for row in backgrounds])
        excess = landscape.surface.excess(rows, winner)
        is_near = excess.mean <= np.maximum(margin, _Z * excess.error)
        if not landscape.surface.shows_an_effect:
            is_near[:] = True
        is_near &= landscape.is_possible(rows) & ~np.isnan(rows[:, column])
        found[key] = is_near.reshape(-1, len(levels)).any(axis=0) | (levels == winner[column])
    return found


def plateau_values(landscape: Landscape, key: str, winner: Floats, is_on: Flags) -> list[Any]:
    """The ends of a range's plateau, or the choices on a list's."""
    axis = landscape.coordinates.axes[key]
    levels = landscape.levels(key, winner)
    varies = landscape.coordinates.space.dimensions[key]
    if not axis.is_ordered:
        return [axis.value(level) for level in levels[is_on]]
    own = int(np.searchsorted(levels, winner[landscape.coordinates.columns[key]]))
    off = np.flatnonzero(~is_on)
    first = int(off[off < own].max(initial=-1)) + 1
    last = int(off[off > own].min(initial=len(levels))) - 1
    if not isinstance(varies, Range):
        low, high = axis.value(levels[first]), axis.value(levels[last])
        return sorted(value for value in varies.values if low <= value <= high)
    low = _end(axis, levels[first], levels[max(first - 1, 0)])
    high = _end(axis, levels[last], levels[min(last + 1, len(levels) - 1)])
    return [low, high]


def _end(axis: Axis, inside: float, outside: float) -> Any:
    """The plateau ends halfway from its last level to the next, if there is a value between."""
    halfway = axis.value((inside + outside) / 2)
    return axis.value(inside) if halfway == axis.value(outside) else halfway


def _rivals(landscape: Landscape) -> Floats:
    """Points that may be the best: the lowest of some draws of the surface."""
    rng = np.random.default_rng(0)
    surface = landscape.surface
    rows = candidates(surface, landscape.coordinates, rng)
    rows = rows[landscape.is_possible(rows)]
    if not len(rows):
        return rows
    rivals: Floats = rows[np.unique(surface.draws(rows, _RIVALS, rng).argmin(axis=1))]
    return rivals
