"""The moves that change the formula without a fragment: its exponents, functions and terms."""

import math

from numpy.random import Generator

from engine.algorithms.concise.draws import draw_sign, log_uniform
from engine.algorithms.concise.heuristics import Edits
from engine.algorithms.concise.insertions import move_factors, root_of_factors
from engine.algorithms.concise.neighbourhood import Neighbourhood, fork
from engine.algorithms.concise.plan import draw_exponent, draw_kind, rounded
from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.evaluation.linear_algebra import dot, set_all, set_product
from engine.evaluation.passes import JACOBIAN, VALUE, forward, gradient_by_factor
from engine.functions.transcendental import power_of
from engine.rng import below
from engine.sums.editing import add_function, add_part, add_term, remove, scale_sum
from engine.sums.parts import ODD, Formula, Kind, NumberRole, children

_NOTHING = 1e-18  # A term that adds less to the error is negligible even in an exact formula.
_OCTAVES = 0.5, 2.0


@kernel
def drop_terms(near: Neighbourhood) -> None:
    """Drop each term in turn, and then all at once that contribute next to nothing."""
    formula = near.formula
    negligible = Edits.NEGLIGIBLE * dot(near.residual, near.residual) + _NOTHING
    without_all = near.candidates[fork(near)]
    for at in range(1, formula[0].length):
        term = formula[at]
        if term.kind == Kind.TERM and formula[term.parent].children > 1:
            remove(near.candidates[fork(near)], at)
            column = near.tape[at, JACOBIAN]
            if term.number * dot(column, column) * term.number < negligible:
                remove(without_all, at)


@kernel
def drop_factor(rng: Generator, near: Neighbourhood, factor: int) -> None:
    candidate = near.candidates[fork(near)]
    set_all(near.fitter.tape[factor, VALUE], 1.0)
    _rescale(near, candidate, factor)
    remove(candidate, factor)


@kernel
def change_exponent(rng: Generator, near: Neighbourhood, factor: int) -> None:
    """Fᵃ becomes Fᵇ. A bracket may keep its slope, as (1 + c·f)ᵃ does in (1 + c·f·a/b)ᵇ."""
    formula = near.formula
    old = formula[factor].number
    new = draw_exponent(rng, near.plan)
    if formula[factor].kind == Kind.INPUT or rng.random() < Edits.STEPPING:
        new = rounded(old, 0.5) + draw_sign(rng) * (0.5 if rng.random() < Edits.HALF_STEP else 1.0)
    if new == 0 or new == old or formula[factor].kind == Kind.EXP:  # exp(u)ᵇ is exp(b·u).
        return
    candidate = near.candidates[fork(near)]
    candidate[factor].number = new
    candidate[factor].role = NumberRole.FIXED
    if formula[factor].kind == Kind.BRACKET and rng.random() < Edits.SLOPE_KEPT:
        largest = _largest_term(formula, near.tape, factor)
        scale_sum(candidate, factor, old / new * math.copysign(1.0, formula[largest].number))
        candidate[largest].number = abs(formula[largest].number)
    forward(candidate, factor, near.fitter.blocks[0], near.fitter.tape)
    _rescale(near, candidate, factor)


@kernel
def change_function(rng: Generator, near: Neighbourhood, factor: int) -> None:
    """g(S) becomes h(k·S), for the same or another function. It may lose its constant term."""
    formula = near.formula
    candidate = near.candidates[fork(near)]
    kind = draw_kind(rng, near.plan)
    constant = 0
    for term in children(formula, factor):
        if formula[term].children == 0:
            constant = term
    is_limit = kind == Kind.EXP and formula[factor].kind == Kind.BRACKET and constant > 0
    candidate[factor].kind = kind
    if (kind != Kind.BRACKET and rng.random() < Edits.EXPONENT_LOST) or is_limit:
        candidate[factor].number = 1.0
        candidate[factor].role = NumberRole.FIXED
    if is_limit:  # (a + f)ᵉ is like exp(e·f/a).
        scale_sum(candidate, factor, formula[factor].number / formula[constant].number)
    elif rng.random() < Edits.RETUNING:
        is_octave = rng.random() < Edits.OCTAVE
        multiple = _OCTAVES[below(rng, 2)] if is_octave else log_uniform(rng, Edits.RETUNINGS)
        scale_sum(candidate, factor, draw_sign(rng) * multiple)

    is_dropped = constant > 0 and (kind == Kind.EXP or rng.random() < Edits.CONSTANT_LOST)
    if is_dropped:
        candidate[constant].number = 0.0
    forward(candidate, factor, near.fitter.blocks[0], near.fitter.tape)
    _rescale(near, candidate, factor)
    if is_dropped:
        remove(candidate, constant)


@kernel
def bend(rng: Generator, near: Neighbourhood, term: int, chosen: int, exponent: float) -> None:
    """The product uᵉ of some factors becomes (g(k·u)/k)ᵉ, for a g that is like z near 0.

    That is any odd function, exp z - 1 or log(1 + z).
    """
    kind = draw_kind(rng, near.plan)
    can_bend = kind in ODD or kind == Kind.EXP or kind == Kind.LOG
    if not can_bend or not root_of_factors(near, term, chosen, exponent):
        return
    inverse = near.lever
    k = abs(inverse[below(rng, len(inverse))]) * log_uniform(rng, Edits.BENDS)
    candidate = near.candidates[fork(near)]
    if kind == Kind.EXP:
        k *= draw_sign(rng) if exponent % 1 == 0 else 1.0
        bracket = add_function(candidate, term, Kind.BRACKET, exponent)
        add_term(candidate, bracket, -1.0)
        function = add_function(candidate, add_term(candidate, bracket, 1.0), kind, 1.0)
    else:
        function = add_function(candidate, term, kind, exponent)
    if kind == Kind.LOG:
        add_term(candidate, function, 1.0)
    move_factors(candidate, add_term(candidate, function, k), near.formula, term, chosen, exponent)
    candidate[term].number *= power_of(k, -exponent)


@kernel
def fit_all_exponents(rng: Generator, near: Neighbourhood, term: int) -> None:
    """Fit the exponents of a term's unsigned inputs, and of those that it lacks, starting at 0."""
    count = len(near.unsigned)
    if count == 0:
        return
    candidate = near.candidates[fork(near)]
    start = below(rng, count)
    for offset in range(min(count, Edits.MOST_NEW_EXPONENTS)):
        variable = near.unsigned[(start + offset) % count]
        add_part(candidate, term, Kind.INPUT, variable, 0.0, NumberRole.ROUNDED)


@kernel
def fit_exponent(rng: Generator, near: Neighbourhood, factor: int) -> None:
    role = NumberRole.FITTED if near.plan.real_powers else NumberRole.ROUNDED
    near.candidates[fork(near)][factor].role = role


@inline
def _largest_term(formula: Formula, tape: Floats, at: int) -> int:
    largest = at + 1
    most = 0.0
    for term in children(formula, at):
        size = abs(formula[term].number) * math.sqrt(dot(tape[term, VALUE], tape[term, VALUE]))
        if size > most:
            largest = term
            most = size
    return largest


@kernel
def _rescale(near: Neighbourhood, candidate: Formula, factor: int) -> None:
    """Keep a term as near as can be to what it was, given a factor's new values on the fitter."""
    term = near.formula[factor].parent
    new = near.scratch
    gradient_by_factor(new, near.formula, factor, near.tape)
    set_product(new, 1.0, new, near.fitter.tape[factor, VALUE])
    old = near.formula[term].number * dot(new, near.tape[term, JACOBIAN])
    candidate[term].number *= old / dot(new, new)
