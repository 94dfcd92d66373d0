"""The settings that an entry varies, and the points that they span."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sweep.methods.method import Settings
from sweep.spec.definition import DimensionDefinition
from sweep.spec.dimensions import Choices, Dimension

_MOST_LISTED = 200_000  # Points of a finite space that are worth going through one by one.


@dataclass(frozen=True)
class Space:
    """A point of it gives a value to each of its active settings, which are its `dimensions`."""

    dimensions: dict[str, Dimension]

    @property
    def size(self) -> float:
        return math.prod(float(varies.size) for varies in self.dimensions.values())

    @property
    def has_only_choices(self) -> bool:
        return all(isinstance(varies, Choices) for varies in self.dimensions.values())

    @property
    def can_be_listed(self) -> bool:
        return self.size <= _MOST_LISTED

    def points(self) -> Iterator[Settings]:
        """Every point, or none where there are too many to list."""
        if self.can_be_listed:
            yield from self._product(varies.points() for varies in self.dimensions.values())

    def corners(self) -> Iterator[Settings]:
        return self._product(varies.extremes() for varies in self.dimensions.values())

    def draw(self, rng: random.Random) -> Settings:
        return {key: varies.draw(rng) for key, varies in self.dimensions.items()}

    def locate(self, settings: Settings) -> Settings | None:
        """The point that agrees with these settings, or None where they lie outside."""
        point = {key: varies.member(settings[key]) for key, varies in self.dimensions.items()}
        return None if None in point.values() else point

    def definition(self) -> dict[str, DimensionDefinition]:
        return {key: varies.definition() for key, varies in self.dimensions.items()}

    def _product(self, axes: Iterable[Iterable[Any]]) -> Iterator[Settings]:
        for values in itertools.product(*axes):
            yield dict(zip(self.dimensions, values, strict=True))
