"""Writing a file so that it is either whole or absent, whatever happens."""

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
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
