"""What a method has recorded, as the columns `metrics` and `series`."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

import engine
from sweep.errors import InputError
from sweep.methods.record import Metric, Outcome, PackedSeries

_EXAMPLE = 'series={"temperature": [(100, 0.9), (200, 0.5)]}'


def recorded_columns(series: Mapping[str, Any], single: Mapping[str, float]) -> Outcome:
    """From arrays of `engine.POINT`, and from figures that have only one value."""
    last = {**single, **{name: points.item(-1)[1] for name, points in series.items()}}
    columns = Outcome()
    if last:
        columns["metrics"] = [
            Metric(name=name, value=float(value) if math.isfinite(value) else None)
            for name, value in last.items()
        ]
    if series:
        columns["series"] = PackedSeries({name: each.tobytes() for name, each in series.items()})
    return columns


def columns_of_an_adapter(metrics: Any, series: Any) -> Outcome:
    """The same from what a user has put into `Fitted`, which may be anything."""
    for name, value in _by_name("metrics", metrics).items():
        if not isinstance(value, numbers.Real):
            advice = f". For several values write {_EXAMPLE}" if _is_several(value) else ""
            raise InputError(
                f"metrics must map names to numbers, and has {name!r}: {value!r:.50}{advice}"
            )
    every = {name: _points(name, given) for name, given in _by_name("series", series).items()}
    if twice := sorted(every.keys() & (metrics or {}).keys()):
        raise InputError(
            f"{twice[0]!r} is in both metrics and series. Leave it out of metrics, which gets the "
            "last value of each series."
        )
    thinned = {name: _thinned(points) for name, points in every.items() if len(points)}
    return recorded_columns(thinned, metrics or {})


def _is_several(value: Any) -> bool:
    return isinstance(value, list | tuple | Mapping | np.ndarray)


def _by_name(argument: str, given: Any) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(f"{argument} must be a dictionary by name, and is {given!r:.50}")
    for name in given:
        if not (isinstance(name, str) and name.isprintable()):
            raise InputError(f"the names in {argument} must be printable text, unlike {name!r:.50}")
    return given


def _points(name: str, given: Any) -> Any:
    """From pairs, from values by their evaluations, or from a series of the engine."""
    try:
        pairs = given.items() if isinstance(given, Mapping) else given
        table = np.array([(count, value) for count, value in pairs], float).reshape(-1, 2)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"the series {name!r} must have pairs of evaluations and a number, as in {_EXAMPLE}, "
            f"and is {given!r:.50}"
        ) from None
    counts, values = table.T
    is_count = (counts >= 0) & (counts < 2**63) & (counts == np.floor(counts))
    if not (is_count.all() and (np.diff(counts) >= 0).all()):
        raise InputError(
            f"in the series {name!r}, each pair must begin with the evaluations spent so far: "
            "whole numbers that never fall."
        )
    points = np.empty(len(table), engine.POINT)
    points["evaluations"], points["value"] = counts, values
    return points


def _thinned(points: Any) -> Any:
    """Evenly, with the first and the last."""
    places = np.linspace(0, len(points) - 1, min(len(points), engine.MOST_POINTS))
    return points[places.round().astype(int)]
