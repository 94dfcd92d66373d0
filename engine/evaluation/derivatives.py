"""The chain rule at one node, for reverse-mode differentiation of a tree.

Where a protection applies, at a divisor or an argument of exactly 0, the derivative is 0.
"""

from engine.compiler.arrays import Floats
from engine.compiler.jit import kernel
from engine.compiler.simd import WIDTH, broadcast, if_zero, load, store
from engine.compiler.switch import switch
from engine.evaluation.interpreter import unary
from engine.functions.table import BINARY, UNARY
from engine.trees.symbols import is_binary

_slope = switch({symbol: function.slope for symbol, function in UNARY.items()})
_first_slope = switch({symbol: function.first_slope for symbol, function in BINARY.items()})
_second_slope = switch({symbol: function.second_slope for symbol, function in BINARY.items()})
_BREAKING_AT_ZERO = tuple(symbol for symbol, function in UNARY.items() if function.breaks_at_zero)


@kernel
def chain_rule(
    symbol: int, first: bool, left: Floats, right: Floats, above: Floats, out: Floats
) -> None:
    """Pass the gradient `above` a node down to its `first` child, or else to its second.

    `left` and `right` are the children's outputs. A unary function uses `right` as scratch.
    """
    if is_binary(symbol):
        for i in range(0, len(out), WIDTH):
            g, a, b = load(above, i), load(left, i), load(right, i)
            below = _first_slope(symbol, g, a, b) if first else _second_slope(symbol, g, a, b)
            store(out, i, below)
        return
    unary(symbol, right, left, 1.0)
    breaks_at_zero = symbol in _BREAKING_AT_ZERO
    for i in range(0, len(out), WIDTH):
        x = load(left, i)
        slope = _slope(symbol, x, load(right, i))
        if breaks_at_zero:
            slope = if_zero(x, broadcast(0.0), slope)
        store(out, i, load(above, i) * slope)
