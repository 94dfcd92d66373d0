"""The R² of a branch with every fragment (step 7b), which is the costly part of semantic mode.

A move changes few branches and one fragment, so the R² values of recent branches are kept, and
only those of newer fragments are computed again.
"""

from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool
from engine.creation import Integers
from engine.jit import inline, kernel
from engine.lanes import Floats, aligned
from engine.metrics import dot, four_dots

KEPT = 128


class Similarities(NamedTuple):
    shapes: Floats  # Of recent branches.
    keys: Floats  # One number of each shape, to find it by.
    as_of: Integers  # The pool's count of changes when each was last brought up to date.
    r2: Floats  # Branches by fragments.


def new_similarities(pool: Pool) -> Similarities:
    size, columns = pool.shapes.shape
    keys, as_of = np.full(KEPT, np.nan), np.zeros(KEPT, np.int64)
    return Similarities(aligned(KEPT, columns), keys, as_of, np.empty((KEPT, size)))


@kernel
def compare_with_pool(pool: Pool, known: Similarities, shape: Floats) -> int:
    """Return the row of `known.r2` that now holds this shape's R² with each fragment."""
    row = _find(known, shape)
    r2, as_of = known.r2[row], known.as_of[row]
    first = len(r2) - len(r2) % 4 if as_of == 0 else 0
    for four in range(0, first, 4):
        correlations = four_dots(pool.shapes[four : four + 4], shape)
        for i in range(4):
            r2[four + i] = correlations[i] * correlations[i]
    for fragment in range(first, len(r2)):
        if pool.facts[fragment].change > as_of:
            correlation = dot(pool.shapes[fragment], shape)
            r2[fragment] = correlation * correlation
    known.as_of[row] = pool.changes[0]
    return row


@inline
def _find(known: Similarities, shape: Floats) -> int:
    """The shape's row; for a new shape, the one that was used longest ago, emptied."""
    stalest = 0
    for row in range(KEPT):
        if known.keys[row] == shape[0] and _equal(known.shapes[row], shape):
            return row
        if known.as_of[row] < known.as_of[stalest]:
            stalest = row
    known.keys[stalest], known.as_of[stalest] = shape[0], 0
    for i in range(len(shape)):
        known.shapes[stalest, i] = shape[i]
    return stalest


@inline
def _equal(a: Floats, b: Floats) -> bool:
    same = True
    for i in range(len(a)):
        same &= a[i] == b[i]
    return same
