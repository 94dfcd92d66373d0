"""Models of the noise: even, in proportion to the target, or even but for a few wrong rows.

Where noise is not even, a few rows decide a plain fit: the largest, or the wrong ones. Terms that
bend to them would then seem well worth their cost. So a formula is scored under the model that
suits it best. Its free constants are in the end always fitted under the run's loss.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.concise.cost import constants_in
from engine.algorithms.concise.heuristics import Noise, Reading
from engine.algorithms.concise.judge import Judge
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.wrong_rows import WrongRows
from engine.compiler.arrays import Integers
from engine.functions.transcendental import log_of
from engine.sums.parts import Formula, copy_of


class NoiseModel(NamedTuple):
    """The judge of rows that are weighted, or left out, as one model has it."""

    judge: Judge
    offset: float = 0.0  # What makes the judge's scores comparable with those under the run's loss.
    is_relative: bool = False

    def fitted(self, formula: Formula) -> "NoiseFit":
        copy = copy_of(formula)
        return NoiseFit(self, copy, self.judge.fitted_error(copy))


class NoiseFit(NamedTuple):
    """A formula that was fitted under one model of the noise."""

    model: NoiseModel
    formula: Formula
    error: float

    @property
    def score(self) -> float:
        return self.model.judge.score(self.formula, self.error) + self.model.offset

    @property
    def best_case(self) -> float:
        """The score that tidying could give at best, by snapping every constant."""
        judge = self.model.judge
        digits = -log_of(min(self.error + judge.floor, 1)) / 2
        return self.score - constants_in(self.formula) * (judge.nats_per_cost + digits)


class NoiseModels:
    """That of the run's loss, and the others for which the rows leave room."""

    def __init__(self, rows: WeightedRows, parsimony: float, tally: Any) -> None:
        self._judge_of = partial(Judge, parsimony=parsimony, tally=tally)
        self.plain = NoiseModel(self._judge_of(rows))
        self._relative = self._relative_model(rows)
        self._tries_relative = True
        self._wrong_rows: WrongRows | None = None
        if rows.may_be_wrong and len(np.unique(rows.y)) > Reading.FEW_LEVELS:
            self._wrong_rows = WrongRows(rows.given_x, self.plain.judge.least_error)
        self._without_wrong_rows: NoiseModel | None = None  # Those of the best formula.

    def better_fit(self, formula: Formula, error: float, is_promising: bool) -> NoiseFit:
        """For a formula that has this error under the run's loss.

        Finding a formula's own wrong rows takes several fits, so only a promising one gets that.
        """
        plain = NoiseFit(self.plain, formula, error)
        fits = [
            plain,
            self._relative_fit(formula) if self._tries_relative else None,
            _if_the_rest_follows(self._without_wrong_rows, formula),
            self._fit_without_its_wrong_rows(plain) if is_promising else None,
        ]
        return min(filter(None, fits), key=lambda fit: fit.best_case)

    def learn_from_best(self, formula: Formula, error: float, model: NoiseModel) -> None:
        """Try other formulas without its wrong rows, and under relative noise if that is near."""
        self._without_wrong_rows = model if model.judge.count < self.plain.judge.count else None
        if self.plain.judge.count > Noise.MANY_ROWS:
            relative = self._relative_fit(formula)
            to_beat = NoiseFit(self.plain, formula, error).score + Noise.NEAR_MISS
            self._tries_relative = bool(relative and relative.score < to_beat)

    def _relative_model(self, rows: WeightedRows) -> NoiseModel | None:
        """None unless the rows have equal weights, and a target of one sign and of many sizes."""
        sizes = np.abs(rows.y)
        has_one_sign = rows.y.min() > 0 or rows.y.max() < 0
        is_wide = sizes.max() > Noise.WIDE_TARGET * sizes.min()
        if not (has_one_sign and is_wide and np.ptp(rows.weights) == 0):
            return None
        judge = self._judge_of(replace(rows, weights=1 / sizes))
        offset = judge.offset - self.plain.judge.offset + Noise.RELATIVE
        return NoiseModel(judge, offset, is_relative=True)

    def _relative_fit(self, formula: Formula) -> NoiseFit | None:
        if self._relative is None:
            return None
        fit = self._relative.fitted(formula)
        rows = self._relative.judge.rows
        share = math.sqrt(fit.error / len(rows.y)) / abs(rows.weights[0] * rows.y[0])
        return fit if share <= Noise.MOST_RELATIVE else None

    def _fit_without_its_wrong_rows(self, plain: NoiseFit) -> NoiseFit | None:
        """The worst rows hide others by pulling at the fit, so it is made again without them."""
        if self._wrong_rows is None:
            return None
        judge = self.plain.judge
        formula, fit, kept = plain.formula, None, np.arange(judge.count)
        for _ in range(Noise.REFITS):
            before, kept = kept, self._wrong_rows.right_rows(judge.residuals(formula))
            if np.array_equal(kept, before):
                break
            if (fit := _if_the_rest_follows(self._model_of(kept), formula)) is None:
                break
            formula = fit.formula
        return fit

    def _model_of(self, kept: Integers) -> NoiseModel | None:
        """Each other row costs its place, and as much as if no formula were known."""
        every = self.plain.judge.rows
        if len(kept) == len(every.y) or np.ptp(every.y[kept]) == 0:
            return None
        judge = self._judge_of(every.take(kept))
        count, total = float(len(kept)), float(len(every.y))
        # A judge's errors are shares of its own rows' variation, and must be in the same unit.
        rescaling = judge.rows.weights[0] / every.weights[kept[0]] * math.sqrt(count / total)
        places = (total - count) * log_of(total)
        return NoiseModel(judge, Noise.WRONG_ROWS + places - count * log_of(rescaling))


def _if_the_rest_follows(model: NoiseModel | None, formula: Formula) -> NoiseFit | None:
    """If the other rows are mere noise to a formula, those left out may be all of the signal."""
    fit = model.fitted(formula) if model else None
    return fit if fit and fit.error < Noise.MOST_ERROR_OF_THE_REST else None
