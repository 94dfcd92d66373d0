"""Random fragments: products of powers, and brackets and functions of these or of other fragments.

A fragment is a formula of one term, which is part 1. Its inner constants are drawn to suit the
sizes of the inputs, or else are plain numbers, as they often are in a law.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.plan import allowed_exponent, draw_kind, draw_sign, log_uniform
from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.evaluation.least_squares import Fitter
from engine.evaluation.metrics import moments
from engine.evaluation.passes import FIRST_INPUT, VALUE, forward
from engine.rng import below
from engine.sums.parts import (
    Formula,
    Kind,
    NumberRole,
    add_function,
    add_input,
    add_term,
    arrange,
    clear,
    end_of,
    graft,
    graft_factors,
)

TERM = 1
MOST_FRAGMENT_PARTS = 20

# A number that stands several times in one of these is drawn more often.
_INPUT_EXPONENTS = 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, -1.0, 2.0, 2.0, -2.0, 0.5, 3.0
_BRACKET_EXPONENTS = 1.0, 1.0, -1.0, -1.0, -1.0, 2.0, 2.0, -2.0, 0.5, -0.5
_WAVE_EXPONENTS = 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -2.0
_PLAIN_NUMBERS = 1.0, 1.0, 1.0, 1.0, 2.0, 0.5
_PIECE_POWERS = 1.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, 2.0
_PRODUCT_SIZES = 1, 2, 2, 2, 2, 3, 3, 4
_ARGUMENT_SIZES = 1, 1, 1, 1, 2, 2, 3


@inline
def begin_fragment(out: Formula) -> None:
    """Write the fragment 1."""
    clear(out)
    add_term(out, 0, 1.0)


@kernel
def draw_product(rng: Generator, plan: Any, inputs: int, out: Formula, is_argument: bool) -> None:
    """Multiply the last term of `out` by powers of a few inputs."""
    term = out[0].length - 1
    count = _ARGUMENT_SIZES[below(rng, 7)] if is_argument else _PRODUCT_SIZES[below(rng, 8)]
    for _ in range(count):
        exponent = _INPUT_EXPONENTS[below(rng, len(_INPUT_EXPONENTS))]
        if is_argument and count == 1 and rng.random() < 0.6:
            exponent = 1.0
        add_input(out, term, below(rng, inputs), allowed_exponent(plan, exponent))


@kernel
def draw_piece(rng: Generator, plan: Any, formula: Formula, out: Formula) -> None:
    """Write one factor of a random term of the formula, or some, or all; or a power of these."""
    at = 1 + below(rng, formula[0].length - 1)
    term = at if formula[at].kind == Kind.TERM else formula[at].parent
    share = 1.0 if at == term else 0.5 * below(rng, 2)
    power = _PIECE_POWERS[below(rng, len(_PIECE_POWERS))]
    if at != term and formula[at].role == NumberRole.FIXED and rng.random() < 0.5:
        power /= formula[at].number  # As x/y for x³/y³.
    begin_fragment(out)
    factor = term + 1
    while factor < end_of(formula, term):
        if factor == at or rng.random() < share:
            copy = out[graft(out, TERM, formula, factor)]
            copy.number = allowed_exponent(plan, np.floor(2 * copy.number * power + 0.5) / 2)
            copy.role = NumberRole.FIXED
        factor = end_of(formula, factor)


@kernel
def draw_function(
    rng: Generator, plan: Any, fitter: Fitter, out: Formula, spare: Formula, core: Formula, at: int
) -> None:
    """Write g(a·u + b·v)ᵉ, where u has the factors of the term `at` of `core`.

    The second term may be missing, a constant, or a product. With `at` = 0, u is a product too.
    """
    inputs = fitter.blocks.shape[1] - FIRST_INPUT
    kind = draw_kind(rng, plan)
    begin_fragment(out)
    function = add_function(out, TERM, kind, allowed_exponent(plan, _draw_exponent(rng, kind)))
    first = add_term(out, function, 1.0)
    if at > 0:
        graft_factors(out, first, core, at, 1.0)
    else:
        draw_product(rng, plan, inputs, out, True)

    is_lone_input = out[0].length == first + 2 and out[first + 1].kind == Kind.INPUT
    has_two_terms = kind == Kind.BRACKET or rng.random() < (0.7 if kind == Kind.ABS else 0.4)
    if has_two_terms and (inputs > 1 or kind != Kind.EXP):
        second = add_term(out, function, 1.0)
        if kind == Kind.EXP or rng.random() < (0.6 if inputs > 1 else 0.2):
            if is_lone_input and inputs > 1:  # As in x - y, or x² + y².
                other = (out[first + 1].variable + 1 + below(rng, inputs - 1)) % inputs
                add_input(out, second, other, out[first + 1].number)
            else:
                draw_product(rng, plan, inputs, out, True)
    if arrange(out, spare) and out[0].length <= MOST_FRAGMENT_PARTS:
        _draw_constants(rng, fitter, out, function)


@inline
def _draw_exponent(rng: Generator, kind: int) -> float:
    if kind == Kind.BRACKET:
        return _BRACKET_EXPONENTS[below(rng, len(_BRACKET_EXPONENTS))]
    if kind == Kind.SIN or kind == Kind.COS:
        return _WAVE_EXPONENTS[below(rng, len(_WAVE_EXPONENTS))]
    return 1.0


@inline
def _draw_constants(rng: Generator, fitter: Fitter, out: Formula, function: int) -> None:
    """Set a and b."""
    kind = out[function].kind
    first = function + 1
    second = end_of(out, first)
    has_second = second < end_of(out, function)
    forward(out, first, fitter.blocks[0], fitter.tape)
    u = fitter.tape[first, VALUE]
    mean, deviation = _mean_and_deviation(u)

    is_plain = rng.random() < 0.5 and 0.02 < deviation < min(30, len(u) / 4)
    a = _PLAIN_NUMBERS[below(rng, len(_PLAIN_NUMBERS))]
    if not is_plain:
        a = _draw_steepness(rng, kind, len(u)) / deviation
    out[first].number = -a if kind == Kind.EXP and rng.random() < 0.7 else a
    if not has_second:
        return

    if is_plain:
        out[second].number = draw_sign(rng) * a
    elif out[second].children > 0:
        forward(out, second, fitter.blocks[0], fitter.tape)
        size = _mean_and_deviation(fitter.tape[second, VALUE])[1]
        out[second].number = draw_sign(rng) * a * deviation / size * log_uniform(rng, 0.4, 2.5)
    elif kind == Kind.LOG or (kind == Kind.BRACKET and out[function].number < 1):
        # The sum should keep its sign.
        out[second].number = a * (abs(mean) + deviation) * log_uniform(rng, 0.03, 5.0)
    else:  # The sum is 0 on a random row.
        out[second].number = -a * u[below(rng, len(u))]


@inline
def _draw_steepness(rng: Generator, kind: int, rows: int) -> float:
    """The standard deviation of a function's argument. Over many walks this scans frequencies."""
    is_wave = kind == Kind.SIN or kind == Kind.COS
    if (is_wave or kind == Kind.EXP) and rng.random() < 0.3:
        return log_uniform(rng, 3.0, max(rows / 2, 4.0))
    return log_uniform(rng, 0.4, 4.0)


@kernel
def _mean_and_deviation(row: Floats) -> tuple[float, float]:
    mean, squares, _ = moments(row, 1.0, row, len(row))
    return mean, math.sqrt(squares / len(row))
