"""Interval arithmetic that finds formulas which may have a pole within the inputs' range.

It errs on the safe side: a formula that passes has no pole there, while some that fail have none.
"""

import math

import numpy as np

from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH
from engine.evaluation.interpreter import unary
from engine.evaluation.transcendental import power_of
from engine.trees.symbols import Symbol

_MARGIN = 0.15  # New data reach somewhat beyond the training rows.


def new_bounds(x: Floats, slots: int) -> Floats:
    """For each slot of a workspace, its lowest and highest value. NaN stands for a pole."""
    low, high = x.min(axis=0), x.max(axis=0)
    margin = _MARGIN * (high - low)
    bounds = np.zeros((slots, WIDTH))
    bounds[0] = 1
    # An input that keeps its sign in the data is not widened across 0.
    bounds[1 : 1 + len(low), 0] = np.maximum(low - margin, np.where(low > 0, low / 2, -np.inf))
    bounds[1 : 1 + len(low), 1] = np.minimum(high + margin, np.where(high < 0, high / 2, np.inf))
    return bounds


@kernel
def bound(steps: Records, bounds: Floats, leaves: int) -> None:
    """Do to the bounds what the interpreter does to the values. The first slots are `leaves`."""
    for step in steps:
        a, b = _weighted(bounds[step.left], step.left_weight)
        c, d = _weighted(bounds[step.right], step.right_weight)
        out = bounds[step.out]
        if not math.isfinite((a + b) + (c + d)):
            low, high = math.nan, math.nan
        elif step.symbol == Symbol.ADD:
            low, high = a + c, b + d
        elif step.symbol == Symbol.SUB:
            low, high = a - d, b - c
        elif step.symbol == Symbol.MUL:
            low, high = min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)
            # An input's square keeps its sign. Equal branches share a slot only while cached.
            if step.left == step.right < leaves:
                if step.left_weight * step.right_weight >= 0:
                    low = max(low, 0.0)
                else:
                    high = min(high, 0.0)
        elif step.symbol == Symbol.DIV:
            low, high = min(a / c, a / d, b / c, b / d), max(a / c, a / d, b / c, b / d)
            if c <= 0 <= d:
                low, high = math.nan, math.nan
        elif step.symbol == Symbol.POW:
            low, high = _bound_power(a, b, c, d)
        else:
            low, high = _bound_unary(step.symbol, out, a, b)
        out[0], out[1] = low, high


@inline
def _weighted(bounds: Floats, weight: float) -> tuple[float, float]:
    """The interval of a slot's values times a weight."""
    a, b = weight * bounds[0], weight * bounds[1]
    return (b, a) if weight < 0 else (a, b)


@inline
def _bound_power(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """The interval of a base in [a, b] to an exponent in [c, d], from its corners."""
    is_defined = a >= 0 or (c == d and c % 1 == 0)
    holds_zero = a <= 0 <= b
    if not is_defined or (holds_zero and c < 0):
        return math.nan, math.nan
    corners = power_of(a, c), power_of(a, d), power_of(b, c), power_of(b, d)
    return min(min(corners), 0.0) if holds_zero else min(corners), max(corners)


@inline
def _bound_unary(symbol: int, ends: Floats, a: float, b: float) -> tuple[float, float]:
    """The interval of a function's values on [a, b]. `ends` is room for one vector."""
    ends[0], ends[1], ends[2], ends[3] = a, b, a, b
    unary(symbol, ends, ends, 1.0)
    low, high = min(ends[0], ends[1]), max(ends[0], ends[1])
    if symbol == Symbol.SIN or symbol == Symbol.COS:  # Their slope is never above 1.
        return max((low + high - (b - a)) / 2, -1.0), min((low + high + (b - a)) / 2, 1.0)
    if symbol == Symbol.EXP or symbol == Symbol.TANH or not a <= 0 <= b:
        return low, high  # The function is monotonic there.
    if symbol == Symbol.SQRT or symbol == Symbol.ABS:
        return 0.0, high
    return math.nan, math.nan  # The logarithm's argument may be 0.
