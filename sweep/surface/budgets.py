"""One surface over several budgets, which are its last coordinate."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from engine import Floats
from sweep.methods.adapting import Budget
from sweep.surface.coordinates import distinct
from sweep.surface.process import Surface


def budget_coordinates(budgets: Sequence[Budget]) -> dict[Budget, list[float]]:
    """From 0 to 1 on a logarithmic scale. A single budget needs none."""
    if len(budgets) == 1:
        return {budgets[0]: []}
    logs = np.log([budget.evaluations or 1 for budget in budgets])
    places = np.round((logs - logs[0]) / (logs[-1] - logs[0]), 9).tolist()
    return {budget: [place] for budget, place in zip(budgets, places, strict=True)}


def at_budget(rows: Floats, coordinate: list[float]) -> Floats:
    return np.hstack([rows, np.tile(coordinate, (len(rows), 1))])


class AtBudget:
    """The surface at one budget, over the settings alone. The trials of all budgets can lead."""

    def __init__(self, surface: Surface, coordinate: list[float]) -> None:
        self._surface = surface
        self._coordinate = coordinate
        self.rows = distinct(surface.rows[:, : surface.rows.shape[1] - len(coordinate)])
        self._ranking = np.argsort(self.mean(self.rows), kind="stable")

    def leaders(self, count: int) -> Floats:
        leaders: Floats = self.rows[self._ranking[:count]]
        return leaders

    def mean(self, rows: Floats) -> Floats:
        return self._surface.mean(at_budget(rows, self._coordinate))

    def draws(self, rows: Floats, count: int, rng: Generator) -> Floats:
        return self._surface.draws(at_budget(rows, self._coordinate), count, rng)
