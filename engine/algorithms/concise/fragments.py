"""Random fragments: products of powers, and brackets and functions of these or of other fragments.

A fragment is a formula of one term, which is part 1. Its inner constants are drawn to suit the
sizes of the inputs, or else are plain numbers, as they often are in a law.
"""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.draws import draw_from, draw_sign, log_uniform
from engine.algorithms.concise.heuristics import Fragments
from engine.algorithms.concise.plan import allowed_exponent, draw_kind, rounded
from engine.compiler.jit import inline, kernel
from engine.evaluation.least_squares import Fitter
from engine.evaluation.metrics import moments
from engine.evaluation.passes import FIRST_INPUT, VALUE, forward
from engine.rng import below
from engine.sums.editing import (
    add_function,
    add_input,
    add_term,
    arrange,
    graft,
    graft_factors,
    restart,
)
from engine.sums.parts import CORNERS, POSITIVE, WAVES, Formula, Kind, NumberRole, children

TERM = 1
MOST_FRAGMENT_PARTS = 20


@kernel
def draw_product(rng: Generator, plan: Any, inputs: int, out: Formula, is_argument: bool) -> None:
    """Multiply the last term of `out` by powers of a few inputs."""
    term = out[0].length - 1
    count = draw_from(rng, Fragments.ARGUMENT_SIZES if is_argument else Fragments.PRODUCT_SIZES)
    for _ in range(int(count)):
        exponent = draw_from(rng, Fragments.INPUT_EXPONENTS)
        if is_argument and count == 1 and rng.random() < Fragments.BARE_ARGUMENT:
            exponent = 1.0
        add_input(out, term, below(rng, inputs), allowed_exponent(plan, exponent))


@kernel
def draw_piece(rng: Generator, plan: Any, formula: Formula, out: Formula) -> None:
    """Write one factor of a random term of the formula, or some, or all; or a power of these."""
    at = 1 + below(rng, formula[0].length - 1)
    term = at if formula[at].kind == Kind.TERM else formula[at].parent
    share = 1.0 if at == term else below(rng, 2) / 2  # Of the term's other factors.
    power = draw_from(rng, Fragments.PIECE_POWERS)
    if at != term and formula[at].role == NumberRole.FIXED and rng.random() < Fragments.PIECE_ROOT:
        power /= formula[at].number
    restart(out, 1.0)
    for factor in children(formula, term):
        if factor == at or rng.random() < share:
            copy = out[graft(out, TERM, formula, factor)]
            copy.number = allowed_exponent(plan, rounded(copy.number * power, 0.5))
            copy.role = NumberRole.FIXED


@kernel
def draw_function(rng: Generator, plan: Any, fitter: Fitter, drafts: Formula, u: Formula) -> None:
    """Write g(a·u + b·v)ᵉ to the first draft. If the fragment u is 1, a product takes its place.

    The second term may be missing, a constant, or a product.
    """
    out, spare = drafts[0], drafts[1]
    inputs = fitter.blocks.shape[1] - FIRST_INPUT
    kind = draw_kind(rng, plan)
    exponents = Fragments.WAVE_EXPONENTS if kind in WAVES else Fragments.BRACKET_EXPONENTS
    exponent = draw_from(rng, exponents) if kind in WAVES or kind == Kind.BRACKET else 1.0
    restart(out, 1.0)
    function = add_function(out, TERM, kind, allowed_exponent(plan, exponent))
    first = add_term(out, function, 1.0)
    if u[TERM].children > 0:
        graft_factors(out, first, u, TERM)
    else:
        draw_product(rng, plan, inputs, out, True)

    is_lone_input = out[0].length == first + 2 and out[first + 1].kind == Kind.INPUT
    chance = Fragments.SECOND_TERM_AT_CORNER if kind in CORNERS else Fragments.SECOND_TERM
    has_two_terms = kind == Kind.BRACKET or rng.random() < chance
    needs_product = kind == Kind.EXP  # exp(u + b) is only a multiple of exp(u).
    if has_two_terms and (inputs > 1 or not needs_product):
        second = add_term(out, function, 1.0)
        chance = Fragments.SECOND_PRODUCT if inputs > 1 else Fragments.SECOND_PRODUCT_OF_ONE_INPUT
        if needs_product or rng.random() < chance:
            if is_lone_input and inputs > 1:  # As in x - y, or x² + y².
                other = (out[first + 1].variable + 1 + below(rng, inputs - 1)) % inputs
                add_input(out, second, other, out[first + 1].number)
            else:
                draw_product(rng, plan, inputs, out, True)
    if arrange(out, spare) and out[0].length <= MOST_FRAGMENT_PARTS:
        _draw_constants(rng, fitter, out, function)


@inline
def _draw_constants(rng: Generator, fitter: Fitter, out: Formula, function: int) -> None:
    """Set a and b."""
    kind = out[function].kind
    first = function + 1
    second = first + out[first].length
    mean, deviation = _mean_and_deviation(fitter, out, first)
    u = fitter.tape[first, VALUE]

    least, most = Fragments.PLAIN_SPREADS
    suits_plain_numbers = least < deviation < min(most, len(u) / Fragments.ROWS_FOR_A_RADIAN)
    is_plain = rng.random() < Fragments.PLAIN and suits_plain_numbers
    a = draw_from(rng, Fragments.PLAIN_NUMBERS)
    if not is_plain:
        a = log_uniform(rng, _draw_spreads(rng, kind, len(u))) / deviation
    out[first].number = -a if kind == Kind.EXP and rng.random() < Fragments.DECAY else a
    if out[function].children == 1:
        return

    must_keep_sign = kind in POSITIVE or (kind == Kind.BRACKET and out[function].number < 1)
    if is_plain:
        b = draw_sign(rng) * a
    elif out[second].children > 0:
        _, of_second = _mean_and_deviation(fitter, out, second)
        b = draw_sign(rng) * a * deviation / of_second * log_uniform(rng, Fragments.SECOND_SPREADS)
    elif must_keep_sign:
        b = a * (abs(mean) + deviation) * log_uniform(rng, Fragments.OFFSETS)
    else:  # The sum is 0 on a random row.
        b = -a * u[below(rng, len(u))]
    out[second].number = b


@inline
def _draw_spreads(rng: Generator, kind: int, rows: int) -> tuple[float, float]:
    """The span of the standard deviation of a function's argument."""
    if (kind in WAVES or kind == Kind.EXP) and rng.random() < Fragments.STEEP:
        return Fragments.STEEP_SPREAD, max(rows / 2, Fragments.SPREADS[1])
    return Fragments.SPREADS


@kernel
def _mean_and_deviation(fitter: Fitter, formula: Formula, term: int) -> tuple[float, float]:
    """Of a term without its coefficient. Its values stay on the tape."""
    forward(formula, term, fitter.blocks[0], fitter.tape)
    values = fitter.tape[term, VALUE]
    mean, squares, _ = moments(values, 1.0, values, len(values))
    return mean, math.sqrt(squares / len(values))
