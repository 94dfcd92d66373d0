"""The one home of compiler flags and of the compiled code's disk cache."""

import functools
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

from engine.subroutines import EntryCompiler, subroutine_type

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
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(CACHE_FOLDER)
        try:
            # The digest covers only the engine, so a user's kernels are not cached.
            cache = CACHE_FOLDER is not None and self._function.__module__.startswith("engine.")
            entry = {"cache": cache, "nogil": True, "pipeline_class": EntryCompiler}
            return numba.jit(self._function, **entry, **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual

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
