"""The moves of one iteration: steps 4 to 8 of the paper's section 5.2, and its section 5.5."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.neighbourhood import Kind, Neighbourhood
from engine.algorithms.tabu.pool import Pool, standardised_output
from engine.algorithms.tabu.ranking import at_random, draw, highest, put_in_order
from engine.algorithms.tabu.similarity import compare_with_pool
from engine.algorithms.tabu.tabu_list import ROUNDING
from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.linear_algebra import dot
from engine.evaluation.workspace import Workspace, remember
from engine.trees.creation import room_at
from engine.trees.tree import SCALING_DEPTH, SCALING_LENGTH, Tree, copy_branch, scale


@kernel
def propose(
    rng: Generator, evaluator: Evaluator, pool: Pool, neighbourhood: Neighbourhood, tree: Tree
) -> int:
    """Fill `neighbourhood.moves` for this solution, and return their number."""
    # Step 5: initialise the set of moves N.
    count = 0

    # Step 4: create a set of k cut points randomly. A node that allows no move does not count.
    nodes = neighbourhood.nodes[: tree[0].length]
    put_in_order(nodes)
    cut_points = 0
    for drawn in range(len(nodes)):
        cut = draw(rng, nodes, drawn)

        # Steps 6 to 8: add this cut point's n moves to N.
        out = neighbourhood.moves[count:]
        added = moves_at(rng, evaluator, pool, neighbourhood, tree, cut, out)
        count += added
        if added > 0:
            cut_points += 1
        if cut_points == neighbourhood.cut_points:
            break
    return count


@inline
def moves_at(
    rng: Generator,
    evaluator: Evaluator,
    pool: Pool,
    neighbourhood: Neighbourhood,
    tree: Tree,
    cut: int,
    out: Records,
) -> int:
    """Write to `out` the moves at one cut point, and return their number."""
    shortlist = neighbourhood.shortlist
    n = neighbourhood.fragments

    # Step 7a: calculate the output of the branch. Random mode needs it too, for scaling.
    branch = neighbourhood.standardised
    mean, norm = standardised_output(evaluator.work, pool.sample, tree, cut, branch)

    # Section 5.5: a constant resembles nothing, and is replaced only with unscaled fragments.
    scaled = norm > 0

    # Section 5.6: generate only moves that keep the tree within its limits.
    room = room_at(evaluator.grammar, tree, cut)
    if scaled:
        room = room[0] - SCALING_LENGTH, room[1] - SCALING_DEPTH
    if min(room) < 1:
        return 0

    # Step 6: if the mode is semantic, continue at step 7, else at step 8.
    if scaled and neighbourhood.semantic:
        # Step 7b: calculate the R² of the branch's output and the outputs of all fragments.
        similarities = neighbourhood.similarities
        r2 = similarities.r2[compare_with_pool(pool, similarities, branch)]
        # Step 7c: select the n fragments with the highest R² below 1.
        count = highest(pool, room, r2, (-1.0, 1 - ROUNDING), shortlist, n)
    else:
        # Step 8a: select n fragments from the pool randomly.
        count = at_random(rng, pool, room, shortlist, n)

    for i in range(count):
        move = out[i]
        move.cut = cut
        move.fragment = shortlist[i].fragment
        move.kind = Kind.SCALED if scaled else Kind.UNSCALED
        if scaled:
            _scale_linearly(pool, move, branch, mean, norm)
    return count


@inline
def _scale_linearly(pool: Pool, move: Any, branch: Floats, mean: float, norm: float) -> None:
    """Fit the move's fragment to the branch that it replaces, by least squares (section 5.5).

    `branch` is the standardised output, and `mean` and `norm` are what it had before.
    """
    stats = pool.stats[move.fragment]
    correlation = dot(pool.standardised[move.fragment], branch)
    move.slope = correlation * norm / stats.output_norm
    move.offset = mean - move.slope * stats.output_mean
    if not math.isfinite(move.offset):  # A constant fragment explains nothing.
        move.slope = 0.0
        move.offset = mean


@inline
def build(work: Workspace, pool: Pool, move: Any, out: Tree) -> None:
    """Write to `out` the branch that the move inserts."""
    fragment = pool.trees[move.fragment]
    remember(work, fragment, 0)
    if move.kind == Kind.SCALED:
        scale(out, fragment, 0, move.slope, move.offset)
    else:
        copy_branch(out, fragment, 0)
