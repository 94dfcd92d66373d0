"""manifest.json: what a folder's runs are, so that reading them needs no sweep file or plug-in."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sweep.errors import InputError
from sweep.store.disk import write_atomically

FORMAT_VERSION = 1
_NAME = "manifest.json"


def holds_results(folder: Path) -> bool:
    try:
        return json.loads((folder / _NAME).read_bytes())["format"] == "symsweep"  # type: ignore[no-any-return]
    except (OSError, ValueError, KeyError, TypeError):
        return False


@dataclass
class Manifest:
    sweep: dict[str, Any]  # All that decides the rows, with digests of engine, plug-ins and data.
    entries: dict[str, dict[str, Any]]  # For each: its settings' names, baseline and sampler.
    settings: dict[str, str]  # The setting columns and their types.
    inputs: dict[str, str]  # For each path in the sweep file, the copy within the folder.
    data: dict[str, dict[str, str]]  # For each data problem: the file of its split, what was read.
    versions: dict[str, str]
    attempt: int = 1
    finished_runs: int | None = None  # The number of rows when the last attempt ended.

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not holds_results(folder):
            state = "is damaged or not symsweep's" if (folder / _NAME).exists() else "is missing"
            raise InputError(
                f"{folder} holds no results: {_NAME} {state}. "
                "Give the folder that `symsweep run` wrote."
            )
        content = json.loads((folder / _NAME).read_bytes())
        if content.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {content.get('format_version')}, and this symsweep "
                f"reads version {FORMAT_VERSION}. Upgrade symsweep."
            )
        try:
            manifest = cls(**{field.name: content[field.name] for field in dataclasses.fields(cls)})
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
