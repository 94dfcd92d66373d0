"""The values to which a fitted constant may be snapped."""

import math
from bisect import bisect_left, bisect_right

_FRACTIONS = 1 / 2, 3 / 2, 5 / 2, 1 / 3, 2 / 3, 4 / 3, 1 / 4, 3 / 4
_COEFFICIENTS = sorted([*range(1, 11), *_FRACTIONS, math.pi / 2, math.pi, 2 * math.pi])
_EXPONENTS = sorted([*range(13), *_FRACTIONS, 7 / 2, 5 / 3])


def nearest_coefficient(value: float, tolerance: float) -> float | None:
    """The simplest such value within the tolerance, if there is one."""
    return _nearest(value, tolerance, _COEFFICIENTS)


def nearest_exponent(value: float, tolerance: float) -> float | None:
    return _nearest(value, tolerance, _EXPONENTS)


def _nearest(value: float, tolerance: float, simple: list[float]) -> float | None:
    size = abs(value)
    near = simple[bisect_left(simple, size - tolerance) : bisect_right(simple, size + tolerance)]
    if not near or not math.isfinite(size + tolerance):
        return None
    best = min(near, key=lambda each: (each % 1 != 0, each % 0.5 != 0, abs(size - each)))
    return math.copysign(best, value)
