"""The R² of a branch with every fragment (step 7b), which is the costly part of semantic mode.

A move changes few branches and one fragment, so the R² values of recent branches are kept, and
only those of newer fragments are computed again.
"""

from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool
from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.evaluation.linear_algebra import dot, four_dots

KEPT = 128


class Similarities(NamedTuple):
    """The R² values of recent branches with the pool's fragments."""

    branches: Floats  # Their standardised outputs.
    keys: Floats  # The first number of each output, to find it by.
    as_of: Integers  # The pool's count of changes when each was last brought up to date.
    r2: Floats  # Branches by fragments.


def new_similarities(pool: Pool) -> Similarities:
    size, columns = pool.standardised.shape
    return Similarities(
        branches=aligned(KEPT, columns),
        keys=np.full(KEPT, np.nan),
        as_of=np.zeros(KEPT, np.int64),
        r2=np.empty((KEPT, size)),
    )


@kernel
def compare_with_pool(pool: Pool, similarities: Similarities, branch: Floats) -> int:
    """Compare a standardised output with each fragment, and return its row of the R² values."""
    row = _find(similarities, branch)
    r2 = similarities.r2[row]
    as_of = similarities.as_of[row]

    # A new branch meets every fragment, four at a time as far as that goes.
    first = len(r2) - len(r2) % 4 if as_of == 0 else 0
    for four in range(0, first, 4):
        correlations = four_dots(pool.standardised[four : four + 4], branch)
        for i in range(4):
            r2[four + i] = correlations[i] * correlations[i]

    # Of the other fragments, only those that are newer than the row need comparing.
    for fragment in range(first, len(r2)):
        if pool.stats[fragment].change > as_of:
            correlation = dot(pool.standardised[fragment], branch)
            r2[fragment] = correlation * correlation
    similarities.as_of[row] = pool.changes[0]
    return row


@inline
def _find(similarities: Similarities, branch: Floats) -> int:
    """Find the branch's row. A new branch takes over the one that was used longest ago."""
    stalest = 0
    for row in range(KEPT):
        if similarities.keys[row] == branch[0] and _equal(similarities.branches[row], branch):
            return row
        if similarities.as_of[row] < similarities.as_of[stalest]:
            stalest = row
    similarities.keys[stalest] = branch[0]
    similarities.as_of[stalest] = 0
    for i in range(len(branch)):
        similarities.branches[stalest, i] = branch[i]
    return stalest


@inline
def _equal(a: Floats, b: Floats) -> bool:
    same = True
    for i in range(len(a)):
        same &= a[i] == b[i]
    return same
