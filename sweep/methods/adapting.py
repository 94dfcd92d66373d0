"""What an adapter for an outside method is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Predict = Callable[[Any], Any]  # From a matrix of inputs to a value for each of its rows.


class Budget(NamedTuple):
    """What one run may spend. A limit that the sweep does not set is None, but one is always set.

    Attributes:
        evaluations: How many candidates it may evaluate.
        seconds: Its CPU time, as `time.process_time` counts it.
    """

    evaluations: int | None
    seconds: float | None


class Step(NamedTuple):
    """The best model at some point of a run.

    Attributes:
        evaluations: How many were spent by then, or None if the method counts none.
        seconds: The CPU time since the run began.
        predict: That model. It is called after the run, off the clock.
    """

    evaluations: int | None
    seconds: float
    predict: Predict


@dataclass(frozen=True)
class Fitted:
    """The model that an adapter's `fit` has made, as in `Fitted(model.predict, "2*x0 + x1")`.

    Attributes:
        predict: The model. All its scores come from this.
        formula: The same as text, or as a SymPy expression, over x0, x1, ..., if it has one.
        evaluations: How many candidates the run evaluated, if the method counts them.
        iterations: How many generations, or the like, it began.
        stop_reason: Why it ended, where the budget does not show that.
        progress: Its earlier best models, for curves against the budget.
    """

    predict: Predict
    formula: Any = None
    evaluations: int | None = None
    iterations: int | None = None
    stop_reason: str | None = None
    progress: Sequence[Step] = ()
