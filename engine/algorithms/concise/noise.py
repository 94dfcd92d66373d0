"""Two models of the noise: of one size on all rows, or in proportion to the target.

Where the target spans decades and its noise grows with it, the few largest rows decide a plain fit.
Terms that bend to their noise would then seem well worth their cost. So a formula is scored under
the model that suits it better. Its constants are in the end always fitted under the run's loss.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.concise.cost import constants_in
from engine.algorithms.concise.heuristics import Scores
from engine.algorithms.concise.judge import Judge
from engine.algorithms.concise.rows import WeightedRows
from engine.functions.transcendental import log_of
from engine.sums.parts import Formula, copy_of


class NoiseFit(NamedTuple):
    """A formula that was fitted under one model of the noise."""

    judge: Judge
    formula: Formula
    error: float
    is_relative: bool = False
    offset: float = 0.0  # What makes the judge's scores comparable with those under the run's loss.

    @property
    def score(self) -> float:
        return self.judge.score(self.formula, self.error) + self.offset

    @property
    def best_case(self) -> float:
        """The score that tidying could give at best, by snapping every constant."""
        digits = -log_of(min(self.error + self.judge.floor, 1)) / 2
        return self.score - constants_in(self.formula) * (self.judge.nats_per_cost + digits)


class NoiseModels:
    """The judge of the run's loss, and that of relative noise where the rows leave room for it."""

    def __init__(self, rows: WeightedRows, parsimony: float, tally: Any) -> None:
        self.loss = Judge(rows, parsimony, tally)
        self._relative = None
        if _may_be_relative(rows):
            self._relative = Judge(replace(rows, weights=1 / np.abs(rows.y)), parsimony, tally)
        self._tries_relative = True

    def better_fit(self, formula: Formula, error: float) -> NoiseFit:
        """For a formula that has this error under the run's loss."""
        plain = NoiseFit(self.loss, formula, error)
        relative = self._relative_fit(formula) if self._tries_relative else None
        return relative if relative and relative.best_case < plain.best_case else plain

    def learn_from_best(self, formula: Formula, error: float) -> None:
        """Save the second fit while the best formula's residuals speak against relative noise."""
        if self.loss.count <= Scores.MANY_ROWS:
            return
        relative = self._relative_fit(formula)
        is_near = relative and relative.score < self.loss.score(formula, error) + Scores.NEAR_MISS
        self._tries_relative = bool(is_near)

    def _relative_fit(self, formula: Formula) -> NoiseFit | None:
        judge = self._relative
        if judge is None:
            return None
        copy = copy_of(formula)
        error = judge.fitted_error(copy)
        share = math.sqrt(error / judge.count) / abs(judge.rows.weights[0] * judge.rows.y[0])
        if share > Scores.MOST_RELATIVE_NOISE:
            return None
        offset = judge.offset - self.loss.offset + Scores.RELATIVE_NOISE
        return NoiseFit(judge, copy, error, is_relative=True, offset=offset)


def _may_be_relative(rows: WeightedRows) -> bool:
    """Whether the rows have equal weights, and a target of one sign and of many sizes."""
    sizes = np.abs(rows.y)
    has_one_sign = rows.y.min() > 0 or rows.y.max() < 0
    is_wide = sizes.max() > Scores.WIDE_TARGET * sizes.min()
    return bool(has_one_sign and is_wide and np.ptp(rows.weights) == 0)
