"""The moves of one iteration: steps 4 to 8 of the paper's section 5.2, and its section 5.5."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.neighbourhood import Kind, Neighbourhood
from engine.algorithms.tabu.pool import Pool, fits, standardised_output
from engine.algorithms.tabu.ranking import at_random, put_in_order, take
from engine.algorithms.tabu.screening import compare_with_pool, is_screened, most_similar
from engine.algorithms.tabu.similarities import NO_ROW, Output, compare, row_of
from engine.algorithms.tabu.tabu_list import ROUNDING
from engine.algorithms.tabu.walk import Walk, check_move
from engine.compiler.arrays import Integers, Records
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Own, inline_step, step
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.linear_algebra import dot
from engine.evaluation.workspace import remember
from engine.rng import below
from engine.trees.creation import room_at
from engine.trees.tree import SCALING_DEPTH, SCALING_LENGTH, Tree, copy_branch, scale

_UNLIKE = -math.inf, 1 - ROUNDING  # The similarities of outputs that are not the same.


@step
def propose(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk) -> int:
    """Fill `walk.neighbourhood.moves` for the current solution, and return their number."""
    pool, neighbourhood, tree = walk.pool, walk.neighbourhood, walk.tree

    # Step 4: create a set of k cut points randomly. A node that allows no move does not count.
    k = 0
    for drawn in range(tree[0].length):
        node = next_cut_point(own, rng, evaluator, walk, drawn)

        # Steps 6, 7a and 8a: calculate the branch's output. Random mode selects n fragments now.
        if _add_cut_point(own, rng, evaluator, pool, neighbourhood, tree, node, k):
            k += 1
        if k == neighbourhood.cut_points:
            break

    # Steps 7b and 7c: semantic mode selects the n most similar ones, for all cut points at once.
    _select_similar(own, pool, neighbourhood, k)

    # Step 5's set of moves N has a move for each selected fragment.
    return _write_moves(own, pool, neighbourhood, k, neighbourhood.moves)


@inline_step
def pick_cut_point(
    own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, nodes: Integers
) -> int:
    """An index into `nodes`, the positions in the tree that this iteration has not tried yet."""
    return below(rng, len(nodes))


@inline
def next_cut_point(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, drawn: int) -> int:
    """The iteration's next node, after so many have been drawn."""
    nodes = walk.neighbourhood.nodes[: walk.tree[0].length]
    if drawn == 0:
        put_in_order(nodes)
    index = pick_cut_point(own, rng, evaluator, walk, nodes[drawn:])
    if not 0 <= index < len(nodes) - drawn:
        raise IndexError("pick_cut_point must give an index into its nodes, and not a node")
    return take(nodes, drawn, drawn + index)


@inline
def moves_at(
    own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, node: int, out: Records
) -> int:
    """Write to `out` the moves at one given cut point, and return their number."""
    pool, neighbourhood = walk.pool, walk.neighbourhood
    if not _add_cut_point(own, rng, evaluator, pool, neighbourhood, walk.tree, node, 0):
        return 0
    _select_similar(own, pool, neighbourhood, 1)
    return _write_moves(own, pool, neighbourhood, 1, out)


@kernel
def _add_cut_point(
    own: Own,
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
        return _has_other_fragment(own, pool, room, _output_at(pool, neighbourhood, number))

    # Step 8a: select n fragments from the pool randomly.
    shortlist = neighbourhood.shortlists[number]
    cut.selected = at_random(rng, pool, room, shortlist, neighbourhood.fragments)
    return bool(cut.selected > 0)


@inline
def _is_scaled(cut: Any) -> bool:
    """Section 5.5: a constant resembles nothing, and is replaced only with unscaled fragments."""
    return bool(cut.output_norm > 0)


@inline
def _output_at(pool: Pool, neighbourhood: Neighbourhood, number: int) -> Output:
    cut = neighbourhood.cuts[number]
    standardised = neighbourhood.standardised[number]
    return Output(standardised, cut.output_mean, cut.output_norm, pool.sample.rows)


@inline
def _has_other_fragment(own: Own, pool: Pool, room: tuple[int, int], branch: Output) -> bool:
    """Whether step 7c will find any fragment: one that fits, and has an R² below 1."""
    for fragment in range(len(pool.trees)):
        if (
            fits(pool, fragment, room)
            and _UNLIKE[0] < compare(own, pool, branch, fragment) < _UNLIKE[1]
        ):
            return True
    return False


@kernel
def _select_similar(own: Own, pool: Pool, neighbourhood: Neighbourhood, k: int) -> None:
    """Fill the shortlists of those among the first k cut points that go by similarity."""
    similarities = neighbourhood.similarities
    rows = neighbourhood.rows

    # Step 7b: calculate the R² of the branches' outputs and the outputs of all fragments.
    for number in range(k):
        rows[number] = NO_ROW
        if neighbourhood.cuts[number].by_similarity:
            rows[number] = row_of(similarities, _output_at(pool, neighbourhood, number))
    compare_with_pool(own, pool, similarities, rows[:k])

    # Step 7c: select the n fragments with the highest R² below 1.
    for number in range(k):
        cut = neighbourhood.cuts[number]
        if cut.by_similarity:
            room = cut.room_length, cut.room_depth
            shortlist = neighbourhood.shortlists[number]
            row, n = rows[number], neighbourhood.fragments
            cut.selected = most_similar(own, pool, room, similarities, row, _UNLIKE, shortlist, n)


@kernel
def _write_moves(own: Own, pool: Pool, neighbourhood: Neighbourhood, k: int, out: Records) -> int:
    """Write to `out` the moves at the first k cut points, and return their number."""
    count = 0
    for number in range(k):
        cut = neighbourhood.cuts[number]
        for selected in neighbourhood.shortlists[number][: cut.selected]:
            move = out[count]
            count += 1
            move.cut = cut.node
            move.fragment = selected.fragment
            move.kind = Kind.SCALED if _is_scaled(cut) else Kind.UNSCALED
            if _is_scaled(cut):
                correlation = _correlation(own, pool, neighbourhood, number, move.fragment)
                _scale_linearly(pool, move, correlation, cut.output_mean, cut.output_norm)
    return count


@inline
def _correlation(
    own: Own, pool: Pool, neighbourhood: Neighbourhood, number: int, fragment: int
) -> float:
    """Of a selected fragment with the branch at its cut point. The screen has kept it."""
    kept = neighbourhood.similarities
    if neighbourhood.cuts[number].by_similarity and is_screened(own, kept):
        return float(kept.correlations[neighbourhood.rows[number], fragment])
    return dot(pool.standardised[fragment], neighbourhood.standardised[number])


@inline
def _scale_linearly(pool: Pool, move: Any, correlation: float, mean: float, norm: float) -> None:
    """Fit the move's fragment to the branch that it replaces, by least squares (section 5.5).

    `mean` and `norm` are those of the branch's output.
    """
    stats = pool.stats[move.fragment]
    move.slope = correlation * norm / stats.output_norm
    move.offset = mean - move.slope * stats.output_mean
    if not math.isfinite(move.offset):  # A constant fragment explains nothing.
        move.slope = 0.0
        move.offset = mean


@inline_step
def build(own: Own, evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Write to `walk.branch` what a move inserts. It is asked again for the move that is made."""
    check_move(own, walk, move)
    fragment = walk.pool.trees[move.fragment]
    remember(evaluator.work, fragment, 0)
    if move.kind == Kind.SCALED:
        scale(walk.branch, fragment, 0, move.slope, move.offset)
    else:
        copy_branch(walk.branch, fragment, 0)
