"""The scores that a folder holds already, ready for the blocks that ask for them."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from sweep.methods.method import Settings
from sweep.spec import Sweep
from sweep.spec.columns import PHASES
from sweep.store.parts import Snapshot
from sweep.tuning.blocks import Block

_KEYS = ["algorithm", "config_id", "phase", "round", "trial", "varied", "role"]
_VALUES = ["problem", "repetition", "score", "iterations", "status"]


class WinnerChanged(Exception):
    """The folder holds confirmation runs of another winner than the one found now.

    That takes a deleted part, and a run in it that had failed by timeout or crash and now works.
    """


class StoredRuns:
    """The rows that count in one attempt."""

    def __init__(self, rows: Snapshot, attempt: int, sweep: Sweep) -> None:
        self._numbers = {
            phase: {name: number for number, name in enumerate(sweep.problems_of(phase))}
            for phase in PHASES
        }
        self._figures: dict[tuple[str, str, int | None], list[Any]] = defaultdict(list)
        self._roles: dict[str, dict[str, str]] = defaultdict(dict)  # By entry and configuration.
        self.trials: dict[str, dict[int, Settings]] = defaultdict(dict)  # By entry and number.
        for key, (names, *figures) in rows.counted(attempt, _KEYS, _VALUES):
            if key["phase"] == "search":
                self.trials[key["algorithm"]][key["trial"]] = json.loads(key["varied"])
            elif key["phase"] == "confirm":
                self._roles[key["algorithm"]][key["config_id"]] = key["role"]
            indices = np.array([self._numbers[key["phase"]][name] for name in names], np.int32)
            self._figures[key["config_id"], key["phase"], key["round"]].append((indices, *figures))

    def fill(self, block: Block) -> None:
        """Give a block the scores that are stored, and NaN for the others."""
        if block.role:
            self._check_role(block)
        block.scores = np.full((len(self._numbers[block.phase]), len(block.repetitions)), np.nan)
        key = block.configuration.id, block.phase, block.round
        for problems, repetitions, scores, iterations, statuses in self._figures.pop(key, []):
            block.scores[problems, repetitions - block.repetitions.start] = scores
            block.failed += int((statuses == "failed").sum())
            block.iterations += int(np.nansum(iterations))
        block.missing = int(np.isnan(block.scores).sum())

    def _check_role(self, block: Block) -> None:
        """Raise if the stored runs give this role to another configuration, or it another role."""
        for config_id, role in self._roles[block.configuration.entry].items():
            same_configuration = config_id == block.configuration.id
            rival_roles = role == block.role or {role, block.role} == {"winner", "both"}
            if (same_configuration and role != block.role) or (
                rival_roles and not same_configuration
            ):
                raise WinnerChanged
