"""Giving the runs that still hold their places in a changed sweep."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sweep.spec import Configuration, Entry, Sweep, ids
from sweep.spec.columns import OUTCOME, PHASES, SUCCESS, Row
from sweep.spec.definition import EntryDefinition
from sweep.spec.objectives import Figures
from sweep.store.former import Former
from sweep.store.manifest import Manifest
from sweep.store.schema import copy_rows, schema_for, trace_at


class Keeper:
    """Places the runs that hold in the changed sweep. `formers` has the latest sweep first."""

    def __init__(self, sweep: Sweep, formers: list[Former], new: Manifest) -> None:
        self._sweep = sweep
        self._new = new
        self._formers = formers
        self.runs_kept: Counter[Former] = Counter()  # Known once `copies` is exhausted.
        self.trials_kept: Counter[str] = Counter()  # By entry, for sampled spaces.
        self.from_other_space: set[str] = set()  # Entries with a kept trial from another search.
        self._problems = {phase: set(sweep.problems_of(phase)) for phase in PHASES}
        self._trials = self._number_trials()
        self._rounds = {
            name: [repetitions for _, repetitions in sweep.rounds(entry, entry.trials)]
            for name, entry in sweep.entries.items()
        }

    def copies(self) -> Iterator[Any]:
        """Every run that is kept, once for each entry that has it, as Arrow tables."""
        new = self._new
        schema = schema_for(new.settings)
        seen: set[str] = set()
        with_success = set(new.problems_with_success)
        for former in self._formers:
            # An older sweep's setting may have the name of one of today's columns.
            foreign = {name.lower() for name in former.manifest.settings} & OUTCOME.keys()
            for part in former.rows.tables():
                changes: list[tuple[int, Row]] = []
                for position, row, configuration in former.holding(part):
                    change = self._place(row, configuration, former.manifest)
                    if change is None or (slot := _slot(row | change)) in seen:
                        continue
                    seen.add(slot)
                    change |= self._score(part, position, row, former.manifest)
                    if row["problem"] not in with_success:
                        change |= dict.fromkeys(SUCCESS)
                    changes.append((position, change))
                self.runs_kept[former] += len({position for position, _ in changes})
                yield copy_rows(part, changes, schema, {*new.settings, *foreign})

    def _number_trials(self) -> dict[str, int]:
        """A grid's trials have their places in it. In a sampled space, earlier ones come first."""
        numbers = {
            configuration.id: number
            for entry in self._sweep.entries.values()
            for number, configuration in enumerate(entry.grid or [])
        }
        kept = self.trials_kept
        for former in self._formers:
            for name, configuration in former.trials():
                entry = self._sweep.entries[configuration.entry]
                has_room = entry.grid is None and kept[entry.name] < entry.trials
                if not has_room or configuration.id in numbers:
                    continue
                if _can_be_trial(configuration, entry, former.manifest.sweep["algorithms"][name]):
                    numbers[configuration.id] = kept[entry.name]
                    kept[entry.name] += 1
                    if not self._searched_same_space(former.manifest, name, entry):
                        self.from_other_space.add(entry.name)
        for entry in self._sweep.entries.values():
            # The sampler will give the baseline the next number.
            if entry.first_proposal and kept[entry.name] < entry.trials:
                numbers.setdefault(entry.first_proposal.id, kept[entry.name])
        return numbers

    def _searched_same_space(self, old: Manifest, name: str, entry: Entry) -> bool:
        was = old.sweep["algorithms"][name]
        now = self._new.sweep["algorithms"][entry.name]
        is_same = all(was.get(key) == now.get(key) for key in ("space", "when", "sampler"))
        return is_same and not old.entries[name]["only_former_space"]

    def _place(self, row: Row, configuration: Configuration, old: Manifest) -> Row | None:
        """The columns that say where a run belongs, or None where the sweep has no place for it."""
        new = self._new
        entry = self._sweep.entries[configuration.entry]
        trial = self._trials.get(configuration.id)
        is_baseline = entry.is_baseline(configuration)
        attempt = row["attempt"]
        round_number = None
        if row["phase"] == "search":
            has_place = trial is not None and row["repetition"] < entry.repetitions
            has_place = has_place and (entry.sampler == "model" or self._has_shared_seed(row))
        elif row["phase"] == "race":
            round_number = self._round(row["repetition"], entry, trial, is_baseline)
            has_place = round_number is not None
            if (attempt, old.race_attempt) == (old.attempt, new.race_attempt):
                attempt = new.attempt  # The race keeps its seeds, so its runs go on counting.
        else:
            # An entry that lives on keeps its past confirmation to itself.
            is_heir = entry.name == row["algorithm"] or row["algorithm"] not in new.entries
            has_place = is_heir and (trial is not None or is_baseline or row["phase"] == "ablation")
        if not has_place or row["problem"] not in self._problems[row["phase"]]:
            return None
        return new.as_columns(entry.name, configuration.settings) | {
            "run_id": ids.run_id(configuration.id, row["seed"], self._sweep.budget),
            "config_id": configuration.id,
            "algorithm": entry.name,
            "trial": trial,
            "round": round_number,
            "attempt": attempt,
            "varied": json.dumps(configuration.varied),
        }

    def _has_shared_seed(self, row: Row) -> bool:
        """A grid and TPE compare their trials seed by seed, so a trial's own seed is of no use."""
        place = "search", self._new.seed_attempt("search"), row["problem"], row["repetition"]
        return bool(row["seed"] == ids.run_seed(self._sweep.keys.seed, *place))

    def _round(
        self, repetition: int, entry: Entry, trial: int | None, is_baseline: bool
    ) -> int | None:
        rounds = self._rounds[entry.name]
        if trial is None:
            runs_beside = is_baseline and self._sweep.validates_baselines
            rounds = [range(entry.repetitions)] if runs_beside else []
        return next((n for n, each in enumerate(rounds, start=1) if repetition in each), None)

    def _score(self, part: Any, position: int, row: Row, old: Manifest) -> Row:
        """The run's score, where the objective is another than it was."""
        if old.sweep["objective"] == self._sweep.objective.name or row["status"] != "ok":
            return {}
        trace = trace_at(part, position)
        errors = row["train_nmse"], row["test_nmse"]
        figures = Figures(*errors, row["success"], trace, self._sweep.budget)
        if old.has_measures:
            times, recovered = (
                part[key][position].as_py() for key in ("trace_seconds", "recovered")
            )
            figures = figures._replace(trace_seconds=times, recovered=bool(recovered))
        return {"score": self._sweep.objective.score(figures)}


def _slot(row: Row) -> str:
    """What no two rows may share. Two sweeps can have given a trial's run different seeds."""
    if row["phase"] == "search":
        return f"{row['config_id']} {row['repetition']} {row['problem']}"
    return str(row["run_id"])


def _can_be_trial(configuration: Configuration, entry: Entry, was: EntryDefinition) -> bool:
    """Whether a former trial counts as one in a sampled space."""
    if was["sampler"] == "grid" and was["trials"] > entry.trials:
        return False  # The first points of such a grid are one corner of it, and no sample.
    if was["sampler"] == "model" and entry.sampler == "tpe":
        return False  # Its runs have seeds of their own.
    return entry.as_trial(configuration) is not None
