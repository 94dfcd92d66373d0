"""The covariance of the score at two points, and the hyperparameters that fit the trials best.

The kernel is Matérn 5/2 with a length for each setting. See Rasmussen and Williams (2006),
"Gaussian Processes for Machine Learning".
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from engine import Floats

Flags = NDArray[np.bool_]

_ITERATIONS = 15
_FURTHER_ITERATIONS = 4  # From a kernel that fitted most of the same trials.
_OTHER_CHOICE = 0.5  # The squared distance between two choices that have no order.
_OFF = 0.5  # Where a number that is off stands. Its switch tells it from one that is on.
LEVEL = 1.0  # The prior variance of the constant level. Scores are standardised.
_LOG_BOUNDS = -9.0, 4.0


@dataclass(frozen=True)
class Kernel:
    is_ordered: Flags  # By setting, as are the lengths.
    lengths: Floats
    signal: float  # The variance of the true score over the space.
    noise: float  # The variance of a trial's score around the true one.

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """The covariance of each of the first rows with each of the second."""
        weights = self.lengths**-2
        numbers = (np.nan_to_num(rows[:, self.is_ordered], nan=_OFF) for rows in (first, second))
        squares = cdist(*numbers, "sqeuclidean", w=weights[self.is_ordered])
        for column in np.flatnonzero(~self.is_ordered):
            squares += weights[column] * _squares(first[:, column], second[:, column], False)
        return LEVEL + self.signal * _matern(np.sqrt(5 * squares))

    @property
    def variance(self) -> float:
        """At any one point."""
        return LEVEL + self.signal


def fit_kernel(
    rows: Floats,
    scores: Floats,
    is_ordered: Flags,
    noise: float | None,
    start: Kernel | None = None,
) -> Kernel:
    """The most probable hyperparameters for standardised scores, under weak log-normal priors.

    The noise is fitted too, unless repetitions have measured it.
    """
    squares = np.array([_squares(c, c, flag) for c, flag in zip(rows.T, is_ordered, strict=True)])

    # The logarithms of the lengths, the signal and the noise.
    centres = np.array([0.0] * len(is_ordered) + [0.0, -1.0])
    spreads = np.array([1.0] * len(is_ordered) + [2.0, 3.0])
    bounds = [_LOG_BOUNDS] * len(centres)
    if noise is not None:
        centres[-1] = math.log(max(noise, math.exp(_LOG_BOUNDS[0])))
        bounds[-1] = centres[-1], centres[-1]

    def loss(logs: Floats) -> tuple[float, Floats]:
        value, gradient = negative_log_likelihood(logs, squares, scores)
        deviations = (logs - centres) / spreads
        return value + 0.5 * float(deviations @ deviations), gradient + deviations / spreads

    first = np.log([*start.lengths, start.signal, start.noise]).round(2) if start else centres
    options = {"maxiter": _FURTHER_ITERATIONS if start else _ITERATIONS}
    found = optimize.minimize(loss, first, jac=True, bounds=bounds, options=options).x
    # Two decimals are plenty, and hide the last bits, in which CPUs differ.
    values = np.exp(np.round(found, 2))
    return Kernel(is_ordered, values[:-2], values[-2], values[-1])


def negative_log_likelihood(logs: Floats, squares: Floats, scores: Floats) -> tuple[float, Floats]:
    """With its gradient by `logs`, and without its constant. `squares` has a matrix per setting."""
    weights = np.exp(-2 * logs[:-2])
    signal, noise = np.exp(logs[-2:])
    distances = np.sqrt(5 * np.tensordot(weights, squares, 1))
    varying = signal * _matern(distances)
    factor = linalg.cholesky(LEVEL + varying + noise * np.eye(len(scores)), lower=True)
    triangle = linalg.lapack.dpotri(factor, lower=True)[0]
    inverse = triangle + np.tril(triangle, -1).T
    alpha = inverse @ scores

    # The misfit, and half the logarithm of the determinant.
    value = 0.5 * scores @ alpha + np.log(np.diag(factor)).sum()

    # Each derivative is the sum of these factors times the covariance's derivative.
    factors = 0.5 * (inverse - np.outer(alpha, alpha))
    slopes = signal * 5 / 3 * (1 + distances) * np.exp(-distances)
    by_length = weights * np.tensordot(squares, factors * slopes, 2)
    return float(value), np.append(
        by_length, [np.vdot(factors, varying), noise * np.trace(factors)]
    )


def _squares(first: Floats, second: Floats, is_ordered: bool) -> Floats:
    """The squared distances in one setting."""
    if is_ordered:
        return (
            np.subtract.outer(np.nan_to_num(first, nan=_OFF), np.nan_to_num(second, nan=_OFF)) ** 2
        )
    first, second = np.nan_to_num(first, nan=-1), np.nan_to_num(second, nan=-1)
    return _OTHER_CHOICE * np.not_equal.outer(first, second)


def _matern(distances: Floats) -> Floats:
    """Matérn 5/2, for distances that are multiplied by the root of 5 already."""
    return (1 + distances + distances**2 / 3) * np.exp(-distances)
