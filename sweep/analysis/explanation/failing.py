"""The regions in which an entry's runs fail, as values of its settings and in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sweep.spec.dimensions import Range
from sweep.surface.coordinates import Coordinates
from sweep.surface.regions import Region, Tally
from sweep.text.phrases import count, listed, setting_text

_MOST_CHOICES = 8
_DIGITS = 6  # Of a bound. It lies on a trial, and must stay apart from the plateau's end.


@dataclass(frozen=True)
class Failing:
    """A region in which runs fail."""

    where: dict[str, list[Any]]  # By setting: a range's two ends, or choices.
    words: str  # The same, as in "solver=fast and x ≥ 0.8".
    runs: int
    failed: int
    nearest_that_ran: list[Any]  # Beside a stretch of one range in which all runs fail.

    @property
    def sentence(self) -> str:
        share = f"{self.failed:,} of" if self.failed < self.runs or self.runs == 1 else "all"
        text = f"With {self.words}, {share} {count(self.runs, 'run')} failed."
        if nearest := " or ".join(map(_number_text, self.nearest_that_ran)):
            text += f" The nearest value that ran is {nearest}."
        return text


def describe(region: Region, coordinates: Coordinates, tally: Tally) -> Failing:
    where, phrases, nearest = {}, [], []
    for key, column in coordinates.columns.items():
        if not region.is_bounded[column]:
            continue
        axis, varies = coordinates.axes[key], coordinates.space.dimensions[key]
        low, high = region.low[column], region.high[column]
        if isinstance(varies, Range):
            where[key] = [axis.value(low), axis.value(high)]
            phrases.append(f"{key} {_stretch_text(where[key], low, high)}")
            nearest = [axis.value(level) for level in _nearest_that_ran(region, column, tally)]
        else:
            levels = axis.levels(len(varies.values))
            is_within = np.isclose(np.clip(levels, low, high), levels)
            where[key] = [axis.value(level) for level in levels[is_within]]
            phrases.append(f"{key}={_choices_text(where[key])}")
    inside = tally.only(region.holds(tally.rows))
    runs, failed = int(inside.runs.sum()), int(inside.failed.sum())
    is_cliff = len(where) == 1 and failed == runs
    return Failing(where, listed(phrases), runs, failed, nearest if is_cliff else [])


def _nearest_that_ran(region: Region, column: int, tally: Tally) -> list[float]:
    """On each side of the region. The true border lies between that coordinate and the bound."""
    levels = tally.rows[tally.failed < tally.runs, column]
    below = levels[levels < region.low[column]].max(initial=-np.inf)
    above = levels[levels > region.high[column]].min(initial=np.inf)
    return [level for level in (below, above) if np.isfinite(level)]


def _stretch_text(ends: list[Any], low: float, high: float) -> str:
    first, last = map(_number_text, ends)
    if np.isinf(high):
        return f"≥ {first}"
    if np.isinf(low):
        return f"≤ {last}"
    return f"at {first}" if first == last else f"from {first} to {last}"


def _number_text(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.{_DIGITS}g}"


def _choices_text(choices: list[Any]) -> str:
    if len(choices) > _MOST_CHOICES:  # Only numbers, which have an order, share a region.
        return f"{choices[0]} to {choices[-1]}"
    return " or ".join(map(setting_text, choices))
