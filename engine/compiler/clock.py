"""The CPU clocks, for kernels."""

import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

THREAD_CLOCK = time.CLOCK_THREAD_CPUTIME_ID
PROCESS_CLOCK = time.CLOCK_PROCESS_CPUTIME_ID


def read_clock(clock: int) -> float:
    """A clock's seconds. It takes a system call, which costs as much as a quick evaluation."""
    return time.clock_gettime(clock)


@type_callable(read_clock)  # type: ignore[untyped-decorator]
def _type_read_clock(_: Any) -> Any:
    return lambda clock: types.float64


@lower_builtin(read_clock, types.int64)  # type: ignore[untyped-decorator]
def _lower_read_clock(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    short, long, double = ir.IntType(32), ir.IntType(64), ir.DoubleType()
    timespec = cgutils.alloca_once(builder, ir.LiteralStructType([long, long]))
    declared = ir.FunctionType(short, [short, timespec.type])
    clock_gettime = cgutils.get_or_insert_function(builder.module, declared, "clock_gettime")
    builder.call(clock_gettime, [builder.trunc(arguments[0], short), timespec])
    read = builder.load(timespec)
    seconds, nanoseconds = (builder.sitofp(builder.extract_value(read, i), double) for i in (0, 1))
    return builder.fadd(seconds, builder.fmul(nanoseconds, double(1e-9)))
