"""Finding the fragments that are most similar to a branch, with few exact comparisons.

On many rows the pool is screened: `sketches` first bounds each R² from above. An R² is computed
only once its bound could enter a shortlist. A fragment whose bound cannot would not have entered
with its R² either. So a shortlist has the same fragments, in the same order, as without the screen.
"""

import math

from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.ranking import BATCH, close, contenders, enlist, shortlist_length
from engine.algorithms.tabu.similarities import (
    NO_ROW,
    Similarities,
    compare_all,
    compare_one,
    store_score,
)
from engine.algorithms.tabu.sketches import r2_bound, sketch_branch, sketch_pool
from engine.compiler.arrays import Integers, Records
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import lowest_bit
from engine.compiler.steps import Own, has_parts
from engine.evaluation.linear_algebra import four_dots

LEAST_SCREENED_ROWS = 400  # On fewer, a bound costs about as much as the product that it saves.
_LEAST_SHORTLISTS = 4  # If the pool fills fewer, most of its fragments enter one anyway.


def screening_pays(pool: Pool, wanted: int) -> bool:
    """Whether bounds save time in finding so many fragments for each branch."""
    is_large = len(pool.trees) >= _LEAST_SHORTLISTS * shortlist_length(wanted)
    return is_large and pool.sample.rows >= LEAST_SCREENED_ROWS


@kernel
def compare_with_pool(own: Own, pool: Pool, kept: Similarities, rows: Integers) -> None:
    """Bring the R² values of these rows up to date, or their bounds if the pool is screened."""
    size = len(pool.trees)
    changes = pool.changes[0]
    screens = is_screened(own, kept)
    if screens:
        sketch_pool(kept.sketches, pool)
    new = 0
    for row in rows:
        if row == NO_ROW:
            continue
        if changes - kept.rows[row].as_of >= size:
            kept.new[new] = row
            new += 1
        else:
            for change in range(kept.rows[row].as_of, changes):
                if screens:
                    _bound_one(kept, pool.changed[change % size], row)
                else:
                    compare_one(own, pool, kept, pool.changed[change % size], row)
        kept.rows[row].as_of = changes
    if new > 0 and screens:
        _bound_all(kept, kept.new[:new])
    elif new > 0:
        compare_all(own, pool, kept, kept.new[:new])


@inline
def most_similar(
    own: Own,
    pool: Pool,
    room: tuple[int, int],
    kept: Similarities,
    row: int,
    within: tuple[float, float],
    shortlist: Records,
    wanted: int,
) -> int:
    """`ranking.highest` for a row that is up to date. Contenders get their exact scores first."""
    scores = kept.scores[row]
    count = 0
    for start in range(0, len(scores), BATCH):
        bits = contenders(pool, room, scores, within[0], start)
        if is_screened(own, kept):
            _replace_bounds(own, pool, kept, row, start, bits)
        count, within = enlist(scores, start, bits, within, shortlist, count, wanted)
    return close(shortlist, count, wanted)


@inline
def is_screened(own: Own, kept: Similarities) -> bool:
    """The bounds are of R², so they say nothing of a similarity that a part may compute."""
    return kept.screens and not has_parts(own)


@inline
def _bound_one(kept: Similarities, fragment: int, row: int) -> None:
    kept.scores[row, fragment] = r2_bound(kept.sketches, fragment, row)
    kept.correlations[row, fragment] = math.nan


@inline
def _bound_all(kept: Similarities, rows: Integers) -> None:
    """Go through the leaders' sketches once, and copy their bounds to their twins."""
    leaders = kept.sketches.leaders
    for row in rows:
        sketch_branch(kept.sketches, row, kept.branches[row])
    for fragment in range(len(leaders)):
        if leaders[fragment] == fragment:
            for row in rows:
                _bound_one(kept, fragment, row)
    for row in rows:
        for fragment in range(len(leaders)):
            kept.scores[row, fragment] = kept.scores[row, leaders[fragment]]
            kept.correlations[row, fragment] = math.nan


@inline
def _replace_bounds(
    own: Own, pool: Pool, kept: Similarities, row: int, start: int, bits: int
) -> None:
    """Make the score of fragment `start + i` exact wherever bit i is set, four at a time."""
    bounded = 0
    while bits != 0:
        i = lowest_bit(bits)
        bits &= bits - 1
        bounded |= int(math.isnan(kept.correlations[row, start + i])) << i
    outputs = pool.standardised[start:]
    while bounded != 0:
        a, b, c, d, bounded = _take_four(bounded)
        four = outputs[a], outputs[b], outputs[c], outputs[d]
        correlations = four_dots(four, kept.branches[row])  # type: ignore[arg-type]
        for i, place in enumerate((a, b, c, d)):
            store_score(own, pool, kept, row, start + place, correlations[i])
            kept.correlations[row, start + place] = correlations[i]


@inline
def _take_four(bits: int) -> tuple[int, int, int, int, int]:
    """The places of the four lowest bits, and the other bits. With fewer, the last repeats."""
    from_b = bits & (bits - 1) or bits
    from_c = from_b & (from_b - 1) or from_b
    from_d = from_c & (from_c - 1) or from_c
    others = from_d & (from_d - 1)
    return lowest_bit(bits), lowest_bit(from_b), lowest_bit(from_c), lowest_bit(from_d), others
