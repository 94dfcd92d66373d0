"""Timing an outside method's `predict`, so that it gains nothing by leaving its work to that."""

from collections.abc import Callable
from typing import Any

import engine
from sweep.methods.adapting import Step

# Plain predicting may take the sum of these in each call.
_SECONDS_A_CALL = 0.02  # A child process's time comes in steps of 10 ms.
_SECONDS_A_ROW = 1e-5  # Enough for a formula in plain Python, one row at a time.
_SHARE_OF_FIT = 0.1  # A large model is slow to fit and to apply, as a forest is.

Timer = Callable[[Callable[[], Any]], tuple[Any, float]]  # Gives a call's result and CPU seconds.


class TimedModel:
    """One model of a run, and the work that it has left to `predict`.

    That is what its slowest call took beyond plain predicting. The calls are not added up, since
    it is we who choose to make several.
    """

    def __init__(self, step: Step, timed: Timer, fit_seconds: float) -> None:
        self.step = step
        self.deferred_seconds = 0.0
        self._timed = timed
        self._fit_seconds = fit_seconds

    def predict(self, x: engine.Floats) -> Any:
        plain = _SECONDS_A_CALL + _SECONDS_A_ROW * len(x) + _SHARE_OF_FIT * self._fit_seconds
        predicted, seconds = self._timed(lambda: self.step.predict(x))
        self.deferred_seconds = max(self.deferred_seconds, seconds - plain)
        return predicted
