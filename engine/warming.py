"""Compiling once per machine, however many processes need the code at the same time."""

import hashlib
import sys
from pathlib import Path

from filelock import FileLock
from numba.core.registry import cpu_target

from engine.algorithm import Algorithm
from engine.jit import CACHE_FOLDER
from engine.running import run


def _marker(folder: Path, algorithm: type[Algorithm]) -> Path:
    # Numba keeps separate code for each CPU and for each place that the source is installed in.
    place = cpu_target.target_context.codegen().magic_tuple(), __file__, sys.version
    key = hashlib.sha256(repr(place).encode()).hexdigest()[:16]
    return folder / f"compiled-{algorithm.search.__qualname__}-{key}"


def is_compiled(algorithm: type[Algorithm]) -> bool:
    return CACHE_FOLDER is not None and _marker(CACHE_FOLDER, algorithm).exists()


def warm_up(algorithm: type[Algorithm]) -> None:
    """Compile a built-in algorithm, or wait for the process that is doing so; then load it."""
    if CACHE_FOLDER is not None and not is_compiled(algorithm):
        with FileLock(CACHE_FOLDER / "compiling.lock"):
            if not is_compiled(algorithm):
                run(algorithm(), "nguyen-5", 1, 0)
                _marker(CACHE_FOLDER, algorithm).touch()
    run(algorithm(), "nguyen-5", 1, 0)
