"""What the search's surface suggests about an entry's settings. None of it is confirmed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from engine import Floats
from sweep.analysis.answer import Ablated, EntryAnswer
from sweep.analysis.explanation.searched import Searched
from sweep.analysis.traces import EVALUATIONS, SECONDS
from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.spec.dimensions import Choices
from sweep.spec.objectives import Objective
from sweep.spec.space import Space
from sweep.store.manifest import Manifest
from sweep.surface.kernel import Flags
from sweep.surface.landscape import Landscape
from sweep.surface.plateau import plateau_values, plateaus
from sweep.surface.process import Surface

End = Literal["low", "high"]

_BUDGET_SHARES = 0.03, 0.1, 0.3
_LEAST_BUDGET = 10
_EDGE = 0.03  # A winner within this share of a range from its end stands at the edge.
_NOTABLE_SHARE = 0.2  # If more of a plateau needs other settings to follow, the text says so.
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
    has_broken_trials: bool
    at_edge: dict[str, End]
    by_budget: dict[Budget, Alternative]
    disagreeing: dict[str, Alternative]  # By problem, where the alternative is clear.

    @property
    def by_importance(self) -> list[str]:
        return sorted(self.importance, key=lambda key: -self.importance[key])


def explore(searched: Searched, manifest: Manifest, entry: EntryAnswer) -> Exploration | None:
    """None for an entry with fewer than two trials."""
    if entry.winner is None or not searched.has_surface:
        return None
    objective = searched.objective
    landscape = searched.landscape(_has_verdict(entry, searched.coordinates.space))
    winner = landscape.row(entry.winner.varied)

    plateau: dict[str, list[Any] | None] = dict.fromkeys(landscape.coordinates.axes)
    at_edge = {}
    if_others_follow = set()
    for key, (alone, followed) in plateaus(landscape, winner, objective.margin).items():
        is_worse = np.zeros(len(alone), bool)
        if _is_confirmed_worse(entry.ablation.get(key), objective):
            is_worse = _levels_at(landscape, key, winner, entry.ablation[key].back[key])
        alone &= ~is_worse
        is_on = alone | followed
        if (is_on & is_worse).any() or (is_on & ~alone).sum() > _NOTABLE_SHARE * is_on.sum():
            if_others_follow.add(key)
        plateau[key] = plateau_values(landscape, key, winner, is_on)
        limits = manifest.entries[entry.name]["limits"].get(key, [])
        if (
            landscape.shows_an_effect
            and not is_on.all()
            and (end := _edge(landscape, key, winner, limits))
        ):
            at_edge[key] = end

    by_problem = {
        problem: _alternative(searched, searched.surface_of_problem(problem), objective, winner)
        for problem in (searched.problems if len(searched.problems) > 1 else [])
    }
    return Exploration(
        landscape=landscape,
        winner=entry.winner.varied,
        importance=landscape.importance(),
        plateau=plateau,
        if_others_follow=if_others_follow,
        has_broken_trials=searched.has_broken_trials,
        at_edge=at_edge,
        by_budget={} if entry.is_outside else _by_budget(searched, manifest.budget, winner),
        disagreeing={problem: each for problem, each in by_problem.items() if each.is_clear},
    )


def _by_budget(searched: Searched, whole: Budget, winner: Floats) -> dict[Budget, Alternative]:
    """For the engine's algorithms, whose traces show every improvement."""
    if whole.seconds:
        marks = [float(f"{share * whole.seconds:.3g}") for share in _BUDGET_SHARES]
        budgets = [Budget(None, mark) for mark in marks]
        surfaces = searched.surfaces_at(marks, SECONDS)
    else:
        counts = [round(share * (whole.evaluations or 0)) for share in _BUDGET_SHARES]
        counts = [count for count in counts if count >= _LEAST_BUDGET]
        budgets = [Budget(count, None) for count in counts]
        surfaces = searched.surfaces_at([*counts], EVALUATIONS) if counts else []
    return {
        budget: _alternative(searched, surface, searched.traced_objective, winner)
        for budget, surface in zip(budgets, surfaces, strict=True)
    }


def _has_verdict(entry: EntryAnswer, space: Space) -> bool:
    """Whether fresh seeds have confirmed a difference between two points of the space."""
    pairs = [(each.judgement, each.back) for each in entry.ablation.values()]
    if entry.baseline:
        pairs.append((entry.judgement, entry.baseline.varied))
    return any(
        judged.verdict in ("better", "worse") and space.holds(other) for judged, other in pairs
    )


def _is_confirmed_worse(ablated: Ablated | None, objective: Objective) -> bool:
    """Whether putting back this setting alone loses noticeably."""
    if ablated is None or ablated.together_with or ablated.judgement.difference is None:
        return False
    is_noticeable = abs(ablated.judgement.difference.value) > objective.margin
    return ablated.judgement.verdict == "better" and is_noticeable


def _levels_at(landscape: Landscape, key: str, winner: Floats, value: Any) -> Flags:
    """Which of a setting's levels is the nearest to a value. None is, if it lies outside."""
    levels = landscape.levels(key, winner)
    if not landscape.coordinates.space.holds({key: value}):
        return np.zeros(len(levels), bool)
    distances = np.abs(levels - landscape.coordinates.axes[key].coordinate(value))
    distances[levels == winner[landscape.coordinates.columns[key]]] = np.inf
    flags: Flags = distances == distances.min()
    return flags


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
