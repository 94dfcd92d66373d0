"""How coarse a target is. Rounded readings, counts and classes take only certain levels.

The errors of rounding to such levels are no noise: they follow the law, in a sawtooth. So they are
evidence neither that rows depend on each other, nor that a row is far off.
"""

import numpy as np

import engine
from sweep.data.clusters import clusterings, near_equal_rows

_FEW_LEVELS = 5  # As for yes and no, or a rating.
_ROWS_FOR_A_LEVEL = 2  # With fewer, it is the table that is small.
_SAME_LEVEL = 1e-12  # Of the target's size. Arithmetic leaves such differences.
_FINEST_GRID = 1000  # Steps in the least gap between two values.
_GAPS = 64  # So many show whether there is a grid,
_ON_THE_GRID = 1e-3  # if each is a whole number of steps up to this.


def has_few_levels(y: engine.Floats) -> bool:
    return len(np.unique(y)) <= min(_FEW_LEVELS, len(y) / _ROWS_FOR_A_LEVEL)


def level_step(y: engine.Floats) -> float:
    """The step of the grid that the target keeps to, or else the least one between its levels.

    A target has levels only if it repeats a value. Without a grid either, the step is 0, however
    far its values lie apart.
    """
    gaps = np.diff(np.unique(y))
    gaps = gaps[gaps > _SAME_LEVEL * np.abs(y).max()]
    if not gaps.size:
        return 0.0
    steps = gaps.min() / np.arange(1, _FINEST_GRID + 1)
    multiples = gaps[:_GAPS] / steps[:, None]
    is_grid = (np.abs(multiples - multiples.round()) < _ON_THE_GRID).all(axis=1)
    if is_grid.any():
        return float(steps[is_grid.argmax()])
    return float(gaps.min()) if len(gaps) + 1 < len(y) else 0.0


def without_sawtooth(y: engine.Floats, values: engine.Floats) -> engine.Floats:
    """The target, with nothing left of the pattern that rounding gives a formula's errors.

    Each error within half a step gets a random sign. Independent rounding errors are then added,
    since the search's scores count those once more for every formula.
    """
    rng, step = np.random.default_rng(0), level_step(y)
    errors = y - values
    is_flipped = (np.abs(errors) < step / 2) & (rng.random(len(y)) < 0.5)
    return np.where(is_flipped, values - errors, y) + step * rng.uniform(-0.5, 0.5, len(y))


def at_nearest_level(y: engine.Floats, values: engine.Floats) -> engine.Floats:
    """A formula's values as the target would show them."""
    levels = np.unique(y)
    return np.asarray(levels[np.searchsorted((levels[:-1] + levels[1:]) / 2, values)])


def distinct_readings(x: engine.Floats, y: engine.Floats) -> int:
    """How many rows are left if near-equal rows, or neighbours, with one target count once.

    Neighbours are those in the order of an input, if there is just one.
    """
    if x.shape[1] == 1:
        return 1 + int(np.count_nonzero(np.diff(y[np.lexsort((y, x[:, 0]))])))
    clusters = [near_equal_rows(x), *clusterings(x)[:1]]
    return min(len(np.unique(np.column_stack([each, y]), axis=0)) for each in clusters)
