"""The score by which formulas of different size are compared: a description length, in nats.

    score = (n - p)/2 · ln(leave-one-out error) + parsimony · (1.3 + ln(n)/4) · cost + penalties

for n rows and p fitted constants. A constant must pay for its own digits, of which it needs the
more the lower the error is. So a formula with a constant for each row explains nothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.concise.artefacts import Differencing, RoundingBound
from engine.algorithms.concise.cost import constants_in, cost_of, plain_terms
from engine.algorithms.concise.heuristics import Keeping, Scores
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.safety import Behaviour
from engine.algorithms.concise.walk import ROUNDING
from engine.algorithms.concise.writing import Writer
from engine.compiler.arrays import Floats
from engine.evaluation.budget import pay
from engine.evaluation.interpreter import apply
from engine.evaluation.least_squares import (
    PRICE_OF_VALUES,
    all_residuals,
    fit,
    leave_one_out,
    new_fitter,
)
from engine.evaluation.metrics import misfit
from engine.evaluation.workspace import predict
from engine.functions.transcendental import log_of
from engine.sums.objects import LinkedPart, as_objects
from engine.sums.parts import Formula, NumberRole
from engine.trees.tree import Tree

_LAST_DIGITS = 1e-13  # Of the target: what rounding may do to a formula's value.
_EXACT = 100  # An error of up to so many times that of rounding is taken for it.
_WRITING_SHARE, _WRITING_FLOORS = 1.05, 1e4  # A tree rounds otherwise, and may gain this in error.
_A_CONSTANT = 2  # Its parts: the outermost bracket, and one term.
_FINAL_FIT = 200, 1e-14  # The most steps, and the share of the error that a step must gain.


class Verdict(NamedTuple):
    """A fitted formula, with its figures."""

    formula: Formula
    error: float  # The share of the target's weighted variation that it leaves.
    score: float
    deviations: list[float]  # The standard error of each part's number.

    def fitted_parts(self) -> list[tuple[LinkedPart, float]]:
        parts = as_objects(self.formula)
        return [(part, self.deviations[part.at]) for part in parts if not part.is_fixed]


class Judge:
    """Fits and scores formulas on the judged rows, under one model of their noise."""

    def __init__(
        self, rows: WeightedRows, parsimony: float, tally: Any, is_final: bool = False
    ) -> None:
        """A search stops each fit within a tenth of a standard error. A final fit goes on."""
        self.rows = rows.normalised()
        self.count = len(rows.y)
        self._steps, self._tolerance = _FINAL_FIT if is_final else (20, 0.1 / self.count)
        self._fitter = new_fitter(self.rows.x, self.rows.y, self.rows.weights, tally)
        self.nats_per_cost = parsimony * price_of_cost(self.count)
        # A constant has a head start, since some other formula fits any noise a little by luck.
        chances = rows.x.shape[1] * math.sqrt(self.count / 4)
        self._constant_nats = -parsimony * log_of(chances)
        size = math.hypot(*(self.rows.weights * rows.y).tolist())
        self.floor = max(ROUNDING, _LAST_DIGITS * size * _LAST_DIGITS * size)
        self._exact_error = _EXACT * self.floor
        self.unsafe_nats = self.count / 2 * log_of(Keeping.UNSAFE_ERROR) + Scores.UNSAFE
        self.least_error = self.floor + self.rows.rounding_error  # Less explains nothing.
        self._rounding_bound = RoundingBound(self.rows, self._fitter, self._exact_error)
        self._differencing = Differencing(self.rows, tally)
        # The weights' part in the likelihood, by which scores under two models can be compared.
        self.offset = -math.fsum(apply("log", self.rows.weights))

    def is_rounding(self, error: float) -> bool:
        """Whether this error is no more than that of the computer's arithmetic."""
        return error <= self._exact_error

    def is_exact(self, formula: Formula, error: float) -> bool:
        """Whether it fits up to rounding, be that the computer's or the table's."""
        return self.is_rounding(error) or error <= self._rounding_bound.of(formula, error)

    def fitted_error(self, formula: Formula, goal: float = math.inf) -> float:
        """Fit a formula in place. The fit may give up on an error that will stay above `goal`."""
        return fit(self._fitter, formula, self._steps, self._tolerance, goal)

    def residuals(self, formula: Formula) -> Floats:
        """The weighted residuals of a formula as it stands."""
        return all_residuals(self._fitter, formula)[: self.count]

    def verdict(self, formula: Formula, error: float | None = None) -> Verdict:
        """Fit a formula in place, unless its error is given, and score it."""
        error = self.fitted_error(formula) if error is None else error
        variances = np.zeros(formula[0].length)
        if error == math.inf:
            return Verdict(formula, error, math.inf, variances.tolist())
        left_out = leave_one_out(self._fitter, formula, variances)
        delicacy = self._delicacy(formula)
        freedom = self.count - constants_in(formula)
        noise = (max(error, self._rounding_bound.of(formula, error)) + self.floor) / max(freedom, 1)
        deviations = [math.sqrt(each * noise) for each in variances.tolist()]
        if (corrected := self._differencing.corrected(formula)) is not None:
            # Differencing shifts the constants, and more rows do not average that out.
            for at in range(formula[0].length):
                bias = formula[at].number - corrected[at].number
                deviations[at] = math.hypot(deviations[at], bias)
        return Verdict(formula, error, self.score(formula, left_out) + delicacy, deviations)

    def _delicacy(self, formula: Formula) -> float:
        """After `leave_one_out`, what the further digits of all delicate constants cost."""
        held = np.count_nonzero(formula["role"][: formula["length"][0]] == NumberRole.HELD.value)
        constants = self._fitter.constants[: constants_in(formula) - held]
        numbers = formula["number"][constants["part"]].tolist()
        pairs = zip(numbers, constants["scale"].tolist(), strict=True)
        levers = (abs(number) / scale / Scores.DELICATE for number, scale in pairs if scale > 0)
        return Scores.DELICACY * math.fsum(log_of(lever) for lever in levers if lever > 1)

    def written(self, writer: Writer, formula: Formula, error: float) -> Tree | None:
        """A formula's tree, unless that lacks its error, as when a number overflows on the way."""
        try:
            tree = writer.tree(formula)
        except ValueError:
            return None
        pay(self._fitter.tally, PRICE_OF_VALUES)
        with np.errstate(all="ignore"):
            residuals = self.rows.weights * (predict(tree, self.rows.x) - self.rows.y)
        its_error, _ = misfit(residuals, 1.0, 1.0, 0.0, np.zeros(self.count))
        allowed = _WRITING_SHARE * error + _WRITING_FLOORS * self.floor
        return tree if its_error <= allowed < math.inf else None

    def score(self, formula: Formula, error: float) -> float:
        freedom = self.count - constants_in(formula)
        if freedom < 1 or not error < math.inf:
            return math.inf
        # Formulas that leave only the table's own errors, of differencing or rounding, are equal.
        if self._differencing.corrected(formula) is not None:
            error = 0.0
        unexplained = max(error, self._rounding_bound.of(formula, error))
        nats = freedom / 2 * log_of(unexplained + self.least_error)
        if formula[0].length == _A_CONSTANT:
            return nats + self._constant_nats
        cost = cost_of(formula) - Scores.PLAIN_DISCOUNT * plain_terms(formula)
        return nats + self.nats_per_cost * cost

    def rough_score(self, formula: Formula, error: float) -> float:
        """The score without what takes a pass over the rows."""
        digits = -constants_in(formula) / 2 * log_of(error + self.floor)
        return float(self.misfit(error) + digits + self.nats_per_cost * cost_of(formula))

    def misfit(self, error: float) -> float:
        """Minus the log-likelihood of a fit with this error, up to a constant."""
        return float(self.count / 2 * log_of(error + self.least_error))

    def unsafe_penalty(self, error: float) -> float:
        """A true pole explains nearly all of the target. Any other is aimed at a few odd rows."""
        return float(self.unsafe_nats * (1 + Scores.NOISY_POLE * min(error / Scores.NOISY, 1)))

    def penalty(self, behaviour: Behaviour, error: float) -> float:
        """For what a formula does off its rows, and for forms that can fit almost anything."""
        if not behaviour.is_safe:
            return self.unsafe_penalty(error)
        waves = sum(Scores.WAVE * log_of(1 + turns) for turns in behaviour.turns)
        waves += Scores.UNSEEN_WAVE * behaviour.unseen_waves
        near = Scores.NEAR_OVERSHOOT * max(behaviour.near_overshoot - 1, 0)
        growth = min(max(behaviour.far_overshoot, 1.0), Scores.LARGEST_OVERSHOOT)
        doubt = min(error / Scores.NOISY, 1) * min(Scores.FEW_ROWS / self.count, 1)
        far = Scores.FAR_OVERSHOOT * log_of(min(growth, Scores.OVERSHOOT_OF_A_LAW))
        far += doubt * Scores.DOUBT * log_of(growth)
        mimicry = Scores.CANCELLING * log_of(max(behaviour.cancellation, 1.0))
        return min(waves + near + far + mimicry, self.unsafe_nats)


def pole_penalty(error: float) -> float:
    """For a pole or an end beyond the rows, of which a reader is warned."""
    doubt = min(error / Scores.NOISY, 1)
    return Scores.POLE_BEYOND + Scores.NOISY_POLE_BEYOND * doubt * doubt


def price_of_cost(rows: int) -> float:
    """What a unit of cost adds to a score on so many rows, in nats."""
    return float(Scores.COST + log_of(float(rows)) / 4)
