"""The values that a varied setting may take."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sweep.errors import InputError
from sweep.methods.settings import Setting, as_setting
from sweep.spec.definition import DimensionDefinition
from sweep.spec.document import ChoiceKeys, RangeKeys, validated

_STEP_LIMIT = 1e15  # With more, neighbouring values would be the same float.


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    @property
    def size(self) -> float:
        return len(self.values)

    def points(self) -> Sequence[Any]:
        return self.values

    def extremes(self) -> Sequence[Any]:
        return self.values

    def draw(self, rng: random.Random) -> Any:
        return self.values[int(rng.random() * len(self.values))]

    def member(self, value: Any) -> Any:
        """The choice that is this value, or None. Functions and constants come in any order."""
        if value in self.values:
            return value
        if not isinstance(value, tuple):
            return None
        return next((choice for choice in self.values if set(choice) == set(value)), None)

    def definition(self) -> DimensionDefinition:
        return list(self.values)


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool
    step: float | None  # None where every float between the ends is allowed.

    @property
    def size(self) -> float:
        if self.step is None:
            return 1 if self.low == self.high else math.inf
        return int((_exact(self.high) - _exact(self.low)) / _exact(self.step)) + 1

    def point(self, index: int) -> float:
        """Computed in decimals, so that the third step of 0.1 is 0.3."""
        return type(self.low)(_exact(self.low) + index * _exact(self.step or 0))

    def points(self) -> Sequence[float]:
        return [self.point(index) for index in range(int(self.size))]

    def extremes(self) -> Sequence[float]:
        return self.low, self.nearest(self.high)

    def nearest(self, value: float) -> float:
        if self.step is None:
            return min(max(float(f"{value:.6g}"), self.low), self.high) if self._wide else value
        return self.point(min(max(round((value - self.low) / self.step), 0), int(self.size) - 1))

    @property
    def _wide(self) -> bool:
        """Whether six digits, which read well and hide the CPU's rounding, are fine enough."""
        return self.high - self.low > 1e-3 * max(abs(self.low), abs(self.high))

    def draw(self, rng: random.Random) -> float:
        margin = (self.step or 0) / 2
        low, high = self.low - margin, self.extremes()[1] + margin
        share = rng.random()
        return self.nearest(low * (high / low) ** share if self.log else low + (high - low) * share)

    def member(self, value: Any) -> Any:
        """The value if it lies in the range, and else None."""
        if not isinstance(value, int | float) or not self.low <= value <= self.high:
            return None
        return value if self.step is None or self.nearest(value) == value else None

    def definition(self) -> DimensionDefinition:
        return {"low": self.low, "high": self.high, "log": self.log, "step": self.step}


Dimension = Choices | Range


def _exact(number: float) -> Decimal:
    return Decimal(repr(number))


def from_definition(defined: DimensionDefinition) -> Dimension:
    if isinstance(defined, dict):
        return Range(**defined)
    return Choices(tuple(map(as_setting, defined)))


def dimension(setting: Setting, value: Any) -> Dimension | None:
    """What a value in the sweep file varies over, or None where it fixes the setting."""
    if isinstance(value, dict) and "choices" in value:
        choices = validated(ChoiceKeys, value).choices
        return dimension(setting, choices) or dimension(setting, [choices])
    if isinstance(value, dict) and value.keys() == {"when"}:
        raise InputError("give choices, or low and high, as in: { choices = [5], when = ... }")
    if isinstance(value, dict):
        return _range(setting, validated(RangeKeys, value))
    if not isinstance(value, list):
        return None
    if setting.is_list and not any(isinstance(item, list) for item in value):
        return None
    values = tuple(map(setting.convert, value))
    if not values:
        raise InputError("the list of choices is empty. Give at least one.")
    if len(set(values)) < len(values):
        repeated = Counter(values).most_common(1)[0][0]
        raise InputError(f"the choice {repeated!r} is listed twice. List each once.")
    return Choices(values)


def _range(setting: Setting, keys: RangeKeys) -> Range:
    if setting.is_list or setting.item not in (int, float):
        raise InputError("only a number can have a range. List the choices instead.")
    low, high = setting.convert(keys.low), setting.convert(keys.high)
    step = None if keys.step is None else setting.scalar(keys.step)
    if low > high:
        raise InputError(f"low ({low}) is above high ({high}). Swap them.")
    if keys.log and low <= 0:
        raise InputError(f"a log range needs low above 0, not {low}. Raise low or drop log.")
    if step is not None and not 0 < step < math.inf:
        raise InputError(f"step must be above 0, not {step}.")
    if keys.log and step is not None and (setting.item is float or step != 1):
        raise InputError("a range cannot have both log and step. Drop one, or list the values.")
    if step is not None and low < high < low + step * (1 - 1e-9):
        raise InputError(f"step ({step}) is wider than the range, which leaves only {low}.")
    if math.isinf(high / low if keys.log else high - low):
        raise InputError(f"the range from {low} to {high} is too wide to draw from. Narrow it.")
    if step is not None and (high - low) / step > _STEP_LIMIT:
        raise InputError(f"step ({step}) makes over {_STEP_LIMIT:.0e} values. Raise it or drop it.")
    return Range(low, high, keys.log, step or (1 if setting.item is int else None))
