"""Runs a list of steps, each one operator applied to whole rows of numbers."""

from engine.compiler.arrays import Floats, Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, broadcast, if_zero, load, square_root, store
from engine.evaluation.transcendental import (
    exponential,
    hyperbolic_tangent,
    logarithm,
    power_of,
    sine,
)
from engine.trees.symbols import Symbol

# outputs[out] = symbol(left_weight * outputs[left], right_weight * outputs[right]).
# With the weights a leaf needs no step: it is a multiple of an input, or of a row of ones.
STEP = record(symbol="i4", out="i4", left="i4", right="i4", left_weight="f8", right_weight="f8")

_BLOCK = 512  # Data rows taken through all steps at once, so that results stay in the CPU's cache.


@inline
def effort_of(symbol: int) -> int:
    """About how long a step takes, where an addition takes 1."""
    if symbol < Symbol.DIV:
        return 1
    return 3 if symbol == Symbol.DIV else 12


@inline
def execute(steps: Records, outputs: Floats, passing: tuple[int, int]) -> None:
    """Carry out the steps in order, on every row of the data.

    The slots in the range `passing` hold only values that a later one of these steps uses up.
    """
    for start in range(0, outputs.shape[1], _BLOCK):
        rows = min(_BLOCK, outputs.shape[1] - start)
        for step in steps:
            symbol = step.symbol
            out, to = outputs[step.out], _place(step.out, start, passing)
            v, a, at = step.left_weight, outputs[step.left], _place(step.left, start, passing)
            w, b, bt = step.right_weight, outputs[step.right], _place(step.right, start, passing)
            if symbol == Symbol.ADD or symbol == Symbol.SUB:  # One case less for the CPU to guess.
                w = w if symbol == Symbol.ADD else -w
                for i in range(0, rows, WIDTH):
                    store(out, to + i, v * load(a, at + i) + w * load(b, bt + i))
            elif symbol == Symbol.MUL:
                for i in range(0, rows, WIDTH):
                    store(out, to + i, (v * load(a, at + i)) * (w * load(b, bt + i)))
            elif symbol == Symbol.DIV:
                for i in range(0, rows, WIDTH):
                    divisor = w * load(b, bt + i)
                    quotient = (v * load(a, at + i)) / divisor
                    store(out, to + i, if_zero(divisor, broadcast(1.0), quotient))
            elif symbol == Symbol.POW:
                for i in range(rows):
                    out[to + i] = power_of(v * a[at + i], w * b[bt + i])
            else:
                unary(symbol, out[to : to + rows], a[at : at + rows], v)


@inline
def _place(slot: int, start: int, passing: tuple[int, int]) -> int:
    """Where a block begins in a slot. Passing values reuse one place, which stays in the cache."""
    is_passing = (passing[0] <= slot) & (slot < passing[1])
    return 0 if is_passing else start


@kernel
def unary(symbol: int, out: Floats, row: Floats, weight: float) -> None:
    """out = symbol(weight * row), for a function of one argument."""
    if symbol == Symbol.SIN:
        sine(out, row, weight, 0.0)
    elif symbol == Symbol.COS:
        sine(out, row, weight, 1.0)
    elif symbol == Symbol.EXP:
        exponential(out, row, weight)
    elif symbol == Symbol.LOG:
        logarithm(out, row, weight)
    elif symbol == Symbol.TANH:
        hyperbolic_tangent(out, row, weight)
    elif symbol == Symbol.ABS:
        for i in range(0, len(row), WIDTH):
            store(out, i, abs(weight * load(row, i)))
    else:
        for i in range(0, len(row), WIDTH):
            store(out, i, square_root(abs(weight * load(row, i))))
