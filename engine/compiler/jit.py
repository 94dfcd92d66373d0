"""The decorators that compile a function, and the one home of compiler flags."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler import Compiler
from numba.extending import typeof_impl

from engine.compiler.cache import KernelCache
from engine.compiler.fingerprints import fingerprint, is_the_engines
from engine.compiler.mistakes import Explaining, add_place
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
_CHECKED = {"boundscheck": True}


class Kernel:
    """A function that is compiled on first use, to be called from Python or from other kernels."""

    __name__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        functools.update_wrapper(self, function)
        self._options = _OPTIONS | {"forceinline": inline}

    @functools.cached_property
    def for_python(self) -> Any:
        return self._dispatcher(self.__wrapped__, EntryCompiler, _OPTIONS)

    @functools.cached_property
    def for_kernels(self) -> Any:
        return subroutine_type(self.__wrapped__, self._options)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.for_python(*arguments)
        except BaseException as error:
            add_place(error)
            raise

    def _dispatcher(self, function: Any, pipeline: type, options: dict[str, Any]) -> Any:
        dispatcher = numba.jit(function, nogil=True, pipeline_class=pipeline, **options)
        dispatcher._cache = KernelCache(self)
        return dispatcher


class _UsersKernel(Kernel):
    """Its indices are checked, its mistakes are explained, and its callers follow its changes."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function, inline)
        self._types: dict[str, Any] = {}  # By fingerprint, as are the dispatchers.
        self._dispatchers: dict[str, Any] = {}

    @property
    def for_python(self) -> Any:
        known = _steady.fingerprints if _steady.fingerprints is not None else {}
        digest = known.get(self) or known.setdefault(self, fingerprint(self).digest)
        if digest not in self._dispatchers:
            options = _OPTIONS | _CHECKED
            self._dispatchers[digest] = self._dispatcher(self._named(digest), _UsersEntry, options)
        return self._dispatchers[digest]

    @property
    def for_kernels(self) -> Any:
        if (digest := fingerprint(self).digest) not in self._types:
            options = self._options | _CHECKED
            self._types[digest] = subroutine_type(self._named(digest), options, _UsersSubroutine)
        return self._types[digest]

    def _named(self, digest: str) -> Callable[..., Any]:
        """A copy of the function. The linker would take any loaded code of its name for its own."""
        old = self.__wrapped__
        copy = FunctionType(old.__code__, old.__globals__, None, old.__defaults__, old.__closure__)
        copy.__qualname__ = f"{old.__qualname__}_{digest}"
        copy.__module__ = __name__  # Numba imports it, and the user's may be out of reach.
        return copy


class _Steady(threading.local):
    fingerprints: dict[Kernel, str] | None = None


_steady = _Steady()


@contextmanager
def steady_kernels() -> Iterator[None]:
    """Within this, a user's kernel looks for changes only once. That takes longer than a call."""
    outer, _steady.fingerprints = _steady.fingerprints, {}
    try:
        yield
    finally:
        _steady.fingerprints = outer


class _UsersEntry(Explaining, EntryCompiler):
    pass


class _UsersSubroutine(Explaining, Compiler):  # type: ignore[misc]
    pass


typeof_impl.register(Kernel, lambda value, _: value.for_kernels)


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing and returns no array."""
    kind = Kernel if is_the_engines(function) else _UsersKernel
    return cast(Function, kind(function, inline=False))


def inline(function: Function) -> Function:
    """Compile a kernel that is merged into its callers, for steps shorter than a call."""
    return cast(Function, Kernel(function, inline=True))


def apart(function: Function) -> Function:
    """Compile a kernel that is never merged into its callers."""
    made = Kernel(function, inline=False)
    made.for_kernels = subroutine_type(function, _OPTIONS, is_apart=True)
    return cast(Function, made)


def compile_for(function: Any, *arguments: object) -> None:
    """Compile a kernel as a call with these arguments would, without running it."""
    if not numba.config.DISABLE_JIT:
        function.for_python.compile(tuple(map(numba.typeof, arguments)))
