"""manifest.json: what a folder's runs are, so that reading them needs no sweep file or plug-in."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sweep.errors import InputError
from sweep.store.disk import write_atomically

FORMAT_VERSION = 2
_NAME = "manifest.json"


def holds_results(folder: Path) -> bool:
    try:
        return json.loads((folder / _NAME).read_bytes())["format"] == "symsweep"  # type: ignore[no-any-return]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return False


@dataclass
class Manifest:
    sweep: dict[str, Any]  # All that decides the rows, with digests of engine, plug-ins and data.
    entries: dict[str, dict[str, Any]]  # For each: its settings' names, baseline, sampler, runs.
    settings: dict[str, str]  # The setting columns and their types.
    inputs: dict[str, str]  # For each path in the sweep file, the copy within the folder.
    data: dict[str, dict[str, str]]  # For each data problem: the file of its split, what was read.
    versions: dict[str, str]
    attempt: int = 1
    finished_runs: int | None = None  # The number of rows when the last attempt ended.

    @property
    def has_fixed_validation(self) -> bool:
        """Whether all runs on a data file shared its validation rows, as they did in format 1."""
        return any("validation" in self.sweep["problems"][name]["rows"] for name in self.data)

    @property
    def problems_with_success(self) -> list[str]:
        """Those for which `tolerance` means something. On a data file, the user has to say so."""
        on_data = self.sweep["success_on_data"]
        return [name for name in self.sweep["problems"] if on_data or name not in self.data]

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not holds_results(folder):
            state = "is damaged or not symsweep's" if (folder / _NAME).exists() else "is missing"
            raise InputError(
                f"{folder} holds no results: {_NAME} {state}. "
                "Give the folder that `symsweep run` wrote."
            )
        content = json.loads((folder / _NAME).read_bytes())
        version = content.get("format_version")
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{folder} has format version {version}, and this symsweep reads versions up to "
                f"{FORMAT_VERSION}. Upgrade symsweep."
            )
        try:
            manifest = cls(**{field.name: content[field.name] for field in dataclasses.fields(cls)})
            if version == 1:
                _migrate_format_1(manifest.sweep)
        except KeyError as key:
            raise InputError(f"{folder / _NAME} is damaged: it lacks {key}. Restore it.") from None
        for copy in [
            *manifest.inputs.values(),
            *(data["split"] for data in manifest.data.values()),
        ]:
            if Path(copy).parent != Path("inputs") or Path(copy).name == "..":
                raise InputError(f"{folder / _NAME} is damaged: {copy!r} is outside inputs/.")
        return manifest

    def write(self, folder: Path) -> None:
        content = {"format": "symsweep", "format_version": FORMAT_VERSION, **vars(self)}
        write_atomically(folder / _NAME, json.dumps(content, indent=2).encode() + b"\n")


def _migrate_format_1(sweep: dict[str, Any]) -> None:
    """Format 1 does not record whether `tolerance` was given, so only a changed one shows it."""
    asked = sweep["objective"] == "success" or sweep["tolerance"] != 0.01
    sweep["success_on_data"] = asked and any(p != "built in" for p in sweep["problems"].values())
