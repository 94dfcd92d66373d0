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
    """The best formula of a run, with its figures on the training rows.

    `engine.fit` returns this, and `engine.run` returns a `Result`, which adds the test rows. A
    formula hits a row if its absolute error there is within the run's `tolerance`.

    Attributes
    ----------
    expression : str
        The formula in full precision, over x0, x1, ..., with any final slope and offset.
    formula_length, formula_depth : int
        The nodes and the levels of its tree, without that slope and offset.
    train_nmse : float or None
        The mean squared error divided by the target's variance, or None if that is not finite.
    train_r2 : float or None
        1 minus `train_nmse`.
    success : bool
        Whether the best formula so far ever hit every training row.
    evaluations_to_success : int or None
        How many evaluations had been spent when it first did, or None if it never did.
    evaluations : int
        How many evaluations the run spent.
    iterations : int
        How many iterations, generations or cycles it began.
    stop_reason : str
        Why it ended: "budget", "seconds", the algorithm's own reason, or "ended" if it gave none.
    trace : structured array
        A record for each new best formula, with `evaluations`, `train_nmse` and `max_error`.
    trace_seconds : array or None
        The CPU time at each record of `trace`, if the run had a limit on its seconds.
    cpu_seconds : float
        The CPU time of the run, without compilation.
    front : tuple of str or None
        With `keep_front`, the formulas that fit better than all shorter ones, the shortest first.
    series : dict
        For each name that the search recorded, a structured array with `evaluations` and `value`.
        A long one is thinned evenly to at most 64 points, with the first and the last.
    metrics : dict
        The last value of each of those names.
    predict : callable
        Takes an array with a column for each input, and gives the formula's value for each row.

    Examples
    --------
    >>> import numpy as np
    >>> import engine
    >>> x = np.linspace(-1, 1, 20)[:, None]
    >>> y = 2 * x[:, 0] + 1
    >>> fit = engine.fit(engine.RandomSearch(), x, y, budget=500, seed=0, tolerance=0.01)
    >>> fit.success, fit.predict([[0.5]]).round(3).tolist()
    (True, [2.0])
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
    trace_seconds: Floats | None
    cpu_seconds: float
    front: tuple[str, ...] | None
    series: dict[str, Records] = field(repr=False)
    predict: Callable[[Floats], Floats] = field(repr=False)

    @property
    def metrics(self) -> dict[str, float]:
        return {name: float(points["value"][-1]) for name, points in self.series.items()}

    @property
    def train_r2(self) -> float | None:
        return None if self.train_nmse is None else 1 - self.train_nmse


@dataclass(frozen=True, eq=False)
class Result(Fit):
    """What `engine.run` returns: the best formula, with its figures on training and test rows.

    It has all the attributes of `Fit`, such as `expression`, `train_r2` and `predict`, and these.

    Attributes
    ----------
    test_nmse : float or None
        The mean squared error on the test rows, divided by the variance of their target. It is
        None if that is not finite.
    test_r2 : float or None
        1 minus `test_nmse`.
    test_success : bool
        Whether the formula is within the run's `tolerance` of the target on every test row.

    Examples
    --------
    The target of this problem is a polynomial, which the run finds.

    >>> import engine
    >>> result = engine.run(engine.Abcp(colony_size=100), "abcp-f1", budget=7500, seed=0)
    >>> result.evaluations, result.stop_reason
    (7500, 'budget')
    >>> result.test_success, round(result.test_r2, 3)
    (True, 1.0)
    """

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
