"""The derivative of each function, for reverse-mode differentiation of a tree.

Where a protection applies, at a divisor or an argument of exactly 0, the derivative is 0.
"""

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline
from engine.compiler.simd import WIDTH, broadcast, if_less, if_zero, load, store
from engine.evaluation.interpreter import unary
from engine.evaluation.transcendental import log_of, power_of
from engine.trees.symbols import Symbol, is_binary


@inline
def chain_rule(
    symbol: int, first: bool, left: Floats, right: Floats, above: Floats, out: Floats
) -> None:
    """Pass the gradient `above` a node down to its `first` child, or else to its second.

    `left` and `right` are the children's outputs. A unary function uses `right` as scratch.
    """
    if symbol == Symbol.POW:
        _power_chain_rule(first, left, right, above, out)
    elif is_binary(symbol):
        _binary_chain_rule(symbol, first, left, right, above, out)
    else:
        _unary_chain_rule(symbol, left, right, above, out)


@inline
def _power_chain_rule(first: bool, left: Floats, right: Floats, above: Floats, out: Floats) -> None:
    for i in range(len(out)):
        a = left[i]
        b = right[i]
        derivative = power_of(a, b) * (b / a if first else log_of(a))
        out[i] = above[i] * derivative if a != 0 else 0.0


@inline
def _binary_chain_rule(
    symbol: int, first: bool, left: Floats, right: Floats, above: Floats, out: Floats
) -> None:
    zero = broadcast(0.0)
    for i in range(0, len(out), WIDTH):
        a = load(left, i)
        b = load(right, i)
        if symbol == Symbol.ADD:
            derivative = broadcast(1.0)
        elif symbol == Symbol.SUB:
            derivative = broadcast(1.0 if first else -1.0)
        elif symbol == Symbol.MUL:
            derivative = b if first else a
        elif first:  # Division, by its numerator.
            derivative = if_zero(b, zero, 1.0 / b)
        else:  # Division, by its divisor.
            derivative = if_zero(b, zero, (zero - a) / (b * b))
        store(out, i, load(above, i) * derivative)


@inline
def _unary_chain_rule(
    symbol: int, argument: Floats, scratch: Floats, above: Floats, out: Floats
) -> None:
    # Most derivatives need a function's values, which are computed for the whole row first.
    if symbol == Symbol.SIN:
        unary(Symbol.COS, scratch, argument, 1.0)
    elif symbol == Symbol.COS:
        unary(Symbol.SIN, scratch, argument, 1.0)
    elif symbol == Symbol.EXP or symbol == Symbol.SQRT or symbol == Symbol.TANH:
        unary(symbol, scratch, argument, 1.0)

    zero = broadcast(0.0)
    for i in range(0, len(out), WIDTH):
        a = load(argument, i)
        value = load(scratch, i)
        if symbol == Symbol.SIN or symbol == Symbol.EXP:  # cos a, and exp a
            derivative = value
        elif symbol == Symbol.COS:  # -sin a
            derivative = zero - value
        elif symbol == Symbol.LOG:  # 1 / a
            derivative = if_zero(a, zero, 1.0 / a)
        elif symbol == Symbol.TANH:  # 1 - tanh² a
            derivative = 1.0 - value * value
        elif symbol == Symbol.ABS:  # The sign of a
            derivative = if_zero(a, zero, if_less(a, 0.0, broadcast(-1.0), broadcast(1.0)))
        else:  # √|a| / 2a
            derivative = if_zero(a, zero, 0.5 * value / a)
        store(out, i, load(above, i) * derivative)
