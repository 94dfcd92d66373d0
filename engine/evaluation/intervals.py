"""Interval arithmetic that finds formulas which may have a pole within the inputs' range.

It errs on the safe side: a formula that passes has no pole there, while some that fail have none.
"""

import math

import numpy as np

from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH
from engine.compiler.switch import switch
from engine.evaluation.interpreter import unary
from engine.functions.ranges import POLE, Interval
from engine.functions.table import TABLE
from engine.trees.symbols import Symbol, is_binary

_MARGIN = 0.15  # New data reach somewhat beyond the training rows.

_interval = switch({symbol: function.interval for symbol, function in TABLE.items()})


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
            low, high = POLE
        elif is_binary(step.symbol):
            low, high = _interval(step.symbol, a, b, c, d)
            # An input's square keeps its sign. Equal branches share a slot only while cached.
            if step.symbol == Symbol.MUL and step.left == step.right < leaves:
                if step.left_weight * step.right_weight >= 0:
                    low = max(low, 0.0)
                else:
                    high = min(high, 0.0)
        else:
            out[0], out[1], out[2], out[3] = a, b, a, b
            unary(step.symbol, out, out, 1.0)
            low, high = _interval(step.symbol, a, b, out[0], out[1])
        out[0], out[1] = low, high


@inline
def _weighted(bounds: Floats, weight: float) -> Interval:
    """The interval of a slot's values times a weight."""
    a, b = weight * bounds[0], weight * bounds[1]
    return (b, a) if weight < 0 else (a, b)
