"""The chain rule at one node, for reverse-mode differentiation of a tree.

Where a protection applies, at a divisor or an argument of exactly 0, the derivative is 0.
"""

from collections.abc import Callable

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, broadcast, if_zero, load, store
from engine.compiler.switch import switch
from engine.functions.record import Binary, Unary
from engine.functions.table import BINARY, UNARY


def _unary_loop(function: Unary) -> Callable[..., None]:
    value, slope, breaks_at_zero = function.value, function.slope, function.breaks_at_zero

    @inline
    def loop(first: bool, left: Floats, right: Floats, above: Floats, out: Floats) -> None:
        for i in range(0, len(out), WIDTH):
            x = load(left, i)
            derivative = slope(x, value(x))
            if breaks_at_zero:
                derivative = if_zero(x, broadcast(0.0), derivative)
            store(out, i, load(above, i) * derivative)

    return loop


def _binary_loop(function: Binary) -> Callable[..., None]:
    first_slope, second_slope = function.first_slope, function.second_slope

    @inline
    def loop(first: bool, left: Floats, right: Floats, above: Floats, out: Floats) -> None:
        for i in range(0, len(out), WIDTH):
            g, a, b = load(above, i), load(left, i), load(right, i)
            store(out, i, first_slope(g, a, b) if first else second_slope(g, a, b))

    return loop


_loops = switch(
    {symbol: _unary_loop(each) for symbol, each in UNARY.items()}
    | {symbol: _binary_loop(each) for symbol, each in BINARY.items()}
)


@kernel
def chain_rule(
    symbol: int, first: bool, left: Floats, right: Floats, above: Floats, out: Floats
) -> None:
    """Pass the gradient `above` a node down to its `first` child, or else to its second.

    `left` and `right` are the children's outputs.
    """
    _loops(symbol, first, left, right, above, out)
