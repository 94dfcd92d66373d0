"""The decorators that compile a function, and the one home of compiler flags."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import typeof_impl

from engine.compiler.cache import KernelCache
from engine.compiler.subroutines import EntryCompiler, subroutine_type

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would reorder sums and fuse products differently on each CPU.
# No runtime (`_nrt`): kernels cannot allocate, so they count no references, and an exception that
# unwinds them leaks nothing.
_OPTIONS = {
    "nopython": True,
    "fastmath": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


class _Kernel:
    """A function that is compiled on first use, to be called from Python or from other kernels."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._inline = inline

    @functools.cached_property
    def for_python(self) -> Any:
        dispatcher = numba.jit(self._function, nogil=True, pipeline_class=EntryCompiler, **_OPTIONS)
        dispatcher._cache = KernelCache(self._function)
        return dispatcher

    @functools.cached_property
    def for_kernels(self) -> Any:
        return subroutine_type(self._function, _OPTIONS | {"forceinline": self._inline})

    def __call__(self, *arguments: Any) -> Any:
        return self.for_python(*arguments)


typeof_impl.register(_Kernel, lambda value, _: value.for_kernels)


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing and returns no array."""
    return cast(Function, _Kernel(function, inline=False))


def inline(function: Function) -> Function:
    """Compile a kernel that is merged into its callers, for steps shorter than a call."""
    return cast(Function, _Kernel(function, inline=True))


def compile_for(function: Any, *arguments: object) -> None:
    """Compile a kernel as a call with these arguments would, without running it."""
    if not numba.config.DISABLE_JIT:
        function.for_python.compile(tuple(map(numba.typeof, arguments)))
