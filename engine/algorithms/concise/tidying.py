"""Dropping dead terms, and snapping exponents and coefficients to simple values.

A change is tried where it is within a few standard errors of the fit. It stays if the score gains.
"""

import math
from collections.abc import Collection, Iterator

from engine.algorithms.concise.conventions import follow_conventions, scaled_logarithms, simplest
from engine.algorithms.concise.heuristics import Scores, Snapping
from engine.algorithms.concise.judge import Judge, Verdict
from engine.compiler.jit import kernel
from engine.functions.transcendental import log_of
from engine.sums.editing import add_term, remove
from engine.sums.normal_form import normalise
from engine.sums.objects import as_objects
from engine.sums.parts import MOST_PARTS, Formula, Kind, NumberRole, blank_formulas, copy_of

_LAST_DIGIT = 1e-16


def tidied(judge: Judge, formula: Formula, functions: Collection[str]) -> Verdict:
    """The best form of a formula. Its structure is settled first, and then its coefficients."""
    best = _judged(judge, formula, functions)
    while True:
        others = (_judged(judge, each, functions) for each in _other_structures(best))
        better = next((other for other in others if other.score < best.score), None)
        if better is None:
            return _with_coefficients_snapped(judge, best)
        best = better


def with_all_coefficients_free(formula: Formula) -> Formula:
    copy = copy_of(formula)
    _free_coefficients(copy)
    return copy


@kernel
def _free_coefficients(formula: Formula) -> None:
    for part in formula[: formula[0].length]:
        if part.kind == Kind.TERM:
            part.role = NumberRole.FITTED


def _judged(judge: Judge, formula: Formula, functions: Collection[str]) -> Verdict:
    formula = with_all_coefficients_free(formula)
    error = judge.fitted_error(formula)
    if error < math.inf:
        least, most = Snapping.TOLERANCES
        tolerance = min(max(Snapping.SCATTERS * math.sqrt(error / judge.count), least), most)
        follow_conventions(formula, tolerance, functions)
    verdict = judge.verdict(formula, error)
    tie_break = Scores.UNUSUAL_SPELLING * scaled_logarithms(formula)
    return verdict._replace(score=verdict.score + tie_break)


def _other_structures(verdict: Verdict) -> Iterator[Formula]:
    """Each has a term less, an exponent snapped, or an offset to take the c of log(c·x)."""
    if scaled_logarithms(verdict.formula) and (shifted := _with_an_offset(verdict)) is not None:
        yield shifted
    for part, deviation in verdict.fitted_parts():
        if part.kind == Kind.TERM:
            if abs(part.number) > Snapping.REACH * deviation or len(part.parent.children) == 1:
                continue
            changed = copy_of(verdict.formula)
            remove(changed, part.at)
        else:
            exponent = simplest(Snapping.EXPONENTS, part.number, Snapping.REACH * deviation)
            if exponent is None or deviation > _vaguest_exponent(exponent):
                continue
            changed = _with_fixed(verdict.formula, part.at, exponent)
        if normalise(changed, blank_formulas()) and changed[0].length <= MOST_PARTS:
            yield changed


def _with_an_offset(verdict: Verdict) -> Formula | None:
    """None unless the formula lacks one, and has a logarithm that is a term of its own."""
    terms = as_objects(verdict.formula)[0].children
    has_logarithm = any([each.kind for each in term.children] == [Kind.LOG] for term in terms)
    if not (has_logarithm and all(term.children for term in terms)):
        return None
    changed = copy_of(verdict.formula)
    add_term(changed, 0, 0.0)
    is_whole = normalise(changed, blank_formulas()) and changed[0].length <= MOST_PARTS
    return changed if is_whole else None


def _with_coefficients_snapped(judge: Judge, best: Verdict) -> Verdict:
    """The surest go first, since each snap makes the others surer.

    Among many formulas, some have a vague coefficient near 1 by luck. So a snap earns the score no
    more than the surprise of that hit: the logarithm of the coefficient over its standard error.
    """
    score = best.score
    tried: set[int] = set()
    while values := {at: value for at, value in _simple_values(best) if at not in tried}:
        at = min(values, key=lambda at: (abs(values[at]) != 1, best.deviations[at]))
        tried.add(at)
        snapped = judge.verdict(_with_fixed(best.formula, at, values[at]))
        if snapped.score < best.score and snapped.error < best.error + Snapping.MOST_LOSS:
            deviation = best.deviations[at] or _LAST_DIGIT
            surprise = log_of(Snapping.LUCK * min(abs(values[at]), 1) / deviation)
            score -= min(best.score - snapped.score, surprise)
            best = snapped

    merged = copy_of(best.formula)  # Factors may have become equal.
    if normalise(merged, blank_formulas()) and merged[0].length < best.formula[0].length:
        shorter = judge.verdict(merged)
        return shorter._replace(score=score + shorter.score - best.score)
    return best._replace(score=score)


def _simple_values(verdict: Verdict) -> Iterator[tuple[int, float]]:
    """The positions of the coefficients that could be snapped, each with its value."""
    for part, deviation in verdict.fitted_parts():
        value = simplest(Snapping.COEFFICIENTS, part.number, Snapping.REACH * deviation)
        if part.kind == Kind.TERM and value and deviation <= _vaguest(abs(value)):
            yield part.at, value


def _vaguest_exponent(exponent: float) -> float:
    return Snapping.VAGUEST_EXPONENT if 2 * exponent % 1 == 0 else Snapping.VAGUEST_FRACTION


def _vaguest(size: float) -> float:
    if size == 1:
        return Snapping.VAGUEST_ONE
    return Snapping.VAGUEST_WHOLE if size == 0.5 or size % 1 == 0 else Snapping.VAGUEST_OTHER * size


def _with_fixed(formula: Formula, at: int, number: float) -> Formula:
    changed = copy_of(formula)
    changed["number"][at] = number
    changed["role"][at] = NumberRole.FIXED.value
    return changed
