"""An entry's landscape and plateaus, where the surface meets the verdicts from fresh seeds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sweep.analysis.answer import Ablated, Judgement
from sweep.methods.method import Settings
from sweep.spec.objectives import Objective
from sweep.spec.possible import PossibleRecord
from sweep.surface.landscape import Landscape
from sweep.surface.observed import Observed
from sweep.surface.plateau import Tested, plateau_values, plateaus
from sweep.surface.regions import Region, in_any

_NOTABLE_SHARE = 0.2  # If more of a plateau needs other settings to follow, the text says so.


class SettingPlateau(NamedTuple):
    values: list[Any]  # A range's two ends, or choices.
    if_others_follow: bool  # Whether much of it rests on the other settings following.
    some_values_lose: bool  # Those that fail do not count.


def find_landscape(
    observed: Observed,
    regions: list[Region],
    possible: PossibleRecord | None,
    winner: Settings,
    comparisons: Iterable[tuple[Judgement, Settings]],
) -> Landscape:
    """`comparisons` are the winner's verdicts on fresh seeds, each with the other's settings."""
    coordinates = observed.coordinates
    # A winner that won although some of its runs fail is still what the others are measured by.
    failing = [region for region in regions if not region.holds(coordinates.rows([winner]))[0]]
    has_verdict = any(
        judgement.verdict in ("better", "worse")
        and coordinates.space.holds(other)
        and not in_any(regions, coordinates.rows([other]))[0]
        for judgement, other in comparisons
    )
    return Landscape(coordinates, observed.surface(), possible, has_verdict, failing)


def find_plateaus(
    landscape: Landscape, winner: Settings, ablation: dict[str, Ablated], objective: Objective
) -> dict[str, SettingPlateau]:
    """For each setting that is on in the winner. Where the ablation speaks, it overrules."""
    row = landscape.row(winner)
    alone = {
        key: each
        for key, each in ablation.items()
        if each.judgement.difference and not each.together_with
        if landscape.coordinates.space.holds(each.back)
    }
    tested = {
        key: Tested(landscape.coordinates.axes[key].coordinate(each.back[key]), loses)
        for key, each in alone.items()
        if (loses := _loses(each, objective)) is not None
    }
    found = {}
    for key, plateau in plateaus(landscape, row, objective.margin, tested).items():
        is_on = plateau.alone | plateau.followed
        needs_others = is_on & ~plateau.alone
        place, loses = tested.get(key, (np.nan, False))
        is_lost_alone = loses and needs_others[np.isclose(plateau.levels, place)].any()
        found[key] = SettingPlateau(
            plateau_values(landscape, key, row, plateau),
            bool(is_lost_alone or needs_others.sum() > _NOTABLE_SHARE * is_on.sum()),
            not (is_on | landscape.fails(landscape.moved(row, {key: plateau.levels}))).all(),
        )
    return found


def _loses(ablated: Ablated, objective: Objective) -> bool | None:
    """Whether putting a setting back loses noticeably. None where the ablation leaves that open."""
    judgement = ablated.judgement
    assert judgement.difference
    if -objective.sign * judgement.difference.value > objective.margin:
        return True if judgement.verdict == "better" else None
    return None if ablated.failed else False  # A failure's score shows nothing to be as good.
