"""SIMD vectors: arithmetic on four float64 numbers at a time.

Kernels write `a * load(row, i) + b` and get vector instructions. The width is fixed and every
operation is a plain IEEE one, so a CPU with narrower registers gives the same bits more slowly.
Each function's Python body says what its machine code does, and runs under `NUMBA_DISABLE_JIT=1`.
"""

import ctypes
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from engine.compiler.arrays import Floats

WIDTH = 4
Vector = Floats


def padded(count: int) -> int:
    """Round a count of numbers up to whole vectors."""
    return (count + WIDTH - 1) // WIDTH * WIDTH


def aligned(rows: int, columns: int, buffer: Floats | None = None) -> Floats:
    """An uninitialised matrix that starts on a cache line, within `buffer` if that is given."""
    if buffer is None:
        buffer = np.empty(rows * columns + 8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) // 8 % 8
    return buffer[start : start + rows * columns].reshape(rows, columns)


def load(row: Floats, at: int) -> Vector:
    return row[at : at + WIDTH].copy()


def store(row: Floats, at: int, value: Vector) -> None:
    row[at : at + WIDTH] = value


def broadcast(number: float) -> Vector:
    return np.full(WIDTH, number)


def total(a: Vector) -> float:
    """Add up a vector's numbers, in the same order on every CPU."""
    return float((a[0] + a[2]) + (a[1] + a[3]))


def lane(a: Vector, at: int) -> float:
    return float(a[at])


def with_lane(a: Vector, at: int, number: float) -> Vector:
    return np.where(np.arange(WIDTH) == at, number, a)


def minimum(a: Vector, b: Vector) -> Vector:
    return np.minimum(a, b)


def maximum(a: Vector, b: Vector) -> Vector:
    return np.maximum(a, b)


def square_root(a: Vector) -> Vector:
    return np.sqrt(a)


def if_less(a: Vector, limit: float, then: Vector, otherwise: Vector) -> Vector:
    return np.where(a < limit, then, otherwise)


def if_zero(a: Vector, then: Vector, otherwise: Vector) -> Vector:
    return np.where(a == 0, then, otherwise)


def any_above(a: Vector, limit: float) -> bool:
    return bool((a > limit).any())


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


def two_to(whole: Vector) -> Vector:
    """2 to the power of whole numbers from -1022 to 1023."""
    return np.exp2(whole)


def exponent(a: Vector) -> Vector:
    """floor(log2(a)), for positive normal numbers."""
    return np.frexp(a)[1] - 1.0


def mantissa(a: Vector) -> Vector:
    """a / 2**exponent(a), for positive normal numbers."""
    return np.frexp(a)[0] * 2


class _VectorType(types.Type):  # type: ignore[misc]
    """Numba's type for a vector that is held in registers."""


# Numba's types, for signatures.
_V = _VectorType("Vector")
_F = types.float64
_ROW = types.float64[::1]

# LLVM's types, for the code.
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INDEX = ir.IntType(32)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _define(function: Any, emit: Callable[..., Any], *signatures: Any) -> None:
    """Teach Numba to compile `function` as `emit(builder, *arguments)`.

    `emit` gets a number as a vector of its copies, and a row with its index as one address.
    """

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            _broadcast(builder, value) if kind == _F else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        if signature.args[0] == _ROW:
            values[:2] = [_address(context, builder, *values[:2])]
        result = emit(builder, *values)
        return context.get_dummy_value() if signature.return_type == types.none else result

    def make_typer(context: Any) -> Any:
        @functools.wraps(function)  # Numba reads the names of the parameters.
        def typer(*arguments: Any) -> Any:
            for signature in signatures:
                if all(map(context.can_convert, arguments, signature.args)):
                    return signature
            return None

        return typer

    type_callable(function)(make_typer)
    for signature in signatures:
        lower_builtin(function, *signature.args)(lower)


def _address(context: Any, builder: Any, row: Any, at: Any) -> Any:
    array = context.make_array(_ROW)(context, builder, row)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), _VECTOR.as_pointer())


def _shuffle(builder: Any, a: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, a, ir.VectorType(_INDEX, WIDTH)(order))


def _broadcast(builder: Any, number: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_VECTOR(None), number, _INDEX(0)), [0] * WIDTH)


def _with_lane(builder: Any, a: Any, at: Any, copies: Any) -> Any:
    return builder.insert_element(a, builder.extract_element(copies, at), at)


def _total(builder: Any, a: Any) -> Any:
    pairs = builder.fadd(a, _shuffle(builder, a, [2, 3, 2, 3]))
    return builder.fadd(*(builder.extract_element(pairs, _INDEX(i)) for i in (0, 1)))


def _any_above(builder: Any, a: Any, limit: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered(">", a, limit), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v4f64")
        return builder.call(function, vectors)

    return emit


def _bits(pattern: int) -> Any:
    return _BITS([pattern] * WIDTH)


# In 2**52 + n, the low bits are the integer n: that converts either way without integer vectors.
_BIASED = _VECTOR([2.0**52 + 1023] * WIDTH)


def _two_to(builder: Any, whole: Any) -> Any:
    biased = builder.bitcast(builder.fadd(whole, _BIASED), _BITS)
    return builder.bitcast(builder.shl(biased, _bits(52)), _VECTOR)


def _exponent(builder: Any, a: Any) -> Any:
    biased = builder.or_(builder.lshr(builder.bitcast(a, _BITS), _bits(52)), _bits(0x433 << 52))
    return builder.fsub(builder.bitcast(biased, _VECTOR), _BIASED)


def _mantissa(builder: Any, a: Any) -> Any:
    fraction = builder.and_(builder.bitcast(a, _BITS), _bits(2**52 - 1))
    return builder.bitcast(builder.or_(fraction, _bits(1023 << 52)), _VECTOR)


def _if_less(builder: Any, a: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, limit), then, otherwise)


def _if_zero(builder: Any, a: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", a, _VECTOR(None)), then, otherwise)


_MIXED = _V(_V, _V), _V(_V, _F), _V(_F, _V)
_define(operator.add, ir.IRBuilder.fadd, *_MIXED)
_define(operator.sub, ir.IRBuilder.fsub, *_MIXED)
_define(operator.mul, ir.IRBuilder.fmul, *_MIXED)
_define(operator.truediv, ir.IRBuilder.fdiv, *_MIXED)
_define(abs, _intrinsic("fabs"), _V(_V))
_define(square_root, _intrinsic("sqrt"), _V(_V))
_define(minimum, _intrinsic("minimum"), _V(_V, _V))
_define(maximum, _intrinsic("maximum"), _V(_V, _V))
_define(load, lambda builder, address: builder.load(address, align=8), _V(_ROW, types.intp))
_define(
    store,
    lambda builder, address, value: builder.store(value, address, align=8),
    types.none(_ROW, types.intp, _V),
)
_define(broadcast, lambda _, number: number, _V(_F))
_define(lane, ir.IRBuilder.extract_element, _F(_V, types.intp))
_define(with_lane, _with_lane, _V(_V, types.intp, _F))
_define(total, _total, _F(_V))
_define(if_less, _if_less, _V(_V, _F, _V, _V))
_define(if_zero, _if_zero, _V(_V, _V, _V))
_define(any_above, _any_above, types.boolean(_V, _F))
_define(
    lowest_bit,
    lambda builder, bits: builder.cttz(bits, cgutils.false_bit),
    types.int64(types.int64),
)
_define(two_to, _two_to, _V(_V))
_define(exponent, _exponent, _V(_V))
_define(mantissa, _mantissa, _V(_V))
