"""Whether rows depend on each other, and which formula is best if they do.

A large formula can follow the offsets of a few specimens, or a drifting target, and then its
residuals look independent. So it, and the front's far smaller ones, are scored under each kind of
dependence. The rows depend on each other if the best such pair clearly beats every formula alone.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import engine
from sweep.fitting.correlations import Clusters, Correlation, correlations_of
from sweep.fitting.finder import Candidate, Finder
from sweep.fitting.levels import level_step, without_sawtooth
from sweep.fitting.noise import basis_of, misfit, noise_sizes, restricted_misfit
from sweep.fitting.task import Positions, Task, judged_rows

_DEPENDENCE_NATS = 3.5  # What dependence must gain. Independent rows seldom give it so much.
_OVERWHELMING_NATS = 7.0  # What it must gain beyond that to change the formula: 1000 to 1.
_FAR_SMALLER = 0.6  # Of the best formula's cost. Only such a one shows that the best follows noise.
_FIRST_ROWS = 200_000  # Of a larger table, these show well enough how rows hang together.
_NO_NOISE = 1e-11  # Residuals below this share of the target's size are those of arithmetic.


@dataclass(frozen=True, eq=False)
class Dependence:
    """How a table's rows depend on each other."""

    correlation: Correlation
    groups: Positions  # For each row. Rows of different groups are about independent.
    effective_rows: float  # So many independent rows would give as sure a mean.
    is_overwhelming: bool  # Whether the evidence is enough to choose another formula.

    @property
    def kind(self) -> str:
        return "clusters" if isinstance(self.correlation, Clusters) else "drift"

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1


class _Fit(NamedTuple):
    """A formula's score as if rows were independent, and what it is scored again from."""

    score: float
    columns: engine.Floats  # Orthonormal, with even noise: the Jacobian, and then the residuals.


class Residuals:
    """The residuals of formulas on some of a table's rows, which `task` holds."""

    def __init__(self, task: Task, finder: Finder, rows: Positions) -> None:
        self.task = task
        self.finder = finder
        self.rows = rows

    def dependence(self, members: Sequence[Candidate]) -> Dependence | None:
        """`members` were scored on these rows, and the best comes first."""
        correlations = correlations_of(self.task)
        every = np.arange(len(self.rows))
        trials = [(judged_rows(every), members)]
        if len(every) > engine.Discovery.JUDGED_ROWS:  # A sample parts a row from its neighbours.
            trials.append((every[:_FIRST_ROWS], [members[0]]))
        for some, contenders in trials:
            # A slightly smaller formula misses a part of a smooth law, which passes for a drift.
            limit = _FAR_SMALLER * members[0].cost
            contenders = [members[0], *(each for each in contenders if each.cost <= limit)]
            fits = self._fits(contenders, some)
            scored = (
                (score, correlation, strength)
                for correlation in correlations
                for score, _, strength in _scores(fits, correlation, some)
            )
            best = min(scored, key=lambda each: each[0], default=None)
            if best is None:
                continue
            score, correlation, strength = best
            if_independent = min(fit.score for fit in fits.values())
            # Of many kinds that are tried, one suits independent noise by luck.
            gain = if_independent - score - (_DEPENDENCE_NATS + math.log(len(correlations)))
            if gain > 0:
                worth = correlation.effective_rows(strength, some) * len(every) / len(some)
                groups = correlation.groups(worth)
                return Dependence(correlation, groups, worth, gain > _OVERWHELMING_NATS)
        return None

    def challengers(
        self, members: Sequence[Candidate], dependence: Dependence, some: Positions
    ) -> list[Candidate]:
        """The formulas that beat the first under this dependence, with the best first.

        They were scored on `some` of the rows.
        """
        some = judged_rows(some)
        scores = _scores(self._fits(members, some), dependence.correlation, some)
        ranked = [member for _, member, _ in sorted(scores, key=lambda each: each[0])]
        return ranked[: ranked.index(members[0])] if ranked else []

    def held_out(self, member: Candidate, folds: list[Positions]) -> engine.Floats:
        """A formula's value on each row, with its constants fitted to the other folds."""
        values = np.empty(len(self.rows))
        for fold in folds:
            others = np.delete(self.rows, fold)
            values[fold] = self.finder.linearised(member, self.rows[fold], others).values
        return values

    def _fits(self, members: Sequence[Candidate], some: Positions) -> dict[Candidate, _Fit]:
        """There are none if the best formula leaves no noise."""
        best = self.finder.linearised(members[0], self.rows[some]).values
        y = without_sawtooth(self.task.y[some], best)
        # Dependence leaves less evidence, so it cannot speak for a larger formula.
        contenders = (member for member in members if member.cost <= members[0].cost)
        fits = {member: self._fit(member, some, y) for member in contenders}
        usable = {member: fit for member, fit in fits.items() if fit is not None}
        return usable if members[0] in usable else {}

    def _fit(self, member: Candidate, some: Positions, y: engine.Floats) -> _Fit | None:
        """From its errors against `y`. None means that no noise is left to look at."""
        values, jacobian = self.finder.linearised(member, self.rows[some])
        task = self.task.take(some)
        errors = y - values
        is_exact = np.abs(errors).max() <= _NO_NOISE * np.abs(task.y).max()
        score = member.score + member.noise_gain  # The noise is sized anew below.
        with np.errstate(all="ignore"):
            weights = task.weights_at(values)
            if task.is_relative:
                # A formula that is far too low errs by nearly 100% on every row, which would pass
                # for a very smooth drift. The logarithm of the ratio has no such ceiling.
                by_loss = np.linalg.norm(task.weights * errors)
                errors = values * np.log(np.abs(y / values))
                score += len(some) * max(np.log(np.linalg.norm(weights * errors) / by_loss), 0)
            columns = weights[:, None] * np.column_stack([jacobian, errors])
        if is_exact or not np.isfinite(columns).all() or columns.shape[1] >= len(some):
            return None
        residuals, basis = columns[:, -1], basis_of(columns[:, :-1])
        sizes = noise_sizes(residuals, basis, values, weights, level_step(task.y))
        if np.ptp(sizes):  # What uneven noise explains must not be left for dependence to explain.
            score += misfit(residuals, basis, sizes) - misfit(residuals, basis, np.ones(len(some)))
        return _Fit(score, basis_of(basis_of(columns) / sizes[:, None]))


def _scores(
    fits: dict[Candidate, _Fit], correlation: Correlation, some: Positions
) -> Iterator[tuple[float, Candidate, int]]:
    """Each formula's score, with the strength of the correlation that suits it best."""
    for member, fit in fits.items():
        misfits = [
            restricted_misfit(products, log_determinant, len(some))
            for products, log_determinant in correlation.products(fit.columns, some)
        ]
        strength = int(np.argmin(misfits))
        yield fit.score + misfits[strength], member, strength
