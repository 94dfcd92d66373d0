"""The one home of compiler flags and of the compiled code's disk cache."""

import functools
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def _source_digest() -> str:
    root = Path(__file__).parent
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("[!.]*.py")):
        digest.update(f"{name}\0{(root / name).read_text('utf-8')}\0".encode())
    return digest.hexdigest()[:16]


SOURCE_DIGEST = _source_digest()


def _cache_folder() -> Path | None:
    """Name the cache after all that Numba's own freshness check overlooks.

    Numba looks only at the file of the function that it loads, although the machine code holds
    copies of that function's callees. Where the folder cannot be written there is no cache at all,
    since Numba would turn to a folder without the digest in its name.
    """
    base = Path(numba.config.CACHE_DIR or user_cache_path("symsweep"))
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    folder = base / f"{SOURCE_DIGEST}-numba{numba.__version__}{checked}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


CACHE_FOLDER = _cache_folder()


def _widened(argument: Any) -> Any:
    """One type for all whole numbers, or each literal and each width would be compiled anew."""
    if isinstance(argument, types.Integer | types.IntEnumMember):
        return types.int64
    return types.unliteral(argument)


class _Kernel:
    """A function that is compiled on first use, in one form for Python and one for other kernels.

    The glue that Python needs takes longer to compile than most kernels do, and few need it.
    """

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._inline = function, inline

    def _dispatcher(self, form: str, **flags: bool) -> Any:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = f"{CACHE_FOLDER}/{form}"
        try:
            # No fastmath: it would reorder sums and fuse products differently on each CPU.
            # No runtime (`_nrt`): kernels cannot allocate, so they count no references, and an
            # exception that unwinds them leaks nothing.
            return numba.njit(
                self.py_func,
                cache=CACHE_FOLDER is not None,
                error_model="numpy",
                no_cfunc_wrapper=True,
                _nrt=False,
                **flags,
            )
        finally:
            numba.config.CACHE_DIR = usual

    @functools.cached_property
    def for_python(self) -> Any:
        return self._dispatcher("python", nogil=True)

    @functools.cached_property
    def for_kernels(self) -> Any:
        dispatcher = self._dispatcher("kernels", no_cpython_wrapper=True, forceinline=self._inline)
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(_widened, args)), kws)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.for_kernels._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.for_python(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing and returns no array."""
    return cast(Function, _Kernel(function, inline=False))


def inline(function: Function) -> Function:
    """A kernel that is merged into its callers, for steps shorter than a call."""
    return cast(Function, _Kernel(function, inline=True))


class CompilerWatch(event.Listener):  # type: ignore[misc]
    """Calls `on_change(True)` as Numba starts to compile or load code, and `(False)` as it ends."""

    def __init__(self, on_change: Callable[[bool], None]) -> None:
        self._on_change = on_change
        self._nesting = 0

    def on_start(self, _: event.Event) -> None:
        self._nesting += 1
        if self._nesting == 1:
            self._on_change(True)

    def on_end(self, _: event.Event) -> None:
        self._nesting -= 1
        if self._nesting == 0:
            self._on_change(False)

    def __enter__(self) -> None:
        event.register("numba:compiler_lock", self)

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self)


class Stopwatch:
    """CPU seconds of this thread, with compilation left out."""

    def __init__(self) -> None:
        self._origin = time.thread_time()
        self.watch = CompilerWatch(self._skip)

    def _skip(self, compiling: bool) -> None:
        self._origin += -time.thread_time() if compiling else time.thread_time()

    @property
    def seconds(self) -> float:
        return time.thread_time() - self._origin
