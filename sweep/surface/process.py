"""The surface: a Gaussian process over the trials' costs, which are the lower the better.

It is the projected process of Rasmussen and Williams (2006): every trial counts,
through a limited number of them that span the surface. With no more trials than that, it is exact.
"""

import copy
import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import linalg
from threadpoolctl import ThreadpoolController

from engine import Floats
from sweep.surface.coordinates import distinct
from sweep.surface.kernel import LEVEL, Flags, Kernel, Pooled, fit_kernel

_JITTER = 1e-8  # Added to a covariance's diagonal, as a share of it, so that it can be factorised.
_ROWS_AT_ONCE = 2000
_CLEAR_EVIDENCE = 4.0  # A logarithm: the surface is about 50 times as likely as a flat one.


class Detail(NamedTuple):
    """The most points that go into each costly step, which costs the cube of it."""

    for_kernel: int
    spanning: int
    warps: bool = False  # Whether the kernel may warp each number's range.


FINE = Detail(300, 750)
ROUGH = Detail(150, 200)


class Stage(NamedTuple):
    """Some configurations that ran after the search, on seeds that they shared."""

    rows: Floats
    costs: Floats
    worth: float  # How many trials' runs each cost is the mean of.


class Estimate(NamedTuple):
    mean: Floats
    error: Floats  # The standard deviation of the posterior.


_thread_pools = functools.cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep linear algebra to one core, since the workers have the others."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def evenly(count: int, most: int) -> NDArray[np.intp]:
    """All the positions up to `count`, or else `most` of them from first to last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def to_one_level(costs: Floats, groups: NDArray[np.intp]) -> Floats:
    """Each cost less its group's mean, plus the mean of all. Groups are numbered from 0."""
    means = np.bincount(groups, costs) / np.bincount(groups).clip(1)
    levelled: Floats = costs - means[groups] + costs.mean()
    return levelled


class Belief(Protocol):
    """What Thompson sampling needs of a surface."""

    def leaders(self, count: int) -> Floats: ...

    def mean(self, rows: Floats) -> Floats: ...

    def draws(self, rows: Floats, count: int, rng: Generator) -> Floats: ...


class Surface:
    """What the trials at some rows of coordinates say about the cost everywhere.

    `noise` is the variance of a trial's cost, where repetitions have measured it.
    Trials in different `groups`, as on different problems, have unknown levels of their own.
    The kernel is fitted from `start`, if there is an earlier one.
    """

    @one_thread()
    def __init__(
        self,
        rows: Floats,
        costs: Floats,
        is_ordered: Flags,
        noise: float | None = None,
        detail: Detail = FINE,
        stages: Sequence[Stage] = (),
        groups: NDArray[np.intp] | None = None,
        start: Kernel | None = None,
    ) -> None:
        self.rows = rows
        if groups is not None:
            costs = to_one_level(costs, groups)
        self._centre, size = float(costs.mean()), np.abs(costs).max()
        self._scale = float(costs.std()) if np.ptp(costs) > 1e-9 * min(size, 1) else 1.0
        standardised = (costs - self._centre) / self._scale
        if noise is not None:
            noise /= self._scale**2
        pooled = Pooled.of(rows, standardised)
        some = pooled.only(evenly(len(pooled.rows), detail.for_kernel))
        self.kernel: Kernel = fit_kernel(some, is_ordered, noise, detail.warps, start)

        spanning = pooled.rows[evenly(len(pooled.rows), detail.spanning)]
        self._spanning = distinct(np.vstack([spanning, *(stage.rows for stage in stages)]))
        self._prior_factor = _factorised(self.kernel(self._spanning, self._spanning))
        # The surface is a weighted sum of features, whose weights are standard normal beforehand.
        self._precision = np.eye(len(self._spanning))
        self._pull = np.zeros(len(self._spanning))
        self._squares = 0.0  # Of all that is observed, each by its worth.
        self._count = 0  # Its degrees of freedom.
        self._add_trials(standardised, groups)
        for stage in stages:
            self._add_stage(stage)
        self._solve()
        self.shows_an_effect = self._evidence(noise is not None) > _CLEAR_EVIDENCE

    @one_thread()
    def with_stage(self, stage: Stage) -> Self:
        """The surface that also knows of this stage, whose rows are among the trials."""
        later = copy.copy(self)
        later._add_stage(stage)
        later._solve()
        return later

    @functools.cached_property
    def ranking(self) -> NDArray[np.intp]:
        """The positions of the trials, from the lowest expected cost to the highest."""
        return np.argsort(self.mean(self.rows), kind="stable")

    def leaders(self, count: int) -> Floats:
        """The trials with the lowest expected cost."""
        leaders: Floats = self.rows[self.ranking[:count]]
        return leaders

    @one_thread()
    def mean(self, rows: Floats) -> Floats:
        """The expected cost. It is rounded, so that CPUs agree on which of two is the lower."""
        parts = [
            self.kernel(rows[part], self._spanning) @ self._alpha for part in _parts(len(rows))
        ]
        means: Floats = self._centre + self._scale * np.round(np.concatenate(parts), 6)
        return means

    @one_thread()
    def draws(self, rows: Floats, count: int, rng: Generator) -> Floats:
        """Surfaces as likely as the trials make them: a row of costs for each draw."""
        known, unsure = self._posterior_terms(rows)
        covariance = self.kernel(rows, rows) - known.T @ known + unsure.T @ unsure
        covariance += 100 * _JITTER * self.kernel.variance * np.eye(len(rows))
        deviations = linalg.cholesky(covariance, lower=True) @ rng.normal(size=(len(rows), count))
        drawn: Floats = self.mean(rows) + self._scale * deviations.T
        return drawn

    @one_thread()
    def excess(self, rows: Floats, reference: Floats) -> Estimate:
        """By how much the cost at each row exceeds that at a reference row."""
        if len(rows) > _ROWS_AT_ONCE:
            parts = [self.excess(rows[part], reference) for part in _parts(len(rows))]
            return Estimate(*np.hstack(parts))
        both = np.vstack([reference, rows])
        known, unsure = (terms[:, 1:] - terms[:, :1] for terms in self._posterior_terms(both))
        prior = 2 * (self.kernel.variance - self.kernel(both[:1], rows)[0])
        variance = prior - (known**2).sum(axis=0) + (unsure**2).sum(axis=0)
        means = self.mean(both)
        return Estimate(means[1:] - means[0], self._scale * np.sqrt(np.maximum(variance, 0)))

    def _add_trials(self, standardised: Floats, groups: NDArray[np.intp] | None) -> None:
        """Only the differences within a group count, and the mean of all."""
        sizes = np.ones(1) if groups is None else np.bincount(groups)
        sums = np.zeros((len(sizes), len(self._spanning)))  # Of each group's features.
        for part in _parts(len(self.rows)):
            features = self._features(self.rows[part])
            self._add(features, standardised[part], 1)
            if groups is not None:
                np.add.at(sums, groups[part], features.T)
        if groups is not None:
            deviations = sums - np.outer(sizes, sums.sum(axis=0)) / len(groups)
            between = deviations.T / np.sqrt(sizes.clip(1))
            self._precision -= between @ between.T / self.kernel.noise

    def _add_stage(self, stage: Stage) -> None:
        """Only its differences count. Its level is that of its seeds, or of the test rows."""
        features = self._features(stage.rows)
        features -= features.mean(axis=1, keepdims=True)
        self._add(features, (stage.costs - stage.costs.mean()) / self._scale, stage.worth)
        self._count -= 1

    def _add(self, features: Floats, standardised: Floats, worth: float) -> None:
        self._precision = self._precision + features @ features.T * (worth / self.kernel.noise)
        self._pull = self._pull + features @ standardised * (worth / self.kernel.noise)
        self._squares += worth * float(standardised @ standardised)
        self._count += len(standardised)

    def _solve(self) -> None:
        self._factor = linalg.cholesky(self._precision, lower=True)
        self._weights = linalg.cho_solve((self._factor, True), self._pull)
        self._alpha = linalg.solve_triangular(self._prior_factor.T, self._weights)
        vars(self).pop("ranking", None)

    def _features(self, rows: Floats) -> Floats:
        """A column for each row."""
        return _solved(self._prior_factor, self.kernel(self._spanning, rows))

    def _posterior_terms(self, rows: Floats) -> tuple[Floats, Floats]:
        """The covariance is the prior's, less the first squared, plus the second."""
        features = self._features(rows)
        return features, _solved(self._factor, features)

    def _evidence(self, is_noise_measured: bool) -> float:
        """The logarithm of how much likelier the costs are under this surface than a flat one."""
        if self._squares < 1e-12:
            return 0.0
        noise = self.kernel.noise
        misfit = self._squares / noise - float(self._pull @ self._weights)
        spread = self._count * math.log(noise) + 2 * np.log(np.diag(self._factor)).sum()
        flat_noise = noise if is_noise_measured else self._squares / self._count
        flat_misfit = self._squares / flat_noise
        flat_spread = self._count * math.log(flat_noise)
        flat_spread += math.log1p(len(self.rows) * LEVEL / flat_noise)
        return float(flat_misfit + flat_spread - misfit - spread) / 2


def _parts(count: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, max(count, 1), _ROWS_AT_ONCE)]


def _factorised(covariance: Floats) -> Floats:
    factor: Floats = linalg.cholesky(
        covariance + _JITTER * np.diag(np.diag(covariance)), lower=True
    )
    return factor


def _solved(factor: Floats, columns: Floats) -> Floats:
    solution: Floats = linalg.solve_triangular(factor, columns, lower=True, check_finite=False)
    return solution
