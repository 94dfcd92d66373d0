"""A whole sweep."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import engine
from sweep.data.dataset import Dataset
from sweep.errors import InputError
from sweep.spec.objectives import OBJECTIVES, Objective
from sweep.methods.source import Source
from sweep.spec.document import FILE_LIMIT, SweepKeys, at, parse, validated
from sweep.spec.entry import Entry
from sweep.spec.files import Files, expanded, read_file
from sweep.spec.problems import Problems, read_problems
from sweep.store.manifest import Manifest, holds_results

RUN_LIMIT = 100_000_000


@dataclass(frozen=True)
class Sweep:
    keys: SweepKeys
    problems: Problems
    entries: dict[str, Entry]
    content: bytes  # The sweep file.
    files: dict[str, bytes]  # The files that it names.
    default_out: Path

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.keys.objective]

    @property
    def datasets(self) -> dict[str, Dataset]:
        return {name: data for name, data in self.problems.items() if isinstance(data, Dataset)}

    @property
    def has_success_on_data(self) -> bool:
        """Whether hits count on data files. The default tolerance knows nothing of their units."""
        asked = "tolerance" in self.keys.model_fields_set or self.objective.is_rate
        return asked and bool(self.datasets)

    def rounds(self, trials: int) -> list[tuple[int, range]]:
        """The race: for each round, how many configurations run, and on which repetitions."""
        rounds, start, count = [], 0, self.keys.repetitions
        runners = min(self.keys.finalists, trials) if self.keys.confirm else 0
        while runners > 1:
            rounds.append((runners, range(start, start + count)))
            runners, start, count = (runners + 1) // 2, start + count, 2 * count
        return rounds

    def runs(self, entry: Entry) -> dict[str, int]:
        """The most runs that each phase of an entry makes."""
        alone = entry.grid and entry.baseline and [entry.baseline.id] == [c.id for c in entry.grid]
        trials = entry.grid or ()
        # For a data file, a baseline that is no trial runs beside the race.
        is_trial = entry.baseline and entry.baseline.id in (trial.id for trial in trials)
        beside = (
            self.keys.repetitions if self.datasets and self.keys.confirm and not is_trial else 0
        )
        per_problem = {
            "search": entry.trials * self.keys.repetitions,
            "race": sum(runners * len(reps) for runners, reps in self.rounds(entry.trials))
            + beside,
            "confirm": self.keys.confirm * (1 if alone else 2),
        }
        return {phase: count * len(self.problems) for phase, count in per_problem.items()}

    def memory(self) -> tuple[int, str]:
        """The bytes that the most demanding run takes, and which run that is."""
        shapes = {
            name: (data.known, len(data.inputs))
            if isinstance(data, Dataset)
            else (data.train.rows, data.train.inputs)
            for name, data in self.problems.items()
        }
        problem = max(shapes, key=shapes.__getitem__)
        need, name = max(
            (engine.memory_needed(configuration.algorithm, *shapes[problem]), entry.name)
            for entry in self.entries.values()
            for configuration in [*entry.extremes, *filter(None, [entry.baseline])]
        )
        held = sum(data.x.nbytes + data.y.nbytes for data in self.datasets.values())
        return need + 3 * held, f"{name} on {problem} ({shapes[problem][0]:,} rows)"

    def setting_kinds(self) -> dict[str, str]:
        """The setting columns, in an order that does not depend on the entries'."""
        kinds: dict[str, tuple[str, str, str]] = {}
        for name in sorted(self.entries):
            for key, setting in self.entries[name].settings.items():
                first = kinds.setdefault(key.lower(), (key, setting.kind, name))
                if first[:2] != (key, setting.kind):
                    raise InputError(
                        f"{first[0]} ({first[1]}) of {first[2]} and {key} ({setting.kind}) of "
                        f"{name} would share a column. Rename one, or give both one type."
                    )
        return {key: kind for key, kind, _ in kinds.values()}

    def definition(self) -> dict[str, Any]:
        """All that decides the rows, as the manifest keeps it."""
        definition = self.keys.model_dump(exclude={"problems", "algorithms", "trials"}) | {
            "problems": {
                name: data.definition() if isinstance(data, Dataset) else "built in"
                for name, data in self.problems.items()
            },
            "algorithms": {name: entry.definition() for name, entry in self.entries.items()},
            "success_on_data": self.has_success_on_data,
            "engine": engine.SOURCE_DIGEST,
        }
        return dict(json.loads(json.dumps(definition)))


def read_sweep(source: str | os.PathLike[str] | dict[str, Any]) -> Sweep:
    """From a sweep file, from a results folder with its own copies, or from a dictionary."""
    if isinstance(source, dict):
        from sweep.spec.from_python import as_files

        files = Files(Path(), {})
        with at("the sweep"):
            content, files.contents = as_files(source)
        return _build(content, "the sweep", files, Path("results/sweep"))
    path = expanded(source)
    if holds_results(path):
        path = path / "sweep.toml"
    content = read_file(path, FILE_LIMIT)
    if path.name == "sweep.toml" and holds_results(path.parent):
        copies = Manifest.read(path.parent).inputs
        return _build(content, str(path), Files(path.parent, copies), path.parent)
    return _build(content, str(path), Files(path.parent, {}), Path("results") / path.stem)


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
    for name, table in entries.items() if isinstance(entries, dict) else ():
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
