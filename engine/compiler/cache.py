"""Compiled code on disk. A file that is missing, damaged or unwritable costs only a compilation.

This takes the place of Numba's own cache, which has two faults. It looks for changes only in the
file of the function that it loads, although the machine code holds copies of the callees. And it
has no checksum, so a damaged file raises for good, or is run as it is.

Here a kernel's code holds until an edit of its module, of a module that defines the type of one of
its arguments, or of anything that these import. So no module may change another's globals.
A user's kernel, or a loop with the user's parts, also goes by their fingerprint.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from engine.compiler.fingerprints import fingerprint, is_the_engines
from engine.compiler.sources import reach_digest

_CHECKSUM_BYTES = hashlib.sha256().digest_size
CACHE_FOLDER = Path(numba.config.CACHE_DIR or user_cache_path("symsweep")) / (
    f"numba{numba.__version__}{'-checked' if numba.config.BOUNDSCHECK else ''}"
)


def cache_path(name: str, variant: object) -> Path:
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


def _definitions(kind: Any) -> Iterator[Any]:
    """The classes and kernels that decide more about an argument's type than its name tells."""
    if isinstance(kind, types.Callable):
        yield kind  # A function's type is named by its address, so no fingerprint of it lasts.
    if hasattr(kind, "instance_class"):  # A named tuple, or a member of an enumeration.
        yield kind.instance_class
        yield from vars(kind.instance_class).get("part_kernels", ())
    if isinstance(kind, types.BaseTuple):
        for member in kind:
            yield from _definitions(member)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Loads and saves a kernel's code for Numba's dispatcher, in one file for each signature."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def _path(self, signature: Any) -> Path | None:
        """The code's file, or None if the code depends on what no other process can know."""
        kernel, function = self._kernel, self._kernel.__wrapped__
        definitions = [kernel, *_definitions(types.Tuple(signature))]
        modules = [each.__module__ for each in definitions if is_the_engines(each)]
        users = [each for each in definitions if not is_the_engines(each)]
        digest, own = reach_digest(set(modules)), fingerprint(*users) if users else None
        if digest is None or (own and not own.is_lasting):
            return None
        if is_the_engines(kernel) and function.__closure__:
            return None
        line = function.__code__.co_firstlineno  # Lambdas share one name.
        variant = digest, own, line, modules, [str(argument) for argument in signature]
        return cache_path(f"{function.__module__}.{function.__qualname__}"[:150], variant)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Numba's cache also imports all that compiling takes, which slows a start by a third.
        rtsys.initialize(target_context)
        if (path := self._path(signature)) and (content := fetch(path)):
            compiled = compiler.CompileResult._rebuild(target_context, *pickle.loads(content))
            # A script's own class comes back as a copy, which is another type.
            if compiled.signature.args == tuple(signature):
                return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Dynamic globals are addresses in this process.
        if (path := self._path(signature)) and not compiled.library.has_dynamic_globals:
            store(path, serialize.dumps(compiled._reduce()))
