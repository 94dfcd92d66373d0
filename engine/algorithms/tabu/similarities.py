"""The R² of branches with every fragment (step 7b), which is the costly part of semantic mode.

A move changes few branches and one fragment, so the R² values of recent branches are kept, and
only those of newer fragments are computed again. The new branches of an iteration meet the pool
together, since reading a large pool from memory takes longer than the arithmetic.
"""

from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.sketches import Sketches, new_sketches
from engine.compiler.arrays import Floats, Integers, Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.compiler.steps import Own, inline_step
from engine.evaluation.linear_algebra import Four, are_equal, dot, four_dots, twelve_dots

NO_ROW = -1
_KEPT = 128
_ROW = record(
    key="f8",  # The first number of the branch's standardised output, to find it by.
    output_mean="f8",
    output_norm="f8",
    last_use="i8",  # The count of uses when it was last asked for.
    as_of="i8",  # The pool's count of changes when it was last brought up to date.
)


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
    rows: Records  # What else is known of each.
    uses: Integers  # One number.
    new: Integers  # Room for a list of rows.
    scores: Floats  # Branches by fragments.
    screens: bool  # Whether scores begin as bounds. See `screening`.
    correlations: Floats  # If so, the correlation behind each score, or NaN for a bound.
    sketches: Sketches


def branches_kept(cut_points: int) -> int:
    """How many branches have a row: at least those of one iteration."""
    return max(_KEPT, cut_points)


def new_similarities(pool: Pool, cut_points: int, screens: bool) -> Similarities:
    size, columns = pool.standardised.shape
    kept = branches_kept(cut_points)
    rows = np.zeros(kept, _ROW)
    rows["key"] = np.nan
    return Similarities(
        branches=aligned(kept, columns),
        rows=rows,
        uses=np.zeros(1, np.int64),
        new=np.empty(kept, np.int64),
        scores=np.empty((kept, size)),
        screens=screens,
        correlations=np.empty((kept, size if screens else 0)),
        sketches=new_sketches(size, kept, columns) if screens else new_sketches(0, 0, 0),
    )


@kernel
def row_of(similarities: Similarities, branch: Output) -> int:
    """Find an output's row. A new one takes over the row that was used longest ago."""
    rows = similarities.rows
    row = _find(similarities, branch)
    if row == NO_ROW:
        row, earliest = 0, rows[0].last_use
        for other in range(len(rows)):
            if rows[other].last_use < earliest:
                row, earliest = other, rows[other].last_use
        rows[row].key = branch.standardised[0]
        rows[row].output_mean = branch.mean
        rows[row].output_norm = branch.norm
        rows[row].as_of = 0
        for i in range(len(branch.standardised)):
            similarities.branches[row, i] = branch.standardised[i]
    similarities.uses[0] += 1
    rows[row].last_use = similarities.uses[0]
    return row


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
    facts = kept.rows[row]
    return Output(kept.branches[row], facts.output_mean, facts.output_norm, pool.sample.rows)


@inline
def compare_one(own: Own, pool: Pool, kept: Similarities, fragment: int, row: int) -> None:
    store_score(
        own, pool, kept, row, fragment, dot(pool.standardised[fragment], kept.branches[row])
    )


@kernel
def compare_all(own: Own, pool: Pool, kept: Similarities, rows: Integers) -> None:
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
            compare_one(own, pool, kept, fragment, row)


@inline
def _store_four(
    own: Own, pool: Pool, kept: Similarities, row: int, first: int, correlations: Four
) -> None:
    for i in range(4):
        store_score(own, pool, kept, row, first + i, correlations[i])


@inline
def store_score(
    own: Own, pool: Pool, kept: Similarities, row: int, fragment: int, correlation: float
) -> None:
    branch = _of_row(pool, kept, row)
    kept.scores[row, fragment] = similarity(own, branch, _of_fragment(pool, fragment), correlation)


@inline
def _find(kept: Similarities, branch: Output) -> int:
    for row in range(len(kept.rows)):
        facts = kept.rows[row]
        if facts.key == branch.standardised[0]:
            is_as_large = facts.output_mean == branch.mean and facts.output_norm == branch.norm
            if is_as_large and are_equal(kept.branches[row], branch.standardised):
                return row
    return NO_ROW
