"""The values of each setting that the runs cannot tell from the winner's."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine import Floats
from sweep.spec.dimensions import Range
from sweep.surface.coordinates import Axis
from sweep.surface.kernel import Flags
from sweep.surface.landscape import BAND, Landscape
from sweep.surface.thompson import candidates

_SURE = 1.28  # Standard deviations beyond which the surface is 90% sure of a loss.
_BEYOND_CHANCE = 2.5
_RIVALS = 12  # With fewer, simulated plateaus miss the optimum too often.
_FOLLOWING_STEPS = 0.4, 0.2, 0.1, 0.04  # As shares of each range.
_FOLLOWING_TRIES = 8  # For each level and step.
_MOST_FOLLOWED_LEVELS = 200


class Plateau(NamedTuple):
    """For each of a setting's levels, whether it shows no clear loss against the winner."""

    levels: Floats
    alone: Flags  # With the other settings at the winner's.
    followed: Flags  # With other values for them, as along a ridge.


class Tested(NamedTuple):
    """A level that ran beside the winner on fresh seeds. What they showed overrules the surface."""

    level: float
    loses: bool


def plateaus(
    landscape: Landscape, winner: Floats, margin: float, tested: dict[str, Tested]
) -> dict[str, Plateau]:
    """For each setting that is on in the winner. A loss up to `margin` does not count."""
    rng = np.random.default_rng(0)
    rivals = _rivals(landscape, rng)
    sure = _SURE if landscape.shows_an_effect else BAND

    def sureness(rows: Floats, column: int) -> Floats:
        """By how many standard deviations each row's loss passes the margin."""
        loss = landscape.surface.excess(rows, winner)
        deviations = (loss.mean - margin) / np.maximum(loss.error, 1e-100)
        return np.where(_can_stand(landscape, rows, column), deviations, np.inf)

    found = {}
    for key, column in landscape.coordinates.columns.items():
        if np.isnan(winner[column]):
            continue
        test = tested.get(key)
        levels = landscape.levels(key, winner, also=[test.level] if test else [])
        own = landscape.moved(winner, {key: levels})
        alone = sureness(own, column)
        if test:
            is_tested = np.isclose(levels, test.level) & ~landscape.fails(own)
            alone[is_tested] = np.inf if test.loses else -np.inf
        alone[levels == winner[column]] = -np.inf
        followed = np.full(len(levels), np.inf)
        if len(levels) <= _MOST_FOLLOWED_LEVELS:
            others = [landscape.moved(rival, {key: levels}) for rival in rivals]
            others.append(_following(landscape, [own, *others], column, rng))
            for rows in others:
                helps = _gain_over_winners_value(landscape, rows, winner, column) > margin
                followed = np.minimum(followed, np.where(helps, sureness(rows, column), np.inf))
        is_range = isinstance(landscape.coordinates.space.dimensions[key], Range)
        flags = (_bridged(each, sure) if is_range else each <= sure for each in (alone, followed))
        found[key] = Plateau(levels, *flags)
    return found


def _gain_over_winners_value(
    landscape: Landscape, rows: Floats, winner: Floats, column: int
) -> Floats:
    """How much better each row is than it would be with the winner's value of one setting.

    Only such a gain shows that the other settings make up for the change. Without it, a row could
    pass for being less known, or for being better in a way that would help the winner too.
    """
    put_back = rows.copy()
    put_back[:, column] = winner[column]
    put_back = landscape.coordinates.switched(np.where(np.isnan(put_back), winner, put_back))
    gain = landscape.surface.mean(put_back) - landscape.surface.mean(rows)
    return np.where(landscape.is_usable(put_back), gain, np.inf)


def _bridged(sureness: Floats, sure: float) -> Flags:
    """The levels without a clear loss, and the gaps between them that chance can explain.

    Somewhere along a long plateau, noise alone makes a loss look 90% sure.
    """
    is_on = sureness <= sure
    for before, after in itertools.pairwise(np.flatnonzero(is_on)):
        if sureness[before:after].max() <= _BEYOND_CHANCE:
            is_on[before:after] = True
    return is_on


def plateau_values(landscape: Landscape, key: str, winner: Floats, plateau: Plateau) -> list[Any]:
    """The choices on a list's plateau, or the ends of a range's stretch around the winner."""
    axis = landscape.coordinates.axes[key]
    levels, is_on = plateau.levels, plateau.alone | plateau.followed
    if not isinstance(landscape.coordinates.space.dimensions[key], Range):
        return [axis.value(level) for level in levels[is_on]]
    own = int(np.searchsorted(levels, winner[landscape.coordinates.columns[key]]))
    off = np.flatnonzero(~is_on)
    first = int(off[off < own].max(initial=-1)) + 1
    last = int(off[off > own].min(initial=len(levels))) - 1
    low = _end(axis, levels[first], levels[max(first - 1, 0)])
    high = _end(axis, levels[last], levels[min(last + 1, len(levels) - 1)])
    return [low, high]


def _end(axis: Axis, inside: float, outside: float) -> Any:
    """The plateau ends halfway from its last level to the next, if there is a value between."""
    halfway = axis.value((inside + outside) / 2)
    return axis.value(inside) if halfway == axis.value(outside) else halfway


def _rivals(landscape: Landscape, rng: Generator) -> Floats:
    """Points that may be the best: the lowest of some draws of the surface."""
    rows = candidates(landscape.surface, landscape.coordinates, rng)
    rows = rows[landscape.is_usable(rows)]
    if not len(rows):
        return rows
    rivals: Floats = rows[np.unique(landscape.surface.draws(rows, _RIVALS, rng).argmin(axis=1))]
    return rivals


def _following(landscape: Landscape, starts: list[Floats], column: int, rng: Generator) -> Floats:
    """For each level of one setting, about the best values of the others, by a random descent.

    Each of the `starts` has a row for each level.
    """
    count = len(starts[0])

    def best_of(tries: list[Floats]) -> Floats:
        rows = np.vstack(tries)
        costs = np.where(_can_stand(landscape, rows, column), landscape.surface.mean(rows), np.inf)
        chosen: Floats = np.array(tries)[costs.reshape(len(tries), -1).argmin(0), range(count)]
        return chosen

    def neighbours(rows: Floats, step: float) -> Floats:
        widths = np.full(rows.shape, step)
        widths[:, column] = 0
        return landscape.coordinates.near(rows, widths, rng)

    best = best_of(starts)
    for step in _FOLLOWING_STEPS:
        best = best_of([best, *(neighbours(best, step) for _ in range(_FOLLOWING_TRIES))])
    return best


def _can_stand(landscape: Landscape, rows: Floats, column: int) -> Flags:
    """Whether each row is usable, and has this setting on."""
    flags: Flags = landscape.is_usable(rows) & ~np.isnan(rows[:, column])
    return flags
