"""What the search's surface suggests about an entry's settings. None of it is confirmed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from engine import Floats
from sweep.analysis.answer import Ablated, EntryAnswer
from sweep.analysis.explanation.searched import Searched
from sweep.methods.method import Settings
from sweep.methods.settings import as_setting
from sweep.spec.dimensions import Choices
from sweep.spec.objectives import Objective
from sweep.store.manifest import Manifest
from sweep.surface.landscape import Landscape
from sweep.surface.plateau import plateau_values, plateaus
from sweep.surface.process import Surface

End = Literal["low", "high"]

_BUDGET_SHARES = 0.03, 0.1, 0.3
_LEAST_BUDGET = 10
_EDGE = 0.03  # A winner within this share of a range from its end stands at the edge.
_CLEAR = 2.5  # Standard deviations. The best of many trials needs more than the usual two.


@dataclass(frozen=True)
class Alternative:
    """The trial that looks best on one problem, or at a smaller budget."""

    objective: Objective
    varied: Settings
    score: float  # As the surface expects it, like the winner's.
    winner_score: float
    is_clear: bool  # Whether it stands out against the winner.


@dataclass(frozen=True)
class Exploration:
    shows_an_effect: bool  # Whether the trials differ by more than chance.
    importance: dict[str, float]
    plateau: dict[str, list[Any] | None]  # None for a setting that is off in the winner.
    at_edge: dict[str, End]
    by_budget: dict[int, Alternative]
    disagreeing: dict[str, Alternative]  # By problem, where the alternative is clear.

    @property
    def by_importance(self) -> list[str]:
        return sorted(self.importance, key=lambda key: -self.importance[key])


def explore(searched: Searched, manifest: Manifest, entry: EntryAnswer) -> Exploration | None:
    """None for an entry with fewer than two trials."""
    if entry.winner is None or not searched.has_surface:
        return None
    landscape, objective = searched.landscape, searched.objective
    winner = landscape.row(entry.winner.varied)

    plateau: dict[str, list[Any] | None] = dict.fromkeys(landscape.coordinates.axes)
    at_edge = {}
    for key, is_on in plateaus(landscape, winner, objective.margin).items():
        if key in entry.ablation:
            is_on &= ~_ruled_out(landscape, key, winner, entry.ablation[key], objective)
        plateau[key] = plateau_values(landscape, key, winner, is_on)
        limits = manifest.entries[entry.name]["limits"].get(key, [])
        if not is_on.all() and (end := _edge(landscape, key, winner, limits)):
            at_edge[key] = end

    budgets = [round(share * manifest.sweep["budget"]) for share in _BUDGET_SHARES]
    budgets = [budget for budget in budgets if budget >= _LEAST_BUDGET]
    surfaces = searched.surfaces_at(budgets) if budgets else []
    by_budget = {
        budget: _alternative(searched, surface, searched.traced_objective, winner)
        for budget, surface in zip(budgets, surfaces, strict=True)
    }
    by_problem = {
        problem: _alternative(searched, searched.surface_of_problem(problem), objective, winner)
        for problem in (searched.problems if len(searched.problems) > 1 else [])
    }
    return Exploration(
        shows_an_effect=landscape.surface.shows_an_effect,
        importance=landscape.importance(),
        plateau=plateau,
        at_edge=at_edge,
        by_budget=by_budget,
        disagreeing={problem: each for problem, each in by_problem.items() if each.is_clear},
    )


def _ruled_out(
    landscape: Landscape, key: str, winner: Floats, ablated: Ablated, objective: Objective
) -> Any:
    """The levels that the ablation has shown to be worse: the baseline's, and those beyond it."""
    levels = landscape.levels(key, winner)
    difference = ablated.judgement.difference
    is_worse = ablated.judgement.verdict == "better" and not ablated.together_with
    is_worse = is_worse and difference is not None and abs(difference.value) > objective.margin
    if not is_worse or ablated.put_back is None:
        return np.zeros(len(levels), bool)
    axis = landscape.coordinates.axes[key]
    values = [axis.value(level) for level in levels]
    if not axis.is_ordered:
        return np.array([value == as_setting(ablated.put_back) for value in values])
    direction = np.sign(ablated.put_back - ablated.value)
    return direction * (np.array(values) - ablated.put_back) >= 0


def _edge(landscape: Landscape, key: str, winner: Floats, limits: list[float]) -> End | None:
    """The end of its range at which the winner stands, unless the setting cannot go further."""
    axis = landscape.coordinates.axes[key]
    varies = landscape.coordinates.space.dimensions[key]
    if not axis.is_ordered or (isinstance(varies, Choices) and varies.size < 3):
        return None
    place = winner[landscape.coordinates.columns[key]]
    if place <= _EDGE and axis.value(0) not in limits:
        return "low"
    if place >= 1 - _EDGE and axis.value(1) not in limits:
        return "high"
    return None


def _alternative(
    searched: Searched, surface: Surface, objective: Objective, winner: Floats
) -> Alternative:
    varied, row = searched.best_of(surface)
    (loss,), (error,) = surface.excess(winner[None], row)
    scores = objective.sign * surface.mean(np.array([row, winner]))
    score, winner_score = objective.clipped(scores).tolist()
    is_clear = surface.shows_an_effect and loss > max(objective.margin, _CLEAR * error)
    return Alternative(objective, varied, score, winner_score, bool(is_clear))
