"""The settings that an entry varies, and the points that they span."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, Self

from sweep.methods.method import Settings
from sweep.methods.settings import as_setting
from sweep.spec.definition import DimensionDefinition, EntryDefinition
from sweep.spec.dimensions import Choices, Dimension, from_definition

# When a setting is on: for each setting that switches it, the values that this must have.
Condition = dict[str, Dimension]

_MOST_LISTED = 200_000  # Points of a finite space that are worth going through one by one.


@dataclass(frozen=True)
class Space:
    """A point of it gives a value to each setting that is on, and leaves out those that are off."""

    dimensions: dict[str, Dimension]
    conditions: dict[str, Condition]  # Of the settings that are not always on.

    @classmethod
    def of(cls, entry: EntryDefinition) -> Self:
        """From a manifest, without the method's code."""

        def read(defined: dict[str, DimensionDefinition]) -> dict[str, Dimension]:
            return {key: from_definition(each) for key, each in defined.items()}

        return cls(read(entry["space"]), {key: read(each) for key, each in entry["when"].items()})

    @cached_property
    def switches_first(self) -> list[str]:
        """The settings, each after those that switch it."""
        graph = {key: self.conditions.get(key, {}) for key in self.dimensions}
        order = list(TopologicalSorter(graph).static_order())
        return order if self.conditions else list(self.dimensions)

    def is_on(self, key: str, point: Settings) -> bool:
        """`point` holds the values of the switches that are themselves on."""
        return all(
            switch in point and values.member(point[switch]) is not None
            for switch, values in self.conditions.get(key, {}).items()
        )

    def active(self, values: Settings) -> Settings:
        """These values, without those of the settings that are off."""
        point = dict(values)
        for key in self.switches_first:
            if not self.is_on(key, point):
                point.pop(key, None)
        return point

    @cached_property
    def size(self) -> float:
        """The number of points, possible or not. With too many switches, an upper bound."""
        switches = {switch for condition in self.conditions.values() for switch in condition}
        if self._combinations(switches) > _MOST_LISTED:
            return self._combinations(self.dimensions)
        others = self.dimensions.keys() - switches
        keys = [key for key in self.switches_first if key in switches]
        return sum(
            self._combinations(key for key in others if self.is_on(key, point))
            for point in self._product(keys, lambda varies: varies.points())
        )

    @property
    def has_only_choices(self) -> bool:
        return all(isinstance(varies, Choices) for varies in self.dimensions.values())

    @property
    def can_be_listed(self) -> bool:
        return self.size <= _MOST_LISTED

    def points(self) -> Iterator[Settings]:
        """Every point, or none where there are too many to list."""
        if self.can_be_listed:
            yield from self._product(self.switches_first, lambda varies: varies.points())

    def corners(self) -> Iterator[Settings]:
        return self._product(self.switches_first, lambda varies: varies.extremes())

    def draw(self, rng: random.Random) -> Settings:
        return self.active({key: varies.draw(rng) for key, varies in self.dimensions.items()})

    def locate(self, settings: Settings) -> Settings | None:
        """The point that agrees with these settings, or None where they lie outside."""
        members = {key: varies.member(settings[key]) for key, varies in self.dimensions.items()}
        point = self.active(members)
        return None if None in point.values() else point

    def holds(self, varied: Settings) -> bool:
        """Whether a row's varied settings are a point of the space."""
        return all(
            key in self.dimensions and self.dimensions[key].member(as_setting(value)) is not None
            for key, value in varied.items()
        )

    def definition(self) -> dict[str, DimensionDefinition]:
        return {key: varies.definition() for key, varies in self.dimensions.items()}

    def when_definition(self) -> dict[str, dict[str, DimensionDefinition]]:
        return {
            key: {switch: values.definition() for switch, values in condition.items()}
            for key, condition in self.conditions.items()
        }

    def _combinations(self, keys: Iterable[str]) -> float:
        return math.prod(float(self.dimensions[key].size) for key in keys)

    def _product(
        self, keys: list[str], values_of: Callable[[Dimension], Iterable[Any]]
    ) -> Iterator[Settings]:
        """Each combination of these settings' values. The last setting changes fastest."""
        axes: dict[str, list[Any]] = {}

        def extended(point: Settings, rest: list[str]) -> Iterator[Settings]:
            rest = list(itertools.dropwhile(lambda key: not self.is_on(key, point), rest))
            if not rest:
                yield point
                return
            key = rest[0]
            if key not in axes:
                axes[key] = list(values_of(self.dimensions[key]))
            for value in axes[key]:
                yield from extended(point | {key: value}, rest[1:])

        return extended({}, keys)
