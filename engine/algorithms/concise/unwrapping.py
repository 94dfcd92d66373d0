"""Turning the search for y = A + m·g(S) into one for S alone, whose target is g⁻¹((y - A)/m).

The inputs within a root, a divisor or a logarithm act only together. So no single term of S lowers
the error of y much, and a walk cannot add them one by one. In g⁻¹ they are a plain sum again. That
is what a person does who plots 1/y or y² against the inputs.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.bulk import by_size, middle_of, misses_of, values_of
from engine.algorithms.concise.conventions import follow_conventions, simplest
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.heuristics import Following, Samples, Snapping
from engine.algorithms.concise.nested import (
    Power,
    Sum,
    Term,
    exponential,
    flattened,
    nested,
    product,
    without,
)
from engine.algorithms.concise.rows import WeightedRows
from engine.compiler.arrays import Floats
from engine.evaluation.interpreter import apply
from engine.evaluation.least_squares import Fitter
from engine.evaluation.passes import VALUE
from engine.sums.objects import as_objects
from engine.sums.parts import Formula, Kind, copy_of


class Wrapper(NamedTuple):
    """A + m·g(S)."""

    added: Sum
    multiplier: Term
    wrap: Power

    def around(self, inner: Formula) -> Wrapper:
        return self._replace(wrap=self.wrap._replace(terms=nested(inner)))

    @property
    def is_root_of_a_product(self) -> bool:
        kind, terms, exponent, *_ = self.wrap
        return kind == Kind.BRACKET and exponent % 1 != 0 and len(terms) == 1

    def formula(self) -> Formula | None:
        wrapped: Sum = (Term(1.0, (self.wrap,)),)
        if self.wrap.kind == Kind.EXP:
            wrapped = exponential(self.wrap.terms)
        return flattened((*self.added, product(self.multiplier, wrapped)))


def own_wrapper(rng: Generator, formula: Formula) -> Wrapper | None:
    """One of a formula's outermost factors that can be undone, with all that is around it."""
    terms = nested(formula)
    own = [
        Wrapper(without(terms, at), Term(term.coefficient, without(term.factors, place)), power)
        for at, term in enumerate(terms)
        for place, power in enumerate(term.factors)
        if _can_be_undone(power)
    ]
    return choose(rng, own) if own else None


def sure_terms(rng: Generator, formula: Formula, rows: WeightedRows, fitter: Fitter) -> Sum:
    """Those that seem to be the law's own.

    Approximations often have the law's large terms right, and mimic the rest with small ones.
    The rest shows only once those are exact, so numbers that are nearly simple are made so.
    """
    misses = misses_of(formula, rows, fitter)  # This also leaves each term's values on the tape.
    if rng.random() >= Following.BESIDE_TERMS:
        return ()
    least = choose(rng, Following.SURE_SIZES) * middle_of(misses)
    only_plain = rng.random() < Following.ONLY_PLAIN
    sure = []
    for term, part in zip(nested(formula), as_objects(formula)[0].children, strict=True):
        with np.errstate(all="ignore"):
            values = part.number * rows.weights * fitter.tape[part.at, VALUE, : len(misses)]
        is_plain = all(each.kind == Kind.INPUT for each in term.factors)
        if middle_of(np.abs(values)) > least and (is_plain or not only_plain):
            sure.append(term)
    whole = flattened(tuple(sure))
    return () if whole is None else with_simple_numbers(whole)


def with_simple_numbers(formula: Formula) -> Sum:
    """Its terms, with each number that is nearly simple made so."""
    copy = copy_of(formula)
    follow_conventions(copy, Following.SNAPPING, ())
    return _snapped(nested(copy))


def _snapped(terms: Sum) -> Sum:
    def snapped(number: float) -> float:
        return simplest(Snapping.COEFFICIENTS, number, Following.SNAPPING * abs(number)) or number

    return tuple(
        Term(snapped(number), tuple(each._replace(terms=_snapped(each.terms)) for each in factors))
        for number, factors in terms
    )


@np.errstate(all="ignore")
def inner_rows(
    rng: Generator, wrapper: Wrapper, rows: WeightedRows, fitter: Fitter
) -> WeightedRows | None:
    """The rows with the target of S, if most of them have one."""
    count = len(rows.y)
    rest = rows.y - values_of(flattened(wrapper.added), fitter)[:count]
    rest /= values_of(flattened((wrapper.multiplier,)), fitter)[:count]
    target = np.where(rows.weights > 0, undone(wrapper.wrap, rest), np.nan)
    if (weighted := by_size(target, choose(rng, Samples.SOFTENINGS))) is None:
        return None
    return replace(rows, y=weighted[0], weights=weighted[1]).normalised()


def applied(wrap: Power, sums: Floats) -> Floats:
    """A factor's values for these values of its sum. That undoes its inverse."""
    if wrap.kind == Kind.BRACKET:
        return undone(Power(Kind.BRACKET, exponent=1 / wrap.exponent), sums)
    return undone(Power(Kind.LOG if wrap.kind == Kind.EXP else Kind.EXP), sums)


def _can_be_undone(power: Power) -> bool:
    if power.kind == Kind.BRACKET:
        return power.exponent != 0 and not power.is_fitted
    return power.kind in (Kind.LOG, Kind.EXP) and power.exponent == 1


def undone(wrap: Power, values: Floats) -> Floats:
    """The sum for which a factor has these values. It is NaN where there is none."""
    if wrap.kind == Kind.LOG:
        return apply("exp", values)
    logarithms = apply("log", values)
    if wrap.kind == Kind.EXP:
        return np.where(values > 0, logarithms, np.nan)
    sizes = apply("exp", logarithms / wrap.exponent)
    of_negative = -sizes if wrap.exponent % 2 == 1 else np.nan
    return np.where(values > 0, sizes, np.where(values < 0, of_negative, np.nan))
