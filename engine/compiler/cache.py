"""Compiled code on disk. A file that is missing, damaged or unwritable costs only a compilation.

This takes the place of Numba's own cache, which has two faults. It looks for changes only in the
file of the function that it loads, although the machine code holds copies of the callees. And it
has no checksum, so a damaged file raises for good, or is run as it is.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _source_digest() -> str:
    """Identify the source of the whole engine, any part of which a kernel may hold."""
    root = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("[!.]*.py")):
        digest.update(f"{name}\0{(root / name).read_text('utf-8')}\0".encode())
    return digest.hexdigest()[:16]


SOURCE_DIGEST = _source_digest()
CACHE_FOLDER = Path(numba.config.CACHE_DIR or user_cache_path("symsweep")) / (
    f"{SOURCE_DIGEST}-numba{numba.__version__}{'-checked' if numba.config.BOUNDSCHECK else ''}"
)


def cache_path(name: str, variant: object = None) -> Path:
    """The file for `name` on this CPU and this Python. Machines may share the folder."""
    machine = cpu_target.target_context.codegen().magic_tuple(), sys.version
    key = hashlib.sha256(repr((machine, variant)).encode()).hexdigest()[:32]
    return CACHE_FOLDER / f"{name}-{key}"


def store(path: Path, content: bytes) -> None:
    """Keep `content` if the disk allows. Several processes may store the same file at once."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(_checksum(path, content) + content)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            temporary.unlink()


def fetch(path: Path) -> bytes | None:
    """What `store` kept, or None unless it is there and intact."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum = stored[:_CHECKSUM_BYTES]
    content = stored[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(path, content) else None


def can_keep_code() -> bool:
    """Whether the cache folder can be written, so that one process can compile for another."""
    try:
        CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(CACHE_FOLDER, os.W_OK)


def _checksum(path: Path, content: bytes) -> bytes:
    """Sum up a file's content and its name, so that one kernel's cannot pass for another's."""
    return hashlib.sha256(path.name.encode() + content).digest()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Loads and saves a kernel's code for Numba's dispatcher, in one file for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def _path(self, signature: Any) -> Path:
        return cache_path(self._name, [str(argument) for argument in signature])

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        content = fetch(self._path(signature))
        if content is None:
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Those are addresses in this process.
            store(self._path(signature), serialize.dumps(compiled._reduce()))
