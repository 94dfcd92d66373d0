"""A formula's values and derivatives on many rows, from which its constants' errors follow."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.concise.rows import Rows
from engine.compiler.arrays import Floats, new_record
from engine.evaluation.budget import untimed
from engine.evaluation.evaluator import TALLY
from engine.evaluation.least_squares import fit, linearise, new_fitter
from engine.evaluation.passes import JACOBIAN, VALUE
from engine.running import BUDGET_LIMIT
from engine.sums.objects import Part, as_objects
from engine.sums.parts import Formula, Kind, Role, copy_of

_BLOCK = 4096  # Rows whose derivatives are computed at once.
_NEW_DIRECTION = 1e-7  # A derivative with less than this share outside the others' span is theirs.
_ROWS_TO_SPARE = 1  # The noise is estimated from these.
_NUDGE = 1e-3  # Takes an exponent off the whole numbers.


class Linearised(NamedTuple):
    """A formula on some rows, without weights."""

    values: Floats
    jacobian: Floats  # By row and fitted constant, in the order of the formula's parts.


class Constant(NamedTuple):
    """A number of a formula, which shows it with either sign."""

    value: float  # As the formula has it, without its sign.
    free: float  # Where it lies when nothing is snapped. It is negative if it has changed sign.
    is_snapped: bool
    is_exponent: bool
    is_scale: bool  # Whether it is the c of c·xᵃ or c·exp(a·x), whose error is a factor.
    inputs: tuple[int, ...]  # The columns in what it multiplies, or raises to a power.
    least_error: float = 0.0  # What its standard error is at least, whatever the residuals show.


def unlimited_tally() -> Any:
    return new_record(TALLY, **untimed(BUDGET_LIMIT))  # Another type would compile anew.


def refitted(formula: Formula, rows: Rows, steps: int, tolerance: float) -> Formula:
    """A copy whose constants are fitted to these rows."""
    copy = copy_of(formula)
    weights = rows.weights / rows.weights.max()
    fitter = new_fitter(rows.x, rows.y, weights, unlimited_tally(), parts=int(copy[0].length))
    fit(fitter, copy, steps, tolerance, math.inf)
    return copy


def linearised(formula: Formula, x: Floats) -> Linearised:
    fitted = _fitted_places(formula)
    values = np.empty(len(x))
    jacobian = np.empty((len(x), len(fitted)))
    tally = unlimited_tally()
    for start in range(0, len(x), _BLOCK):
        block = slice(start, start + _BLOCK)
        count = len(x[block])
        ones = np.ones(count)
        fitter = new_fitter(x[block], ones, ones, tally, _BLOCK, int(formula[0].length))
        linearise(fitter, formula)
        values[block] = fitter.tape[0, VALUE, :count]
        jacobian[block] = fitter.tape[fitted, JACOBIAN, :count].T
    return Linearised(values, jacobian)


def unsnapped(formula: Formula, rows: Rows) -> Formula:
    """A copy in which each number that may have been snapped is one to fit.

    A number stays fixed if the others can make up for it, as for the 1 of a/(1 + b·x).
    """
    free = copy_of(formula)
    rank = _rank(free, rows)
    for part in sorted(filter(_may_be_snapped, as_objects(formula)[1:]), key=_turn_to_be_freed):
        trial = copy_of(free)
        trial["role"][part.at] = Role.FITTED.value
        if part.kind != Kind.TERM and not _allows_any_exponent(trial, part.at, rows.x):
            continue
        if rank < (raised := _rank(trial, rows)) <= len(rows.y) - _ROWS_TO_SPARE:
            free, rank = trial, raised
    return free


def constants_of(formula: Formula, free: Formula, least_errors: list[float]) -> list[Constant]:
    """One for each column of the Jacobian of `free`, which is the formula unsnapped and fitted."""
    return [
        Constant(
            value=abs(part.number),
            free=math.copysign(1, part.number) * freed.number,
            is_snapped=part.role == Role.FIXED,
            is_exponent=part.kind != Kind.TERM,
            is_scale=part.kind == Kind.TERM and any(map(_has_fitted_growth, freed.children)),
            inputs=tuple(sorted(_columns_in(part))),
            least_error=least_errors[part.at],
        )
        for part, freed in zip(as_objects(formula), as_objects(free), strict=True)
        if freed.role != Role.FIXED
    ]


def _fitted_places(formula: Formula) -> list[int]:
    return np.flatnonzero(formula["role"][: formula[0].length] != Role.FIXED.value).tolist()


def _may_be_snapped(part: Part) -> bool:
    """Plain products and quotients, and the powers of a polynomial, are the form itself."""
    if part.role != Role.FIXED:
        return False
    return part.kind == Kind.TERM or not (abs(part.number) == 1 or _is_in_polynomial(part))


def _is_in_polynomial(factor: Part) -> bool:
    """Whether this is one of several whole powers of an input within one sum."""
    whole_powers = [
        other
        for term in factor.parent.parent.children
        for other in term.children
        if other.kind == Kind.INPUT
        and other.variable == factor.variable
        and other.role == Role.FIXED
        and other.number % 1 == 0
    ]
    return factor in whole_powers and len(whole_powers) > 1


def _turn_to_be_freed(part: Part) -> tuple[bool, bool, int]:
    """Numbers that a reader sees come first, and then the factors of 1 of the outermost terms."""
    is_unseen = part.kind == Kind.TERM and abs(part.number) == 1
    return is_unseen, part.parent.at != 0, part.at


def _allows_any_exponent(formula: Formula, at: int, x: Floats) -> bool:
    """A base that is negative on some row allows only whole ones."""
    nudged = copy_of(formula)
    nudged["number"][at] += _NUDGE
    return bool(np.isfinite(linearised(nudged, x).values).all())


def _rank(formula: Formula, rows: Rows) -> int:
    """How many constants the rows tell apart. It is -1 where a derivative does not exist."""
    with np.errstate(all="ignore"):
        jacobian = linearised(formula, rows.x).jacobian * rows.weights[:, None]
    if not np.isfinite(jacobian).all():
        return -1
    sizes = np.abs(jacobian).max(axis=0)
    scaled = jacobian[:, sizes > 0] / sizes[sizes > 0]
    return int(np.linalg.matrix_rank(scaled, rtol=_NEW_DIRECTION)) if scaled.size else 0


def _has_fitted_growth(factor: Part) -> bool:
    growths = factor.children if factor.kind == Kind.EXP else [factor]
    return any(each.role != Role.FIXED for each in growths)


def _columns_in(part: Part) -> set[int]:
    if part.kind == Kind.INPUT:
        return {part.variable}
    return {column for child in part.children for column in _columns_in(child)}
