"""Compiling once per machine. Processes that need the code at the same time share the work."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from engine.algorithms.algorithm import Algorithm
from engine.algorithms.concise.compiling import WithoutWalks, compile_regressions, compile_walks
from engine.algorithms.concise.settings import Concise
from engine.algorithms.tabu_settings import Guided, Tabu, goes_beyond_paper
from engine.compiler.cache import CACHE_FOLDER, cache_path, fetch, store
from engine.compiler.sources import SOURCE_DIGEST
from engine.running import run

LOCK_SECONDS = 150.0  # Several times as long as an algorithm takes to compile.

Compilation = Callable[[], object]  # Calling it compiles a part of the engine.


def is_compiled(algorithm: Algorithm | type[Algorithm]) -> bool:
    """Whether `warm_up` would only have to load code from the disk."""
    return all(_is_marked(name) for loop in _main_loops(algorithm) for name in _parts(loop))


def warm_up(algorithm: Algorithm | type[Algorithm], *others: Algorithm | type[Algorithm]) -> None:
    """Compile built-in algorithms, and load them.

    Processes that call this at the same time compile different parts, and then wait for each
    other. A class stands for all its configurations. One configuration may need less.
    """
    loops = dict.fromkeys(loop for each in (algorithm, *others) for loop in _main_loops(each))
    parts = {name: part for loop in loops for name, part in _parts(loop).items()}
    for waits in (False, True):
        for name, part in parts.items():
            if not _is_marked(name):
                _compile_once(name, part, waits)
    for loop in loops:
        _run_briefly(loop)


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


def _parts(loop: type[Algorithm]) -> dict[str, Compilation]:
    """What can be compiled side by side, by name."""
    if issubclass(loop, Concise):
        return {
            "Concise-walks": compile_walks,
            "Concise": partial(_run_briefly, WithoutWalks),
            "Concise-regressions": compile_regressions,
        }
    return {loop.__qualname__: partial(_run_briefly, loop)}


def _run_briefly(loop: type[Algorithm]) -> None:
    run(loop(), "nguyen-5", loop.warm_up_budget, 0)


def _compile_once(name: str, part: Compilation, waits: bool) -> None:
    """Compile a part. If another process is at it, wait for that one, or else leave it be."""
    with ExitStack() as held:
        # The lock only saves work. If its holder is stuck, or the disk has no locks, this
        # process compiles for itself.
        with suppress(OSError, NotImplementedError):
            CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
            lock = FileLock(f"{_marker(name)}.lock", LOCK_SECONDS if waits else 0)
            try:
                held.enter_context(lock)
            except Timeout:
                if not waits:
                    return
        if not _is_marked(name):
            part()
            store(_marker(name), b"")


def _marker(name: str) -> Path:
    """The file which says that a part's code is on the disk. Any edit calls for a new one."""
    return cache_path(f"compiled-{name}", SOURCE_DIGEST)


def _is_marked(name: str) -> bool:
    return fetch(_marker(name)) is not None
