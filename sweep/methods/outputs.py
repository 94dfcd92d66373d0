"""Telling the files that a method writes from those that are part of it.

Its text names both, and cannot tell them apart. So an output is known by what happened to it, and
noted in the user's cache. A note holds only while the file is as the method left it.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from sweep.errors import MachineError

_STARTS_A_CHILD = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}
_PATH = str, bytes, os.PathLike
_WRITING = os.O_WRONLY | os.O_RDWR

_watching: list["Watch"] = []


class OutputWasGathered(MachineError):
    """A run wrote one of the method's files. The sweep can go on without it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path  # Where it was gathered.

    def __str__(self) -> str:
        return f"{self.path} changes as the method runs, so it is taken for the method's output."


def is_noted(path: Path) -> bool:
    with suppress(OSError):
        return _note_of(path).read_text() == str(stamp_of(path))
    return False


def note(paths: Iterable[Path]) -> None:
    """Remember that a method has left these files as they are now."""
    for path in paths:
        with suppress(OSError):  # Without a note, the file counts as a part of the method.
            _note_of(path).parent.mkdir(parents=True, exist_ok=True)
            _note_of(path).write_text(str(stamp_of(path)))


def stamp_of(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_ctime_ns
    return ()


def _note_of(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
    return Path(user_cache_path("symsweep"), "outputs", name)


class Watch:
    """What a method's code does to some files, as far as Python's audit events show."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = {os.path.realpath(path): path for path in paths}
        self._names = {path.name for path in self._paths.values()}
        self.written: set[Path] = set()
        self.opened: set[str] = set()  # Any paths, also those that were given to a child.
        self.opened_to_write: set[str] = set()
        self._read: set[Path] = set()
        self._has_children = False

    @contextmanager
    def on(self) -> Iterator[None]:
        _listen()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def may_have_written(self, path: Path) -> bool:
        """A child or a compiled library writes unseen, but hardly ever a Python file."""
        if path in self.written:
            return True
        return path.suffix != ".py" and (self._has_children or path not in self._read)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_A_CHILD:
            self._has_children = True
            self.opened |= _absolute(_words_of(arguments[:2]))
        elif event == "os.rename":
            self.written |= self._watched(arguments[1])
        elif event == "open":
            seen = self.written if arguments[2] & _WRITING else self._read
            seen |= self._watched(arguments[0])
            anywhere = self.opened_to_write if arguments[2] & _WRITING else self.opened
            anywhere |= _absolute(arguments[:1])

    def _watched(self, given: Any) -> set[Path]:
        if isinstance(given, int) or os.path.basename(os.fsdecode(given)) not in self._names:
            return set()
        path = self._paths.get(os.path.realpath(os.fsdecode(given)))
        return {path} if path else set()


def _absolute(paths: Iterable[Any]) -> set[str]:
    with suppress(OSError):  # The current folder may be gone.
        return {os.path.abspath(os.fsdecode(each)) for each in paths if isinstance(each, _PATH)}
    return set()


def _words_of(command: Any) -> Iterator[str]:
    """A child's program and arguments, each whole and as a shell might split it."""
    if isinstance(command, _PATH):
        yield from (os.fsdecode(command), *os.fsdecode(command).split())
    elif isinstance(command, list | tuple):
        for each in command:
            yield from _words_of(each)


@cache
def _listen() -> None:
    """Python cannot remove a hook, so there is one for all watches."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        for watch in _watching:
            watch.hear(event, arguments)

    sys.addaudithook(hook)
