"""One tabu walk on a sample of the rows. Its score is ln(error) + price · cost."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.heuristics import Edits, Walks
from engine.algorithms.concise.moves import propose
from engine.algorithms.concise.neighbourhood import Neighbourhood
from engine.algorithms.concise.plan import follows, rounded, widen
from engine.algorithms.concise.pool import draw_start, fill, renew_pieces
from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.evaluation.budget import end_if_spent
from engine.evaluation.least_squares import Fitter, fit, linearise
from engine.evaluation.linear_algebra import set_multiple
from engine.evaluation.passes import BASE, FIRST_INPUT, forward, has_pole
from engine.functions.transcendental import exp_of, log_of, power_of
from engine.rng import below
from engine.sums.editing import add_function, add_term, arrange
from engine.sums.normal_form import normalise
from engine.sums.parts import (
    MOST_PARTS,
    Formula,
    Kind,
    NumberRole,
    blank_formulas,
    children,
    copy_formula,
)

ROUNDING = 1e-24  # Errors below this are equal.
_COSTS = 64  # A walk keeps its best formula at each whole cost below this.
_TRIED = 2**12  # Places for hashes.


class Walk(NamedTuple):
    """What a walk remembers, and what it leaves behind."""

    current: Formula
    mentor: Formula  # A lead or a formula of the front, which lends pieces to the pool.
    spare: Formula
    visited: Integers  # The tabu list: the structure of each formula on the way.
    tried: Integers  # Hashes of this iteration's candidates, by their low bits.
    finds: Formula  # The best candidate at each cost,
    errors: Floats  # its error,
    scores: Floats  # and its score.


def new_walk() -> Walk:
    return Walk(
        current=blank_formulas(),
        mentor=blank_formulas(),
        spare=blank_formulas(),
        visited=np.empty(Walks.MOST_MOVES + 1, np.int64),
        tried=np.zeros(_TRIED, np.int64),
        finds=blank_formulas(_COSTS),
        errors=np.empty(_COSTS),
        scores=np.empty(_COSTS),
    )


@kernel
def take_walk(rng: Generator, near: Neighbourhood, walk: Walk, places: int, patience: int) -> None:
    """Walk from `walk.current` until `patience` moves in a row bring no progress."""
    plan, fitter = near.plan, near.fitter
    walk.errors[:] = math.inf
    fill(rng, plan, fitter, near.pool, walk.mentor)
    if plan.starts_from_fragment:
        draw_start(rng, fitter, near.pool, walk.current)
        if not normalise(walk.current, walk.spare):
            return
    widen(plan, walk.current)
    lowest = math.inf
    stalled = 0
    steps, tolerance = Walks.CURRENT_FIT
    for iteration in range(Walks.MOST_MOVES):
        # Finish the fit of the current formula, and make its structure tabu.
        error = fit(fitter, walk.current, steps, tolerance, math.inf)
        score = _note(plan, fitter, walk, walk.current, error)
        walk.visited[iteration] = walk.current[0].structure
        stalled = 0 if score < lowest - Walks.PROGRESS else stalled + 1
        lowest = min(lowest, score)
        if stalled >= patience or error == math.inf:
            return

        # At k places, write candidates with the n fragments that best explain the residual.
        end_if_spent(fitter.tally)
        fitter.tally.iterations += 1
        renew_pieces(rng, plan, fitter, near.pool, walk.current)
        _linearise_current(rng, near, walk)
        propose(rng, near, places)

        # Fit all constants of each, and move to the best that is not tabu, even if it is worse.
        chosen = _choose(rng, near, walk, iteration + 1)
        if chosen < 0:
            return
        copy_formula(walk.current, near.candidates[chosen])


@inline
def _linearise_current(rng: Generator, near: Neighbourhood, walk: Walk) -> None:
    """Prepare the moves. Some or all terms may first be put in a bracket, to be moved as one."""
    formula, fitter = near.formula, near.fitter
    copy_formula(formula, walk.current)
    has_room = formula[0].length + 2 <= MOST_PARTS
    if formula[0].children > 1 and has_room and rng.random() < Edits.GROUPING:
        bracket = add_function(formula, add_term(formula, 0, 1.0), Kind.BRACKET, 1.0)
        share = 1.0 if rng.random() < Edits.GROUPING_ALL else Edits.GROUPING_EACH
        for term in children(walk.current, 0):
            if term == 1 or rng.random() < share:
                formula[term].parent = bracket
        arrange(formula, walk.spare)
    on_own_tape = Fitter(
        fitter.blocks, near.tape, fitter.residual, fitter.matrices, fitter.constants, fitter.tally
    )
    linearise(on_own_tape, formula)
    set_multiple(near.residual, 1.0, fitter.residual[0])


@inline
def _choose(rng: Generator, near: Neighbourhood, walk: Walk, visited: int) -> int:
    """Fit the candidates, and return the index of the best, or -1 if none is allowed."""
    plan, fitter = near.plan, near.fitter
    steps, tolerance = Walks.CANDIDATE_FIT
    salt = below(rng, 2**52)
    chosen = -1
    lowest = math.inf
    for index in range(near.written.count):
        candidate = near.candidates[index]
        if not _is_new(plan, walk, candidate, visited, salt):
            continue
        if _has_exponents_to_round(candidate):
            fit(fitter, candidate, steps, tolerance, math.inf)
            to_halves = plan.roots and rng.random() < Edits.ROUNDING_TO_HALVES
            _round_exponents(fitter, candidate, 0.5 if to_halves else 1.0)
            if not _is_new(plan, walk, candidate, visited, salt):
                continue
        cost = cost_of(candidate)
        if cost > plan.most_cost:
            continue
        error = fit(fitter, candidate, steps, tolerance, exp_of(lowest - plan.price * cost))
        score = _note(plan, fitter, walk, candidate, error)
        if score < lowest:
            chosen = index
            lowest = score
    return chosen


@kernel
def _is_new(plan: Any, walk: Walk, candidate: Formula, visited: int, salt: int) -> bool:
    """Normalise a candidate, and say whether it is allowed, not tabu, and not yet tried."""
    if not normalise(candidate, walk.spare) or candidate[0].length > MOST_PARTS:
        return False
    structure = candidate[0].structure
    for earlier in walk.visited[:visited]:
        if structure == earlier:
            return False
    key = structure ^ salt
    if walk.tried[key % _TRIED] == key:
        return False
    walk.tried[key % _TRIED] = key
    return follows(plan, candidate)


@kernel
def _note(plan: Any, fitter: Fitter, walk: Walk, formula: Formula, error: float) -> float:
    """Return a fitted formula's score, and keep it if it is the best at its cost."""
    if not error < math.inf or not follows(plan, formula):
        return math.inf
    if not plan.poles and has_pole(formula, fitter.blocks[0], fitter.tape):
        return math.inf
    cost = cost_of(formula)
    score = float(log_of(error + ROUNDING) + plan.price * cost)
    level = min(int(cost), _COSTS - 1)
    if walk.errors[level] == math.inf or score < walk.scores[level]:
        walk.errors[level] = error
        walk.scores[level] = score
        copy_formula(walk.finds[level], formula)
    return score


@inline
def _has_exponents_to_round(formula: Formula) -> bool:
    found = False
    for part in formula[: formula[0].length]:
        found |= part.role == NumberRole.ROUNDED
    return found


@inline
def _round_exponents(fitter: Fitter, formula: Formula, unit: float) -> None:
    """Round and fix them. Each term keeps its value on the sample's first row."""
    block = fitter.blocks[0]
    forward(formula, 0, block, fitter.tape)
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.role == NumberRole.ROUNDED:
            is_input = part.kind == Kind.INPUT
            base = block[FIRST_INPUT + part.variable, 0] if is_input else fitter.tape[at, BASE, 0]
            exponent = rounded(part.number, unit)
            if base > 0:
                formula[part.parent].number *= power_of(base, part.number - exponent)
            part.number = exponent
            part.role = NumberRole.FIXED
