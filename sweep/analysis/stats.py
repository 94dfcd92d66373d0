"""Intervals and tests. Problems are fixed strata that weigh equally."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from sweep.analysis.answer import Verdict

ALPHA = 0.05
ROUNDING = 1e-9  # Scores that differ by less are equal.
_NO_SPREAD = 1e-12  # A smaller standard error comes from rounding.
_Z = float(ndtri(1 - ALPHA / 2))
_Z_POWER = float(ndtri(0.8))


class Estimate(NamedTuple):
    """A value with its 95% interval, and the p-value against 0."""

    value: float
    low: float
    high: float
    p: float
    error: float  # The standard error.
    row_error: float = 0.0  # What would be left of it with ever more seeds.
    is_bound: bool = True  # False where clipped scores may hide a larger difference.


def stratified_mean(strata: Sequence[ArrayLike]) -> Estimate:
    """The mean of the strata's means, with a t interval on Satterthwaite's degrees of freedom."""
    samples = [np.asarray(stratum, float) for stratum in strata]
    variances = [sample.var(ddof=1) if len(sample) > 1 else 0 for sample in samples]
    return from_moments([s.mean() for s in samples], variances, [len(s) for s in samples])


def from_moments(
    means: Sequence[float],
    variances: ArrayLike,
    counts: ArrayLike,
    of_rows: tuple[ArrayLike, ArrayLike] | None = None,
    share: float = 1.0,
    magnitude: float = 1.0,
) -> Estimate:
    """`stratified_mean`, from each stratum's mean, sample variance and size.

    `of_rows` has further variances of the means' sum, and their degrees of freedom.
    `share` is this test's part of the 5%. A smaller one widens the interval, and raises p.
    The tolerances for rounding are shares of `magnitude`.
    """
    value, sizes = math.fsum(means) / len(means), np.asarray(counts)
    if sizes.min() < 2:
        return Estimate(value, -math.inf, math.inf, 1.0, math.inf)
    row_variances, row_freedoms = of_rows or ([], [])
    shares = np.append(np.asarray(variances) / sizes, row_variances) / len(means) ** 2
    error = math.sqrt(shares.sum())
    if error < _NO_SPREAD * magnitude:
        # Nothing varies from seed to seed, so there is no t test. On few seeds that happens by
        # chance too, and at most as often as tosses of a coin all agree.
        value = 0.0 if abs(value) < ROUNDING * magnitude else value
        agreeing = 2.0 ** (1 - int(sizes.min())) if value else 1.0
        return Estimate(value, value, value, min(agreeing / share, 1.0), 0.0)
    freedom = 1 / ((shares / shares.sum()) ** 2 / np.append(sizes - 1, row_freedoms)).sum()
    margin = float(stdtrit(freedom, 1 - share * ALPHA / 2)) * error
    p = min(2 * float(stdtr(freedom, -abs(value) / error)) / share, 1.0)
    row_error = math.sqrt(shares[len(sizes) :].sum())
    return Estimate(value, value - margin, value + margin, p, error, row_error)


def t_margin(variances: NDArray[np.float64], runs: int) -> NDArray[np.float64]:
    """Half the width of the t interval of a mean over so many runs, for each sample variance."""
    if runs < 2:
        return np.full_like(variances, math.inf)
    return float(stdtrit(runs - 1, 1 - ALPHA / 2)) * np.sqrt(variances / runs)


def a12(first: ArrayLike, second: ArrayLike) -> float:
    """Vargha and Delaney's (2000) A: the chance that a cost from `first` is the lower of a pair.

    A tie counts half.
    """
    own, others = np.asarray(first), np.sort(second)
    not_above = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return float(1 - not_above.mean() / (2 * len(others)))


def paired_rates(differences: Iterable[ArrayLike], share: float = 1.0) -> Estimate:
    """Bonett and Price's (2012) interval for paired outcomes, given as differences of 1, 0 or -1.

    It adds one discordant pair of each kind, so it keeps its width where all outcomes tie.
    With strata of one size, pooling them weighs them equally and errs on the wide side.
    """
    pooled = np.concatenate([np.asarray(stratum, float) for stratum in differences])
    n = len(pooled) + 2
    gains, losses = ((pooled > 0).sum() + 1) / n, ((pooled < 0).sum() + 1) / n
    centre = float(gains - losses)
    error = math.sqrt((gains + losses - centre**2) / n)
    margin = float(ndtri(1 - share * ALPHA / 2)) * error
    p = min(2 * float(ndtr(-abs(centre) / error)) / share, 1.0)
    return Estimate(
        float(pooled.mean()), max(centre - margin, -1), min(centre + margin, 1), p, error
    )


def wilson(successes: float, runs: int) -> tuple[float, float]:
    centre = (successes + _Z**2 / 2) / (runs + _Z**2)
    margin = _Z * math.sqrt(successes * (runs - successes) / runs + _Z**2 / 4) / (runs + _Z**2)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def rate_interval(successes: float, runs: int) -> tuple[float, float, float]:
    """A rate with its interval. Like a mean, it has no bounds from one run."""
    return successes / runs, *(wilson(successes, runs) if runs > 1 else (-math.inf, math.inf))


def holm(p_values: Sequence[float]) -> list[float]:
    return list(map(holm_of, p_values, the_others(p_values)))


def the_others(p_values: Sequence[float]) -> Iterator[NDArray[np.float64]]:
    """For each p-value all the others, sorted."""
    ordered = np.sort(p_values)
    return (np.delete(ordered, np.searchsorted(ordered, p)) for p in p_values)


def holm_of(p: float, others: NDArray[np.float64]) -> float:
    """One p-value with Holm's correction, given the others, sorted."""
    smaller = others[: np.searchsorted(others, p)]
    factors = len(others) + 1 - np.arange(len(smaller) + 1)
    return min(float((factors * np.append(smaller, p)).max()), 1.0)


def verdict(difference: float, p: float, higher_is_better: bool) -> Verdict:
    if p >= ALPHA:
        return "cannot tell"
    return "better" if (difference > 0) == higher_is_better else "worse"


def detectable(error: float) -> float:
    """The difference that a comparison with this standard error finds four times in five."""
    return (_Z + _Z_POWER) * error


def repetitions_to_settle(estimate: Estimate, repetitions: int, comparisons: int = 1) -> int | None:
    """About how many would find a difference of the estimated size, four times in five.

    None where no number would, as when the luck of a table's rows alone can explain it.
    """
    if abs(estimate.value) <= ROUNDING * estimate.error or not math.isfinite(estimate.error):
        return None
    if estimate.error == 0:  # Enough seeds that their agreeing is no chance.
        return math.floor(math.log2(comparisons / ALPHA)) + 2
    z = float(ndtri(1 - ALPHA / 2 / comparisons)) + _Z_POWER
    # The rows stay as they are, so the difference has only to clear their part of the interval.
    end = estimate.low if estimate.value > 0 else estimate.high
    critical = abs(estimate.value - end) / estimate.error
    of_rows = max(critical, z - _Z_POWER) * estimate.row_error
    left_to_seeds = (estimate.value**2 - of_rows**2) / z**2
    if left_to_seeds <= 0:
        return None
    factor = (estimate.error**2 - estimate.row_error**2) / left_to_seeds
    needed = repetitions * max(factor, 1.5)
    unit = 10 ** max(int(math.log10(needed)) - 1, 0)
    return int(math.ceil(needed / unit) * unit)
