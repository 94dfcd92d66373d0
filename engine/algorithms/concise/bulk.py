"""How a formula does on the bulk of the rows, whatever it does on the others.

Where a law has a pole or spans many decades, a few rows make up the squared error. A formula that
has all other terms right then looks no better than a constant. And while the sum within a root
lacks a term, the formula may be undefined on some rows, and yet be nearly right on most.
"""

import math
from dataclasses import replace

import numpy as np

from engine.algorithms.concise.heuristics import Following
from engine.algorithms.concise.rows import WeightedRows
from engine.compiler.arrays import Floats
from engine.evaluation.interpreter import apply
from engine.evaluation.least_squares import Fitter, fit
from engine.evaluation.passes import VALUE
from engine.sums.parts import Formula

_LEAST_MISS = 1e-13  # Smaller ones are rounding.


def values_of(formula: Formula | None, fitter: Fitter) -> Floats:
    """On a fitter of one block, whose tape then has the values of all parts. No formula is 0."""
    if formula is None:
        return np.zeros(fitter.blocks.shape[2])
    fit(fitter, formula, 0, 0.0, 0.0)
    return np.array(fitter.tape[0, VALUE])


@np.errstate(all="ignore")
def misses_of(formula: Formula, rows: WeightedRows, fitter: Fitter) -> Floats:
    """The size of each weighted residual. It is `Following.LARGEST` where there is none."""
    residuals = values_of(formula, fitter)[: len(rows.y)] - rows.y
    return np.asarray(np.fmin(np.abs(rows.weights * residuals) + _LEAST_MISS, Following.LARGEST))


def bulk_error(misses: Floats) -> float:
    """The mean of ln(miss²), without the smallest and the largest misses."""
    first, last = (int(share * len(misses)) for share in Following.BULK)
    logarithms = apply("log", np.sort(misses)[first : last + 1]).tolist()
    return 2 * math.fsum(logarithms) / len(logarithms)


def middle_of(values: Floats) -> float:
    """The upper median. It is one of the values, and NaN counts as the largest."""
    return float(np.sort(values)[len(values) // 2])


def median_of(values: Floats) -> float:
    """`np.median` of finite values, in a fraction of its time on a small sample."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def by_size(target: Floats, softening: float) -> tuple[Floats, Floats] | None:
    """A target, and weights under which its large values count less. Both are 0 where it is NaN.

    None means that too many rows have no target.
    """
    has_target = np.abs(target) < Following.LARGEST
    if has_target.mean() < Following.LEAST_ROWS:
        return None
    usual = median_of(np.abs(target[has_target]))
    if usual < 1 / Following.LARGEST:
        return None
    target = np.where(has_target, target, 0.0)
    return target, has_target / (np.abs(target) + softening * usual)


def bulk_of(rows: WeightedRows, misses: Floats, softening: float) -> WeightedRows | None:
    """The rows, weighted so that none counts much more than one with the median miss.

    A row on which the formula is undefined gives way to a copy of another, without weight.
    None means that no row with a weight is left.
    """
    usual = middle_of(misses)
    is_defined = misses < Following.LARGEST
    weights = is_defined * rows.weights * usual / (misses + softening * usual)
    kept = np.where(is_defined, np.arange(len(misses)), misses.argmin())
    return replace(rows.take(kept), weights=weights).normalised() if weights.any() else None
