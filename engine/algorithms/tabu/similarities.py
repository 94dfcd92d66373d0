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
from engine.compiler.steps import Own, inline_step
from engine.evaluation.linear_algebra import Four, dot, four_dots, twelve_dots

NO_ROW = -1
_KEPT = 128


class Output(NamedTuple):
    """A branch's output on the rows, which is `mean + norm * standardised`."""

    standardised: Floats  # With mean 0 and norm 1, and with zeros after the rows.
    mean: float
    norm: float  # After centring. It is 0 for an output that is constant or not finite.
    rows: int


@inline_step
def similarity(own: Own, branch: Output, fragment: Output, correlation: float) -> float:
    """The higher, the more alike. From 1 on they are the same, and the fragment is passed over.

    Its values are kept, so it must give the same for the same two outputs.
    """
    return correlation * correlation


class Similarities(NamedTuple):
    """The R² values of recent branches with the pool's fragments. Each branch has a row."""

    branches: Floats  # Their standardised outputs.
    means: Floats
    norms: Floats
    keys: Floats  # The first number of each output, to find it by.
    last_use: Integers  # The count of uses when each was last asked for.
    uses: Integers  # One number.
    as_of: Integers  # The pool's count of changes when each was last brought up to date.
    new: Integers  # Room for a list of rows.
    scores: Floats  # Branches by fragments.


def branches_kept(cut_points: int) -> int:
    """How many branches have a row: at least those of one iteration."""
    return max(_KEPT, cut_points)


def new_similarities(pool: Pool, cut_points: int) -> Similarities:
    size, columns = pool.standardised.shape
    kept = branches_kept(cut_points)
    return Similarities(
        branches=aligned(kept, columns),
        means=np.empty(kept),
        norms=np.empty(kept),
        keys=np.full(kept, np.nan),
        last_use=np.zeros(kept, np.int64),
        uses=np.zeros(1, np.int64),
        as_of=np.zeros(kept, np.int64),
        new=np.empty(kept, np.int64),
        scores=np.empty((kept, size)),
    )


@kernel
def row_of(similarities: Similarities, branch: Output) -> int:
    """Find an output's row. A new one takes over the row that was used longest ago."""
    row = _find(similarities, branch)
    if row == NO_ROW:
        row = 0
        for other in range(len(similarities.keys)):
            if similarities.last_use[other] < similarities.last_use[row]:
                row = other
        similarities.keys[row] = branch.standardised[0]
        similarities.means[row] = branch.mean
        similarities.norms[row] = branch.norm
        similarities.as_of[row] = 0
        for i in range(len(branch.standardised)):
            similarities.branches[row, i] = branch.standardised[i]
    similarities.uses[0] += 1
    similarities.last_use[row] = similarities.uses[0]
    return row


@kernel
def compare_with_pool(own: Own, pool: Pool, similarities: Similarities, rows: Integers) -> None:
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
                _compare_one(own, pool, similarities, pool.changed[change % size], row)
        similarities.as_of[row] = changes
    if new > 0:
        _compare_all(own, pool, similarities, similarities.new[:new])


@inline
def compare(own: Own, pool: Pool, branch: Output, fragment: int) -> float:
    correlation = dot(pool.standardised[fragment], branch.standardised)
    return similarity(own, branch, _of_fragment(pool, fragment), correlation)


@inline
def _of_fragment(pool: Pool, fragment: int) -> Output:
    stats = pool.stats[fragment]
    return Output(
        pool.standardised[fragment], stats.output_mean, stats.output_norm, pool.sample.rows
    )


@inline
def _of_row(pool: Pool, kept: Similarities, row: int) -> Output:
    return Output(kept.branches[row], kept.means[row], kept.norms[row], pool.sample.rows)


@inline
def _compare_one(own: Own, pool: Pool, kept: Similarities, fragment: int, row: int) -> None:
    kept.scores[row, fragment] = compare(own, pool, _of_row(pool, kept, row), fragment)


@kernel
def _compare_all(own: Own, pool: Pool, kept: Similarities, rows: Integers) -> None:
    """Go through the pool once. Four fragments stay in the CPU's cache while all branches pass."""
    branches = kept.branches
    size = len(pool.trees)
    in_fours = size - size % 4
    in_threes = len(rows) - len(rows) % 3
    for first in range(0, in_fours, 4):
        four = pool.standardised[first : first + 4]
        for i in range(0, in_threes, 3):
            a, b, c = rows[i], rows[i + 1], rows[i + 2]
            with_a, with_b, with_c = twelve_dots(four, branches[a], branches[b], branches[c])
            _store_four(own, pool, kept, a, first, with_a)
            _store_four(own, pool, kept, b, first, with_b)
            _store_four(own, pool, kept, c, first, with_c)
        for row in rows[in_threes:]:
            _store_four(own, pool, kept, row, first, four_dots(four, branches[row]))
    for fragment in range(in_fours, size):
        for row in rows:
            _compare_one(own, pool, kept, fragment, row)


@inline
def _store_four(
    own: Own, pool: Pool, kept: Similarities, row: int, first: int, correlations: Four
) -> None:
    branch, scores = _of_row(pool, kept, row), kept.scores[row]
    for i in range(4):
        scores[first + i] = similarity(own, branch, _of_fragment(pool, first + i), correlations[i])


@inline
def _find(kept: Similarities, branch: Output) -> int:
    for row in range(len(kept.keys)):
        if kept.keys[row] == branch.standardised[0]:
            is_as_large = kept.means[row] == branch.mean and kept.norms[row] == branch.norm
            if is_as_large and _equal(kept.branches[row], branch.standardised):
                return row
    return NO_ROW


@inline
def _equal(a: Floats, b: Floats) -> bool:
    same = True
    for i in range(len(a)):
        same &= a[i] == b[i]
    return same
