"""The covariance of the score at two points, and the hyperparameters that fit the trials best.

The kernel is Matérn 5/2 with a length for each setting. See Rasmussen and Williams (2006),
"Gaussian Processes for Machine Learning".

It may also warp each number's range, after Snoek and others (2014). A best value often lies just
beside a cliff at one end, which one length for the whole range would smooth away.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy  # It imports a subpackage only at its first use.
from numpy.typing import NDArray
from scipy import linalg

from engine import Floats
from sweep.surface.coordinates import points_of

Flags = NDArray[np.bool_]

_ITERATIONS = 15
_FURTHER_ITERATIONS = 4  # From a kernel that fitted most of the same trials.
_OTHER_CHOICE = 0.5  # The squared distance between two choices that have no order.
_OFF = 0.5  # Where a number that is off stands. Its switch tells it from one that is on.
LEVEL = 1.0  # The prior variance of the constant level. Scores are standardised.
_LOG_BOUNDS = -9.0, 4.0
_WARP_SPREAD = 0.7  # Of the prior of an exponent's logarithm. With more, warps fit the noise.
# The rest stays straight. A whole warp can squeeze a stretch to a point, and hide an optimum in it.
_WARPED_SHARE = 0.5
_WARP_MARGIN = 0.001  # Keeps the ends of a range from where a warp is infinitely steep.


class _Warped(NamedTuple):
    numbers: Floats
    slopes: list[Floats]  # By the logarithm of each of a warp's two exponents.


@dataclass(frozen=True)
class Kernel:
    is_ordered: Flags  # By setting, as are the lengths.
    lengths: Floats
    signal: float  # The variance of the true score over the space.
    noise: float  # The variance of a trial's score around the true one.
    exponents: Floats  # Two rows, with a column for each number. Empty if there is no warp.

    @classmethod
    def of(cls, logs: Floats, is_ordered: Flags) -> Self:
        """From the logarithms of the lengths, the signal, the noise and any exponents."""
        values, count = np.exp(logs), len(is_ordered)
        signal, noise = values[count : count + 2]
        return cls(is_ordered, values[:count], signal, noise, values[count + 2 :].reshape(2, -1))

    @property
    def logs(self) -> Floats:
        return np.log([*self.lengths, self.signal, self.noise, *self.exponents.ravel()]).round(2)

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """The covariance of each of the first rows with each of the second."""
        return LEVEL + self.signal * _matern(self.distances(first, second))

    @property
    def variance(self) -> float:
        """At any one point."""
        return LEVEL + self.signal

    def distances(self, first: Floats, second: Floats) -> Floats:
        """In lengths, and multiplied by the root of 5."""
        weights = self.lengths**-2
        numbers = (self.warped(rows).numbers for rows in (first, second))
        squares = scipy.spatial.distance.cdist(*numbers, "sqeuclidean", w=weights[self.is_ordered])
        for column in np.flatnonzero(~self.is_ordered):
            squares += weights[column] * _choice_squares(first[:, column], second[:, column])
        distances: Floats = np.sqrt(5 * squares)
        return distances

    def warped(self, rows: Floats) -> _Warped:
        """The ordered settings, partly through Kumaraswamy's distribution, 1 - (1 - x^a)^b."""
        x = np.nan_to_num(rows[:, self.is_ordered], nan=_OFF)
        if not self.exponents.size:
            return _Warped(x, [])
        a, b = self.exponents
        x = _WARP_MARGIN + (1 - 2 * _WARP_MARGIN) * x.clip(0, 1)
        rest = 1 - x**a
        slopes = a * b * rest ** (b - 1) * x**a * np.log(x), -b * rest**b * np.log(rest)
        numbers = (1 - _WARPED_SHARE) * x + _WARPED_SHARE * (1 - rest**b)
        return _Warped(numbers, [_WARPED_SHARE * slope for slope in slopes])


class Pooled(NamedTuple):
    """Scores, with those at one point taken together. That tells as much, in fewer rows."""

    rows: Floats
    means: Floats
    counts: NDArray[np.intp]
    scatter: Floats  # The sum of the squared deviations from each mean.

    @classmethod
    def of(cls, rows: Floats, scores: Floats) -> Self:
        """The points stay in the order in which they first come."""
        firsts, point = points_of(rows)
        counts = np.bincount(point)
        means = np.bincount(point, scores) / counts
        scatter = np.bincount(point, (scores - means[point]) ** 2).astype(float)
        return cls(rows[firsts], means, counts, scatter).only(np.argsort(firsts))

    def only(self, chosen: NDArray[np.intp]) -> Self:
        rows, means, counts, scatter = self
        return type(self)(rows[chosen], means[chosen], counts[chosen], scatter[chosen])


def fit_kernel(
    scores: Pooled,
    is_ordered: Flags,
    noise: float | None,
    warps: bool = False,
    start: Kernel | None = None,
) -> Kernel:
    """The most probable hyperparameters for standardised scores, under weak log-normal priors.

    The noise is fitted too, unless repetitions have measured it.
    """
    settings, exponents = len(is_ordered), 2 * int(is_ordered.sum()) if warps else 0
    centres = np.array([0.0] * settings + [0.0, -1.0] + [0.0] * exponents)
    spreads = np.array([1.0] * settings + [2.0, 3.0] + [_WARP_SPREAD] * exponents)
    bounds = [_LOG_BOUNDS] * (settings + 2) + [(-4 * _WARP_SPREAD, 4 * _WARP_SPREAD)] * exponents
    if noise is not None:
        measured = centres[settings + 1] = math.log(max(noise, math.exp(_LOG_BOUNDS[0])))
        bounds[settings + 1] = measured, measured

    def loss(logs: Floats) -> tuple[float, Floats]:
        value, gradient = negative_log_likelihood(Kernel.of(logs, is_ordered), scores)
        deviations = (logs - centres) / spreads
        return value + 0.5 * float(deviations @ deviations), gradient + deviations / spreads

    first = start.logs if start else centres
    options = {"maxiter": _FURTHER_ITERATIONS if start else _ITERATIONS}
    found = scipy.optimize.minimize(loss, first, jac=True, bounds=bounds, options=options).x
    # Two decimals are plenty, and hide the last bits, in which CPUs differ.
    return Kernel.of(np.round(found, 2), is_ordered)


def negative_log_likelihood(kernel: Kernel, pooled: Pooled) -> tuple[float, Floats]:
    """Without its constant, and with its gradient by the kernel's `logs`."""
    rows, scores, counts, scatter = pooled
    distances = kernel.distances(rows, rows)
    varying = kernel.signal * _matern(distances)
    noises = kernel.noise / counts
    factor = linalg.cholesky(LEVEL + varying + np.diag(noises), lower=True)
    triangle = linalg.lapack.dpotri(factor, lower=True)[0]
    inverse = triangle + np.tril(triangle, -1).T
    alpha = inverse @ scores

    # The misfit, and half the logarithm of the determinant.
    value = 0.5 * scores @ alpha + np.log(np.diag(factor)).sum()

    # The same of the scores around their points' means, which is noise alone.
    repeats, misfit = counts.sum() - len(counts), scatter.sum() / kernel.noise
    value += 0.5 * (misfit + repeats * math.log(kernel.noise))

    # Each derivative is the sum of these factors times the covariance's derivative.
    factors = 0.5 * (inverse - np.outer(alpha, alpha))
    by_variances = np.vdot(factors, varying), noises @ np.diag(factors) + (repeats - misfit) / 2

    # How the value falls as each pair's squared distance grows, twice over.
    falls = factors * kernel.signal * 5 / 3 * (1 + distances) * np.exp(-distances)
    weights, is_ordered = kernel.lengths**-2, kernel.is_ordered
    numbers, slopes = kernel.warped(rows)
    by_number = 2 * weights[is_ordered] * (falls @ numbers - falls.sum(axis=1)[:, None] * numbers)
    by_length = np.empty(len(weights))
    by_length[is_ordered] = -(by_number * numbers).sum(axis=0)
    for column in np.flatnonzero(~is_ordered):
        squares = _choice_squares(rows[:, column], rows[:, column])
        by_length[column] = weights[column] * np.vdot(squares, falls)
    by_exponents = [(by_number * slope).sum(axis=0) for slope in slopes]
    return float(value), np.concatenate([by_length, by_variances, *by_exponents])


def _choice_squares(first: Floats, second: Floats) -> Floats:
    """The squared distances in a setting whose choices have no order."""
    first, second = np.nan_to_num(first, nan=-1), np.nan_to_num(second, nan=-1)
    return _OTHER_CHOICE * np.not_equal.outer(first, second)


def _matern(distances: Floats) -> Floats:
    """Matérn 5/2, for distances that are multiplied by the root of 5 already."""
    return (1 + distances + distances**2 / 3) * np.exp(-distances)
