"""The figures that a search records as it goes: a series of points for each name.

A long series is thinned to every second point, then to every fourth, and so on. The last one stays.
"""

from typing import Any

import numpy as np

from engine.compiler.arrays import Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.names import Name, as_text

MOST_NAMES = 32
MOST_POINTS = 64
_TOO_MANY_NAMES = f"a run can record at most {MOST_NAMES} names"

POINT = record(evaluations="i8", value="f8")
_SERIES = record(
    name="4i8",
    is_reserved="?",  # For a built-in search's diagnostics, whether or not they are on.
    kept="i8",  # How many points stay. The latest one lies just after them, unless it is one.
    stride="i8",  # Every so many points, one stays.
    skipped="i8",  # The points since the last that stays.
    evaluations=f"{MOST_POINTS}i8",
    values=f"{MOST_POINTS}f8",
)


def new_recording() -> Records:
    return np.empty(MOST_NAMES, _SERIES)


@kernel
def reserve(recording: Records, tally: Any, name: Name) -> None:
    recording[_place_of(recording, tally, name)].is_reserved = True


@kernel
def add_point(recording: Records, tally: Any, name: Name, value: float, is_built_in: bool) -> None:
    series = recording[_place_of(recording, tally, name)]
    if series.is_reserved and not is_built_in:
        raise ValueError("the built-in search has a diagnostic of this name. Choose another")
    series.evaluations[series.kept] = tally.evaluations
    series.values[series.kept] = value
    series.skipped += 1
    if series.skipped < series.stride:
        return
    series.kept += 1
    series.skipped = 0
    if series.kept == MOST_POINTS:
        _thin(series)


@inline
def _place_of(recording: Records, tally: Any, name: Name) -> int:
    """Find the name's series, or begin it."""
    for place in range(tally.recorded_names):
        known = recording[place].name
        if (known[0], known[1], known[2], known[3]) == name:
            return place
    if tally.recorded_names == MOST_NAMES:
        raise ValueError(_TOO_MANY_NAMES)
    series = recording[tally.recorded_names]
    for word in range(len(name)):
        series.name[word] = name[word]
    series.kept = series.skipped = 0
    series.stride = 1
    series.is_reserved = False
    tally.recorded_names += 1
    return int(tally.recorded_names - 1)


@inline
def _thin(series: Any) -> None:
    """Keep the first point and every second one. The latest is not among those."""
    series.kept //= 2
    for place in range(series.kept + 1):
        source = min(2 * place, MOST_POINTS - 1)
        series.evaluations[place] = series.evaluations[source]
        series.values[place] = series.values[source]
    series.skipped = series.stride
    series.stride *= 2


def recorded_series(recording: Records) -> dict[str, Records]:
    """Each name's points, in the order in which the names were first recorded."""
    found: dict[str, Records] = {}
    for name, _, kept, _, skipped, evaluations, values in recording.tolist():
        points = np.empty(kept + (skipped > 0), POINT)
        points["evaluations"] = evaluations[: len(points)]
        points["value"] = values[: len(points)]
        found[as_text(name)] = points
    return {name: points for name, points in found.items() if len(points)}
