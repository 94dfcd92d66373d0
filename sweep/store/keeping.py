"""Copying into a changed sweep the runs that still hold, as far as it has a place for them.

`former.py` says which runs hold, and `kept_trials.py` which trials stay. Then a run has a place if
its phase still runs on its problem, and:

- in the search, if it is of a trial, and `repetitions` reaches it. A grid or TPE takes only runs
  with shared seeds;
- in the race, if a round has its repetition;
- in confirmation or ablation, if it is the entry's own.

After the search, a run counts only while its entry has the same seeds: see `attempts.py`.
A run without a place stays in `earlier/`, from where a later change can bring it back.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from sweep.errors import InputError
from sweep.methods.record import NO_HITS, Outcome
from sweep.spec import Entry, Sweep, ids
from sweep.spec.columns import PHASES, SCORE_COLUMNS, Row
from sweep.spec.scoring import Unscorable
from sweep.store.attempts import count_attempts
from sweep.store.former import Former, HoldingRun
from sweep.store.kept_trials import KeptTrials
from sweep.store.manifest import Manifest
from sweep.store.schema import copy_rows, outcome_at, schema_for


class Keeper:
    """Places the runs that hold in the changed sweep. `formers` has the latest sweep first."""

    def __init__(self, sweep: Sweep, formers: list[Former], new: Manifest) -> None:
        self._sweep = sweep
        self._new = new
        self._formers = formers
        self.runs_kept: Counter[Former] = Counter()  # Known once `copies` is exhausted.
        self._problems = {phase: set(sweep.problems_of(phase)) for phase in PHASES}
        self._with_hits = set(new.problems_with_success)
        self._has_scored = False  # Whether new objectives have, and if not, why.
        self._unscorable: Unscorable | None = None
        self._predecessors = count_attempts(formers, new)
        self._trials = KeptTrials(sweep, formers, new)
        self._rounds = {
            name: [repetitions for _, repetitions in sweep.rounds(entry, entry.search.trials)]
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
                    if place and (slot := _slot(run, place)) not in taken:
                        taken.add(slot)
                        changes.append((run.position, place | self._figures(part, run, former)))
                self.runs_kept[former] += len({position for position, _ in changes})
                yield copy_rows(part, changes, schema, self._new.settings)
        if self._unscorable and not self._has_scored:
            raise InputError(f"the objective scores no run, so nothing changes: {self._unscorable}")

    def _place(self, run: HoldingRun, old: Manifest) -> Row | None:
        """The columns that say where a run belongs, or None where the sweep has no place for it."""
        _, row, configuration, budget = run
        entry = self._sweep.entries[configuration.entry]
        trial = self._trials.number(entry, run)
        attempt = self._attempt(row, entry, old)
        if attempt is None or not self._has_place(run, entry, is_trial=trial is not None):
            return None
        return self._new.as_columns(entry.name, configuration.settings) | {
            "run_id": ids.run_id(configuration.id, row["seed"], budget),
            "config_id": configuration.id,
            "algorithm": entry.name,
            "trial": trial,
            "round": self._round(row, entry, trial is not None) if row["phase"] == "race" else None,
            "attempt": attempt,
            "varied": json.dumps(configuration.varied),
            "budget": budget.evaluations if len(entry.budgets) > 1 else row["budget"],
        }

    def _has_place(self, run: HoldingRun, entry: Entry, is_trial: bool) -> bool:
        row, search = run.row, entry.search
        is_baseline = entry.is_baseline(run.configuration)
        if row["problem"] not in self._problems[row["phase"]]:
            return False
        if row["phase"] == "search":
            has_useful_seed = search.sampler == "model" or self._has_shared_seed(row, entry)
            is_reached = bool(search.effort) or row["repetition"] < search.repetitions
            return is_trial and is_reached and has_useful_seed
        if row["phase"] == "race":
            can_race = is_trial or (is_baseline and self._sweep.validates_baselines)
            return can_race and self._round(row, entry, is_trial) is not None
        # An entry that lives on keeps its past confirmation to itself.
        is_own = row["algorithm"] == entry.name or row["algorithm"] not in self._new.entries
        return is_own and (is_trial or is_baseline or row["phase"] == "ablation")

    def _attempt(self, row: Row, entry: Entry, old: Manifest) -> int | None:
        """A run that counted, on seeds that its entry still has, moves up into the new attempt.

        One on earlier seeds stays behind. One on seeds that are still to come has no place.
        """
        name, phase = row["algorithm"], row["phase"]
        if phase == "search":
            return int(row["attempt"])
        was, now = old.seed_attempt(name, phase), self._new.seed_attempt(entry.name, phase)
        if was > now:
            return None
        if was < now or row["attempt"] < old.attempt:
            latest_that_is_over = self._new.attempt - 1
            return min(int(row["attempt"]), latest_that_is_over)
        predecessor = self._predecessors.get(entry.name)
        is_inherited = predecessor is not None and predecessor.name == name
        return self._new.attempt if is_inherited or phase == "race" else None

    def _has_shared_seed(self, row: Row, entry: Entry) -> bool:
        """A grid and TPE compare their trials seed by seed, so a trial's own seed is of no use."""
        attempt = self._new.seed_attempt(entry.name, "search")
        place = "search", attempt, row["problem"], row["repetition"]
        return bool(row["seed"] == ids.run_seed(self._sweep.keys.seed, *place))

    def _round(self, row: Row, entry: Entry, is_trial: bool) -> int | None:
        """The round of the race that has this run's repetition. Who does not race has the first."""
        rounds = self._rounds[entry.name] if is_trial else []
        if not is_trial or (entry.search.effort and not rounds):
            rounds = [range(entry.search.repetitions)]
        numbered = enumerate(rounds, start=1)
        return next((number for number, each in numbered if row["repetition"] in each), None)

    def _figures(self, part: Any, run: HoldingRun, former: Former) -> Row:
        """Its scores under other objectives, and no hits where those are no longer counted."""
        blanks = {} if run.row["problem"] in self._with_hits else NO_HITS
        scoring = self._sweep.scoring
        has_lost_hits = blanks and run.row["problem"] in former.with_hits
        # The user's function may have read them.
        if former.has_same_objectives and not (has_lost_hits and None in scoring.figures):
            return dict(blanks)
        figures: Row = blanks | dict.fromkeys(SCORE_COLUMNS) | scoring.of_a_failure(run.budget)
        if run.row["status"] == "ok":
            try:
                figures |= scoring.scored(cast(Outcome, outcome_at(part, run.position) | blanks))
                self._has_scored = True
            except Unscorable as error:
                self._unscorable = error
                figures |= {"status": "failed", "failure": error.failure}
        return figures


def _slot(run: HoldingRun, place: Row) -> str:
    """What no two rows may share. Two sweeps can have given a trial's run different seeds."""
    if run.row["phase"] == "search":
        return f"{place['config_id']} {run.budget} {run.row['repetition']} {run.row['problem']}"
    return str(place["run_id"])
