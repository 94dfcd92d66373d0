"""The moves of one iteration: steps 4 to 8 of the paper's section 5.2, and its section 5.5."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.neighbourhood import Kind, Neighbourhood
from engine.algorithms.tabu.pool import Pool, fits, standardised_output
from engine.algorithms.tabu.ranking import at_random, draw, highest, put_in_order
from engine.algorithms.tabu.similarity import NO_ROW, compare_with_pool, row_of
from engine.algorithms.tabu.tabu_list import ROUNDING
from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.linear_algebra import dot
from engine.evaluation.workspace import Workspace, remember
from engine.trees.creation import room_at
from engine.trees.tree import SCALING_DEPTH, SCALING_LENGTH, Tree, copy_branch, scale

_BELOW_ONE = 1 - ROUNDING


@kernel
def propose(
    rng: Generator, evaluator: Evaluator, pool: Pool, neighbourhood: Neighbourhood, tree: Tree
) -> int:
    """Fill `neighbourhood.moves` for this solution, and return their number."""
    # Step 4: create a set of k cut points randomly. A node that allows no move does not count.
    nodes = neighbourhood.nodes[: tree[0].length]
    put_in_order(nodes)
    k = 0
    for drawn in range(len(nodes)):
        node = draw(rng, nodes, drawn)

        # Steps 6, 7a and 8a: calculate the branch's output. Random mode selects n fragments now.
        if _add_cut_point(rng, evaluator, pool, neighbourhood, tree, node, k):
            k += 1
        if k == neighbourhood.cut_points:
            break

    # Steps 7b and 7c: semantic mode selects the n most similar ones, for all cut points at once.
    _select_similar(pool, neighbourhood, k)

    # Step 5's set of moves N has a move for each selected fragment.
    return _write_moves(pool, neighbourhood, k, neighbourhood.moves)


@inline
def moves_at(
    rng: Generator,
    evaluator: Evaluator,
    pool: Pool,
    neighbourhood: Neighbourhood,
    tree: Tree,
    node: int,
    out: Records,
) -> int:
    """Write to `out` the moves at one given cut point, and return their number."""
    if not _add_cut_point(rng, evaluator, pool, neighbourhood, tree, node, 0):
        return 0
    _select_similar(pool, neighbourhood, 1)
    return _write_moves(pool, neighbourhood, 1, out)


@kernel
def _add_cut_point(
    rng: Generator,
    evaluator: Evaluator,
    pool: Pool,
    neighbourhood: Neighbourhood,
    tree: Tree,
    node: int,
    number: int,
) -> bool:
    """Make a node the cut point of that number, and say whether it allows a move."""
    cut = neighbourhood.cuts[number]
    cut.node = node

    # Step 7a: calculate the output of the branch. Random mode needs it too, for scaling.
    branch = neighbourhood.standardised[number]
    mean, norm = standardised_output(evaluator.work, pool.sample, tree, node, branch)
    cut.output_mean = mean
    cut.output_norm = norm

    # Section 5.6: generate only moves that keep the tree within its limits.
    room = room_at(evaluator.grammar, tree, node)
    if _is_scaled(cut):
        room = room[0] - SCALING_LENGTH, room[1] - SCALING_DEPTH
    if min(room) < 1:
        return False
    cut.room_length, cut.room_depth = room

    # Step 6: if the mode is semantic, continue at step 7, else at step 8.
    cut.by_similarity = neighbourhood.semantic and _is_scaled(cut)
    if cut.by_similarity:
        return _has_other_fragment(pool, room, branch)

    # Step 8a: select n fragments from the pool randomly.
    shortlist = neighbourhood.shortlists[number]
    cut.selected = at_random(rng, pool, room, shortlist, neighbourhood.fragments)
    return bool(cut.selected > 0)


@inline
def _is_scaled(cut: Any) -> bool:
    """Section 5.5: a constant resembles nothing, and is replaced only with unscaled fragments."""
    return bool(cut.output_norm > 0)


@inline
def _has_other_fragment(pool: Pool, room: tuple[int, int], branch: Floats) -> bool:
    """Whether step 7c will find any fragment: one that fits, and has an R² below 1."""
    for fragment in range(len(pool.trees)):
        if fits(pool, fragment, room):
            correlation = dot(pool.standardised[fragment], branch)
            if correlation * correlation < _BELOW_ONE:
                return True
    return False


@kernel
def _select_similar(pool: Pool, neighbourhood: Neighbourhood, k: int) -> None:
    """Fill the shortlists of those among the first k cut points that go by similarity."""
    similarities = neighbourhood.similarities
    rows = neighbourhood.rows

    # Step 7b: calculate the R² of the branches' outputs and the outputs of all fragments.
    for number in range(k):
        rows[number] = NO_ROW
        if neighbourhood.cuts[number].by_similarity:
            rows[number] = row_of(similarities, neighbourhood.standardised[number])
    compare_with_pool(pool, similarities, rows[:k])

    # Step 7c: select the n fragments with the highest R² below 1.
    for number in range(k):
        cut = neighbourhood.cuts[number]
        if cut.by_similarity:
            room = cut.room_length, cut.room_depth
            r2 = similarities.r2[rows[number]]
            shortlist = neighbourhood.shortlists[number]
            n = neighbourhood.fragments
            cut.selected = highest(pool, room, r2, (-1.0, _BELOW_ONE), shortlist, n)


@kernel
def _write_moves(pool: Pool, neighbourhood: Neighbourhood, k: int, out: Records) -> int:
    """Write to `out` the moves at the first k cut points, and return their number."""
    count = 0
    for number in range(k):
        cut = neighbourhood.cuts[number]
        branch = neighbourhood.standardised[number]
        for selected in neighbourhood.shortlists[number][: cut.selected]:
            move = out[count]
            count += 1
            move.cut = cut.node
            move.fragment = selected.fragment
            move.kind = Kind.SCALED if _is_scaled(cut) else Kind.UNSCALED
            if _is_scaled(cut):
                _scale_linearly(pool, move, branch, cut.output_mean, cut.output_norm)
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
