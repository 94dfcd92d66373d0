"""The moves that put a fragment f of the pool into the formula. A scan chooses the n fragments."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.fragments import TERM
from engine.algorithms.concise.neighbourhood import (
    LEVER,
    RESIDUAL,
    SCRATCH,
    SECOND_SCRATCH,
    WANTED,
    Neighbourhood,
    fork,
)
from engine.algorithms.concise.plan import allowed_exponent, has_kind
from engine.algorithms.concise.scan import scan
from engine.compiler.jit import inline, kernel
from engine.evaluation.linear_algebra import add_multiple, set_all, set_multiple, set_product
from engine.evaluation.passes import GRADIENT, JACOBIAN, VALUE, gradient_by_factor, raise_to
from engine.rng import below
from engine.sums.parts import (
    Formula,
    Kind,
    NumberRole,
    add_function,
    add_term,
    end_of,
    graft,
    graft_factors,
    remove,
)

_EXPONENTS = 1.0, 1.0, -1.0, -1.0, -1.0, 0.5, -0.5, 2.0, -2.0


@kernel
def add_to_sum(near: Neighbourhood, at: int) -> None:
    """S becomes S + c·f."""
    set_multiple(near.rows[LEVER], 1.0, near.tape[at, GRADIENT])
    set_multiple(near.rows[WANTED], 1.0, near.rows[RESIDUAL])
    scan(near, 0, 0)
    for pick in near.picks[: near.tally.picks]:
        _add_fragment(near, near.candidates[fork(near)], at, pick.fragment, pick.alone)


@kernel
def multiply_term(near: Neighbourhood, term: int) -> None:
    """T becomes c·T·f."""
    set_multiple(near.rows[LEVER], near.formula[term].number, near.tape[term, JACOBIAN])
    _aim_without(near, term)
    scan(near, term, term + 1)
    for pick in near.picks[: near.tally.picks]:
        candidate = near.candidates[fork(near)]
        candidate[term].number *= pick.joint
        graft_factors(candidate, term, near.pool.fragments[pick.fragment], TERM, 1.0)


@kernel
def replace_term(near: Neighbourhood, term: int) -> None:
    """T becomes c·f."""
    parent = near.formula[term].parent
    set_multiple(near.rows[LEVER], 1.0, near.tape[parent, GRADIENT])
    _aim_without(near, term)
    scan(near, term, end_of(near.formula, term))
    for pick in near.picks[: near.tally.picks]:
        candidate = near.candidates[fork(near)]
        remove(candidate, term)
        _add_fragment(near, candidate, parent, pick.fragment, pick.joint)


@kernel
def replace_factor(near: Neighbourhood, factor: int) -> None:
    """F becomes c·f."""
    term = near.formula[factor].parent
    gradient_by_factor(near.rows[LEVER], near.formula, factor, near.tape)
    _aim_without(near, term)
    scan(near, term, end_of(near.formula, term))
    for pick in near.picks[: near.tally.picks]:
        candidate = near.candidates[fork(near)]
        remove(candidate, factor)
        candidate[term].number *= pick.joint
        graft_factors(candidate, term, near.pool.fragments[pick.fragment], TERM, 1.0)


@kernel
def correct_term(rng: Generator, plan: Any, near: Neighbourhood, term: int) -> None:
    """T becomes T + c·T·f, or T·(1 + c·f)ᵉ, or T·exp(c·f). To first order these are one."""
    formula = near.formula
    set_multiple(near.rows[LEVER], formula[term].number, near.tape[term, JACOBIAN])
    set_multiple(near.rows[WANTED], 1.0, near.rows[RESIDUAL])
    scan(near, 0, 0)
    for pick in near.picks[: near.tally.picks]:
        candidate = near.candidates[fork(near)]
        coefficient = formula[term].number * pick.alone
        twin = _add_fragment(near, candidate, formula[term].parent, pick.fragment, coefficient)
        graft_factors(candidate, twin, formula, term, 1.0)

        for _ in range(3 if plan.kinds != 0 else 0):
            exponent = draw_exponent(rng, plan)
            candidate = near.candidates[fork(near)]
            bracket = add_function(candidate, term, Kind.BRACKET, exponent)
            add_term(candidate, bracket, 1.0)
            _add_fragment(near, candidate, bracket, pick.fragment, _start(rng, pick) / exponent)

        if has_kind(plan, Kind.EXP):
            candidate = near.candidates[fork(near)]
            exponential = add_function(candidate, term, Kind.EXP, 1.0)
            _add_fragment(near, candidate, exponential, pick.fragment, pick.alone)


@kernel
def open_bracket(
    rng: Generator, near: Neighbourhood, term: int, chosen: int, exponent: float
) -> None:
    """The product uᵉ of some factors of a term becomes (u + c·f)ᵉ.

    Bit k of `chosen` stands for the term's factor number k.
    """
    formula = near.formula
    lever = near.rows[LEVER]
    if not root_of_factors(near, term, chosen, exponent):
        return
    set_product(
        lever, exponent * formula[term].number, near.tape[term, JACOBIAN], near.rows[SCRATCH]
    )
    set_multiple(near.rows[WANTED], 1.0, near.rows[RESIDUAL])
    scan(near, 0, 0)
    for pick in near.picks[: near.tally.picks]:
        candidate = near.candidates[fork(near)]
        bracket = add_function(candidate, term, Kind.BRACKET, exponent)
        move_factors(candidate, add_term(candidate, bracket, 1.0), formula, term, chosen, exponent)
        _add_fragment(near, candidate, bracket, pick.fragment, _start(rng, pick))


@kernel
def root_of_factors(near: Neighbourhood, term: int, chosen: int, exponent: float) -> bool:
    """Write 1/u to the row SCRATCH, if the chosen factors are uᵉ for a u without odd roots."""
    formula = near.formula
    inverse = near.rows[SCRATCH]
    power = near.rows[SECOND_SCRATCH]
    set_all(inverse, 1.0)
    factor = term + 1
    while factor < end_of(formula, term):
        if chosen & 1:
            part = formula[factor]
            is_odd = 2 * part.number / exponent % 1 != 0
            if is_odd and part.role == NumberRole.FIXED and part.kind != Kind.EXP:
                return False
            raise_to(power, near.tape[factor, VALUE], -1 / exponent)
            set_product(inverse, 1.0, inverse, power)
        chosen >>= 1
        factor = end_of(formula, factor)
    for i in range(len(inverse)):  # Where u is 0, so is the term, and nothing can be learnt.
        if abs(inverse[i]) > 1e300:
            inverse[i] = 0.0
    return True


@kernel
def move_factors(
    candidate: Formula, to: int, formula: Formula, term: int, chosen: int, exponent: float
) -> None:
    """Move the chosen factors of a term to another, where they stand under this exponent."""
    factor = term + 1
    while factor < end_of(formula, term):
        if chosen & 1:
            remove(candidate, factor)
            candidate[graft(candidate, to, formula, factor)].number /= exponent
        chosen >>= 1
        factor = end_of(formula, factor)


@inline
def draw_exponent(rng: Generator, plan: Any) -> float:
    """For a new bracket."""
    return allowed_exponent(plan, _EXPONENTS[below(rng, len(_EXPONENTS))])


@inline
def _start(rng: Generator, pick: Any) -> float:
    """Where the fit of c begins. The bolder value may be beyond a pole, or near a better fit."""
    return float(pick.alone if rng.random() < 0.7 else pick.joint)


@kernel
def _aim_without(near: Neighbourhood, term: int) -> None:
    """The target is the residual that the formula would have without this term."""
    set_multiple(near.rows[WANTED], 1.0, near.rows[RESIDUAL])
    add_multiple(near.rows[WANTED], near.formula[term].number, near.tape[term, JACOBIAN])


@kernel
def _add_fragment(
    near: Neighbourhood, candidate: Formula, at: int, fragment: int, coefficient: float
) -> int:
    term = add_term(candidate, at, coefficient)
    graft_factors(candidate, term, near.pool.fragments[fragment], TERM, 1.0)
    return term
