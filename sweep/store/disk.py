"""Writing and moving files so that each is either whole or absent, whatever happens."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes | memoryview, staging: Path | None = None) -> None:
    """The file is written in the folder `staging`, by default its own, and then moved."""
    # The one form of temporary name that pandas and DuckDB's globs both pass over.
    temporary = (staging or path.parent) / f".{path.name}.tmp"
    try:
        with temporary.open("wb") as file:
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
