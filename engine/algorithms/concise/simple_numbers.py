"""The values to which a fitted constant may be snapped."""

import math

_FRACTIONS = 1 / 2, 3 / 2, 5 / 2, 1 / 3, 2 / 3, 4 / 3, 1 / 4, 3 / 4
_COEFFICIENTS = *range(1, 11), *_FRACTIONS, math.pi / 2, math.pi, 2 * math.pi
_EXPONENTS = *range(13), *_FRACTIONS, 7 / 2, 5 / 3


def nearest_coefficient(value: float, tolerance: float) -> float | None:
    """The simplest such value within the tolerance, if there is one."""
    return _nearest(value, tolerance, _COEFFICIENTS)


def nearest_exponent(value: float, tolerance: float) -> float | None:
    return _nearest(value, tolerance, _EXPONENTS)


def _nearest(value: float, tolerance: float, simple: tuple[float, ...]) -> float | None:
    near = [each for each in simple if abs(abs(value) - each) <= tolerance]
    if not near:
        return None
    best = min(near, key=lambda each: (each % 1 != 0, each % 0.5 != 0, abs(abs(value) - each)))
    return math.copysign(best, value)
