"""Where things lie in a results folder."""

import json
from pathlib import Path

MANIFEST = "manifest.json"
SWEEP_FILE = "sweep.toml"
JOURNAL = "optuna.log"
EARLIER = "earlier"
AS_RUN = "inputs/.as-run"  # Sweep file and plug-ins again, since users edit the visible copies.
NEXT = ".next"  # A changed sweep that is complete, and on its way into the folder.

# All that belongs to one sweep. Anything else in the folder is the user's, and stays where it is.
OWN = MANIFEST, SWEEP_FILE, JOURNAL, "inputs", "runs", "pending", "report"


def present(folder: Path) -> Path:
    """Where the folder's sweep is whole. That is the folder itself, except in mid-change-over."""
    return folder / NEXT if (folder / NEXT / MANIFEST).exists() else folder


def holds_results(folder: Path) -> bool:
    try:
        return bool(json.loads((present(folder) / MANIFEST).read_bytes())["format"] == "symsweep")
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return False


def earlier_folders(folder: Path) -> list[Path]:
    """The folder's former sweeps, the latest first."""
    numbered = [path for path in (folder / EARLIER).glob("*") if path.name.isdecimal()]
    return sorted(numbered, key=lambda path: int(path.name), reverse=True)


def is_put_away(folder: Path) -> bool:
    """Whether this is one of another folder's former sweeps."""
    path = folder.absolute()
    return (
        path.name.isdecimal() and path.parent.name == EARLIER and holds_results(path.parent.parent)
    )


def next_earlier_folder(folder: Path) -> Path:
    """Where the present sweep goes once it has been changed."""
    number = max((int(path.name) for path in earlier_folders(folder)), default=0)
    return folder / EARLIER / str(number + 1)
