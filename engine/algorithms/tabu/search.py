"""The loop of Kronberger and Beham. Numbers in comments are the steps of their section 5.2."""

import math
from typing import Any, NamedTuple

from numpy.random import Generator

from engine.algorithms.tabu.additions import has_stalled
from engine.algorithms.tabu.memory import TabuList, forbid, forget_all, is_tabu, path_to
from engine.algorithms.tabu.moves import propose
from engine.algorithms.tabu.neighbourhood import Kind, Neighbourhood, build, without_scaling
from engine.algorithms.tabu.pool import Pool, fill, put, shape_of
from engine.chance import below
from engine.creation import ptc2
from engine.evaluator import Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.jit import inline, kernel
from engine.tree import Tree, copy_branch, splice
from engine.workspace import rejects_poles


class Walk(NamedTuple):
    tree: Tree  # The current solution.
    branch: Tree  # Room for the branch that a move inserts.
    spare: Tree
    pool: Pool
    near: Neighbourhood
    tabu: TabuList
    progress: Any
    fragment_length: int
    fragment_depth: int


@kernel
def search(rng: Generator, evaluator: Evaluator, walk: Walk) -> None:
    """Walk until the budget is spent (14), or return where there is no move left."""
    grammar = evaluator.grammar
    ptc2(rng, grammar, walk.tree, grammar.max_length, grammar.max_depth)  # 1
    if _is_rejected(evaluator, evaluate(evaluator, walk.tree)):  # Not in the paper.
        _start_again(rng, evaluator, walk)
    fill(rng, evaluator, walk.pool, walk.fragment_length, walk.fragment_depth)  # 2, 3
    while True:
        count = propose(rng, evaluator, walk.pool, walk.near, walk.tree)  # 4 to 8
        if count == 0:
            return
        begin_iteration(evaluator)
        move = walk.near.moves[choose(rng, evaluator, walk, count)]  # 9 to 11
        apply(evaluator, walk, move)  # 12; the evaluator does 13.
        if has_stalled(walk.progress, move.error, evaluator.tally.evaluations):  # Not in the paper.
            _start_again(rng, evaluator, walk)


@kernel
def choose(rng: Generator, evaluator: Evaluator, walk: Walk, count: int) -> int:
    """The best move that is allowed, or a random one if all are tabu.

    Tabu moves are scored too, since the first aspiration criterion allows a new best of the run.
    """
    tree, moves, record = walk.tree, walk.near.moves, evaluator.tally.best_error
    chosen = -1
    for index in range(count):
        move = moves[index]
        build(evaluator.work, walk.pool, walk.near, tree, move, walk.branch)
        move.error = evaluate_replacement(evaluator, tree, move.cut, walk.branch, 0)  # 10
        if chosen < 0 or move.error < moves[chosen].error:  # 11
            path, shape = path_to(tree, move.cut), walk.pool.shapes[move.fragment]
            exempt = move.error < record or move.kind == Kind.REFITTED
            if exempt or not is_tabu(walk.tabu, path, shape):  # 9
                chosen = index
    return chosen if chosen >= 0 else below(rng, count)


@kernel
def apply(evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Swap the branch and the fragment, and put the place on the tabu list."""
    work, pool, tree = evaluator.work, walk.pool, walk.tree
    if move.kind != Kind.REFITTED:
        shape_of(work, pool.sample, tree, move.cut, walk.near.shape)
        forbid(walk.tabu, path_to(tree, move.cut), walk.near.shape, pool.shapes[move.fragment])
    build(work, pool, walk.near, tree, move, walk.branch)
    splice(walk.spare, tree, move.cut, walk.branch, 0)
    if move.kind <= Kind.UNSCALED:
        old = without_scaling(tree, move.cut) if walk.near.additions.merge_scaling else move.cut
        put(work, pool, move.fragment, tree, old)
    copy_branch(tree, walk.spare, 0)


@kernel
def _start_again(rng: Generator, evaluator: Evaluator, walk: Walk) -> None:
    """Start from a tree as small as a fragment. The pool stays, and so does the best of the run."""
    while True:
        ptc2(rng, evaluator.grammar, walk.tree, walk.fragment_length, walk.fragment_depth)
        if not _is_rejected(evaluator, evaluate(evaluator, walk.tree)):
            break
    forget_all(walk.tabu)


@inline
def _is_rejected(evaluator: Evaluator, error: float) -> bool:
    """Whether `reject_poles` rules a tree out as a start.

    One move seldom removes all of a tree's poles, so its neighbours would be rejected too.
    """
    return error == math.inf and rejects_poles(evaluator.work)
