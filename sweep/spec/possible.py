"""Where an entry's space is impossible, recorded so that a folder's reader needs no plug-in."""

import random
from typing import TypedDict

from sweep.methods.method import Impossible, Settings
from sweep.spec.entry import Entry
from sweep.spec.space import Space

_PROBES = 600
_CROSSINGS = 40  # Pairs of an impossible and a possible probe, that show which settings decide.


class PossibleRecord(TypedDict):
    settings: list[str]  # Those that decide whether a point is possible.
    probes: str  # For each of `probes(space)`: 1 if it is possible, and else 0.


def probes(space: Space) -> list[Settings]:
    """Points from all over the space, the same in every release."""
    rng = random.Random(0)
    return [space.draw(rng) for _ in range(_PROBES)]


def probe_possible(entry: Entry) -> PossibleRecord | None:
    """None where every probe is possible."""
    if entry.grid is not None and len(entry.grid) == entry.space.size:
        return None
    points = probes(entry.space)
    distinct = {repr(point): point for point in points}  # Draws from a small space repeat.
    answers = {text: _is_possible(entry, point) for text, point in distinct.items()}
    flags = [answers[repr(point)] for point in points]
    if all(flags):
        return None
    refused = [point for point, flag in zip(points, flags, strict=True) if not flag]
    accepted = [point for point, flag in zip(points, flags, strict=True) if flag]
    deciding = set()
    for one, other in zip(refused[:_CROSSINGS], accepted * _CROSSINGS, strict=False):
        deciding |= _crossing(entry, one, other)
    for key in reversed(entry.space.switches_first):
        if key in deciding:
            deciding |= entry.space.conditions.get(key, {}).keys()
    return {"settings": sorted(deciding), "probes": "".join(str(int(flag)) for flag in flags)}


def _crossing(entry: Entry, refused: Settings, accepted: Settings) -> set[str]:
    """The settings that change the answer between two points: alone, or one after another."""
    deciding = {key for key in refused if not _is_possible(entry, accepted | {key: refused[key]})}
    deciding |= {
        key for key in accepted if _is_possible(entry, accepted | refused | {key: accepted[key]})
    }
    point = accepted | refused
    was_possible = False
    for key, value in accepted.items():
        point[key] = value
        if _is_possible(entry, point) != was_possible:
            was_possible = not was_possible
            deciding.add(key)
    return deciding


def _is_possible(entry: Entry, point: Settings) -> bool:
    try:
        entry.complete(entry.space.active(point))
    except Impossible:
        return False
    return True
