"""The one home of compiler flags."""

import functools
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from engine.cache import KernelCache
from engine.subroutines import EntryCompiler, subroutine_type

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
        self._function, self._inline = function, inline

    @functools.cached_property
    def for_python(self) -> Any:
        dispatcher = numba.jit(self._function, nogil=True, pipeline_class=EntryCompiler, **_OPTIONS)
        # The cache's digest covers only the engine, so a user's kernels are not cached.
        if self._function.__module__.startswith("engine."):
            dispatcher._cache = KernelCache(self._function)
        return dispatcher

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return subroutine_type(self._function, _OPTIONS | {"forceinline": self._inline})

    def __call__(self, *arguments: Any) -> Any:
        return self.for_python(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing and returns no array."""
    return cast(Function, _Kernel(function, inline=False))


def inline(function: Function) -> Function:
    """A kernel that is merged into its callers, for steps shorter than a call."""
    return cast(Function, _Kernel(function, inline=True))


class CompilerWatch(event.Listener):  # type: ignore[misc]
    """Calls `on_change(True)` as Numba starts to compile or load code, and `(False)` as it ends.

    With `each_thread`, every thread that compiles makes both calls. Otherwise the first to start
    and the last to end make them.
    """

    def __init__(self, on_change: Callable[[bool], None], each_thread: bool = False) -> None:
        self._on_change = on_change
        self._each_thread = each_thread
        self._nesting: Counter[int] = Counter()  # By thread.

    def _depth(self) -> int:
        return self._nesting[threading.get_ident()] if self._each_thread else self._nesting.total()

    def on_start(self, _: event.Event) -> None:
        self._nesting[threading.get_ident()] += 1
        if self._depth() == 1:
            self._on_change(True)

    def on_end(self, _: event.Event) -> None:
        if self._nesting[threading.get_ident()] == 0:  # It started before this watch did.
            return
        self._nesting[threading.get_ident()] -= 1
        if self._depth() == 0:
            self._on_change(False)

    def __enter__(self) -> None:
        event.register("numba:compiler_lock", self)

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self)
