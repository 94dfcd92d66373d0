"""The loop of Kronberger and Beham. Comments name the steps of their section 5.2."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.moves import build, propose
from engine.algorithms.tabu.pool import fill, put, standardised_output
from engine.algorithms.tabu.tabu_list import forbid, is_tabu, path_to
from engine.algorithms.tabu.walk import Walk
from engine.compiler.jit import inline, kernel
from engine.evaluation.evaluator import Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.rng import below
from engine.trees.creation import ptc2
from engine.trees.tree import copy_branch, splice


@kernel
def search(rng: Generator, evaluator: Evaluator, walk: Walk) -> None:
    """Run the paper's tabu search. It returns only where no move is left."""
    # Step 1: create an initial solution randomly.
    grammar = evaluator.grammar
    ptc2(rng, grammar, walk.tree, grammar.max_length, grammar.max_depth)
    evaluate(evaluator, walk.tree)

    # Steps 2 and 3: create the pool F of fragments, and evaluate their outputs O.
    fill(rng, evaluator, walk.pool, walk.fragment_length, walk.fragment_depth)

    # Step 14: the stopping criterion is the budget, at which the evaluator ends the loop.
    while True:
        # Steps 4 to 8: create the set of moves N, with n fragments at each of k cut points.
        count = propose(rng, evaluator, walk.pool, walk.neighbourhood, walk.tree)
        if count == 0:
            return
        begin_iteration(evaluator)

        # Steps 9 to 11: evaluate the moves, and select the best that is not tabu.
        # Step 13: the evaluator updates the best-of-run solution as it scores them.
        move = walk.neighbourhood.moves[choose(rng, evaluator, walk, count)]

        # Step 12: apply the move, and add the manipulated point to the tabu list.
        apply(evaluator, walk, move)


@kernel
def choose(rng: Generator, evaluator: Evaluator, walk: Walk, count: int) -> int:
    """Return the index of the move to make, among the first `count`.

    Step 10 comes before step 9, since the first aspiration criterion needs a tabu move's fitness.
    """
    moves = walk.neighbourhood.moves
    best_of_run = evaluator.tally.best_error
    chosen = -1
    for index in range(count):
        # Step 10: evaluate the fitness of the move by temporarily applying it.
        move = moves[index]
        build(evaluator.work, walk.pool, move, walk.branch)
        move.error = evaluate_replacement(evaluator, walk.tree, move.cut, walk.branch, 0)

        # Steps 9 and 11: select the most accurate move, leaving out those that are tabu.
        is_best = chosen < 0 or move.error < moves[chosen].error
        if is_best and is_allowed(walk, move, best_of_run):
            chosen = index

    # Step 9: if all moves are tabu, keep one randomly chosen move.
    return chosen if chosen >= 0 else below(rng, count)


@inline
def is_allowed(walk: Walk, move: Any, best_of_run: float) -> bool:
    """Whether a move that has been scored is not tabu, or fulfils an aspiration criterion."""
    if move.error < best_of_run:  # Section 5.4, first criterion: a new best-of-run quality.
        return True
    path = path_to(walk.tree, move.cut)
    return not is_tabu(walk.tabu_list, path, walk.pool.standardised[move.fragment])


@kernel
def apply(evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Make a move. It is a swap: the replaced branch takes the fragment's place in the pool."""
    make_tabu(evaluator, walk, move)
    build(evaluator.work, walk.pool, move, walk.branch)
    splice(walk.spare, walk.tree, move.cut, walk.branch, 0)
    put(evaluator.work, walk.pool, move.fragment, walk.tree, move.cut)
    copy_branch(walk.tree, walk.spare, 0)


@inline
def make_tabu(evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Put the cut point of a move that is about to be made on the tabu list."""
    old = walk.neighbourhood.standardised[0]  # Free again, now that the moves are written.
    new = walk.pool.standardised[move.fragment]
    standardised_output(evaluator.work, walk.pool.sample, walk.tree, move.cut, old)
    forbid(walk.tabu_list, path_to(walk.tree, move.cut), old, new)
