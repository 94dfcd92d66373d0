"""The moves of one iteration of guided search, and the branches that they insert."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.guided.additions import AddedKind
from engine.algorithms.guided.growing import build_grown, can_grow, room_to_grow
from engine.algorithms.guided.linearisation import compute_residual
from engine.algorithms.guided.matching import match_fragments
from engine.algorithms.guided.merging import build_merged, can_merge
from engine.algorithms.guided.refitting import build_refitted, has_number, refit
from engine.algorithms.tabu import moves as paper
from engine.algorithms.tabu.neighbourhood import Kind
from engine.algorithms.tabu.walk import Walk, check_move
from engine.compiler.arrays import Records
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Own
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.workspace import remember
from engine.trees.creation import room_at
from engine.trees.tree import SCALING_DEPTH, SCALING_LENGTH


@kernel
def propose(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk) -> int:
    """Fill the neighbourhood from k cut points that allow a move, and return the moves' number."""
    additions, neighbourhood = own.additions, walk.neighbourhood
    if additions.needs_gradient:
        compute_residual(evaluator, walk.pool.sample, additions.linearisation, walk.tree)
    count = 0
    cut_points = 0
    for drawn in range(walk.tree[0].length):
        cut = paper.next_cut_point(own, rng, evaluator, walk, drawn)
        before = count
        if additions.refit_constants and has_number(evaluator.grammar, walk.tree[cut]):
            count += refit(evaluator.work, walk, additions, cut, neighbourhood.moves[count])
        count += _fragment_moves(own, rng, evaluator, walk, cut, neighbourhood.moves[count:])
        if count > before:
            cut_points += 1
        if cut_points == neighbourhood.cut_points:
            break
    return count


@inline
def _fragment_moves(
    own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, cut: int, out: Records
) -> int:
    """Write the moves that insert a fragment at one cut point, and return their number.

    They grow the branch, or replace it by guided matching. Failing that, they are the paper's.
    """
    additions = own.additions
    room = room_at(evaluator.grammar, walk.tree, cut)
    drawn_to_grow = additions.needs_gradient and rng.random() < additions.growth_rate
    growing = drawn_to_grow and can_grow(room, walk.tree[cut])
    if growing:
        room = room_to_grow(room, walk.tree[cut])
    else:
        room = room[0] - SCALING_LENGTH, room[1] - SCALING_DEPTH

    if min(room) < 1:
        if additions.guided_matching:
            return 0
    elif growing or additions.guided_matching:
        count = match_fragments(rng, evaluator.work, walk, additions, cut, room, growing, out)
        if count > 0:
            return count
    return paper.moves_at(own, rng, evaluator, walk, cut, out)


@inline
def build(own: Own, evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Write to `walk.branch` the branch that the move inserts."""
    check_move(own, walk, move)
    fragment = walk.pool.trees[move.fragment]
    merge = own.additions.merge_into_weights and can_merge(fragment)
    if move.kind == AddedKind.REFITTED:
        build_refitted(walk.branch, walk.tree, move)
    elif move.kind == AddedKind.GROWN:
        remember(evaluator.work, fragment, 0)
        build_grown(walk.branch, walk.tree, fragment, move, merge)
    elif move.kind == Kind.SCALED and merge:
        build_merged(walk.branch, fragment, move)
    else:
        paper.build(own, evaluator, walk, move)
