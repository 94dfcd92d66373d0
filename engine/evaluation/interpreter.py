"""Runs a list of steps, each one operator applied to whole rows of numbers."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from engine.compiler.arrays import Floats, Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, load, padded, store
from engine.compiler.switch import switch
from engine.functions.record import Binary, Unary
from engine.functions.table import BINARY, TABLE, UNARY
from engine.trees.symbols import FUNCTIONS, Symbol, is_binary

# outputs[out] = symbol(left_weight * outputs[left], right_weight * outputs[right]).
# With the weights a leaf needs no step: it is a multiple of an input, or of a row of ones.
STEP = record(symbol="i4", out="i4", left="i4", right="i4", left_weight="f8", right_weight="f8")

_BLOCK = 512  # Data rows taken through all steps at once, so that results stay in the CPU's cache.
_divide = BINARY[Symbol.DIV].value


@inline
def execute(steps: Records, outputs: Floats, passing: tuple[int, int]) -> None:
    """Carry out the steps in order, on every row of the data.

    The slots in the range `passing` hold only values that a later one of these steps uses up.
    Arithmetic is done here, since on few rows a call would take longer than the step.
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
                    store(out, out0 + i, _divide(v * load(a, a0 + i), w * load(b, b0 + i)))
            elif is_binary(symbol):
                binary(symbol, out[out0 : out0 + rows], a[a0:], v, b[b0:], w)
            else:
                unary(symbol, out[out0 : out0 + rows], a[a0 : a0 + rows], v)


@inline
def _block_start(slot: int, start: int, passing: tuple[int, int]) -> int:
    """Where a block begins in a slot. Passing values reuse one place, which stays in the cache."""
    is_passing = (passing[0] <= slot) & (slot < passing[1])
    return 0 if is_passing else start


def _unary_loop(function: Unary) -> Callable[..., None]:
    value = function.value

    @inline
    def loop(out: Floats, row: Floats, weight: float) -> None:
        for i in range(0, len(out), WIDTH):
            store(out, i, value(weight * load(row, i)))

    return loop


def _binary_loop(function: Binary) -> Callable[..., None]:
    value = function.value

    @inline
    def loop(out: Floats, a: Floats, v: float, b: Floats, w: float) -> None:
        for i in range(0, len(out), WIDTH):
            store(out, i, value(v * load(a, i), w * load(b, i)))

    return loop


_unary_loops = switch({symbol: _unary_loop(each) for symbol, each in UNARY.items()})
_binary_loops = switch({symbol: _binary_loop(each) for symbol, each in BINARY.items()})


@kernel
def unary(symbol: int, out: Floats, row: Floats, weight: float) -> None:
    """out = symbol(weight * row)."""
    _unary_loops(symbol, out, row, weight)


@kernel
def binary(symbol: int, out: Floats, a: Floats, v: float, b: Floats, w: float) -> None:
    """out = symbol(v * a, w * b)."""
    _binary_loops(symbol, out, a, v, b, w)


def apply(name: str, *arguments: ArrayLike) -> Floats:
    """One of `FUNCTIONS` on arrays, with its protection, and with the same bits on every CPU."""
    symbol = int(FUNCTIONS[name])
    if len(arguments) != TABLE[symbol].arity:
        raise TypeError(f"{name} takes {TABLE[symbol].arity} arrays, not {len(arguments)}")
    arrays = np.broadcast_arrays(*arguments)
    count = arrays[0].size
    rows = np.zeros((len(arrays), padded(count)))
    rows[:, :count] = [array.ravel() for array in arrays]
    if len(arrays) == 1:
        unary(symbol, rows[0], rows[0], 1.0)
    else:
        binary(symbol, rows[0], rows[0], 1.0, rows[1], 1.0)
    return rows[0, :count].reshape(arrays[0].shape)
