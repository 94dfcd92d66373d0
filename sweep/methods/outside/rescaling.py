"""Other units for data that single precision cannot hold, and the way back for a model.

A column of ordinary numbers is left exactly as it is, so that a method runs on it as it does alone.
"""

import math
import re
from typing import NamedTuple, Self

import numpy as np

import engine
from sweep.methods.adapting import Predict

# Single precision spans 1e-38 to 1e38. In this range, the square of a product of three values fits.
_ORDINARY_SIZES = 1e-4, 1e6
# It has seven digits. A column this many spreads away from 0 has only four left for its variation.
_FARTHEST_FROM_ZERO = 1000


class Unit(NamedTuple):
    """A column's values are `origin + size * rescaled`.

    The size is a number that merges with a formula's own, and so adds no node. An origin can add
    some, so a column has one only where it would lose its digits.
    """

    origin: float
    size: float

    @classmethod
    def of(cls, column: engine.Floats) -> Self:
        low, high = float(column.min()), float(column.max())
        is_far = 0 < _FARTHEST_FROM_ZERO * (high - low) < min(abs(low), abs(high))
        origin = (low + high) / 2 if is_far else 0.0
        largest = max(abs(low - origin), abs(high - origin))
        is_ordinary = largest == 0 or _ORDINARY_SIZES[0] <= largest <= _ORDINARY_SIZES[1]
        if is_ordinary and not is_far:
            return cls(0.0, 1.0)
        return cls(origin, 10.0 ** math.floor(math.log10(largest)))

    def rescaled(self, values: engine.Floats) -> engine.Floats:
        return (values - self.origin) / self.size

    def restored(self, rescaled: engine.Floats) -> engine.Floats:
        return np.asarray(rescaled, np.float64) * self.size + self.origin

    def rescaled_text(self, name: str) -> str:
        shifted = f"({name} - {self.origin!r})" if self.origin else name
        return shifted if self.size == 1 else f"({shifted} / {self.size!r})"

    def restored_text(self, formula: str) -> str:
        scaled = formula if self.size == 1 else f"{self.size!r} * ({formula})"
        return f"{scaled} + {self.origin!r}" if self.origin else scaled


class Rescaling:
    """A unit for each input and for the target, chosen from the training rows."""

    def __init__(self, x: engine.Floats, y: engine.Floats) -> None:
        self._inputs = [Unit.of(column) for column in x.T]
        self.target = Unit.of(y)

    def inputs(self, x: engine.Floats) -> engine.Floats:
        columns = zip(self._inputs, x.T, strict=True)
        return np.column_stack([unit.rescaled(column) for unit, column in columns])

    def restored_model(self, predict: Predict) -> Predict:
        """A model of the rescaled data, as one of the data as given."""
        return lambda x: self.target.restored(predict(self.inputs(x)))

    def restored_formula(self, formula: str) -> str:
        """The same for its formula over x0, x1, ..."""

        def rescaled_input(found: re.Match[str]) -> str:
            return self._inputs[int(found[1])].rescaled_text(found[0])

        return self.target.restored_text(re.sub(r"\bx(\d+)\b", rescaled_input, formula))
