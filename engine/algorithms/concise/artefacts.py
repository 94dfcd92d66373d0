"""Whether a formula's residuals are only the errors that `precision` found in the table."""

import math
from typing import Any

import numpy as np

from engine.algorithms.concise.heuristics import Reading
from engine.algorithms.concise.rows import WeightedRows
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.evaluation.passes import FIRST_INPUT
from engine.sums.parts import Formula, Kind, copy_of

_FIT = 10, 0.01  # The most steps, and the share of the error that a step must gain.


class RoundingBound:
    """The error that the true formula may have, since the target and the inputs were rounded."""

    def __init__(self, rows: WeightedRows, fitter: Fitter, exact_error: float) -> None:
        self._exact_error = exact_error
        self._fitter = fitter
        self._inputs = rows.precision.inputs
        self._of_target = 0.0
        if target := rows.precision.target:
            self._of_target = math.fsum(np.square(rows.weights * target.half_steps(rows.y)))

    def of(self, formula: Formula, error: float) -> float:
        """For a formula with this error. It is 0 where rounding plays no part.

        Numbers such as counts and prices look rounded, and are exact. A formula proves that by an
        error far below what their rounding would cause, and keeps the credit for it.
        """
        if not self._of_target or not self._exact_error < error <= Reading.MOST_ROUNDING_ERROR:
            return 0.0
        parts = formula[: formula[0].length]
        used = np.unique(parts["variable"][parts["kind"] == Kind.INPUT.value]).tolist()
        of_inputs = math.fsum(self._of_input(formula, each) for each in used)
        has_exact_inputs = error <= self._of_target < Reading.FAR_BELOW_ROUNDING * of_inputs
        return self._of_target if has_exact_inputs else self._of_target + of_inputs

    def _of_input(self, formula: Formula, variable: int) -> float:
        """Σ (weight · slope · half step)²: what the error gains, on average, by half a step."""
        rounding = self._inputs[variable]
        if rounding is None:
            return 0.0
        values = self._fitter.blocks[:, FIRST_INPUT + variable]
        original = values.copy()
        half_steps = rounding.half_steps(original)
        errors = []
        for direction in (-1, 0, 1):
            values[:] = original + direction * half_steps
            errors.append(fit(self._fitter, formula, 0, 0.0, 0.0))
        values[:] = original
        below, here, above = errors
        gain = (below + above) / 2 - here
        return gain if 0 < gain < math.inf else 0.0  # A step may leave the formula's domain.


class Differencing:
    """Tells the formulas whose residuals are the truncation errors of a differenced target.

    The size of the residuals would not do. A weak term of the law may be smaller than those errors,
    and in a table that was made by Euler's method the differences have no error at all.
    """

    def __init__(self, rows: WeightedRows, tally: Any) -> None:
        self._fitters = None
        if rows.truncation is None:
            return
        is_known = ~np.isnan(rows.truncation)
        known = rows.take(np.flatnonzero(is_known))
        if 2 * len(known.y) > len(rows.y):  # A few rows could not speak for the table.
            targets = known.y, known.y - rows.truncation[is_known]
            self._fitters = [new_fitter(known.x, y, known.weights, tally) for y in targets]

    def corrected(self, formula: Formula) -> Formula | None:
        """The formula as fitted without the truncation errors, if they are nearly all its error."""
        if self._fitters is None:
            return None
        copy = copy_of(formula)
        as_given, corrected = (fit(fitter, copy, *_FIT, math.inf) for fitter in self._fitters)
        return copy if corrected < Reading.BEYOND_TRUNCATION * as_given else None
