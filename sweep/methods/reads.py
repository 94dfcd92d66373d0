"""The files that a plug-in has really read, beyond those that its text names.

No scan finds a path that is worked out as the code runs. So each run records such files with their
checksums, and holds only while they stay the same.
"""

import inspect
import os
import platform
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numba
from platformdirs import user_cache_path

import engine
from sweep.methods.outputs import Watch
from sweep.methods.own_code import checksum, is_input_elsewhere, lies_among_installed
from sweep.methods.record import FileRead

_MOST_FILES = 100  # Every row holds them all.
_NOT_THE_USERS = (
    *("/bin", "/dev", "/etc", "/lib", "/usr/bin", "/usr/lib", "/usr/share"),
    *(Path(engine.__file__).parent, Path(__file__).parents[1]),
    *(Path(sys.executable).parent, numba.config.CACHE_DIR or user_cache_path("symsweep")),
)


def has_changed(path: str, former_checksum: str, node: str) -> bool:
    """A missing file counts as changed only if it was read on this machine, in a folder of it."""
    with suppress(OSError):
        if os.path.isfile(path):
            return checksum(Path(path)) != former_checksum
    return node == platform.node() and os.path.isdir(os.path.dirname(path))


class Reads:
    """All that one plug-in has read in this process, since it may remember any of it."""

    def __init__(self, watch: Watch, gathered: Collection[Path]) -> None:
        self._watch = watch
        self._gathered = {path.resolve() for path in gathered}
        self._seen: set[str] = set()
        self._checksums: dict[str, str] = {}  # By path.
        self.begin()

    def begin(self) -> None:
        """A file that is written from now on is the method's output."""
        self._began = time.time_ns()

    @property
    def are_outdated(self) -> bool:
        return any(has_changed(*each, platform.node()) for each in self._checksums.items())

    def so_far(self) -> list[FileRead]:
        opened, self._watch.opened = self._watch.opened, set()
        for path in sorted(opened - self._seen):
            with suppress(OSError):  # It may be missing, or unreadable.
                is_new_input = self._is_input(Path(path))
                self._seen.add(path)
                if is_new_input and len(self._checksums) < _MOST_FILES:
                    self._checksums[path] = checksum(Path(path))
        for output in self._watch.opened_to_write & self._checksums.keys():
            del self._checksums[output]
        return [FileRead(path=path, checksum=each) for path, each in self._checksums.items()]

    def _is_input(self, path: Path) -> bool:
        was_there = path.stat().st_ctime_ns < self._began
        return was_there and path.resolve() not in self._gathered and _is_the_users(path)


def _is_the_users(path: Path) -> bool:
    """Libraries read their own files, and keep settings and secrets in hidden folders."""
    if not str(path).isprintable() or any(part.startswith(".") for part in path.parts):
        return False
    # An editable install has its metadata beside the user's code, and Numba reads that.
    is_installed = lies_among_installed(path) or path.parent.suffix == ".egg-info"
    if is_installed or any(map(path.is_relative_to, _NOT_THE_USERS)):
        return False
    return not _is_a_module(path) and is_input_elsewhere(path)


def _is_a_module(path: Path) -> bool:
    """Python reads one to import it, or to show a line of it. The method's own are gathered."""
    files = (inspect.getattr_static(each, "__file__", None) for each in list(sys.modules.values()))
    return path.suffix == ".pyc" or (path.suffix == ".py" and str(path) in files)
