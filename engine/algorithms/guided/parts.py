"""Guided tabu search is the paper's loop with five parts: more kinds of move, and restarts."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.guided import moves, restarts
from engine.algorithms.guided.additions import AddedKind
from engine.algorithms.guided.merging import without_scaling
from engine.algorithms.tabu import moves as paper_moves
from engine.algorithms.tabu import search as paper
from engine.algorithms.tabu.pool import put
from engine.algorithms.tabu.walk import Walk, check_move
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Layer, Own
from engine.evaluation.evaluator import Evaluator
from engine.trees.tree import copy_branch, splice


@inline
def is_tabu(own: Own, walk: Walk, move: Any) -> bool:
    """Refitting is never tabu."""
    return move.kind != AddedKind.REFITTED and paper.is_tabu(own, walk, move)


@kernel
def apply_move(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, move: Any) -> float:
    """Make a move. Only a branch that leaves the tree takes the fragment's place in the pool."""
    check_move(own, walk, move)
    if move.kind != AddedKind.REFITTED:
        paper.make_tabu(evaluator, walk, move)
    paper_moves.build(own, evaluator, walk, move)
    splice(walk.spare, walk.tree, move.cut, walk.branch, 0)
    if move.kind != AddedKind.REFITTED and move.kind != AddedKind.GROWN:
        old = without_scaling(walk.tree, move.cut) if own.additions.merge_scaling else move.cut
        put(evaluator.work, walk.pool, move.fragment, walk.tree, old)
    copy_branch(walk.tree, walk.spare, 0)

    # Start again from a small tree once the error has stopped falling.
    if restarts.has_stalled(own.additions.progress, move.error, evaluator.tally.evaluations):
        return restarts.restart(rng, evaluator, walk)
    return float(move.error)


GUIDED = (
    Layer(paper.start, (restarts.start,)),  # From a tree that the evaluator accepts.
    Layer(paper_moves.propose, (moves.propose,)),  # The moves that best explain the residual.
    Layer(paper_moves.build, (moves.build,)),
    Layer(paper.is_tabu, (is_tabu,)),
    Layer(paper.apply_move, (apply_move,)),
)
