"""Telling a results folder from any other. `store/layout.py` says what lies in one."""

import json
from pathlib import Path

MANIFEST = "manifest.json"
NEXT = ".next"  # A changed sweep that is complete, and on its way into the folder.


def present(folder: Path) -> Path:
    """Where the folder's sweep is whole. That is the folder itself, except in mid-change-over."""
    return folder / NEXT if (folder / NEXT / MANIFEST).exists() else folder


def holds_results(folder: Path) -> bool:
    try:
        return bool(json.loads((present(folder) / MANIFEST).read_bytes())["format"] == "symsweep")
    except (
        FileNotFoundError,
        NotADirectoryError,
        IsADirectoryError,
        ValueError,
        KeyError,
        TypeError,
    ):
        return False
