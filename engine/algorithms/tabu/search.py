"""The loop of Kronberger and Beham. Comments name the steps of their section 5.2."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.diagnostics import count_choice, record_iteration
from engine.algorithms.tabu.moves import build, propose
from engine.algorithms.tabu.pool import fill, put, standardised_output
from engine.algorithms.tabu.tabu_list import forbid, forbids, path_to
from engine.algorithms.tabu.walk import Walk, check_move
from engine.compiler.arrays import Records
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Own, inline_step, step
from engine.evaluation.evaluator import Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.rng import below
from engine.trees.creation import ptc2
from engine.trees.tree import copy_branch, splice


@kernel
def search(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, counts: Any) -> None:
    """Run the paper's tabu search. It returns only where no move is left."""
    # Step 1: create an initial solution randomly.
    walk.state.error = start(own, rng, evaluator, walk)

    # Steps 2 and 3: create the pool F of fragments, and evaluate their outputs O.
    fill(rng, evaluator, walk.pool, walk.fragment_length, walk.fragment_depth)

    # Step 14: the stopping criterion is the budget, at which the evaluator ends the loop.
    while True:
        # Steps 4 to 8: create the set of moves N, with n fragments at each of k cut points.
        count = propose(own, rng, evaluator, walk)
        if count == 0:
            return
        moves = walk.neighbourhood.moves[:count]
        if len(moves) != count:
            raise IndexError("propose gave a number of moves that there is no room for")
        begin_iteration(evaluator)

        # Step 10: evaluate each move. Aspiration needs that of a tabu move too, so step 9 follows.
        # Step 13: the evaluator updates the best-of-run solution as it scores them.
        _score(own, evaluator, walk, moves)

        # Steps 9 and 11: select the most accurate move, leaving out those that are tabu.
        chosen = choose_move(own, rng, evaluator, walk, moves)
        if not 0 <= chosen < count:
            raise IndexError("choose_move gave a number that no move has")
        if evaluator.tally.diagnostics:
            _count_moves(own, walk, moves, chosen, counts)

        # Step 12: apply the move, and add the manipulated point to the tabu list.
        before = walk.state.error
        walk.state.error = apply_move(own, rng, evaluator, walk, moves[chosen])
        if evaluator.tally.diagnostics:
            record_iteration(evaluator, walk, before, counts)


@inline_step
def start(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk) -> float:
    """Write the first solution to `walk.tree`, and return its error."""
    grammar = evaluator.grammar
    ptc2(rng, grammar, walk.tree, grammar.max_length, grammar.max_depth)
    return evaluate(evaluator, walk.tree)


@kernel
def _score(own: Own, evaluator: Evaluator, walk: Walk, moves: Records) -> None:
    """Evaluate the fitness of each move by temporarily applying it."""
    walk.state.best_error = evaluator.tally.best_error
    for move in moves:
        build(own, evaluator, walk, move)
        move.error = evaluate_replacement(evaluator, walk.tree, move.cut, walk.branch, 0)


@inline_step
def choose_move(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, moves: Records) -> int:
    """The index of the best move that is allowed. If all are tabu, that of a random one."""
    chosen, least = -1, math.inf
    for index in range(len(moves)):
        if (moves[index].error < least or chosen < 0) and is_allowed(own, walk, moves[index]):
            chosen, least = index, moves[index].error
    return chosen if chosen >= 0 else below(rng, len(moves))


@inline
def is_allowed(own: Own, walk: Walk, move: Any) -> bool:
    """Whether a scored move is not tabu, or gives a new best of the run (section 5.4)."""
    return move.error < walk.state.best_error or not is_tabu(own, walk, move)


@inline_step
def is_tabu(own: Own, walk: Walk, move: Any) -> bool:
    """Whether the tabu list forbids a move. It is asked as needed, so it must change nothing."""
    check_move(own, walk, move)
    path = path_to(walk.tree, move.cut)
    return forbids(walk.tabu_list, path, walk.pool.standardised[move.fragment])


@step
def apply_move(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk, move: Any) -> float:
    """Make a move, and return the new solution's error.

    It is a swap: the replaced branch takes the fragment's place in the pool.
    """
    check_move(own, walk, move)
    make_tabu(evaluator, walk, move)
    build(own, evaluator, walk, move)
    splice(walk.spare, walk.tree, move.cut, walk.branch, 0)
    put(evaluator.work, walk.pool, move.fragment, walk.tree, move.cut)
    copy_branch(walk.tree, walk.spare, 0)
    return float(move.error)


@inline
def make_tabu(evaluator: Evaluator, walk: Walk, move: Any) -> None:
    """Put the cut point of a move that is about to be made on the tabu list."""
    old = walk.neighbourhood.standardised[0]  # Free again, now that the moves are written.
    new = walk.pool.standardised[move.fragment]
    standardised_output(evaluator.work, walk.pool.sample, walk.tree, move.cut, old)
    forbid(walk.tabu_list, path_to(walk.tree, move.cut), old, new)


@kernel
def _count_moves(own: Own, walk: Walk, moves: Records, chosen: int, counts: Any) -> None:
    for move in moves:
        counts.proposed += 1
        counts.tabu += is_tabu(own, walk, move)
    check_move(own, walk, moves[chosen])
    count_choice(walk, moves[chosen], is_tabu(own, walk, moves[chosen]), counts)
