"""The loop of Kronberger and Beham. Numbers in comments are the steps of their section 5.2."""

from typing import Any, NamedTuple

from numpy.random import Generator

from engine.algorithms.tabu.memory import TabuList, forbid, is_tabu, path_to
from engine.algorithms.tabu.moves import Neighbourhood, build, propose
from engine.algorithms.tabu.pool import Pool, fill, put, shape_of
from engine.chance import below
from engine.creation import ptc2
from engine.evaluator import Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.jit import kernel
from engine.tree import Tree, copy_branch, splice


class Walk(NamedTuple):
    tree: Tree  # The current solution.
    branch: Tree  # Room for the branch that a move inserts.
    spare: Tree
    pool: Pool
    near: Neighbourhood
    tabu: TabuList
    fragment_length: int
    fragment_depth: int


@kernel
def search(rng: Generator, evaluator: Evaluator, walk: Walk) -> None:
    """Walk until the budget is spent (14), or return where there is no move left."""
    grammar = evaluator.grammar
    ptc2(rng, grammar, walk.tree, grammar.max_length, grammar.max_depth)  # 1
    evaluate(evaluator, walk.tree)
    fill(rng, evaluator, walk.pool, walk.fragment_length, walk.fragment_depth)  # 2, 3
    while True:
        count = propose(rng, evaluator, walk.pool, walk.near, walk.tree)  # 4 to 8
        if count == 0:
            return
        begin_iteration(evaluator)
        chosen = choose(rng, evaluator, walk, count)  # 9 to 11; the evaluator does 13.
        apply(evaluator, walk, walk.near.moves[chosen])  # 12


@kernel
def choose(rng: Generator, evaluator: Evaluator, walk: Walk, count: int) -> int:
    """The best move that is allowed, or a random one if all are tabu.

    Tabu moves are scored too, since the first aspiration criterion allows a new best of the run.
    """
    record = evaluator.tally.best_error
    chosen, least = -1, 0.0
    for index in range(count):
        move = walk.near.moves[index]
        build(evaluator.work, walk.pool, move, walk.branch)
        error = evaluate_replacement(evaluator, walk.tree, move.cut, walk.branch, 0)  # 10
        if chosen < 0 or error < least:  # 11
            path, shape = path_to(walk.tree, move.cut), walk.pool.shapes[move.fragment]
            if error < record or not is_tabu(walk.tabu, path, shape):  # 9
                chosen, least = index, error
    return chosen if chosen >= 0 else below(rng, count)


@kernel
def apply(evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Swap the branch and the fragment, and put the place on the tabu list."""
    work, pool, tree = evaluator.work, walk.pool, walk.tree
    shape_of(work, pool.sample, tree, move.cut, walk.near.shape)
    old, new = walk.near.shape, pool.shapes[move.fragment]
    forbid(walk.tabu, evaluator.tally.iterations, path_to(tree, move.cut), old, new)
    build(work, pool, move, walk.branch)
    splice(walk.spare, tree, move.cut, walk.branch, 0)
    put(work, pool, move.fragment, tree, move.cut)
    copy_branch(tree, walk.spare, 0)
