"""The files that a sweep file names."""

from pathlib import Path

import engine
from sweep.errors import InputError


def read_file(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit >> 20:,} MB.")
        return path.read_bytes()
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}")][:1000]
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
            path = self._base / Path(self._copies.get(given, given)).expanduser()
            self.contents[given] = read_file(path, limit)
        return self.contents[given]
