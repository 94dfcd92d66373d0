"""The moves that change the formula without a fragment: its exponents, functions and terms."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.insertions import draw_exponent, move_factors, root_of_factors
from engine.algorithms.concise.neighbourhood import LEVER, RESIDUAL, SCRATCH, Neighbourhood, fork
from engine.algorithms.concise.plan import draw_kind, draw_sign, log_uniform
from engine.compiler.jit import inline, kernel
from engine.evaluation.least_squares import Fitter
from engine.evaluation.linear_algebra import dot, set_all, set_product
from engine.evaluation.passes import JACOBIAN, VALUE, forward, gradient_by_factor
from engine.functions.transcendental import power_of
from engine.rng import below
from engine.sums.parts import (
    Formula,
    Kind,
    NumberRole,
    add_function,
    add_part,
    add_term,
    end_of,
    remove,
)

_MOST_NEW_EXPONENTS = 9
_OCTAVES = 0.5, 2.0


@kernel
def drop_terms(near: Neighbourhood) -> None:
    """Drop each term in turn, and then all at once that contribute next to nothing."""
    formula = near.formula
    negligible = 0.01 * dot(near.rows[RESIDUAL], near.rows[RESIDUAL]) + 1e-18
    without_all = near.candidates[fork(near)]
    for at in range(1, formula[0].length):
        term = formula[at]
        if term.kind == Kind.TERM and formula[term.parent].children > 1:
            remove(near.candidates[fork(near)], at)
            column = near.tape[at, JACOBIAN]
            if term.number * dot(column, column) * term.number < negligible:
                remove(without_all, at)


@kernel
def drop_factor(near: Neighbourhood, fitter: Fitter, factor: int) -> None:
    candidate = near.candidates[fork(near)]
    set_all(fitter.tape[factor, VALUE], 1.0)
    _rescale(near, fitter, candidate, factor)
    remove(candidate, factor)


@kernel
def change_exponent(
    rng: Generator, plan: Any, near: Neighbourhood, fitter: Fitter, factor: int
) -> None:
    """Fᵃ becomes Fᵇ. A bracket may keep its slope, as (1 + c·f)ᵃ does in (1 + c·f·a/b)ᵇ."""
    formula = near.formula
    old = formula[factor].number
    new = draw_exponent(rng, plan)
    if formula[factor].kind == Kind.INPUT or rng.random() < 0.3:
        new = math.floor(2 * old + 0.5) / 2 + draw_sign(rng) * (0.5 if rng.random() < 0.3 else 1.0)
    if new == 0 or new == old or formula[factor].kind == Kind.EXP:
        return
    candidate = near.candidates[fork(near)]
    candidate[factor].number = new
    candidate[factor].role = NumberRole.FIXED
    if formula[factor].kind == Kind.BRACKET and rng.random() < 0.7:
        largest = _largest_term(near, factor)
        _scale_sum(candidate, factor, old / new * math.copysign(1.0, formula[largest].number))
        candidate[largest].number = abs(formula[largest].number)
    forward(candidate, factor, fitter.blocks[0], fitter.tape)
    _rescale(near, fitter, candidate, factor)


@kernel
def change_function(
    rng: Generator, plan: Any, near: Neighbourhood, fitter: Fitter, factor: int
) -> None:
    """g(S) becomes h(k·S), for the same or another function. It may lose its constant term."""
    formula = near.formula
    candidate = near.candidates[fork(near)]
    kind = draw_kind(rng, plan)
    candidate[factor].kind = kind
    if kind != Kind.BRACKET and rng.random() < 0.7:
        candidate[factor].number = 1.0
        candidate[factor].role = NumberRole.FIXED
    constant = 0
    for at in range(factor + 1, end_of(formula, factor)):
        if formula[at].parent == factor and formula[at].children == 0:
            constant = at
    if kind == Kind.EXP and formula[factor].kind == Kind.BRACKET and constant > 0:
        # (a + f)ᵉ is like exp(e·f/a).
        candidate[factor].number = 1.0
        candidate[factor].role = NumberRole.FIXED
        _scale_sum(candidate, factor, formula[factor].number / formula[constant].number)
    elif rng.random() < 0.5:
        multiple = _OCTAVES[below(rng, 2)] if rng.random() < 0.5 else log_uniform(rng, 0.3, 3.0)
        _scale_sum(candidate, factor, draw_sign(rng) * multiple)

    is_dropped = constant > 0 and (kind == Kind.EXP or rng.random() < 0.6)
    if is_dropped:
        candidate[constant].number = 0.0
    forward(candidate, factor, fitter.blocks[0], fitter.tape)
    _rescale(near, fitter, candidate, factor)
    if is_dropped:
        remove(candidate, constant)


@kernel
def bend(
    rng: Generator, plan: Any, near: Neighbourhood, term: int, chosen: int, exponent: float
) -> None:
    """The product uᵉ of some factors becomes (g(k·u)/k)ᵉ, for a g that is the identity near 0.

    That is sin z, tanh z, exp z - 1 or log(1 + z).
    """
    kind = draw_kind(rng, plan)
    if kind == Kind.BRACKET or kind == Kind.ABS or kind == Kind.COS:
        return
    if not root_of_factors(near, term, chosen, exponent):
        return
    inverse = near.rows[SCRATCH]
    k = abs(inverse[below(rng, len(inverse))]) * log_uniform(rng, 0.1, 1.5)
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
def free_exponents(rng: Generator, near: Neighbourhood, term: int, role: int) -> None:
    """Fit the exponents of a term's unsigned inputs, and of those that it lacks, starting at 0."""
    candidate = near.candidates[fork(near)]
    count = len(near.unsigned)
    start = below(rng, count)
    for offset in range(min(count, _MOST_NEW_EXPONENTS)):
        variable = near.unsigned[(start + offset) % count]
        add_part(candidate, term, Kind.INPUT, variable, 0.0, role)


@kernel
def free_exponent(near: Neighbourhood, factor: int, role: int) -> None:
    near.candidates[fork(near)][factor].role = role


@inline
def _largest_term(near: Neighbourhood, at: int) -> int:
    largest = at + 1
    most = 0.0
    term = at + 1
    while term < end_of(near.formula, at):
        values = near.tape[term, VALUE]
        size = abs(near.formula[term].number) * math.sqrt(dot(values, values))
        if size > most:
            largest = term
            most = size
        term = end_of(near.formula, term)
    return largest


@kernel
def _scale_sum(candidate: Formula, at: int, multiple: float) -> None:
    term = at + 1
    while term < end_of(candidate, at):
        candidate[term].number *= multiple
        term = end_of(candidate, term)


@kernel
def _rescale(near: Neighbourhood, fitter: Fitter, candidate: Formula, factor: int) -> None:
    """Keep a term as near as can be to what it was, given a factor's new values on the fitter."""
    term = near.formula[factor].parent
    new = near.rows[LEVER]
    gradient_by_factor(new, near.formula, factor, near.tape)
    set_product(new, 1.0, new, fitter.tape[factor, VALUE])
    old = near.formula[term].number * dot(new, near.tape[term, JACOBIAN])
    candidate[term].number *= old / dot(new, new)
