"""Two models of the noise: of one size on all rows, or in proportion to the target.

Where the target spans decades and its noise grows with it, the few largest rows decide a plain fit.
Terms that bend to their noise would then seem well worth their cost. So a formula is scored under
the model that suits it better. Its constants are in the end always fitted under the run's loss.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.algorithms.concise.judge import Judge, constants_in
from engine.algorithms.concise.rows import WeightedRows
from engine.functions.transcendental import log_of
from engine.sums.parts import Formula, copy_of

_WIDE_TARGET = 4  # Noise may be relative if the target's largest size is this many times its least,
_MOST_RELATIVE_NOISE = 0.25  # and the errors are no larger shares of it than this.
_RELATIVE_NATS = 3.0  # What taking the noise for relative must gain.
_MANY_ROWS = 1000  # On more, a second fit takes long. It is then made only
_NEAR_NATS = 20.0  # while relative noise comes this near for the best formula.


class Trial(NamedTuple):
    """A formula that was fitted under one model of the noise."""

    judge: Judge
    offset: float  # What makes that judge's scores comparable.
    formula: Formula
    error: float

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

    def __init__(self, rows: WeightedRows, new_judge: Callable[[WeightedRows], Judge]) -> None:
        self.loss = new_judge(rows)
        self._relative = new_judge(rows.relative()) if _may_be_relative(rows) else None
        self._tries_relative = True

    def better_trial(self, formula: Formula, error: float) -> Trial:
        """For a formula that has this error under the run's loss."""
        plain = Trial(self.loss, 0.0, formula, error)
        relative = self._relative_trial(formula) if self._tries_relative else None
        return relative if relative and relative.best_case < plain.best_case else plain

    def learn_from_best(self, formula: Formula, error: float) -> None:
        """Save the second fit while the best formula's residuals speak against relative noise."""
        if self.loss.count <= _MANY_ROWS:
            return
        relative = self._relative_trial(formula)
        is_near = relative and relative.score < self.loss.score(formula, error) + _NEAR_NATS
        self._tries_relative = bool(is_near)

    def _relative_trial(self, formula: Formula) -> Trial | None:
        judge = self._relative
        if judge is None:
            return None
        copy = copy_of(formula)
        error = judge.fitted_error(copy)
        share = math.sqrt(error / judge.count) / abs(judge.rows.weights[0] * judge.rows.y[0])
        if share > _MOST_RELATIVE_NOISE:
            return None
        return Trial(judge, judge.offset - self.loss.offset + _RELATIVE_NATS, copy, error)


def _may_be_relative(rows: WeightedRows) -> bool:
    """Whether the rows have equal weights, and a target of one sign and of many sizes."""
    sizes = np.abs(rows.y)
    has_one_sign = rows.y.min() > 0 or rows.y.max() < 0
    is_wide = sizes.max() > _WIDE_TARGET * sizes.min()
    return bool(has_one_sign and is_wide and np.ptp(rows.weights) == 0)
