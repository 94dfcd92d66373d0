"""Compiling once per machine, however many processes need the code at the same time."""

from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from engine.algorithms.algorithm import Algorithm
from engine.algorithms.tabu_settings import Guided, Tabu, goes_beyond_paper
from engine.compiler.cache import CACHE_FOLDER, cache_path, fetch, store
from engine.running import run

LOCK_SECONDS = 150.0  # Several times as long as an algorithm takes to compile.


def is_compiled(algorithm: Algorithm | type[Algorithm]) -> bool:
    """Whether `warm_up` would only have to load code from the disk."""
    return all(map(_is_marked, _main_loops(algorithm)))


def warm_up(algorithm: Algorithm | type[Algorithm]) -> None:
    """Compile a built-in algorithm, or wait for the process that is doing so; then load it.

    A class stands for all its configurations. One configuration may need less.
    """
    for loop in _main_loops(algorithm):
        if not _is_marked(loop):
            _compile_once(loop)
        run(loop(), "nguyen-5", loop.warm_up_budget, 0)


def _main_loops(algorithm: Algorithm | type[Algorithm]) -> list[type[Algorithm]]:
    """The algorithms whose defaults run the same compiled code as this one."""
    if isinstance(algorithm, Tabu):
        return [Guided if goes_beyond_paper(algorithm) else Tabu]
    if isinstance(algorithm, Algorithm):
        return [type(algorithm)]
    if issubclass(algorithm, Guided):
        return [Guided]
    if issubclass(algorithm, Tabu):
        return [Tabu, Guided]
    return [algorithm]


def _compile_once(algorithm: type[Algorithm]) -> None:
    with ExitStack() as held:
        # The lock only saves work. If its holder is stuck, or the disk has no locks, this
        # process compiles for itself.
        with suppress(OSError, NotImplementedError):
            CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
            lock = CACHE_FOLDER / f"compiling-{algorithm.__qualname__}.lock"
            held.enter_context(FileLock(lock, LOCK_SECONDS))
        if not _is_marked(algorithm):
            run(algorithm(), "nguyen-5", algorithm.warm_up_budget, 0)
            store(_marker(algorithm), b"")


def _marker(algorithm: type[Algorithm]) -> Path:
    """The file which says that an algorithm's code is on the disk."""
    return cache_path(f"compiled-{algorithm.__qualname__}")


def _is_marked(algorithm: type[Algorithm]) -> bool:
    return fetch(_marker(algorithm)) is not None
