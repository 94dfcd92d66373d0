"""Whether rows depend on each other, and which formula is best if they do.

A large formula can follow the offsets of a few specimens, or a drifting target, and then its
residuals look independent. So every formula of the front is scored again under each kind of
dependence. The rows depend on each other if the best such pair clearly beats the search's choice.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import engine
from sweep.fitting.correlations import Clusters, Correlation, correlations_of
from sweep.fitting.noise import basis_of, noise_sizes, restricted_misfit
from sweep.fitting.task import Positions, Task

_DEPENDENCE_NATS = 3.5  # What dependence must gain. Independent rows seldom give it so much.
_FIRST_ROWS = 200_000  # Of a larger table, these show well enough how rows hang together.
_NO_NOISE = 1e-11  # Residuals below this share of the target's size are those of arithmetic.


@dataclass(frozen=True, eq=False)
class Dependence:
    """How a table's rows depend on each other."""

    correlation: Correlation
    groups: Positions  # For each row. Rows of different groups are about independent.
    effective_rows: float  # So many independent rows would give as sure a mean.

    @property
    def kind(self) -> str:
        return "clusters" if isinstance(self.correlation, Clusters) else "drift"

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1


class _Table(NamedTuple):
    """A formula's score as if rows were independent, and what it is scored again from."""

    score: float
    columns: engine.Floats  # Orthonormal, with even noise: the Jacobian, and then the residuals.


class Residuals:
    """The residuals of formulas on some of a table's rows, which `task` holds."""

    def __init__(self, task: Task, discovery: engine.Discovery, rows: Positions) -> None:
        self._task = task
        self._discovery = discovery
        self._rows = rows

    def dependence(self, members: Sequence[engine.Member]) -> Dependence | None:
        """`members` were scored on these rows, and the best comes first."""
        correlations = correlations_of(self._task)
        every = np.arange(len(self._rows))
        trials = [(self._judged(every), _contenders(members))]
        if len(every) > engine.Discovery.JUDGED_ROWS:  # A sample parts a row from its neighbours.
            trials.append((every[:_FIRST_ROWS], [members[0]]))
        for some, contenders in trials:
            tables = self._tables(contenders, some)
            scored = (
                (score, correlation, strength)
                for correlation in correlations
                for score, _, strength in _scores(tables, correlation, some)
            )
            best = min(scored, key=lambda each: each[0], default=None)
            if best and best[0] + _price(correlations) < tables[members[0]].score:
                _, correlation, strength = best
                worth = correlation.effective_rows(strength, some) * len(every) / len(some)
                return Dependence(correlation, correlation.groups(worth), worth)
        return None

    def ranked(
        self, members: Sequence[engine.Member], dependence: Dependence | None, some: Positions
    ) -> list[engine.Member]:
        """With the best under this dependence first. They were scored on `some` of the rows."""
        if dependence is None:
            return list(members)
        some = self._judged(some)
        scores = _scores(self._tables(_contenders(members), some), dependence.correlation, some)
        _, best, _ = min(scores, key=lambda each: each[0], default=(0, members[0], 0))
        return [best, *(each for each in members if each is not best)]

    def _judged(self, some: Positions) -> Positions:
        """As many as a search's scores rest on."""
        return np.sort(np.random.default_rng(0).permutation(some)[: engine.Discovery.JUDGED_ROWS])

    def _tables(
        self, members: Sequence[engine.Member], some: Positions
    ) -> dict[engine.Member, _Table]:
        """There are none if the best formula leaves no noise."""
        tables = {member: self._table(member, some) for member in members}
        usable = {member: table for member, table in tables.items() if table is not None}
        return usable if members[0] in usable else {}

    def _table(self, member: engine.Member, some: Positions) -> _Table | None:
        """None means that no noise is left to look at."""
        values, jacobian = self._discovery.linearised(member, self._rows[some])
        task = self._task.take(some)
        errors = task.y - values
        is_exact = np.abs(errors).max() <= _NO_NOISE * np.abs(task.y).max()
        score = member.score
        with np.errstate(all="ignore"):
            weights = task.weights_at(values)
            if task.loss == "relative":
                # A formula that is far too low errs by nearly 100% on every row, which would pass
                # for a very smooth drift. The logarithm of the ratio has no such ceiling.
                by_loss = np.linalg.norm(task.weights * errors)
                errors = values * np.log(np.abs(task.y / values))
                score += len(some) * max(np.log(np.linalg.norm(weights * errors) / by_loss), 0)
            columns = weights[:, None] * np.column_stack([jacobian, errors])
        if is_exact or not np.isfinite(columns).all() or columns.shape[1] >= len(some):
            return None
        columns = basis_of(columns)
        sizes = noise_sizes(columns[:, -1], columns[:, :-1], values, weights)
        return _Table(score, basis_of(columns / sizes[:, None]))


def _scores(
    tables: dict[engine.Member, _Table], correlation: Correlation, some: Positions
) -> Iterator[tuple[float, engine.Member, int]]:
    """Each formula's score, with the strength of the correlation that suits it best."""
    for member, table in tables.items():
        misfits = [
            restricted_misfit(products, log_determinant, len(some))
            for products, log_determinant in correlation.products(table.columns, some)
        ]
        strength = int(np.argmin(misfits))
        yield table.score + misfits[strength], member, strength


def _contenders(members: Sequence[engine.Member]) -> list[engine.Member]:
    """Dependence leaves less evidence, so it cannot speak for a larger formula."""
    return [member for member in members if member.cost <= members[0].cost]


def _price(correlations: Sequence[Correlation]) -> float:
    """Of many kinds that are tried, one suits independent noise by luck."""
    return _DEPENDENCE_NATS + math.log(len(correlations))
