"""What the search's surface suggests about an entry's settings. None of it is confirmed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from engine import Floats
from sweep.analysis.answer import EntryAnswer
from sweep.analysis.explanation.failing import Failing, describe
from sweep.analysis.explanation.plateaus import find_landscape, find_plateaus
from sweep.analysis.explanation.searched import Searched
from sweep.analysis.traces import EVALUATIONS, SECONDS
from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.spec.dimensions import Choices
from sweep.spec.objectives import Objective
from sweep.store.manifest import Manifest
from sweep.surface.landscape import Landscape
from sweep.surface.process import Surface
from sweep.surface.regions import failing_regions, in_any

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
    landscape: Landscape
    winner: Settings  # Its varied settings.
    importance: dict[str, float]
    plateau: dict[str, list[Any] | None]  # None for a setting that is off in the winner.
    if_others_follow: set[str]  # Settings whose plateau rests much on the others following.
    failing: list[Failing]
    scattered_failures: int  # The trials' failed runs that lie in none of those regions.
    at_edge: dict[str, End]
    by_budget: dict[Budget, Alternative]
    disagreeing: dict[str, Alternative]  # By problem, where the alternative is clear.

    @property
    def by_importance(self) -> list[str]:
        return sorted(self.importance, key=lambda key: -self.importance[key])


def explore(searched: Searched, manifest: Manifest, entry: EntryAnswer) -> Exploration | None:
    """None for an entry with fewer than two trials, or whose winner has never run."""
    if entry.winner is None or not searched.has_surface:
        return None
    observed, varied = searched.observed, entry.winner.varied
    if not observed.has_result(varied):
        return None
    described = manifest.entries[entry.name]
    tally = observed.tally()
    regions = failing_regions(searched.coordinates, tally)
    comparisons = [(each.judgement, varied | each.back) for each in entry.ablation.values()]
    if entry.baseline:
        comparisons.append((entry.judgement, entry.baseline.varied))
    landscape = find_landscape(observed, regions, described["possible"], varied, comparisons)
    plateaus = find_plateaus(landscape, varied, entry.ablation, searched.objective)

    winner = landscape.row(varied)
    at_edge = {
        key: end
        for key, plateau in plateaus.items()
        if landscape.shows_an_effect and plateau.some_values_lose
        if (end := _edge(landscape, key, winner, described["limits"].get(key, [])))
    }
    by_budget = {}
    if entry.can.show_progress:
        by_budget = _by_budget(searched, landscape, entry.budget, winner)
    return Exploration(
        landscape=landscape,
        winner=varied,
        importance=landscape.importance(),
        plateau=dict.fromkeys(landscape.coordinates.axes)
        | {key: plateau.values for key, plateau in plateaus.items()},
        if_others_follow={key for key, plateau in plateaus.items() if plateau.if_others_follow},
        failing=[describe(region, searched.coordinates, tally) for region in regions],
        scattered_failures=int(tally.failed[~in_any(regions, tally.rows)].sum()),
        at_edge=at_edge,
        by_budget=by_budget,
        disagreeing=_disagreeing(searched, landscape, winner),
    )


def _disagreeing(
    searched: Searched, landscape: Landscape, winner: Floats
) -> dict[str, Alternative]:
    found = {}
    for problem in searched.problems if len(searched.problems) > 1 else []:
        surface = searched.surface_of_problem(problem)
        alternative = _alternative(searched, landscape, surface, searched.objective, winner)
        if alternative and alternative.is_clear:
            found[problem] = alternative
    return found


def _by_budget(
    searched: Searched, landscape: Landscape, whole: Budget, winner: Floats
) -> dict[Budget, Alternative]:
    if whole.seconds:
        marks = [float(f"{share * whole.seconds:.3g}") for share in _BUDGET_SHARES]
        budgets = [Budget(None, mark) for mark in marks]
        surfaces = searched.surfaces_at(marks, SECONDS)
    else:
        counts = [round(share * (whole.evaluations or 0)) for share in _BUDGET_SHARES]
        counts = [count for count in counts if count >= _LEAST_BUDGET]
        budgets = [Budget(count, None) for count in counts]
        surfaces = searched.surfaces_at([*counts], EVALUATIONS) if counts else []
    objective = searched.traced_objective
    return {
        budget: alternative
        for budget, surface in zip(budgets, surfaces, strict=True)
        if (alternative := _alternative(searched, landscape, surface, objective, winner))
    }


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
    searched: Searched,
    landscape: Landscape,
    surface: Surface | None,
    objective: Objective,
    winner: Floats,
) -> Alternative | None:
    """The best trial on a surface of one problem or budget, of those that can be relied on."""
    if surface is None:
        return None
    rows = searched.observed.rows
    reliable = np.flatnonzero(searched.has_result & ~landscape.fails(rows))
    if not len(reliable):
        return None
    best = reliable[surface.mean(rows[reliable]).argmin()]
    varied, row = searched.varied[best], rows[best]
    (loss,), (error,) = surface.excess(winner[None], row)
    scores = objective.sign * surface.mean(np.array([row, winner]))
    score, winner_score = objective.clipped(scores).tolist()
    is_clear = surface.shows_an_effect and loss > max(objective.margin, _CLEAR * error)
    return Alternative(objective, varied, score, winner_score, bool(is_clear))
