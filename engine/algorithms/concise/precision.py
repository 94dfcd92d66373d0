"""What a table's own numbers show of their errors: how they were rounded, and differenced.

Such errors are no random noise. Rounding is larger in some rows than in others, and the error of a
difference is a smooth function of the inputs. Further terms can fit both, with great significance.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.algorithms.concise.heuristics import Reading
from engine.compiler.arrays import Floats

_FULL_DIGITS = 14  # With as many, a number has all the precision that a formula's value has.
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(-307, 309)])
_SINGLE_DIGITS = 7  # About what single precision holds.


class Rounding(NamedTuple):
    """How far a column's values may be from the true ones."""

    digits: int  # The most significant digits that a value has,
    decimals: int  # and the most decimals.
    is_single: bool = False  # Whether it is single precision that limits them.

    def half_steps(self, values: Floats) -> Floats:
        """The most that rounding has changed each value."""
        if self.is_single:
            return np.asarray(np.spacing(np.abs(values).astype(np.float32)) / 2, float)
        above = _POWERS_OF_TEN[np.searchsorted(_POWERS_OF_TEN[:-1], np.abs(values), "right")]
        return np.asarray(np.maximum(above / 10**self.digits, float(f"1e{-self.decimals}")) / 2)

    def is_as_long_as(self, other: "Rounding") -> bool:
        return self.digits >= other.digits or self.decimals >= other.decimals

    def shifted(self, values: Floats) -> "Rounding":
        """That of a copy of these values from which an origin was taken. It keeps the decimals."""
        step = 2 * float(self.half_steps(values).max())
        return Rounding(_FULL_DIGITS, decimals=-Decimal(repr(step)).adjusted())


def fine_rounding(values: Floats) -> Rounding | None:
    """How a column was rounded, unless it has full precision or only a few digits."""
    some = values[:: math.ceil(len(values) / Reading.ROWS)]
    numbers = [Decimal(repr(value)).normalize().as_tuple() for value in some.tolist()]
    digits = max(len(number.digits) for number in numbers)
    rounding = Rounding(digits, decimals=max(-int(number.exponent) for number in numbers))
    with np.errstate(over="ignore", invalid="ignore"):
        if digits >= _FULL_DIGITS:
            if not np.array_equal(some.astype(np.float32), some):
                return None
            rounding = Rounding(_SINGLE_DIGITS, rounding.decimals, is_single=True)
        is_fine = 2 * np.median(rounding.half_steps(some)) < Reading.FINE_ROUNDING * some.std()
    return rounding if is_fine else None


@dataclass(frozen=True)
class Precision:
    """How the target and each of a formula's columns were rounded, where that was finely."""

    target: Rounding | None = None
    inputs: tuple[Rounding | None, ...] = ()

    @classmethod
    def of(cls, x: Floats, y: Floats, shifted: list[int]) -> "Precision":
        """`shifted` are the inputs that have a copy from which an origin was taken."""
        target = fine_rounding(y)
        if target is None:
            return cls()
        # An input with fewer digits than the target was not rounded with it, and so may be exact.
        roundings = map(fine_rounding, x.T)
        inputs = [each if each and each.is_as_long_as(target) else None for each in roundings]
        for variable in shifted:
            original = inputs[variable]
            inputs.append(original and original.shifted(x[:, variable]))
        return cls(target, tuple(inputs))


class _Stencil(NamedTuple):
    """A finite difference, by the weights of the row before, the row itself and the row after."""

    difference: tuple[float, float, float]  # Of the differenced column, up to a factor.
    error: tuple[float, float, float]  # Of the result: the first terms of Taylor's series.


_STENCILS = (
    _Stencil((-1, 0, 1), (1 / 6, -2 / 6, 1 / 6)),  # Central.
    _Stencil((0, -1, 1), (-1 / 3, 1 / 6, 1 / 6)),  # Forward.
    _Stencil((-1, 1, 0), (1 / 6, 1 / 6, -1 / 3)),  # Backward.
    _Stencil((1, -2, 1), (1 / 12, -2 / 12, 1 / 12)),  # The second derivative.
)


@np.errstate(all="ignore")
def truncation_errors(x: Floats, y: Floats) -> Floats | None:
    """Each row's error, if the target is a finite difference of an input over equal steps.

    It is NaN where it is not known, as at the ends of each series in the table.
    """
    if len(y) < Reading.FEWEST_DIFFERENCES + 2:
        return None
    head = slice(Reading.ROWS)
    for stencil in _STENCILS:
        errors = _applied(stencil.error, y)
        tolerance = Reading.DIFFERENCE_MATCH * np.median(np.abs(errors[head]))
        for column in x.T:
            differences = _applied(stencil.difference, column[head])
            ratios = y[head][1:-1][differences != 0] / differences[differences != 0]
            if len(ratios) < Reading.FEWEST_DIFFERENCES:
                continue
            factor = np.median(ratios)
            if np.median(np.abs(y[head][1:-1] - factor * differences)) < tolerance:
                misses = np.abs(y[1:-1] - factor * _applied(stencil.difference, column))
                return _where_known(errors, misses < tolerance)
    return None


def _applied(weights: tuple[float, float, float], values: Floats) -> Floats:
    """For all rows but the first and the last."""
    return weights[0] * values[:-2] + weights[1] * values[1:-1] + weights[2] * values[2:]


def _where_known(errors: Floats, is_difference: NDArray[np.bool_]) -> Floats:
    """A row's error is known if it and both of its neighbours are such differences."""
    rows = np.pad(is_difference, 1)
    is_known = rows[:-2] & rows[1:-1] & rows[2:]
    return np.pad(np.where(is_known, errors, np.nan), 1, constant_values=np.nan)
