"""Which rows a formula may call wrong: a few that miss by far, while the rows beside them do not.

Rows that lie together and miss the same way are a peak, a corner or a steep end.
"""

import math

import numpy as np

from engine.algorithms.concise.heuristics import Noise
from engine.compiler.arrays import Floats, Integers
from engine.evaluation.interpreter import apply
from engine.functions.transcendental import log_of


class WrongRows:
    """Sorts the rows of one table, for any formula's residuals."""

    def __init__(self, x: Floats, least_error: float) -> None:
        spans = np.ptp(x, axis=0)
        self._columns = np.ascontiguousarray((x / np.where(spans > 0, spans, 1)).T)
        self._least_error = least_error
        self._neighbours: dict[int, Integers] = {}

    def right_rows(self, residuals: Floats) -> Integers:
        """All but the wrong ones. Of many wrong rows, a few are neighbours by chance."""
        worst, noise = worst_rows(residuals, self._least_error)
        beside = (np.sign(residuals[row]) * residuals[self._neighbours_of(row)] for row in worst)
        in_company = sum(each.max() > Noise.MISS_OF_A_NEIGHBOUR * noise for each in beside)
        every = np.arange(len(residuals))
        return every if 2 * in_company > len(worst) else np.delete(every, worst)

    def _neighbours_of(self, row: int) -> Integers:
        if row not in self._neighbours:
            # Added column by column, so that every machine rounds alike.
            distances = sum(np.square(column - column[row]) for column in self._columns)
            order = np.argsort(distances, kind="stable")
            self._neighbours[row] = order[order != row][: Noise.NEIGHBOURS].copy()
        return self._neighbours[row]


def worst_rows(residuals: Floats, least_error: float) -> tuple[Integers, float]:
    """As many of the worst rows as it pays to leave out, and the size of the others' noise."""
    total = len(residuals)
    squares = np.square(residuals)
    order = squares.argsort(kind="stable")
    counts = np.arange(total - int(Noise.MOST_WRONG_ROWS * total), total + 1)
    errors = np.cumsum(squares[order])[counts - 1] * total / counts + least_error
    nats = counts / 2 * apply("log", errors) + (total - counts) * log_of(float(total))
    best = nats.argmin()
    return order[counts[best] :], math.sqrt(errors[best] / total)
