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
            out = outputs[step.out]
            v, a = step.left_weight, outputs[step.left]
            w, b = step.right_weight, outputs[step.right]
            out0 = _block_start(step.out, start, passing)
            a0 = _block_start(step.left, start, passing)
            b0 = _block_start(step.right, start, passing)
            if symbol == Symbol.ADD or symbol == Symbol.SUB:  # One case less for the CPU to guess.
                w = w if symbol == Symbol.ADD else -w
                for i in range(0, rows, WIDTH):
                    store(out, out0 + i, v * load(a, a0 + i) + w * load(b, b0 + i))
            elif symbol == Symbol.MUL:
                for i in range(0, rows, WIDTH):
                    store(out, out0 + i, (v * load(a, a0 + i)) * (w * load(b, b0 + i)))
            elif symbol == Symbol.DIV:
                for i in range(0, rows, WIDTH):
                    divisor = w * load(b, b0 + i)
                    quotient = (v * load(a, a0 + i)) / divisor
                    store(out, out0 + i, if_zero(divisor, broadcast(1.0), quotient))
            elif symbol == Symbol.POW:
                for i in range(rows):
                    out[out0 + i] = power_of(v * a[a0 + i], w * b[b0 + i])
            else:
                unary(symbol, out[out0 : out0 + rows], a[a0 : a0 + rows], v)


@inline
def _block_start(slot: int, start: int, passing: tuple[int, int]) -> int:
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
