"""Dropping dead terms, and snapping exponents and coefficients to simple values.

A change is tried where it is within a few standard errors of the fit. It stays if the score gains.
"""

import math
from collections.abc import Iterator

import numpy as np

from engine.algorithms.concise.conventions import follow_conventions
from engine.algorithms.concise.judge import Judge, Verdict
from engine.algorithms.concise.simple_numbers import nearest_coefficient, nearest_exponent
from engine.sums.normal_form import normalise
from engine.sums.parts import MOST_PARTS, Formula, Kind, Role, blank_formulas, copy_of, remove

_REACH = 2.6  # In standard errors. A true value lies further off once in a hundred times.
# The largest standard errors with which landing near a simple value still means something.
_VAGUEST_EXPONENT = 0.1
_VAGUEST_ONE = 0.2
_VAGUEST_SHARE = 0.03  # Of any other coefficient.


def tidied(judge: Judge, formula: Formula, error: float) -> Verdict:
    """The best form of a formula that was fitted with this error."""
    tolerance = min(max(30 * math.sqrt(error / judge.count), 1e-8), 0.1)
    best = _judged(judge, with_all_coefficients_free(formula), tolerance)
    while True:
        others = (_judged(judge, each, tolerance) for each in _other_structures(best))
        better = next((other for other in others if other.score < best.score), None)
        if better is None:
            return _with_coefficients_snapped(judge, best)
        best = better


def with_all_coefficients_free(formula: Formula) -> Formula:
    copy = copy_of(formula)
    copy["role"][copy["kind"] == Kind.TERM] = Role.FITTED
    return copy


def _judged(judge: Judge, formula: Formula, tolerance: float) -> Verdict:
    error = judge.fitted_error(formula)
    if error < math.inf:
        follow_conventions(formula, tolerance)
    return judge.verdict(formula, error)


def _other_structures(verdict: Verdict) -> Iterator[Formula]:
    spare = blank_formulas()
    for changed in _edited_copies(verdict):
        if normalise(changed, spare) and changed[0].length <= MOST_PARTS:
            yield with_all_coefficients_free(changed)


def _edited_copies(verdict: Verdict) -> Iterator[Formula]:
    """Each has a term less, or an exponent snapped."""
    formula = verdict.formula
    for at in _fitted_parts(formula):
        part = formula[at]
        reach = _REACH * verdict.deviations[at]
        if part.kind == Kind.TERM:
            if abs(part.number) <= reach and formula[part.parent].children > 1:
                changed = copy_of(formula)
                remove(changed, at)
                yield changed
        elif verdict.deviations[at] <= _VAGUEST_EXPONENT:
            if (exponent := nearest_exponent(part.number, reach)) is not None:
                yield _with_fixed(formula, at, exponent)


def _with_coefficients_snapped(judge: Judge, best: Verdict) -> Verdict:
    """The surest go first, since each snap makes the others surer."""
    waiting = [at for at in _fitted_parts(best.formula) if best.formula[at].kind == Kind.TERM]
    while waiting:
        values = {at: value for at in waiting if (value := _simple_value(best, at))}
        if not values:
            break
        at = min(values, key=lambda at: (abs(values[at]) != 1, best.deviations[at]))
        waiting.remove(at)
        snapped = judge.verdict(_with_fixed(best.formula, at, values[at]))
        if snapped.score < best.score:
            best = snapped

    merged = copy_of(best.formula)  # Factors may have become equal.
    if normalise(merged, blank_formulas()) and merged[0].length < best.formula[0].length:
        return judge.verdict(merged)
    return best


def _simple_value(verdict: Verdict, at: int) -> float | None:
    deviation = verdict.deviations[at]
    value = nearest_coefficient(verdict.formula[at].number, _REACH * deviation)
    if value is None:
        return None
    vaguest = _VAGUEST_ONE if abs(value) == 1 else _VAGUEST_SHARE * min(abs(value), 3)
    return value if deviation <= vaguest else None


def _fitted_parts(formula: Formula) -> list[int]:
    return np.flatnonzero(formula["role"][: formula[0].length] != Role.FIXED).tolist()


def _with_fixed(formula: Formula, at: int, number: float) -> Formula:
    changed = copy_of(formula)
    changed[at].number = number
    changed[at].role = Role.FIXED
    return changed
