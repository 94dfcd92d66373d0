"""Guided matching: selecting fragments by how much of the residual they would remove.

The paper selects fragments that resemble what a branch outputs. This selects those that resemble
what it should output.
"""

import math

from numpy.random import Generator

from engine.algorithms.guided.additions import AddedKind, Additions
from engine.algorithms.guided.projection import Projection, fit, prepare_projection
from engine.algorithms.tabu.neighbourhood import Kind
from engine.algorithms.tabu.pool import Pool, fits
from engine.algorithms.tabu.ranking import at_random, highest
from engine.algorithms.tabu.walk import Walk
from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.evaluation.workspace import Workspace


@inline
def match_fragments(
    rng: Generator,
    work: Workspace,
    walk: Walk,
    additions: Additions,
    cut: int,
    room: tuple[int, int],
    growing: bool,
    out: Records,
) -> int:
    """Write up to n moves whose fragments are fitted to the residual, and return their number.

    The fragments are within `room`. They are added to the branch if `growing`, else replace it.
    """
    pool = walk.pool
    projection = additions.projection
    shortlist = walk.neighbourhood.shortlists[0]  # Cut points take turns here, so one is enough.
    n = walk.neighbourhood.fragments
    replacing = not growing
    if not prepare_projection(
        work, pool.sample, additions.linearisation, projection, walk.tree, cut, replacing
    ):
        return 0

    if additions.guided_matching or walk.neighbourhood.semantic:
        _compute_gains(projection, pool, room, replacing, additions.gains)
        listed = highest(pool, room, additions.gains, (0.0, math.inf), shortlist, n)
    else:  # Random mode grows by random fragments.
        listed = at_random(rng, pool, room, shortlist, n)

    count = 0
    for i in range(listed):
        move = out[count]
        move.cut = cut
        move.fragment = shortlist[i].fragment
        move.kind = AddedKind.GROWN.value if growing else Kind.SCALED.value
        _, move.slope, move.offset = _fit_fragment(projection, pool, move.fragment, replacing)
        merged_weight = move.slope * pool.trees[move.fragment, 0].value
        if math.isfinite(move.offset + merged_weight):
            count += 1
    return count


@kernel
def _compute_gains(
    projection: Projection, pool: Pool, room: tuple[int, int], replacing: bool, gains: Floats
) -> None:
    """Write each fragment's gain, or 0 if it is constant or too large. Most time is spent here."""
    for fragment in range(len(gains)):
        gains[fragment] = 0.0
        if fits(pool, fragment, room) and pool.stats[fragment].output_norm > 0:
            gains[fragment] = _fit_fragment(projection, pool, fragment, replacing)[0]


@inline
def _fit_fragment(
    projection: Projection, pool: Pool, fragment: int, replacing: bool
) -> tuple[float, float, float]:
    """Return a fragment's gain, and the slope and offset for its own, unstandardised output."""
    stats = pool.stats[fragment]
    # A growing move has no b that could make up for the fragment's mean, so that is put back.
    shift = 0.0 if replacing else stats.output_mean / stats.output_norm
    gain, a, b = fit(projection, pool.standardised[fragment], shift)
    slope = a / stats.output_norm
    offset = b - slope * stats.output_mean
    return gain, slope, offset
