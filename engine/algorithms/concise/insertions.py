"""The moves that put a fragment f of the pool into the formula. A scan chooses the n fragments."""

from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.fragments import TERM
from engine.algorithms.concise.heuristics import Edits
from engine.algorithms.concise.neighbourhood import Neighbourhood, fork
from engine.algorithms.concise.plan import draw_exponent, has_kind
from engine.algorithms.concise.scan import scan
from engine.compiler.jit import inline, kernel
from engine.evaluation.linear_algebra import set_all, set_multiple, set_product
from engine.evaluation.passes import GRADIENT, JACOBIAN, VALUE, gradient_by_factor, raise_to
from engine.sums.editing import add_function, add_term, graft, graft_factors, remove
from engine.sums.parts import Formula, Kind, NumberRole, children, end_of

_INFINITE = 1e300


@kernel
def add_to_sum(rng: Generator, near: Neighbourhood, at: int) -> None:
    """S becomes S + c·f."""
    set_multiple(near.lever, 1.0, near.tape[at, GRADIENT])
    for pick in near.picks[: scan(near, 0, 0)]:
        candidate = near.candidates[fork(near)]
        _add_fragment(candidate, at, pick.alone, near.pool.fragments[pick.fragment])


@kernel
def multiply_term(rng: Generator, near: Neighbourhood, term: int) -> None:
    """T becomes c·T·f."""
    set_multiple(near.lever, near.formula[term].number, near.tape[term, JACOBIAN])
    for pick in near.picks[: scan(near, term, term + 1)]:
        candidate = near.candidates[fork(near)]
        candidate[term].number *= pick.joint
        graft_factors(candidate, term, near.pool.fragments[pick.fragment], TERM)


@kernel
def replace_term(rng: Generator, near: Neighbourhood, term: int) -> None:
    """T becomes c·f."""
    parent = near.formula[term].parent
    set_multiple(near.lever, 1.0, near.tape[parent, GRADIENT])
    for pick in near.picks[: scan(near, term, end_of(near.formula, term))]:
        candidate = near.candidates[fork(near)]
        remove(candidate, term)
        _add_fragment(candidate, parent, pick.joint, near.pool.fragments[pick.fragment])


@kernel
def replace_factor(rng: Generator, near: Neighbourhood, factor: int) -> None:
    """F becomes c·f."""
    term = near.formula[factor].parent
    gradient_by_factor(near.lever, near.formula, factor, near.tape)
    for pick in near.picks[: scan(near, term, end_of(near.formula, term))]:
        candidate = near.candidates[fork(near)]
        remove(candidate, factor)
        candidate[term].number *= pick.joint
        graft_factors(candidate, term, near.pool.fragments[pick.fragment], TERM)


@kernel
def correct_term(rng: Generator, near: Neighbourhood, term: int) -> None:
    """T becomes T + c·T·f, or T·(1 + c·f)ᵉ, or T·exp(c·f). To first order these are one."""
    formula = near.formula
    set_multiple(near.lever, formula[term].number, near.tape[term, JACOBIAN])
    for pick in near.picks[: scan(near, 0, 0)]:
        fragment = near.pool.fragments[pick.fragment]
        candidate = near.candidates[fork(near)]
        coefficient = formula[term].number * pick.alone
        twin = _add_fragment(candidate, formula[term].parent, coefficient, fragment)
        graft_factors(candidate, twin, formula, term)

        for _ in range(Edits.CORRECTIONS if has_kind(near.plan, Kind.BRACKET) else 0):
            exponent = draw_exponent(rng, near.plan)
            candidate = near.candidates[fork(near)]
            bracket = add_function(candidate, term, Kind.BRACKET, exponent)
            add_term(candidate, bracket, 1.0)
            _add_fragment(candidate, bracket, _start(rng, pick) / exponent, fragment)

        if has_kind(near.plan, Kind.EXP):
            candidate = near.candidates[fork(near)]
            exponential = add_function(candidate, term, Kind.EXP, 1.0)
            _add_fragment(candidate, exponential, pick.alone, fragment)


@kernel
def open_bracket(
    rng: Generator, near: Neighbourhood, term: int, chosen: int, exponent: float
) -> None:
    """The product uᵉ of some factors of a term becomes (u + c·f)ᵉ.

    Bit k of `chosen` stands for the term's factor number k.
    """
    formula = near.formula
    if not root_of_factors(near, term, chosen, exponent):
        return
    set_product(near.lever, exponent * formula[term].number, near.tape[term, JACOBIAN], near.lever)
    for pick in near.picks[: scan(near, 0, 0)]:
        candidate = near.candidates[fork(near)]
        bracket = add_function(candidate, term, Kind.BRACKET, exponent)
        move_factors(candidate, add_term(candidate, bracket, 1.0), formula, term, chosen, exponent)
        _add_fragment(candidate, bracket, _start(rng, pick), near.pool.fragments[pick.fragment])


@kernel
def root_of_factors(near: Neighbourhood, term: int, chosen: int, exponent: float) -> bool:
    """Write 1/u to `near.lever`, if the chosen factors are uᵉ for a u without odd roots."""
    inverse = near.lever
    set_all(inverse, 1.0)
    for factor in children(near.formula, term):
        if chosen & 1:
            part = near.formula[factor]
            is_odd = 2 * part.number / exponent % 1 != 0
            if is_odd and part.role == NumberRole.FIXED and part.kind != Kind.EXP:
                return False
            raise_to(near.scratch, near.tape[factor, VALUE], -1 / exponent)
            set_product(inverse, 1.0, inverse, near.scratch)
        chosen >>= 1
    for i in range(len(inverse)):  # Where u is 0, so is the term, and nothing can be learnt.
        if abs(inverse[i]) > _INFINITE:
            inverse[i] = 0.0
    return True


@kernel
def move_factors(
    candidate: Formula, to: int, formula: Formula, term: int, chosen: int, exponent: float
) -> None:
    """Move the chosen factors of a term to another, where they stand under this exponent."""
    for factor in children(formula, term):
        if chosen & 1:
            remove(candidate, factor)
            candidate[graft(candidate, to, formula, factor)].number /= exponent
        chosen >>= 1


@inline
def _start(rng: Generator, pick: Any) -> float:
    """Where the fit of c begins. The bolder value may be beyond a pole, or near a better fit."""
    return float(pick.alone if rng.random() < Edits.CAUTIOUS_START else pick.joint)


@kernel
def _add_fragment(candidate: Formula, at: int, coefficient: float, fragment: Formula) -> int:
    term = add_term(candidate, at, coefficient)
    graft_factors(candidate, term, fragment, TERM)
    return term
