"""Rows that lie far off a formula which the other rows follow, such as a sensor's dropouts.

Such rows pull at every constant, and a search bends its formulas to reach them. So each formula is
fitted again to the rows that suit it, and pays a price for each row that it leaves unexplained.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import percentile_filter

import engine
from sweep.fitting.finder import Candidate, Finder
from sweep.fitting.levels import has_few_levels, level_step
from sweep.fitting.noise import basis_of, misfit, noise_sizes
from sweep.fitting.task import Positions, Task, judged_rows

_FAR = 6.0  # Times the residuals' upper quartile. That is seven standard deviations of a normal.
_GAP = 2.0  # Far rows are also this many times as far as all others, which a mere tail is not.
_NEGLIGIBLE = 1e-3  # Of the formula's range. Rounding and differencing leave such errors.
_MOST_FAR = 0.2  # As a share of the rows.
_CORE = 0.75  # The share of the rows to which a trimmed fit is made.
_TRIMS = 2
_READMISSIONS = 3
_ROWS_FOR_A_CONSTANT = 3  # With fewer, a formula can suit most rows by luck.
_FEWEST_KEPT = 8
_NEIGHBOURS = 15  # Rows with about the same prediction, which show how large the noise is there.
_QUARTILE_OVER_MEDIAN = 1.7  # Of the size of normal noise.
_SIDE_BY_SIDE = 0.75  # If this share of the far rows adjoin each other, they are a feature.
_NONE = np.empty(0, np.int64)


class _Account(NamedTuple):
    """A formula's account of the rows."""

    nats: float  # The length of its description of the target.
    far: Positions
    member: Candidate


def outliers_of(
    task: Task,
    finder: Finder,
    members: Sequence[Candidate],
    must_leave_any: bool = False,
) -> Positions:
    """The rows that are far off the best of the formulas. The worst comes first.

    With `must_leave_any`, only formulas that leave some rows far off compete.
    """
    every = np.arange(len(task.y))
    judged = judged_rows(every)
    accounts = (_account(task, finder, member, judged) for member in members)
    eligible = (each for each in accounts if each and (each.far.size or not must_leave_any))
    best = min(eligible, key=lambda each: each.nats, default=None)
    if best and len(judged) < len(every):
        best = _account(task, finder, best.member, every)
    return best.far if best else _NONE


@np.errstate(all="ignore")
def _account(table: Task, finder: Finder, member: Candidate, rows: Positions) -> _Account | None:
    """None if the formula fails on a row."""
    task = table.take(rows)
    every = np.arange(len(rows))

    def fitted_to(kept: Positions) -> _Refit:
        return _Refit(task, kept, *finder.linearised(member, rows, rows[kept]))

    try:
        refit = plain = fitted_to(every)
        for _ in range(_TRIMS):
            core = refit.surprises.argsort(kind="stable")[: math.ceil(_CORE * len(rows))]
            refit = fitted_to(core)
        for _ in range(_READMISSIONS):
            far = far_rows(task, refit.values, refit.studentised, _NEGLIGIBLE)
            if not far.size or np.array_equal(np.delete(every, far), refit.kept):
                break
            refit = fitted_to(np.delete(every, far))
        if not (far.size and _may_be_set_aside(task, far, refit.constants)):
            refit, far = plain, _NONE
        return _Account(refit.nats(member.cost), rows[far], member)
    except np.linalg.LinAlgError:
        return None


class _Refit:
    """A formula that was fitted to the `kept` rows, and how the rows lie around it."""

    def __init__(
        self, task: Task, kept: Positions, values: engine.Floats, jacobian: engine.Floats
    ) -> None:
        self.kept = kept
        self.values = values
        self.constants = jacobian.shape[1]
        self._task = task
        self._residuals = task.weights * (task.y - values)
        self._jacobian = task.weights[:, None] * jacobian
        if not (np.isfinite(self._residuals).all() and np.isfinite(self._jacobian).all()):
            raise np.linalg.LinAlgError
        scaled = self._jacobian / np.maximum(np.abs(self._jacobian[kept]).max(axis=0), 1e-300)
        leverage = np.square(scaled @ np.linalg.pinv(np.linalg.qr(scaled[kept], "r"))).sum(axis=1)
        variance = 1 + leverage  # Of a residual, in units of the noise's.
        variance[kept] = np.maximum(1 - leverage[kept], 1e-12)
        self.studentised = self._residuals / np.sqrt(variance)
        self.surprises = np.abs(self._residuals) / variance  # A row that bends the fit stands out.

    def nats(self, cost: float) -> float:
        """Kept rows cost their noise. Each other row costs its place, and its distance."""
        task, kept = self._task, self.kept
        spread = float(np.median(np.abs(task.weights * (task.y - np.median(task.y))))) or 1.0
        residuals = self._residuals / spread
        basis = basis_of(self._jacobian[kept])
        sizes = noise_sizes(residuals[kept], basis, self.values[kept], task.weights[kept])
        freedom = max(len(kept) - self.constants, 1)
        noise = misfit(residuals[kept], basis, sizes) - freedom / 2 * math.log(freedom)
        if noise == math.inf:  # Not even rounding is left.
            noise = freedom * math.log(np.finfo(float).eps)
        distances = np.maximum(np.abs(np.delete(residuals, kept)), 1)
        far = float(np.log(len(task.y) * distances).sum())
        return noise + far + engine.price_of_cost(len(task.y)) * cost


def far_rows(
    task: Task, values: engine.Floats, residuals: engine.Floats, least: float
) -> Positions:
    """The few rows whose weighted residuals dwarf all others. The worst comes first.

    A row must be far beside all rows, and beside those with like values of the formula.
    Noise may grow up to the last row, so its share of its value must be far beside theirs too.
    It must be off by the share `least` of the values' range, and by several of the target's steps.
    """
    if has_few_levels(task.y):
        return _NONE
    with np.errstate(all="ignore"):
        sizes = np.abs(residuals - np.median(residuals))
        shares = sizes / np.abs(task.weights * values)
        nearby = _among_like_values(sizes, values, percentile=50)
        noise = np.maximum(np.quantile(sizes, 0.75), _QUARTILE_OVER_MEDIAN * nearby)
        noise = np.maximum(noise, level_step(task.y) * task.weights)
        negligible = least * np.ptp(values) * task.weights.min()
        distances = sizes / np.maximum(noise, negligible / _FAR)
        distances = np.fmin(distances, shares / _among_like_values(shares, values, percentile=75))
    worst = np.argsort(-distances, kind="stable")[: int(_MOST_FAR * len(sizes)) + 1]
    further, nearer = distances[worst[:-1]], distances[worst[1:]]
    gaps = np.flatnonzero((further > _FAR) & (further >= _GAP * nearer))
    return worst[: gaps[-1] + 1] if gaps.size else _NONE


def _among_like_values(
    errors: engine.Floats, values: engine.Floats, percentile: float
) -> engine.Floats:
    """For each row, this percentile of the errors of the rows that are nearest to it in value."""
    order = values.argsort(kind="stable")
    usual = np.empty(len(errors))
    usual[order] = percentile_filter(errors[order], percentile, _NEIGHBOURS, mode="mirror")
    return usual


def _may_be_set_aside(task: Task, far: Positions, constants: int) -> bool:
    """Not if few rows would be left, or if the far ones are the signal, such as a narrow peak."""
    kept = np.delete(task.y, far)
    if len(kept) < max(_FEWEST_KEPT, _ROWS_FOR_A_CONSTANT * constants):
        return False
    if np.ptp(np.quantile(kept, [0.25, 0.75])) == 0:  # Most rows have one value, such as 0.
        return False
    is_stuck = np.ptp(task.y[far]) == 0
    return bool(is_stuck or not any(_adjoin(column, far) for column in task.x.T))


def _adjoin(column: engine.Floats, rows: Positions) -> bool:
    """Whether most of these rows are next to another of them, in the order of an input."""
    places = column.argsort(kind="stable").argsort()[rows]
    return bool((np.isin(places + 1, places) | np.isin(places - 1, places)).mean() >= _SIDE_BY_SIDE)
