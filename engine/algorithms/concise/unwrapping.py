"""Turning the search for y = A + m·g(S) into one for S alone, whose target is g⁻¹((y - A)/m).

The inputs within a root, a divisor or a logarithm act only together. So no single term of S lowers
the error of y much, and a walk cannot add them one by one. In g⁻¹ they are a plain sum again. That
is what a person does who plots 1/y or y² against the inputs.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.bulk import median_of, middle_of, values_of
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

# Each g that can be undone, by the name that a function set needs for it.
_WRAPS = (
    ("+", Power(Kind.BRACKET)),  # Once A is gone, the small values of the rest can weigh more.
    ("/", Power(Kind.BRACKET, exponent=-1.0)),
    ("sqrt", Power(Kind.BRACKET, exponent=0.5)),
    ("log", Power(Kind.LOG)),
    ("exp", Power(Kind.EXP)),
)


class Wrapper(NamedTuple):
    """A + m·g(S), where S may still be missing."""

    added: Sum
    multiplier: Term
    wrap: Power

    def around(self, inner: Formula) -> Wrapper:
        return self._replace(wrap=self.wrap._replace(terms=nested(inner)))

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


def new_wrapper(
    rng: Generator, formula: Formula, added: Sum, functions: Collection[str]
) -> Wrapper | None:
    """Any g, beside some terms. It may share inputs with one of the formula's terms."""
    wraps = [wrap for name, wrap in _WRAPS if name in functions]
    if not wraps:
        return None
    factors = choose(rng, nested(formula)).factors if rng.random() < Following.MULTIPLIED else ()
    shared = tuple(each for each in factors if each.kind == Kind.INPUT and rng.random() < 1 / 2)
    return Wrapper(added, Term(1.0, shared), choose(rng, wraps))


def sure_terms(
    rng: Generator, formula: Formula, rows: WeightedRows, fitter: Fitter, misses: Floats
) -> Sum:
    """Those that seem to be the law's own, just after `misses_of`.

    Approximations often have the law's large terms right, and mimic the rest with small ones.
    The rest shows only once those are exact, so numbers that are nearly simple are made so.
    """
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


def inner_task(
    rng: Generator, wrapper: Wrapper, sample: WeightedRows, fitter: Fitter
) -> tuple[Wrapper, WeightedRows] | None:
    """The sample with the target of S, if most rows have one. A new wrapper also gets its sign."""
    count = len(sample.y)
    with np.errstate(all="ignore"):
        rest = sample.y - values_of(flattened(wrapper.added), fitter)[:count]
        rest /= values_of(flattened((wrapper.multiplier,)), fitter)[:count]
        is_free = not wrapper.wrap.terms and wrapper.wrap.kind != Kind.LOG
        if is_free and np.median(rest) < 0:
            wrapper, rest = wrapper._replace(multiplier=wrapper.multiplier.times(-1)), -rest
        target = _undone(wrapper.wrap, rest)
    has_target = np.abs(target) < Following.LARGEST
    if has_target.mean() < Following.LEAST_ROWS:
        return None
    usual = median_of(np.abs(target[has_target]))
    if usual < 1 / Following.LARGEST:
        return None
    target = np.where(has_target, target, 0.0)
    weights = has_target / (np.abs(target) + choose(rng, Samples.SOFTENINGS) * usual)
    return wrapper, replace(sample, y=target, weights=weights).normalised()


def _can_be_undone(power: Power) -> bool:
    if power.kind == Kind.BRACKET:
        return power.exponent != 0 and not power.is_fitted
    return power.kind in (Kind.LOG, Kind.EXP) and power.exponent == 1


def _undone(wrap: Power, values: Floats) -> Floats:
    """The sum for which a factor has these values. It is NaN where there is none."""
    if wrap.kind == Kind.LOG:
        return apply("exp", values)
    logarithms = apply("log", values)
    if wrap.kind == Kind.EXP:
        return np.where(values > 0, logarithms, np.nan)
    sizes = apply("exp", logarithms / wrap.exponent)
    of_negative = -sizes if wrap.exponent % 2 == 1 else np.nan
    return np.where(values > 0, sizes, np.where(values < 0, of_negative, np.nan))
