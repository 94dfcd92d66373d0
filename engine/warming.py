"""Compiling once per machine, however many processes need the code at the same time."""

from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from engine.algorithm import Algorithm
from engine.cache import CACHE_FOLDER, cache_path, fetch, store
from engine.running import run

LOCK_SECONDS = 90.0  # Several times as long as an algorithm takes to compile.


def _marker(algorithm: type[Algorithm]) -> Path:
    return cache_path(f"compiled-{algorithm.search.__qualname__}")


def is_compiled(algorithm: type[Algorithm]) -> bool:
    return fetch(_marker(algorithm)) is not None


def warm_up(algorithm: type[Algorithm]) -> None:
    """Compile a built-in algorithm, or wait for the process that is doing so; then load it."""
    if not is_compiled(algorithm):
        with ExitStack() as held:
            # The lock only saves work. If its holder is stuck, or the disk has no locks, this
            # process compiles for itself.
            with suppress(OSError, NotImplementedError):
                CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(CACHE_FOLDER / "compiling.lock", LOCK_SECONDS))
            if not is_compiled(algorithm):
                run(algorithm(), "nguyen-5", 1, 0)
                store(_marker(algorithm), b"")
    run(algorithm(), "nguyen-5", 1, 0)
