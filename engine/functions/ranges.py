"""Rules for the interval of a function's values. They may give too wide a one, never too narrow.

A unary rule gets an argument in [a, b] and the values at both ends. A binary one gets arguments in
[a, b] and [c, d].
"""

import math

from engine.compiler.jit import inline
from engine.functions.transcendental import power_of

Interval = tuple[float, float]
POLE = math.nan, math.nan  # Stands for values that may be infinite or undefined.


@inline
def monotonic(a: float, b: float, at_a: float, at_b: float) -> Interval:
    return POLE if math.isnan(at_a) or math.isnan(at_b) else (min(at_a, at_b), max(at_a, at_b))


@inline
def least_at_zero(a: float, b: float, at_a: float, at_b: float) -> Interval:
    """For a function that is 0 at 0, and rises to both sides."""
    return 0.0 if a <= 0 <= b else min(at_a, at_b), max(at_a, at_b)


@inline
def pole_at_zero(a: float, b: float, at_a: float, at_b: float) -> Interval:
    return POLE if a <= 0 <= b else monotonic(a, b, at_a, at_b)


@inline
def wave(a: float, b: float, at_a: float, at_b: float) -> Interval:
    """For a function whose values and slopes lie between -1 and 1."""
    return max((at_a + at_b - (b - a)) / 2, -1.0), min((at_a + at_b + (b - a)) / 2, 1.0)


@inline
def rising_between_poles(a: float, b: float, at_a: float, at_b: float) -> Interval:
    """For a period of π. Within less than that, the ends are in order unless a pole is between."""
    return (at_a, at_b) if b - a < 3.14 and at_a <= at_b else POLE


@inline
def product(a: float, b: float, c: float, d: float) -> Interval:
    return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)


@inline
def quotient(a: float, b: float, c: float, d: float) -> Interval:
    if c <= 0 <= d:
        return POLE
    return min(a / c, a / d, b / c, b / d), max(a / c, a / d, b / c, b / d)


@inline
def power(a: float, b: float, c: float, d: float) -> Interval:
    is_defined = a >= 0 or (c == d and c % 1 == 0)
    holds_zero = a <= 0 <= b
    if not is_defined or (holds_zero and c < 0):
        return POLE
    corners = power_of(a, c), power_of(a, d), power_of(b, c), power_of(b, d)
    return min(min(corners), 0.0) if holds_zero else min(corners), max(corners)
