"""A formula as nested tuples, from which a rewrite can put together another."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from engine.compiler.arrays import Floats
from engine.compiler.jit import kernel
from engine.functions.transcendental import exp_of
from engine.sums.editing import add_part, clear
from engine.sums.normal_form import normalise
from engine.sums.objects import LinkedPart, as_objects
from engine.sums.parts import MOST_PARTS, Formula, Kind, NumberRole, blank_formulas

Item = TypeVar("Item")

_Row = tuple[int, int, int, float, bool]  # Parent, kind, variable, number, and if that is fitted.


class Term(NamedTuple):
    """A coefficient, which is always one to fit, times factors."""

    coefficient: float
    factors: tuple[Power, ...] = ()

    def times(self, multiple: float, *factors: Power) -> Term:
        return Term(self.coefficient * multiple, (*self.factors, *factors))


class Power(NamedTuple):
    """A factor: a power of an input, of a bracket or of a function."""

    kind: int
    terms: Sum = ()
    exponent: float = 1.0
    is_fitted: bool = False  # Whether the exponent is.
    variable: int = 0


Sum = tuple[Term, ...]
ONE = Term(1.0)


def nested(formula: Formula) -> Sum:
    return _sum_of(as_objects(formula)[0])


def flattened(terms: Sum) -> Formula | None:
    """The formula in normal form, or None if it is none worth trying."""
    parts: list[_Row] = []
    _append(parts, terms, 0)
    if len(parts) >= MOST_PARTS:
        return None
    formula = blank_formulas()
    _write(formula, np.fromiter(chain.from_iterable(parts), float).reshape(-1, 5))
    return formula if normalise(formula, blank_formulas()) else None


def scaled(terms: Sum, multiple: float) -> Sum:
    return tuple(term.times(multiple) for term in terms)


def exponential(u: Sum) -> Sum:
    """exp(u), with the constant of u as a coefficient, as the normal form has it."""
    u = tuple(each for term in u for each in _multiplied_out(term))
    return (Term(exp_of(constant_of(u)), (Power(Kind.EXP, varying_terms(u)),)),)


def product(term: Term, terms: Sum) -> Term:
    if len(terms) == 1:
        return term.times(terms[0].coefficient, *terms[0].factors)
    return term.times(1.0, Power(Kind.BRACKET, terms))


def constant_of(terms: Sum) -> float:
    return sum((term.coefficient for term in terms if not term.factors), 0.0)


def varying_terms(terms: Sum) -> Sum:
    return tuple(term for term in terms if term.factors)


def without(items: tuple[Item, ...], at: int) -> tuple[Item, ...]:
    return items[:at] + items[at + 1 :]


def binomial(u: Sum, exponent: float) -> Power:
    """(1 + u/e)ᵉ."""
    return Power(Kind.BRACKET, (ONE, *scaled(u, 1 / exponent)), exponent)


def raised(factors: tuple[Power, ...], exponent: float) -> tuple[Power, ...]:
    return tuple(each._replace(exponent=each.exponent * exponent) for each in factors)


def _multiplied_out(term: Term) -> Sum:
    """a·(b + c) as a·b + a·c, if the bracket is its only factor."""
    match term.factors:
        case [Power(Kind.BRACKET, terms, 1.0, False)]:
            return scaled(terms, term.coefficient)
    return (term,)


def _sum_of(holder: LinkedPart) -> Sum:
    return tuple(
        Term(term.number, tuple(map(_power_of, term.children))) for term in holder.children
    )


def _power_of(factor: LinkedPart) -> Power:
    return Power(factor.kind, _sum_of(factor), factor.number, not factor.is_fixed, factor.variable)


def _append(parts: list[_Row], terms: Sum, holder: int) -> None:
    """Positions begin at 1, after the outermost bracket."""
    for term in terms:
        parts.append((holder, Kind.TERM, 0, term.coefficient, True))
        at = len(parts)
        for power in term.factors:
            parts.append((at, power.kind, power.variable, power.exponent, power.is_fitted))
            _append(parts, power.terms, len(parts))


@kernel
def _write(formula: Formula, rows: Floats) -> None:
    clear(formula)
    for at in range(len(rows)):
        parent, kind, variable, number, is_fitted = rows[at]
        role = NumberRole.FITTED if is_fitted else NumberRole.FIXED
        add_part(formula, int(parent), int(kind), int(variable), number, role)
