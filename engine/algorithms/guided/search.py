"""The loop of guided tabu search: the paper's, with more kinds of move and with restarts."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.guided.additions import AddedKind, Additions
from engine.algorithms.guided.merging import without_scaling
from engine.algorithms.guided.moves import build, propose
from engine.algorithms.guided.restarts import has_stalled, restart, start
from engine.algorithms.tabu.pool import fill, put
from engine.algorithms.tabu.search import is_allowed, make_tabu
from engine.algorithms.tabu.walk import Walk
from engine.compiler.jit import kernel
from engine.evaluation.evaluator import Evaluator, begin_iteration, evaluate_replacement
from engine.rng import below
from engine.trees.tree import copy_branch, splice


@kernel
def search(rng: Generator, evaluator: Evaluator, walk: Walk, additions: Additions) -> None:
    """Run guided tabu search. It returns only where no move is left."""
    # Start from a tree that the evaluator accepts, and with the paper's pool.
    start(rng, evaluator, walk)
    fill(rng, evaluator, walk.pool, walk.fragment_length, walk.fragment_depth)

    while True:
        # At k cut points, propose the moves that best explain the residual, to first order.
        count = propose(rng, evaluator, walk, additions)
        if count == 0:
            return
        begin_iteration(evaluator)

        # Score them exactly, and make the best that is not tabu.
        move = walk.neighbourhood.moves[choose(rng, evaluator, walk, additions, count)]
        apply(evaluator, walk, additions, move)

        # Start again from a small tree once the error has stopped falling.
        if has_stalled(additions.progress, move.error, evaluator.tally.evaluations):
            restart(rng, evaluator, walk)


@kernel
def choose(
    rng: Generator, evaluator: Evaluator, walk: Walk, additions: Additions, count: int
) -> int:
    """Return the index of the move to make, as the paper does. Refitting is never tabu."""
    moves = walk.neighbourhood.moves
    best_of_run = evaluator.tally.best_error
    chosen = -1
    for index in range(count):
        move = moves[index]
        build(evaluator.work, walk, additions, move)
        move.error = evaluate_replacement(evaluator, walk.tree, move.cut, walk.branch, 0)
        is_best = chosen < 0 or move.error < moves[chosen].error
        if is_best and (move.kind == AddedKind.REFITTED or is_allowed(walk, move, best_of_run)):
            chosen = index
    return chosen if chosen >= 0 else below(rng, count)


@kernel
def apply(evaluator: Evaluator, walk: Walk, additions: Additions, move: Any) -> None:
    """Make a move. Only a branch that leaves the tree takes the fragment's place in the pool."""
    if move.kind != AddedKind.REFITTED:
        make_tabu(evaluator, walk, move)
    build(evaluator.work, walk, additions, move)
    splice(walk.spare, walk.tree, move.cut, walk.branch, 0)
    if move.kind != AddedKind.REFITTED and move.kind != AddedKind.GROWN:
        old = without_scaling(walk.tree, move.cut) if additions.merge_scaling else move.cut
        put(evaluator.work, walk.pool, move.fragment, walk.tree, old)
    copy_branch(walk.tree, walk.spare, 0)
