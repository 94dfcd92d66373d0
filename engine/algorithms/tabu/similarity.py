"""The R² of branches with every fragment (step 7b), which is the costly part of semantic mode.

A move changes few branches and one fragment, so the R² values of recent branches are kept, and
only those of newer fragments are computed again. The new branches of an iteration meet the pool
together, since reading a large pool from memory takes longer than the arithmetic.
"""

from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool
from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.evaluation.linear_algebra import Four, dot, four_dots, twelve_dots

NO_ROW = -1
_KEPT = 128


class Similarities(NamedTuple):
    """The R² values of recent branches with the pool's fragments. Each branch has a row."""

    branches: Floats  # Their standardised outputs.
    keys: Floats  # The first number of each output, to find it by.
    last_use: Integers  # The count of uses when each was last asked for.
    uses: Integers  # One number.
    as_of: Integers  # The pool's count of changes when each was last brought up to date.
    new: Integers  # Room for a list of rows.
    r2: Floats  # Branches by fragments.


def branches_kept(cut_points: int) -> int:
    """How many branches have a row: at least those of one iteration."""
    return max(_KEPT, cut_points)


def new_similarities(pool: Pool, cut_points: int) -> Similarities:
    size, columns = pool.standardised.shape
    kept = branches_kept(cut_points)
    return Similarities(
        branches=aligned(kept, columns),
        keys=np.full(kept, np.nan),
        last_use=np.zeros(kept, np.int64),
        uses=np.zeros(1, np.int64),
        as_of=np.zeros(kept, np.int64),
        new=np.empty(kept, np.int64),
        r2=np.empty((kept, size)),
    )


@kernel
def row_of(similarities: Similarities, branch: Floats) -> int:
    """Find a standardised output's row. A new one takes over the row that was used longest ago."""
    row = _find(similarities, branch)
    if row == NO_ROW:
        row = 0
        for other in range(len(similarities.keys)):
            if similarities.last_use[other] < similarities.last_use[row]:
                row = other
        similarities.keys[row] = branch[0]
        similarities.as_of[row] = 0
        for i in range(len(branch)):
            similarities.branches[row, i] = branch[i]
    similarities.uses[0] += 1
    similarities.last_use[row] = similarities.uses[0]
    return row


@kernel
def compare_with_pool(pool: Pool, similarities: Similarities, rows: Integers) -> None:
    """Bring the R² values of these rows up to date."""
    size = len(pool.trees)
    changes = pool.changes[0]
    new = 0
    for row in rows:
        if row == NO_ROW:
            continue
        if changes - similarities.as_of[row] >= size:
            similarities.new[new] = row
            new += 1
        else:
            for change in range(similarities.as_of[row], changes):
                _compare_one(pool, similarities, pool.changed[change % size], row)
        similarities.as_of[row] = changes
    if new > 0:
        _compare_all(pool, similarities, similarities.new[:new])


@inline
def _compare_one(pool: Pool, similarities: Similarities, fragment: int, row: int) -> None:
    correlation = dot(pool.standardised[fragment], similarities.branches[row])
    similarities.r2[row, fragment] = correlation * correlation


@kernel
def _compare_all(pool: Pool, similarities: Similarities, rows: Integers) -> None:
    """Go through the pool once. Four fragments stay in the CPU's cache while all branches pass."""
    branches = similarities.branches
    r2 = similarities.r2
    size = len(pool.trees)
    in_fours = size - size % 4
    in_threes = len(rows) - len(rows) % 3
    for first in range(0, in_fours, 4):
        four = pool.standardised[first : first + 4]
        for i in range(0, in_threes, 3):
            a, b, c = rows[i], rows[i + 1], rows[i + 2]
            with_a, with_b, with_c = twelve_dots(four, branches[a], branches[b], branches[c])
            _store_squares(r2[a], first, with_a)
            _store_squares(r2[b], first, with_b)
            _store_squares(r2[c], first, with_c)
        for row in rows[in_threes:]:
            _store_squares(r2[row], first, four_dots(four, branches[row]))
    for fragment in range(in_fours, size):
        for row in rows:
            _compare_one(pool, similarities, fragment, row)


@inline
def _store_squares(r2: Floats, first: int, correlations: Four) -> None:
    for i in range(4):
        r2[first + i] = correlations[i] * correlations[i]


@inline
def _find(similarities: Similarities, branch: Floats) -> int:
    for row in range(len(similarities.keys)):
        if similarities.keys[row] == branch[0] and _equal(similarities.branches[row], branch):
            return row
    return NO_ROW


@inline
def _equal(a: Floats, b: Floats) -> bool:
    same = True
    for i in range(len(a)):
        same &= a[i] == b[i]
    return same
