"""Which runs of former sweeps still hold for a changed one, and their places in it.

A run holds if making it again would give the same outcome. That depends on the method's code and
settings, the problem's rows, the seed, the budget, the tolerance and the timeout. It does not
depend on the entry's name, its space, the trial's number or the objective.
Those are filled in anew.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweep.spec import Configuration, Entry, Sweep, ids
from sweep.spec.columns import TIMEOUT_FAILURE
from sweep.spec.objectives import Figures
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.store.schema import copy_rows, trace_at
from sweep.system.machine_faults import names_a_fault

Row = dict[str, Any]

_DECIDING = [
    *("run_id", "config_id", "algorithm", "problem", "repetition", "seed", "phase", "trial"),
    *("attempt", "status", "failure", "train_nmse", "test_nmse", "success", "cpu_seconds"),
]


class Former:
    """A former sweep's rows, as seen from the changed sweep."""

    def __init__(self, manifest: Manifest, rows: Snapshot, sweep: Sweep, new: Manifest) -> None:
        self.manifest = manifest
        self.rows = rows
        self.revised: set[str] = set()  # Parts of symsweep whose revision has cost it rows.
        self._timeout = sweep.keys.timeout
        self._problems = _like_problems(manifest, new)
        self._entries = _like_entries(manifest, new, sweep)
        # By their former ids, the configurations that the changed sweep can ask for too.
        self.configurations: dict[str, Configuration] = {}
        for row in rows.configurations():
            if configuration := self._translate(row):
                self.configurations[row["config_id"]] = configuration

    def holding(self, part: Any) -> Iterator[tuple[int, Row, Configuration]]:
        """The runs of a part that hold, each with its position there and its configuration."""
        for position, row in enumerate(part.select(_DECIDING).to_pylist()):
            configuration = self.configurations.get(row["config_id"])
            if configuration and row["problem"] in self._problems and self._would_recur(row):
                yield position, row, configuration

    def count_holding(self) -> int:
        return sum(1 for part in self.rows.tables(_DECIDING) for _ in self.holding(part))

    def trials(self) -> list[Configuration]:
        """The configurations that have a run of the search which holds, in the order of trial."""
        found = {
            (row["algorithm"], row["trial"]): configuration
            for part in self.rows.tables(_DECIDING)
            for _, row, configuration in self.holding(part)
            if row["phase"] == "search"
        }
        return [found[key] for key in sorted(found)]

    def _translate(self, row: Row) -> Configuration | None:
        if (entry := self._entries.get(row["algorithm"])) is None:
            return None
        settings = {key: row[key] for key in self.manifest.entries[row["algorithm"]]["settings"]}
        fixed = self.manifest.sweep["algorithms"][row["algorithm"]]["fixed"]
        configuration = entry.locate(settings, fixed | json.loads(row["varied"]))
        if not configuration and entry.baseline:
            is_baseline = entry.baseline.settings == entry.with_defaults(settings)
            configuration = entry.baseline if is_baseline else None
        if configuration is None:
            return None
        revised = self.manifest.revised(entry.method.revisions(configuration.given))
        self.revised.update(revised)
        return None if revised else configuration

    def _would_recur(self, row: Row) -> bool:
        if row["status"] == "ok":
            # Format 1 called a run without a valid formula ok.
            in_time = self._timeout is None or row["cpu_seconds"] <= self._timeout
            return in_time and row["train_nmse"] is not None
        if row["failure"].startswith(TIMEOUT_FAILURE):
            return self._timeout == self.manifest.sweep["timeout"]
        return not names_a_fault(row["failure"])  # Format 1 scored faults of the machine.


class Copy(NamedTuple):
    """Rows of one former sweep, as the changed sweep holds them."""

    former: Former
    table: Any


class Keeper:
    """Places the runs that hold in the changed sweep. `formers` has the latest sweep first."""

    def __init__(self, sweep: Sweep, formers: list[Former]) -> None:
        self._sweep = sweep
        self._formers = formers
        self.trials_kept: Counter[str] = Counter()  # By entry, for sampled spaces.
        self._trials = self._number_trials()
        self._rounds = {
            name: [repetitions for _, repetitions in sweep.rounds(entry.trials)]
            for name, entry in sweep.entries.items()
        }

    def copies(self, new: Manifest, schema: Any) -> Iterator[Copy]:
        """Every run that is kept, once, part by part."""
        seen: set[str] = set()
        for former in self._formers:
            for part in former.rows.tables():
                changes: dict[int, Row] = {}
                for position, row, configuration in former.holding(part):
                    place = self._place(row, configuration, former.manifest, new)
                    if place is None or place["run_id"] in seen:
                        continue
                    seen.add(place["run_id"])
                    changes[position] = place | self._score(part, position, row, former.manifest)
                yield Copy(former, copy_rows(part, changes, schema, new.settings))

    def _number_trials(self) -> dict[str, int]:
        """A grid's trials have their places in it. In a sampled space, earlier ones come first."""
        numbers = {
            configuration.id: number
            for entry in self._sweep.entries.values()
            for number, configuration in enumerate(entry.grid or [])
        }
        counts = self.trials_kept
        for former in self._formers:
            for configuration in former.trials():
                entry = self._sweep.entries[configuration.entry]
                is_new = entry.grid is None and configuration.id not in numbers
                if is_new and counts[entry.name] < entry.trials and _in_space(configuration, entry):
                    numbers[configuration.id] = counts[entry.name]
                    counts[entry.name] += 1
        return numbers

    def _place(
        self, row: Row, configuration: Configuration, old: Manifest, new: Manifest
    ) -> Row | None:
        """The columns that say where a run belongs, or None where the sweep has no place for it."""
        entry = self._sweep.entries[configuration.entry]
        trial = self._trials.get(configuration.id)
        is_baseline = entry.baseline is not None and configuration.id == entry.baseline.id
        attempt = row["attempt"]
        round_number = None
        if row["phase"] == "search":
            has_place = trial is not None and row["repetition"] < self._sweep.keys.repetitions
        elif row["phase"] == "race":
            round_number = self._round(row["repetition"], entry, trial, is_baseline)
            has_place = round_number is not None
            if (attempt, old.race_attempt) == (old.attempt, new.race_attempt):
                attempt = new.attempt  # The race keeps its seeds, so its runs go on counting.
        else:
            has_place = trial is not None or is_baseline
        if not has_place:
            return None
        return configuration.settings | {
            "run_id": ids.run_id(configuration.id, row["seed"], self._sweep.keys.budget),
            "config_id": configuration.id,
            "algorithm": entry.name,
            "trial": trial,
            "round": round_number,
            "attempt": attempt,
            "varied": json.dumps(configuration.varied),
        }

    def _round(
        self, repetition: int, entry: Entry, trial: int | None, is_baseline: bool
    ) -> int | None:
        rounds = self._rounds[entry.name]
        if trial is None:
            runs_beside = is_baseline and self._sweep.validates_baselines
            rounds = [range(self._sweep.keys.repetitions)] if runs_beside else []
        return next((n for n, each in enumerate(rounds, start=1) if repetition in each), None)

    def _score(self, part: Any, position: int, row: Row, old: Manifest) -> Row:
        """The run's score, where the objective is another than it was."""
        if old.sweep["objective"] == self._sweep.objective.name or row["status"] != "ok":
            return {}
        trace = trace_at(part, position)
        budget = self._sweep.keys.budget
        figures = Figures(row["train_nmse"], row["test_nmse"], row["success"], trace, budget)
        return {"score": self._sweep.objective.score(figures)}


def _in_space(configuration: Configuration, entry: Entry) -> bool:
    return configuration is not entry.baseline or entry.baseline_as_trial is not None


def _like_problems(old: Manifest, new: Manifest) -> set[str]:
    """The problems on which the two sweeps make the same runs."""
    if old.sweep["seed"] != new.sweep["seed"] or old.sweep["budget"] != new.sweep["budget"]:
        return set()

    def terms(manifest: Manifest, problem: str) -> tuple[object, float | None]:
        judges_hits = problem in manifest.problems_with_success
        tolerance = manifest.sweep["tolerance"] if judges_hits else None
        return manifest.sweep["problems"].get(problem), tolerance

    return {name for name in new.sweep["problems"] if terms(old, name) == terms(new, name)}


def _like_entries(old: Manifest, new: Manifest, sweep: Sweep) -> dict[str, Entry]:
    """By its former name, each entry that runs the same code as it did. It may have a new name."""

    def code(manifest: Manifest, name: str) -> tuple[str, str | None]:
        entry = manifest.sweep["algorithms"][name]
        return entry["use"].rpartition(":")[2], entry["plug-in"]  # A plug-in's file may move.

    found = {}
    newcomers = [name for name in new.entries if name not in old.entries]
    for name in old.entries:
        candidates = [name] if name in new.entries else newcomers
        if same := [other for other in candidates if code(new, other) == code(old, name)]:
            found[name] = sweep.entries[same[0]]
            newcomers = [other for other in newcomers if other != same[0]]
    return found
