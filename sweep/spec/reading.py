"""From a sweep file or a dictionary to a validated `Sweep`."""

import os
from pathlib import Path
from typing import Any

import engine
from sweep.errors import InputError
from sweep.methods.source import Source
from sweep.spec.document import FILE_LIMIT, SweepKeys, at, parse, validated
from sweep.spec.entry import Entry
from sweep.spec.files import Files, expanded, read_file
from sweep.spec.objectives import OBJECTIVES
from sweep.spec.plan import Sweep
from sweep.spec.problems import read_problems

RUN_LIMIT = 100_000_000

SweepSource = str | os.PathLike[str] | dict[str, Any]


def read_sweep(source: SweepSource, copies: dict[str, str] | None = None) -> Sweep:
    """Read a sweep file, or a dictionary that says the same.

    `copies` gives, for paths that the file names, the paths to read in their place.
    """
    if isinstance(source, dict):
        from sweep.spec.from_python import as_files

        files = Files(Path(), {})
        with at("the sweep"):
            content, files.contents = as_files(source)
        return _build(content, "the sweep", files, Path("results/sweep"))
    path = expanded(source)
    files = Files(path.parent, copies or {})
    return _build(read_file(path, FILE_LIMIT), str(path), files, Path("results") / path.stem)


def _build(content: bytes, name: str, files: Files, default_out: Path) -> Sweep:
    document = parse(content, name)
    with at(name):
        _find_misplaced_keys(document)
        keys = validated(SweepKeys, document)
        if keys.objective not in OBJECTIVES:
            hint = engine.suggestion(keys.objective, OBJECTIVES)
            raise InputError(f"unknown objective {keys.objective!r}. {hint}")
        if keys.confirm == 1:
            raise InputError("confirm = 1 gives no interval. Use at least 2, or 0 to skip it.")
        entries = {}
        for entry, table in keys.algorithms.items():
            with at(f"[algorithms.{entry}]"):
                entries[entry] = Entry(entry, _source(entry, table, files), table, keys)
        with at("problems"):
            problems = read_problems(keys.problems, files, keys.seed)
        sweep = Sweep(keys, problems, entries, content, files.contents, default_out)
        sweep.setting_kinds()
        total = sum(sum(sweep.runs(entry).values()) for entry in entries.values())
        if total > RUN_LIMIT:
            raise InputError(
                f"this makes {total:,} runs, and the limit is {RUN_LIMIT:,}. "
                "Lower trials, repetitions, finalists or confirm."
            )
    return sweep


def _find_misplaced_keys(document: dict[str, Any]) -> None:
    """In TOML, a key below a [table] belongs to it, which is easy to forget."""
    entries = document.get("algorithms")
    if not isinstance(entries, dict):
        return
    for name, table in entries.items():
        for key in ("budget", "problems"):
            if isinstance(table, dict) and key in table and key not in document:
                raise InputError(f"{key} stands under [algorithms.{name}]. Move it to the top.")


def _source(entry: str, table: dict[str, Any], files: Files) -> Source:
    use = table.get("use", entry)
    if not entry.strip():
        raise InputError("an entry needs a name.")
    if not isinstance(use, str) or (":" not in use and use not in engine.ALGORITHMS):
        raise InputError(
            f"unknown algorithm {use!r}. {engine.suggestion(use, engine.ALGORITHMS)} An entry of "
            'another name says use = "tabu", or use = "file.py:Class" for your own.'
        )
    origin = Source(use).origin
    return Source(use, files.read(origin, FILE_LIMIT) if origin.endswith(".py") else None)
