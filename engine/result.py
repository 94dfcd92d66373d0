"""What a run gives: a formula fitted to the training rows, and its errors on other rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from engine.compiler.arrays import Floats, Records
from engine.compiler.simd import padded
from engine.evaluation.metrics import misfit, standardise


@dataclass(frozen=True, eq=False)
class Fit:
    """The best formula of a run, before any test row has met it. A figure may be None.

    That stands for one that is not finite, and for a success that never came.
    """

    expression: str
    formula_length: int
    formula_depth: int
    train_nmse: float | None
    success: bool
    evaluations_to_success: int | None
    evaluations: int
    iterations: int
    stop_reason: str
    trace: Records
    trace_seconds: Floats | None  # In a timed run, the CPU time at each step of the trace.
    cpu_seconds: float
    front: tuple[str, ...] | None  # With `keep_front`: the best expression of each length.
    predict: Callable[[Floats], Floats] = field(repr=False)

    @property
    def train_r2(self) -> float | None:
        return None if self.train_nmse is None else 1 - self.train_nmse


@dataclass(frozen=True, eq=False)
class Result(Fit):
    """A fit with its figures on the test rows."""

    test_nmse: float | None
    test_success: bool

    @property
    def test_r2(self) -> float | None:
        return None if self.test_nmse is None else 1 - self.test_nmse


def prediction_errors(predicted: Floats, y: Floats) -> tuple[float | None, float]:
    """The normalised mean squared error, or None where it is not finite, and the largest error."""
    squares, largest = misfit(predicted, 1.0, 1.0, 0.0, y)
    target = np.full(padded(len(y)), y[0])
    target[: len(y)] = y
    _, norm = standardise(target, len(y))
    nmse = squares / norm / norm if norm else math.inf
    return (nmse if math.isfinite(nmse) else None), largest
