"""manifest.json: what a folder's runs are, so that reading them needs no sweep file or plug-in."""

import dataclasses
import json
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path, PurePath
from typing import Any, Self, cast

import engine
from sweep.data.problem import DataDefinition
from sweep.data.synthetic import has_own_units
from sweep.errors import InputError
from sweep.methods.adapting import Budget
from sweep.methods.launch import LaunchRecord
from sweep.methods.method import Abilities, Settings
from sweep.spec import Sweep, ids, roles
from sweep.spec.columns import Row
from sweep.spec.definition import SweepDefinition
from sweep.spec.objectives import Objective
from sweep.spec.own_objectives import ObjectiveDefinition, objective_of
from sweep.spec.possible import probe_possible
from sweep.spec.time_limits import time_limits
from sweep.store.code_copies import CodeCopies
from sweep.store.disk import write_atomically
from sweep.store.formats import FORMAT_VERSION, RowUpgrade, upgrade
from sweep.store.launches import copies_in, launch_records
from sweep.store.layout import INPUTS, MANIFEST, PROGRAM_FILES, holds_results, present
from sweep.store.records import Compared, DataRecord, EntryRecord, Track
from sweep.system.hangs import TimeLimits

_PACKAGES = "symsweep", "numpy", "numba", "optuna", "ray", "pyarrow", "duckdb", "scipy"


@dataclass
class Manifest:
    """A sweep, the code that made its rows, and how far it has come."""

    sweep: SweepDefinition
    entries: dict[str, EntryRecord]
    settings: dict[str, str]  # The setting columns and their types.
    inputs: dict[str, str]  # For each path or own module in the sweep file, its copy's place.
    patterns: dict[str, list[str]]  # For each pattern in the sweep file, the paths that it matched.
    launches: dict[str, LaunchRecord]  # By entry, for those with one.
    data: dict[str, DataRecord]  # By problem.
    origins: dict[str, str]  # By problem. Those of one origin are not independent.
    problems_with_truth: list[str]
    tuned_on: list[str]  # Names and origins of all problems on which the folder's sweeps tuned.
    versions: dict[str, str]  # Of packages, and the engine's digest: all that have made rows.
    revisions: dict[str, int]
    attempt: int = 1  # The rows of this attempt count, and those of the search.
    compared: list[Compared] | None = None  # Once all entries have been compared.
    finished_runs: int | None = None  # The number of rows when the last attempt ended.
    # The last two are not written.
    row_upgrades: list[RowUpgrade] = dataclasses.field(default_factory=list)  # To today's terms.
    chosen_budget: int | None = None  # Of several, the one in view. None is the largest.

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        """For a sweep that has not begun."""
        code = CodeCopies(sweep)
        inputs = dict(code.origins)
        taken = [*code.taken(), PROGRAM_FILES]
        for given in sorted(sweep.files):
            inputs[given] = free_name(PurePath(given).name, taken)
            taken.append(inputs[given])
        data: dict[str, DataRecord] = {}
        for name, dataset in sorted(sweep.datasets.items()):
            stem = "".join(letter if letter.isalnum() else "-" for letter in name)[:50]
            split = free_name(f"split-{stem}.parquet", taken)
            taken.append(split)
            data[name] = {"split": split, "read": dataset.read, "grouped": dataset.grouped}
        columns = sweep.setting_columns()
        entries: dict[str, EntryRecord] = {
            name: {
                "settings": list(entry.columns),
                "renamed": columns.renamed[name],
                "can": entry.method.can._asdict(),
                "version": entry.method.version,
                "repeats": None,
                "off_values": {key: entry.default(key) for key in entry.space.conditions},
                "limits": {key: entry.settings[key].limits for key in entry.space.dimensions},
                "possible": probe_possible(entry),
                "baseline": entry.baseline.settings if entry.baseline else None,
                "baseline_id": entry.baseline.id if entry.baseline else None,
                "runs": sum(sweep.runs(entry).values()),
                "only_former_space": False,
                "contender": None,
                "tracks": [
                    {"kept_trials": 0, "head_start": 0, "decided": {}} for _ in entry.budgets
                ],
                "attempt": 1,
                "race_attempt": 1,
            }
            for name, entry in sweep.entries.items()
        }
        versions = {"python": platform.python_version(), "engine": engine.SOURCE_DIGEST}
        versions |= {package: metadata.version(package) for package in _PACKAGES}
        origins = {name: problem.origin for name, problem in sweep.problems.items()}
        tunes = any(entry.space.dimensions for entry in sweep.entries.values())
        tuning = sweep.problems_of("search") if tunes else []
        return cls(
            sweep=sweep.definition(),
            entries=entries,
            settings=columns.kinds,
            inputs=inputs,
            patterns=sweep.patterns,
            launches=launch_records(sweep),
            data=data,
            origins=origins,
            problems_with_truth=[name for name, each in sweep.problems.items() if each.truth],
            tuned_on=sorted({*tuning, *map(origins.__getitem__, tuning)}),
            versions=versions,
            revisions=ids.revisions(),
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        """In today's terms, whichever release wrote it."""
        path = present(folder) / MANIFEST
        if not holds_results(folder):
            state = "is damaged or not symsweep's" if path.exists() else "is missing"
            raise InputError(
                f"{folder} holds no results: {MANIFEST} {state}. "
                "Give the folder that `symsweep run` wrote."
            )
        content = json.loads(path.read_bytes())
        version = content.get("format_version")
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{folder} was written by a newer symsweep: it has format version {version}, and "
                f"this one reads versions up to {FORMAT_VERSION}. Upgrade symsweep."
            )
        try:
            content |= {"row_upgrades": upgrade(content), "chosen_budget": None}
            manifest = cls(**{field.name: content[field.name] for field in dataclasses.fields(cls)})
        except KeyError as key:
            raise InputError(f"{path} is damaged: it lacks {key}. Restore it.") from None
        for copy in [
            *manifest.inputs.values(),
            *(copy for launch in manifest.launches.values() for copy in copies_in(launch)),
            *(data["split"] for data in manifest.data.values()),
        ]:
            if PurePath(INPUTS) not in PurePath(copy).parents or ".." in PurePath(copy).parts:
                raise InputError(f"{path} is damaged: {copy!r} is outside inputs/.")
        return manifest

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, self.as_bytes())

    def as_bytes(self) -> bytes:
        content = {"format": "symsweep", "format_version": FORMAT_VERSION, **vars(self)}
        del content["row_upgrades"], content["chosen_budget"]
        return json.dumps(content, indent=2).encode() + b"\n"

    def add_versions(self, earlier: "Manifest") -> None:
        """Keep naming the versions that made rows which this sweep has from an earlier one."""
        for name, version in earlier.versions.items():
            both = [*version.split(", "), *self.versions.get(name, version).split(", ")]
            self.versions[name] = ", ".join(dict.fromkeys(both))

    def seed_attempt(self, entry: str, phase: str) -> int:
        """The attempt that goes into a phase's seeds.

        The search's seeds outlast every attempt, so that trials added later meet the same data.
        """
        record = self.entries[entry]
        return {"search": 0, "race": record["race_attempt"]}.get(phase, record["attempt"])

    def revised(self, needed: dict[str, int]) -> list[str]:
        """Which of these revisions, or that of scoring, differ from those that made the rows."""
        needed = needed | {"scoring": ids.SCORING_REVISION}
        return [part for part, revision in needed.items() if self.revisions.get(part) != revision]

    def data_definition(self, problem: str) -> DataDefinition:
        definition = self.sweep["problems"][problem]
        assert "data" in definition
        return cast(DataDefinition, definition)

    @property
    def objective(self) -> Objective:
        """The first, by which winners are chosen."""
        return self.objectives[0]

    @property
    def objectives(self) -> list[Objective]:
        return [*map(objective_of, self.defined_objectives)]

    @property
    def defined_objectives(self) -> list[ObjectiveDefinition]:
        return [each for each in (self.sweep["objective"], self.sweep["second_objective"]) if each]

    @property
    def noise(self) -> dict[str, float]:
        """By problem, where there is any."""
        defined: dict[str, Any] = self.sweep["problems"]
        laws = {name: each for name, each in defined.items() if "noise" in each}
        return {name: law["noise"] for name, law in laws.items() if law["noise"]}

    def as_columns(self, entry: str, settings: Settings) -> Row:
        renamed = self.entries[entry]["renamed"]
        return {renamed.get(key, key): value for key, value in settings.items()}

    def settings_in(self, row: Row) -> Settings:
        """Of a run or a trial."""
        entry = self.entries[row["algorithm"]]
        return {key: row[entry["renamed"].get(key, key)] for key in entry["settings"]}

    def has_tuned_on(self, problem: str) -> bool:
        """On it, on what went by its name, or on another problem that is the same at heart."""
        return problem in self.tuned_on or self.origins[problem] in self.tuned_on

    def at(self, budget: int | None) -> Self:
        """The same sweep, with another of its budgets in view."""
        return dataclasses.replace(self, chosen_budget=budget)

    @property
    def budget(self) -> Budget:
        """The one in view."""
        return Budget(self.chosen_budget or self.sweep["budget"][-1], self.sweep["seconds"])

    def budgets_of(self, entry: str) -> list[Budget]:
        counts = self.sweep["algorithms"][entry]["budget"]
        return [Budget(count, self.sweep["seconds"]) for count in counts]

    def budget_of(self, entry: str) -> Budget:
        """The one in view, unless the entry has its own."""
        budgets = self.budgets_of(entry)
        return self.budget if len(budgets) > 1 else budgets[0]

    def budget_in(self, row: Row) -> Budget:
        """Of a run. Its column is null where a method counts no evaluations, given only one."""
        return self.at(row["budget"]).budget_of(row["algorithm"])

    def track(self, entry: str, budget: Budget | None = None) -> Track:
        """By default at the budget in view."""
        position = self.budgets_of(entry).index(budget or self.budget_of(entry))
        return self.entries[entry]["tracks"][position]

    def questions(self, entry: str) -> int:
        """How many share an entry's 5% of false verdicts: its budgets, and a front at each."""
        return len(self.budgets_of(entry)) * len(self.objectives)

    def can(self, entry: str) -> Abilities:
        return Abilities(**self.entries[entry]["can"])

    def time_limits(self, entry: str) -> TimeLimits:
        return time_limits(self.sweep["timeout"], self.budget_of(entry), self.can(entry))

    def problems_of(self, phase: str) -> list[str]:
        return roles.problems_of(phase, self.sweep["problems"], self.sweep["problem_roles"])

    @property
    def problems_with_success(self) -> list[str]:
        """Those for which `tolerance` means something. With units, the user has to say so."""
        left_out = set() if self.sweep["success_on_data"] else self.problems_with_units
        return [name for name in self.sweep["problems"] if name not in left_out]

    @property
    def problems_with_units(self) -> set[str]:
        return {name for name, each in self.sweep["problems"].items() if has_own_units(name, each)}


def free_name(name: str, taken: Iterable[str]) -> str:
    """A path in inputs/ that differs from the taken ones, also on a disk that ignores case."""
    while f"inputs/{name}".lower() in map(str.lower, taken):
        name = f"_{name}"
    return f"inputs/{name}"
