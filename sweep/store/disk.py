"""Writing and moving files so that each is either whole or absent, whatever happens.

Nothing is written through a link, since a folder may be someone else's. A link to a file is
replaced as a file would be. A link to a folder is for `refuse_links` to find beforehand.
"""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from sweep.errors import InputError

_PROGRAM_SIGNATURES = b"#!", b"\x7fELF"


def refuse_links(places: Iterable[Path]) -> None:
    """Call this with the folders that a command will write in, before it does."""
    for place in places:
        if place.is_symlink():
            raise InputError(
                f"{place} is a link, and symsweep writes and deletes only within the folder that "
                "it is given. Remove the link, or put what it points to in its place."
            )


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def has_content(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def write_atomically(path: Path, content: bytes | memoryview, staging: Path | None = None) -> None:
    """The file is written in the folder `staging`, by default its own, and then moved."""
    # The one form of temporary name that pandas and DuckDB's globs both pass over.
    temporary = (staging or path.parent) / f".{path.name}.tmp"
    is_program = bytes(content[:4]).startswith(_PROGRAM_SIGNATURES)
    opener = partial(os.open, mode=0o777 if is_program else 0o666)  # A plug-in may start its copy.
    try:
        temporary.unlink(missing_ok=True)
        with open(temporary, "xb", opener=opener) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    _sync(path.parent)


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder, for good."""
    source.rename(target)
    _sync(target.parent)
    _sync(source.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
