"""The robust and the Poisson loss, as least squares whose weights follow the formula.

Fitting and weighing take turns until they agree, which is where the loss itself is lowest.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

import engine
from sweep.fitting.finder import Candidate, Finder
from sweep.fitting.levels import level_step
from sweep.fitting.task import Positions, Task, judged_rows

_CAUCHY = 2.385  # In standard deviations. It keeps 95% of least squares' precision on normal noise.
_SIGMA_OVER_MEDIAN = 1.4826  # Of the size of normal noise.
_LEAST_NOISE = (
    1e-9  # Of the target's spread. Where most rows fit exactly, others still have weight.
)
# No row weighs more than one with this mean count. A search needs the larger, or its formulas
# would bend to a stray count where the present one is near 0.
_LEAST_MEAN_IN_A_SEARCH, _LEAST_MEAN = 0.3, 1e-3
_TURNS_IN_A_SEARCH, _MOST_TURNS = 8, 60
_SETTLED = 1e-5  # The change in the weights, as a share, at which the turns end.


class _Weighing(NamedTuple):
    weights: engine.Floats  # For all rows of the table.
    nats: float  # Minus the log-likelihood, up to a constant.


def follows_the_formula(task: Task) -> bool:
    return task.loss in ("robust", "poisson")


def with_first_weights(task: Task) -> Task:
    """Those that no formula is needed for."""
    return replace(task, loss_weights=1 / np.sqrt(task.y + 1)) if task.loss == "poisson" else task


def weights_for_a_search(task: Task, finder: Finder, members: Sequence[Candidate]) -> engine.Floats:
    """Those of the formula that is best under the loss itself."""
    rows = judged_rows(np.arange(len(task.y)))
    price = engine.price_of_cost(len(rows))

    def weighing(member: Candidate) -> _Weighing:
        own = _settled(task, finder, member, rows, _TURNS_IN_A_SEARCH, _LEAST_MEAN_IN_A_SEARCH)
        return own._replace(nats=own.nats + price * member.cost)

    safe = [member for member in members if member.is_safe or member is members[0]]
    return min(map(weighing, safe), key=lambda each: each.nats).weights


def final_weights(task: Task, finder: Finder, member: Candidate, rows: Positions) -> engine.Floats:
    return _settled(task, finder, member, rows, _MOST_TURNS, _LEAST_MEAN).weights


@np.errstate(all="ignore")
def _settled(
    task: Task, finder: Finder, member: Candidate, rows: Positions, turns: int, least_mean: float
) -> _Weighing:
    every = np.arange(len(task.y))
    weighing = _Weighing(task.weights / task.given_weights, math.inf)
    for _ in range(turns):
        before = weighing.weights
        weighted = finder.weighted(task.given_weights * before)
        values, jacobian = weighted.linearised(member, every, rows)
        if not np.isfinite(values).all():
            break
        if task.loss == "poisson":
            weighing = _as_counts(task, values, rows, jacobian.shape[1], least_mean)
            # Near a mean of 0, whole steps would leap from one side to the other.
            weighing = weighing._replace(weights=np.sqrt(weighing.weights * before))
        else:
            weighing = _robustly(task, values, rows, jacobian.shape[1])
        if np.abs(weighing.weights / before - 1).max() < _SETTLED:
            break
    return weighing


def _as_counts(
    task: Task, values: engine.Floats, rows: Positions, constants: int, least_mean: float
) -> _Weighing:
    """Counts that scatter more than Poisson's law says are that much less evidence."""
    y, means = task.y[rows], np.maximum(values[rows], _LEAST_MEAN)
    deviance = 2 * float(np.square(task.given_weights[rows]) @ (xlogy(y, y / means) - y + means))
    freedom = max(len(rows) - constants, 1)
    excess = max(deviance / freedom, 1)
    nats = (deviance / excess + len(rows) * math.log(excess)) / 2
    return _Weighing(1 / np.sqrt(np.maximum(values, least_mean)), nats)


def _robustly(task: Task, values: engine.Floats, rows: Positions, constants: int) -> _Weighing:
    """Cauchy's weights, and the likelihood of his law, whose scale is the median residual."""
    residuals = task.given_weights * (task.y - values)
    middle = min((len(rows) + constants) // 2, len(rows) - 1)  # A fit makes some residuals 0.
    noise = _SIGMA_OVER_MEDIAN * np.partition(np.abs(residuals[rows]), middle)[middle]
    spread = float(np.std(task.y) * np.median(task.given_weights))
    rounding = level_step(task.y[rows]) * float(np.median(task.given_weights)) / math.sqrt(12)
    noise = max(noise, min(rounding, spread), _LEAST_NOISE * spread) or 1.0
    nats = max(len(rows) - constants, 1) * math.log(noise / (spread or 1.0))
    nats += float(np.log1p(np.square(_SIGMA_OVER_MEDIAN * residuals[rows] / noise)).sum())
    return _Weighing(1 / np.hypot(1, residuals / (_CAUCHY * noise)), nats)


def as_least_squares(task: Task, values: engine.Floats) -> Task:
    """A table on which least squares has the errors that the robust fit has on this one.

    These are Street, Carroll and Ruppert's pseudo-observations.
    """
    if task.loss != "robust" or task.loss_weights is None:
        return task
    shares = np.square(task.loss_weights)
    slope = max(float(np.mean(shares * (2 * shares - 1))), 0.1)
    return replace(task, y=values + (task.y - values) * shares / slope, loss_weights=None)
