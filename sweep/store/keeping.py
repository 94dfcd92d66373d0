"""Copying into a changed sweep the runs that still hold, as far as it has a place for them.

`former.py` says which runs hold. Former trials get their numbers first, as many as `trials` allows.
Then a run has a place if its phase still runs on its problem, and:

- in the search, if its configuration is a trial, and `repetitions` reaches it. A grid or TPE
  takes only runs with shared seeds;
- in the race, if a round has its repetition;
- in confirmation or ablation, if it is the entry's own. It stays in its attempt, and so counts in
  no later one: see `attempts.py`.

A run without a place stays in `earlier/`, from where a later change can bring it back.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sweep.methods.record import HITS, columns_with
from sweep.spec import Configuration, Entry, Sweep, ids
from sweep.spec.columns import PHASES, Row
from sweep.spec.definition import EntryDefinition
from sweep.store.former import Former, HoldingRun
from sweep.store.manifest import Manifest
from sweep.store.schema import copy_rows, outcome_at, schema_for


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
        self._with_hits = set(new.problems_with_success)
        self._trials = self._number_trials()  # By configuration.
        self._rounds = {
            name: [repetitions for _, repetitions in sweep.rounds(entry, entry.trials)]
            for name, entry in sweep.entries.items()
        }

    def copies(self) -> Iterator[Any]:
        """Every run that is kept, once for each entry that has it, as Arrow tables."""
        schema = schema_for(self._new.settings)
        taken: set[str] = set()
        for former in self._formers:
            for part in former.rows.tables():
                changes: list[tuple[int, Row]] = []
                for run in former.holding(part):
                    place = self._place(run, former.manifest)
                    if place and (slot := _slot(run.row | place)) not in taken:
                        taken.add(slot)
                        figures = self._figures_anew(part, run, former.manifest)
                        changes.append((run.position, place | figures))
                self.runs_kept[former] += len({position for position, _ in changes})
                yield copy_rows(part, changes, schema, self._new.settings)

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

    def _place(self, run: HoldingRun, old: Manifest) -> Row | None:
        """The columns that say where a run belongs, or None where the sweep has no place for it."""
        _, row, configuration = run
        if not self._has_place(row, configuration):
            return None
        entry = self._sweep.entries[configuration.entry]
        is_race = row["phase"] == "race"
        return self._new.as_columns(entry.name, configuration.settings) | {
            "run_id": ids.run_id(configuration.id, row["seed"], entry.budget),
            "config_id": configuration.id,
            "algorithm": entry.name,
            "trial": self._trials.get(configuration.id),
            "round": self._round(row, configuration) if is_race else None,
            "attempt": self._attempt_of_race_run(row, old) if is_race else row["attempt"],
            "varied": json.dumps(configuration.varied),
        }

    def _has_place(self, row: Row, configuration: Configuration) -> bool:
        entry = self._sweep.entries[configuration.entry]
        is_trial = configuration.id in self._trials
        if row["problem"] not in self._problems[row["phase"]]:
            return False
        if row["phase"] == "search":
            has_useful_seed = entry.sampler == "model" or self._has_shared_seed(row)
            return is_trial and row["repetition"] < entry.repetitions and has_useful_seed
        if row["phase"] == "race":
            return self._round(row, configuration) is not None
        # An entry that lives on keeps its past confirmation to itself.
        is_own = row["algorithm"] == entry.name or row["algorithm"] not in self._new.entries
        can_be_judged = is_trial or entry.is_baseline(configuration) or row["phase"] == "ablation"
        return is_own and can_be_judged

    def _attempt_of_race_run(self, row: Row, old: Manifest) -> int:
        """A race that keeps its seeds keeps its runs, so they move up into the new attempt."""
        was_counting = row["attempt"] == old.attempt
        has_same_seeds = old.race_attempt == self._new.race_attempt
        return self._new.attempt if was_counting and has_same_seeds else int(row["attempt"])

    def _has_shared_seed(self, row: Row) -> bool:
        """A grid and TPE compare their trials seed by seed, so a trial's own seed is of no use."""
        place = "search", self._new.seed_attempt("search"), row["problem"], row["repetition"]
        return bool(row["seed"] == ids.run_seed(self._sweep.keys.seed, *place))

    def _round(self, row: Row, configuration: Configuration) -> int | None:
        """The round of the race that has this run's repetition, if the configuration can race."""
        entry = self._sweep.entries[configuration.entry]
        if configuration.id in self._trials:
            rounds = self._rounds[entry.name]
        elif entry.is_baseline(configuration) and self._sweep.validates_baselines:
            rounds = [range(entry.repetitions)]  # It runs beside the first.
        else:
            return None
        numbered = enumerate(rounds, start=1)
        return next((number for number, each in numbered if row["repetition"] in each), None)

    def _figures_anew(self, part: Any, run: HoldingRun, old: Manifest) -> Row:
        """Its score under another objective, and no hits where those are no longer counted."""
        figures: Row = {}
        if old.objective != self._new.objective and run.row["status"] == "ok":
            figures |= self._new.objective.scored(outcome_at(part, run.position))
        if run.row["problem"] not in self._with_hits:
            figures |= dict.fromkeys(columns_with(HITS))
        return figures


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
