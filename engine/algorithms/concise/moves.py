"""Which moves are tried where. A place is any part: a sum, a term or a factor."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.edits import (
    bend,
    change_exponent,
    change_function,
    drop_factor,
    drop_terms,
    free_exponent,
    free_exponents,
)
from engine.algorithms.concise.insertions import (
    add_to_sum,
    correct_term,
    draw_exponent,
    multiply_term,
    open_bracket,
    replace_factor,
    replace_term,
)
from engine.algorithms.concise.neighbourhood import Neighbourhood, fork
from engine.algorithms.concise.rewrites import can_pull_out, distribute, gather, pull_out
from engine.compiler.jit import inline, kernel
from engine.evaluation.least_squares import Fitter
from engine.rng import below
from engine.sums.parts import Kind, NumberRole, end_of


@kernel
def propose(rng: Generator, plan: Any, near: Neighbourhood, fitter: Fitter, places: int) -> None:
    """Write the candidates: all that drop a term, all that add one, and those at k other places."""
    near.tally.candidates = 0
    drop_terms(near)
    add_to_sum(near, 0)
    length = near.formula[0].length
    for at in range(1, length):
        if below(rng, length - at) < places:  # Selection sampling: Knuth's algorithm S.
            places -= 1
            if near.formula[at].kind == Kind.TERM:
                _at_term(rng, plan, near, at)
            else:
                _at_factor(rng, plan, near, fitter, at)


@inline
def _at_term(rng: Generator, plan: Any, near: Neighbourhood, term: int) -> None:
    factors = near.formula[term].children
    multiply_term(near, term)
    if len(near.unsigned) > 0:
        free_exponents(rng, near, term, NumberRole.ROUNDED)
    if factors == 0:
        return
    replace_term(near, term)
    correct_term(rng, plan, near, term)
    if plan.kinds != 0:
        every = (1 << factors) - 1
        some = every if rng.random() < 0.5 else 1 + below(rng, every)
        open_bracket(rng, near, term, some, draw_exponent(rng, plan))
        bend(rng, plan, near, term, some, draw_exponent(rng, plan))


@inline
def _at_factor(rng: Generator, plan: Any, near: Neighbourhood, fitter: Fitter, factor: int) -> None:
    formula = near.formula
    part = formula[factor]
    drop_factor(near, fitter, factor)
    replace_factor(near, factor)
    for _ in range(1 if part.kind == Kind.INPUT else 3):
        change_exponent(rng, plan, near, fitter, factor)
    if part.kind <= Kind.BRACKET:
        free_exponent(near, factor, NumberRole.FITTED if plan.real_powers else NumberRole.ROUNDED)
    if part.kind != Kind.INPUT:
        add_to_sum(near, factor)
        for _ in range(2):
            change_function(rng, plan, near, fitter, factor)

    if plan.kinds != 0 and part.kind != Kind.BRACKET and part.role == NumberRole.FIXED:
        alone = 1 << _number_among_siblings(near, factor)
        is_kept = part.kind == Kind.INPUT and rng.random() < 0.5
        exponent = part.number if is_kept else draw_exponent(rng, plan)
        open_bracket(rng, near, part.parent, alone, exponent)
        bend(rng, plan, near, part.parent, alone, part.number)

    if part.kind == Kind.BRACKET and part.number == 1:
        distribute(near.candidates[fork(near)], formula, factor)
    if formula[formula[part.parent].parent].children > 1 and part.role == NumberRole.FIXED:
        gather(near.candidates[fork(near)], formula, factor)
    if can_pull_out(formula, factor):
        pull_out(near.candidates[fork(near)], formula, factor)


@inline
def _number_among_siblings(near: Neighbourhood, factor: int) -> int:
    number = 0
    sibling = near.formula[factor].parent + 1
    while sibling != factor:
        sibling = end_of(near.formula, sibling)
        number += 1
    return number
