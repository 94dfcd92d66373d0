"""The score by which formulas of different size are compared: a description length, in nats.

    score = (n - p)/2 · ln(leave-one-out error) + parsimony · cost + penalties for being unsafe

for n rows and p fitted constants. A constant must pay for its own digits, of which it needs the
more the lower the error is. So a formula with a constant for each row explains nothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.rows import Rows, log_sum
from engine.algorithms.concise.safety import Behaviour
from engine.algorithms.concise.walk import ROUNDING
from engine.compiler.arrays import Floats
from engine.evaluation.least_squares import fit, leave_one_out, new_fitter
from engine.evaluation.transcendental import log_of
from engine.sums.parts import ROOM, Formula, Role

_STEPS = 30
UNSAFE_ERROR = 3.0  # The data demand an unsafe formula if it has this many times less error,
_UNSAFE_NATS = 30.0  # and this much more is gained.
_OVERSHOOT_NATS = 3.0  # For each range of the target by which a safe formula leaves it, beyond one.
_LAST_DIGITS = 1e-13  # Of the target: what rounding may do to a formula's value.


class Verdict(NamedTuple):
    """A fitted formula, with its figures."""

    formula: Formula
    error: float  # The share of the target's weighted variation that it leaves.
    score: float
    deviations: Floats  # The standard error of each part's number.


class Judge:
    """Fits and scores formulas on the judged rows, under one model of their noise."""

    def __init__(self, rows: Rows, parsimony: float, tally: Any) -> None:
        self.rows = rows.normalised()
        self.count = len(rows.y)
        self._fitter = new_fitter(self.rows.x, self.rows.y, self.rows.weights, tally)
        self.nats_per_cost = parsimony * (1 + log_of(float(self.count)) / 4)
        size = math.hypot(*(self.rows.weights * rows.y).tolist())
        self.floor = max(ROUNDING, _LAST_DIGITS * size * _LAST_DIGITS * size)
        self.unsafe_penalty = self.count / 2 * log_of(UNSAFE_ERROR) + _UNSAFE_NATS
        # The weights' part in the likelihood, by which scores under two models can be compared.
        self.offset = -log_sum(self.rows.weights)

    def fitted_error(self, formula: Formula) -> float:
        """Fit a formula in place."""
        return fit(self._fitter, formula, _STEPS, 0.02 / self.count, math.inf)

    def verdict(self, formula: Formula, error: float | None = None) -> Verdict:
        """Fit a formula in place, unless its error is given, and score it."""
        error = self.fitted_error(formula) if error is None else error
        variances = np.zeros(ROOM)
        if error == math.inf:
            return Verdict(formula, error, math.inf, variances)
        left_out = leave_one_out(self._fitter, formula, variances)
        freedom = self.count - constants_in(formula)
        deviations = np.sqrt(variances * (error + self.floor) / max(freedom, 1))
        return Verdict(formula, error, self.score(formula, left_out), deviations)

    def score(self, formula: Formula, error: float) -> float:
        freedom = self.count - constants_in(formula)
        if freedom < 1 or not error < math.inf:
            return math.inf
        return freedom / 2 * log_of(error + self.floor) + self.nats_per_cost * cost_of(formula)

    def penalty(self, behaviour: Behaviour) -> float:
        """For what a formula does off its rows, and for frequencies, which are easily found by luck."""
        if not behaviour.is_safe:
            return self.unsafe_penalty
        waves = sum(2 * log_of(1 + turns) for turns in behaviour.turns)
        return _OVERSHOOT_NATS * max(behaviour.overshoot - 1, 0) + waves


def constants_in(formula: Formula) -> int:
    return int(np.count_nonzero(formula["role"][: formula[0].length] != Role.FIXED))
