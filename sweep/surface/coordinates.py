"""An entry's space as numbers that a Gaussian process can measure distances in.

A point is a row with a coordinate for each setting. A number lies between 0 and 1, on the scale of
its range; listed numbers are evenly spaced, in their order of size. Any other choice is its
position in the list. A setting that is off is NaN.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine import Floats
from sweep.methods.method import Settings
from sweep.methods.settings import as_setting
from sweep.spec.dimensions import Choices, Dimension, Range
from sweep.spec.space import Space

_HAIR = 1e-3  # As a share of a range without steps: how far apart two neighbouring values are.


class RangeAxis:
    """A range, on its own scale."""

    is_ordered = True

    def __init__(self, varies: Range) -> None:
        self._range = varies
        self._low, self._high = varies.extremes()
        self._start = self._scaled(self._low)
        self._span = (self._scaled(self._high) - self._start) or 1.0

    def coordinate(self, value: Any) -> float:
        return float((self._scaled(value) - self._start) / self._span)

    def value(self, coordinate: float) -> Any:
        if not 0 < coordinate < 1:
            return self._high if coordinate >= 1 else self._low
        return self._range.nearest(float(self._unscaled(coordinate)))

    def snapped(self, coordinates: Floats) -> Floats:
        """The coordinates of the nearest values."""
        values = self._unscaled(np.clip(coordinates, 0, 1))
        if step := self._range.step:
            values = self._low + np.round((values - self._low) / step) * step
        snapped: Floats = (
            self._scaled(np.clip(values, self._low, self._high)) - self._start
        ) / self._span
        return np.round(snapped, 9)

    def spread(self, shares: Floats) -> Floats:
        """Uniform numbers as coordinates, with each value as likely as in `Range.draw`."""
        margin = (self._range.step or 0) / 2
        low, high = self.coordinate(self._low - margin), self.coordinate(self._high + margin)
        return self.snapped(low + (high - low) * shares)

    def levels(self, most: int) -> Floats:
        """Coordinates from end to end."""
        return np.unique(self.snapped(np.linspace(0, 1, most)))

    def around(self, coordinate: float) -> Floats:
        """A coordinate, and those of the values just below and above it."""
        offsets = np.array([-1, 0, 1])
        if step := self._range.step:
            values = np.clip(self.value(coordinate) + step * offsets, self._low, self._high)
            return self.snapped((self._scaled(values) - self._start) / self._span)
        return self.snapped(coordinate + _HAIR * offsets)

    def _scaled(self, values: Any) -> Any:
        return np.log(values) if self._range.log else values

    def _unscaled(self, coordinates: Any) -> Any:
        scaled = self._start + self._span * coordinates
        return np.exp(scaled) if self._range.log else scaled


class ChoiceAxis:
    """A list of choices. Numbers among them have an order, and other values have none."""

    def __init__(self, varies: Choices) -> None:
        self.is_ordered = all(type(value) in (int, float) for value in varies.values)
        self._values = sorted(varies.values) if self.is_ordered else list(varies.values)
        self._choices = varies
        self._last = len(self._values) - 1
        self._step = 1 / max(self._last, 1) if self.is_ordered else 1.0
        self._positions = {value: position for position, value in enumerate(self._values)}

    def coordinate(self, value: Any) -> float:
        return self._positions[self._choices.member(as_setting(value))] * self._step

    def value(self, coordinate: float) -> Any:
        return self._values[round(coordinate / self._step)]

    def snapped(self, coordinates: Floats) -> Floats:
        return np.clip(np.round(coordinates / self._step), 0, self._last) * self._step

    def spread(self, shares: Floats) -> Floats:
        return self.snapped(np.floor(shares * len(self._values)) * self._step)

    def levels(self, most: int) -> Floats:
        count = min(most, len(self._values)) if self.is_ordered else len(self._values)
        return np.unique(self.snapped(np.linspace(0, self._last * self._step, count)))


Axis = RangeAxis | ChoiceAxis


def _axis(varies: Dimension) -> Axis:
    return ChoiceAxis(varies) if isinstance(varies, Choices) else RangeAxis(varies)


def points_of(rows: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number the distinct rows. Returns where each first stands, and every row's number."""
    places = np.nan_to_num(rows, nan=-1)  # Settings that are off count as equal.
    _, firsts, point = np.unique(places, axis=0, return_index=True, return_inverse=True)
    return firsts, point


def distinct(rows: Floats) -> Floats:
    """Each row once, in the order given."""
    return rows[np.sort(points_of(rows)[0])]


class Coordinates:
    """Turns a space's points into rows and back."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.axes = {key: _axis(varies) for key, varies in space.dimensions.items()}
        self.columns = {key: column for column, key in enumerate(self.axes)}
        self.is_ordered = np.array([axis.is_ordered for axis in self.axes.values()], bool)

    def rows(self, points: Iterable[Settings]) -> Floats:
        table = [
            [axis.coordinate(p[key]) if key in p else math.nan for key, axis in self.axes.items()]
            for p in points
        ]
        return np.array(table, float).reshape(len(table), len(self.axes))

    def point(self, row: Floats) -> Settings:
        pairs = zip(self.axes.items(), row.tolist(), strict=True)
        return {key: axis.value(at) for (key, axis), at in pairs if not math.isnan(at)}

    def spread(self, shares: Floats) -> Floats:
        """Points of the unit cube as rows, with every setting on. `switched` turns some off."""
        pairs = zip(self.axes.values(), shares.T, strict=True)
        return np.column_stack([axis.spread(column) for axis, column in pairs])

    def latin_hypercube(self, count: int, rng: Generator) -> Floats:
        """Rows that cover each setting's range evenly, with every setting on."""
        strata = rng.permuted(np.tile(np.arange(count), (len(self.axes), 1)), axis=1).T
        return self.spread((strata + rng.random(strata.shape)) / count)

    def switched(self, rows: Floats) -> Floats:
        """The rows with NaN for each setting that is off."""
        rows = rows.copy()
        for key in self.space.switches_first:
            for switch, values in self.space.conditions.get(key, {}).items():
                on = self._has_one_of(rows[:, self.columns[switch]], switch, values)
                rows[~on, self.columns[key]] = math.nan
        return rows

    def near(self, rows: Floats, widths: Floats, rng: Generator) -> Floats:
        """A neighbour of each row. A number moves by about its width, and stops at an edge.

        Any other setting is drawn anew with that probability, as is one that has come on.
        """
        drawn = self.spread(rng.random(rows.shape))
        moved = rows + widths * rng.normal(size=rows.shape)
        redrawn = np.where(rng.random(rows.shape) < widths, drawn, rows)
        mixed = np.where(np.isnan(rows), drawn, np.where(self.is_ordered, moved, redrawn))
        pairs = zip(self.axes.values(), mixed.T, strict=True)
        return self.switched(np.column_stack([axis.snapped(column) for axis, column in pairs]))

    def _has_one_of(self, column: Floats, key: str, values: Dimension) -> NDArray[np.bool_]:
        axis = self.axes[key]
        levels = np.unique(column[~np.isnan(column)]).tolist()
        return np.isin(column, [at for at in levels if values.member(axis.value(at)) is not None])
