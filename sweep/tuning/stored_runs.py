"""The scores that a folder holds already, ready for the blocks that ask for them."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from sweep.methods.adapting import Budget
from sweep.spec import Sweep
from sweep.spec.columns import SCORE_COLUMNS
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.tuning.blocks import Block, as_scores
from sweep.tuning.study.sampler import Past, StoredTrial

_KEYS = ["algorithm", "budget", "config_id", "phase", "round", "trial", "varied", "role"]
_VALUES = ["problem", "repetition", "iterations", "status"]
_SIDES = "winner", "baseline", "both"

_Track = tuple[str, Budget]


class WinnerChanged(Exception):
    """The folder holds confirmation runs of another winner than the one found now.

    That takes a deleted part, and a run in it that had failed by timeout or crash and now works.
    """


class StoredRuns:
    """The rows that count in one attempt."""

    def __init__(self, rows: Snapshot, manifest: Manifest, sweep: Sweep) -> None:
        self._sweep = sweep
        self._manifest = manifest
        self._rows = rows
        self._figures: dict[object, list[Any]] = defaultdict(list)
        self._roles: dict[_Track, dict[str, str]] = defaultdict(dict)  # By configuration.
        self._trials: dict[_Track, dict[int, StoredTrial]] = defaultdict(dict)  # By number.
        self.entries_that_ran: set[str] = set()  # With a run that ended well.
        self._traces: dict[tuple[str, int, int], bytes] | None = None
        columns = [*_VALUES, *SCORE_COLUMNS[: len(manifest.objectives)]]
        for key, figures in rows.counted(manifest.attempt, _KEYS, columns):
            name, budget = key["algorithm"], manifest.budget_in(key)
            if "ok" in figures[_VALUES.index("status")]:
                self.entries_that_ran.add(name)
            if key["phase"] == "search":
                first_run = figures[0][0], int(figures[1][0])
                trial = StoredTrial(json.loads(key["varied"]), *first_run)
                self._trials[name, budget][key["trial"]] = trial
            elif key["role"] in _SIDES:
                self._roles[name, budget][key["config_id"]] = key["role"]
            place = _place(key["config_id"], budget, key["phase"], key["round"], key["trial"])
            self._figures[place].append(figures)

    def pasts(self, entry: str) -> list[Past]:
        """At each of its budgets."""
        return [
            Past(self._trials[entry, budget], self._manifest.track(entry, budget)["head_start"])
            for budget in self._manifest.budgets_of(entry)
        ]

    def fill(self, block: Block) -> None:
        """Give a block the scores that are stored, and NaN for the others."""
        if block.role in _SIDES:
            self._check_role(block)
        objectives, wanted = self._sweep.scoring.objectives, block.repetitions
        block.by_objective = np.full((len(objectives), len(block.problems), len(wanted)), np.nan)
        place = _place(block.configuration.id, block.budget, block.phase, block.round, block.trial)
        for figures in self._figures.get(place, []):
            is_wanted = (figures[1] >= wanted.start) & (figures[1] < wanted.stop)
            problems, repetitions, iterations, statuses, *columns = (f[is_wanted] for f in figures)
            numbers = {name: number for number, name in enumerate(block.problems)}
            cells = np.array([numbers[name] for name in problems], int), repetitions - wanted.start
            for at, objective in enumerate(objectives):
                block.by_objective[at][cells] = as_scores(columns[at], objective)
            block.failed += int((statuses == "failed").sum())
            block.iterations += int(np.nansum(iterations))
        block.missing = int(np.isnan(block.scores).sum())

    def trace_of(self, trial: Block) -> bytes:
        """Of a stored trial that is one run."""
        if self._traces is None:
            self._traces = self._rows.search_traces()
        assert trial.budget.evaluations
        assert trial.trial is not None
        return self._traces[trial.configuration.id, trial.budget.evaluations, trial.trial]

    def _check_role(self, block: Block) -> None:
        """Raise if the stored runs give this role to another configuration, or it another role."""
        for config_id, role in self._roles[block.configuration.entry, block.budget].items():
            same_configuration = config_id == block.configuration.id
            rival_roles = role == block.role or {role, block.role} == {"winner", "both"}
            if (same_configuration and role != block.role) or (
                rival_roles and not same_configuration
            ):
                raise WinnerChanged


def _place(config_id: str, budget: Budget, phase: str, round: int | None, trial: int | None) -> Any:
    """Under `effort`, one configuration can be several trials."""
    return config_id, budget, phase, trial if phase == "search" else round
