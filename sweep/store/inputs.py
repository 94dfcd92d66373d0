"""A folder's own copies of what its sweep was read from."""

import dataclasses
from pathlib import Path, PurePath
from typing import Literal, cast

from sweep.data.dataset import Dataset
from sweep.data.problem import LawDefinition, Problem
from sweep.data.synthetic import Synthetic
from sweep.methods.source import Source
from sweep.spec import Sweep, read_sweep
from sweep.spec.files import Files, expanded
from sweep.spec.reading import SweepSource
from sweep.store.disk import write_atomically
from sweep.store.layout import AS_RUN, SWEEP_FILE, holds_results, present
from sweep.store.manifest import Manifest


def open_sweep(source: SweepSource) -> Sweep:
    """Read a sweep file or a dictionary, or else a results folder with its own copies."""
    if isinstance(source, dict):
        return read_sweep(source)
    path = expanded(source)
    folder = path.parent if path.name == SWEEP_FILE else path
    if not holds_results(folder):
        return read_sweep(path)
    manifest = Manifest.read(folder)
    sweep = read_sweep(present(folder) / SWEEP_FILE, manifest.inputs, manifest.patterns)
    return dataclasses.replace(sweep, default_out=folder)


def with_the_folders_sampler(sweep: Sweep, folder: Path) -> Sweep:
    """The sweep, under TPE if the folder began with that by default and the file names no other."""
    if sweep.keys.sampler or not (holds_results(folder) and Manifest.read(folder).began_with_tpe):
        return sweep
    return sweep.with_sampler("tpe")


def write_inputs(folder: Path, sweep: Sweep, manifest: Manifest) -> None:
    from sweep.store.splits import split_file  # PyArrow is slow to import.

    files = {manifest.inputs[given]: content for given, content in sweep.files.items()}
    for name, data in sweep.datasets.items():
        files[manifest.data[name]["split"]] = split_file(data.x, data.y, data.rows, data.parts())
    files[SWEEP_FILE] = sweep.content
    for name in [name for name in files if name == SWEEP_FILE or name.endswith(".py")]:
        files[f"{AS_RUN}/{PurePath(name).name}"] = files[name]
    (folder / AS_RUN).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            write_atomically(path, content)


def stored_source(folder: Path, manifest: Manifest, entry: str) -> Source:
    """An entry's code, from the folder's own copies."""
    return Files(folder, manifest.inputs, {}).source(manifest.sweep["algorithms"][entry]["use"])


def stored_problem(folder: Path, manifest: Manifest, name: str) -> Problem:
    """A problem as the folder's runs saw it."""
    from sweep.store.splits import read_split

    if (stored := manifest.data.get(name)) is None:
        defined = cast(LawDefinition | Literal["built in"], manifest.sweep["problems"][name])
        return Synthetic(name, defined)
    definition = manifest.data_definition(name)
    x, y, rows = read_split(folder / stored["split"])
    return Dataset(
        name,
        tuple(definition["inputs"]),
        definition["target"],
        x,
        y,
        rows,
        known=len(y) - definition["rows"]["test"],
        read=stored["read"],
        grouped=stored["grouped"],
        fixed_validation=definition["rows"].get("validation", 0),
        is_standardised=definition.get("standardised", False),
    )
