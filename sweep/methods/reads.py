"""The files that a plug-in has really read, beyond those that its text names.

No scan finds a path that is worked out as the code runs. So each run records such files with their
checksums, and holds only while they stay the same.
"""

import os
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numba
from platformdirs import user_cache_path

from sweep.methods.outputs import Watch
from sweep.methods.own_code import checksum, is_input_elsewhere, lies_among_installed
from sweep.methods.record import FileRead

_MOST_FILES = 100  # Every row holds them all.
_MODULE_ENDINGS = ".py", ".pyc"  # Those of the user's own are gathered.
_NOT_THE_USERS = (
    *("/bin", "/dev", "/etc", "/lib", "/proc", "/sys", "/usr/bin", "/usr/lib", "/usr/share"),
    *(Path(sys.executable).parent, numba.config.CACHE_DIR or user_cache_path("symsweep")),
)


def has_changed(path: str, former_checksum: str) -> bool:
    """A file that is out of reach, as on another machine, counts as unchanged."""
    with suppress(OSError):
        return os.path.isfile(path) and checksum(Path(path)) != former_checksum
    return False


class Reads:
    """All that one plug-in has read in this process, since it may remember any of it."""

    def __init__(self, watch: Watch, gathered: Collection[Path]) -> None:
        self._watch = watch
        self._seen = {path.resolve() for path in gathered}
        self._checksums: dict[str, str] = {}  # By path.
        self.begin()

    def begin(self) -> None:
        """A file that is written from now on is the method's output."""
        self._began = time.time_ns()

    @property
    def are_outdated(self) -> bool:
        return any(has_changed(*each) for each in self._checksums.items())

    def so_far(self) -> list[FileRead]:
        opened, self._watch.opened = self._watch.opened, set()
        for path in sorted({Path(os.path.realpath(each)) for each in opened} - self._seen):
            with suppress(OSError):  # It may be missing, or unreadable.
                is_older = path.stat().st_ctime_ns < self._began
                self._seen.add(path)
                if is_older and len(self._checksums) < _MOST_FILES and _is_the_users(path):
                    self._checksums[str(path)] = checksum(path)
        return [FileRead(path=path, checksum=each) for path, each in self._checksums.items()]


def _is_the_users(path: Path) -> bool:
    """Libraries read their own files, and keep settings and secrets in hidden folders."""
    if path.suffix in _MODULE_ENDINGS or not str(path).isprintable():
        return False
    if any(part.startswith(".") for part in path.parts) or lies_among_installed(path):
        return False
    return not any(map(path.is_relative_to, _NOT_THE_USERS)) and is_input_elsewhere(path)
