"""The files that a sweep file names."""

import itertools
import os
import stat
from pathlib import Path

import engine
from sweep.errors import InputError


def expanded(given: str | os.PathLike[str]) -> Path:
    """The path with ~ as the home folder. A name such as ~$data.csv stays as it is."""
    if "\0" in os.fspath(given):
        raise InputError(f"the path {os.fspath(given)!r} holds a NUL character. Remove it.")
    return Path(os.path.expanduser(given))


def read_file(path: Path, limit: int) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is a folder, a device or a pipe. Name a file.")
        if status.st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit // 10**6:,} MB.")
        return path.read_bytes()
    except FileNotFoundError:
        others = itertools.islice(path.parent.glob("*"), 10_000)
        neighbours = [other.name for other in others if other.name.endswith(path.suffix)][:1000]
        hint = engine.suggestion(path.name, neighbours) if neighbours else "Check the path."
        raise InputError(f"there is no file {path}. {hint}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


class Files:
    """Reads files relative to the sweep file, and keeps them for the results folder."""

    def __init__(self, base: Path, copies: dict[str, str]) -> None:
        self._base, self._copies = base, copies
        self.contents: dict[str, bytes] = {}

    def read(self, given: str, limit: int) -> bytes:
        if given not in self.contents:
            path = self._base / expanded(self._copies.get(given, given))
            self.contents[given] = read_file(path, limit)
        return self.contents[given]
