"""The scores that a folder holds already, ready for the blocks that ask for them."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from sweep.methods.method import Settings
from sweep.store.parts import Snapshot
from sweep.tuning.blocks import Block

_KEYS = ["algorithm", "config_id", "phase", "round", "trial", "varied", "role"]
_VALUES = ["problem", "repetition", "score", "iterations"]


class WinnerChanged(Exception):
    """The folder holds confirmation runs of another winner than the one found now.

    That takes a deleted part, and a run in it that had failed by timeout or crash and now works.
    """


class StoredRuns:
    """The rows that count in one attempt."""

    def __init__(self, rows: Snapshot, attempt: int, problems: list[str]) -> None:
        self._problem_count = len(problems)
        self._figures: dict[tuple[str, str, int | None], list[Any]] = defaultdict(list)
        self._roles: dict[str, dict[str, str]] = defaultdict(dict)  # By entry and configuration.
        self.trials: dict[str, dict[int, Settings]] = defaultdict(dict)  # By entry and number.
        numbers = {name: number for number, name in enumerate(problems)}
        for key, (names, *figures) in rows.counted(attempt, _KEYS, _VALUES):
            if key["phase"] == "search":
                self.trials[key["algorithm"]][key["trial"]] = json.loads(key["varied"])
            elif key["phase"] == "confirm":
                self._roles[key["algorithm"]][key["config_id"]] = key["role"]
            indices = np.array([numbers[name] for name in names], np.int32)
            self._figures[key["config_id"], key["phase"], key["round"]].append((indices, *figures))

    def fill(self, block: Block) -> None:
        """Give a block the scores that are stored, and NaN for the others."""
        if block.role:
            self._check_role(block)
        block.scores = np.full((self._problem_count, len(block.repetitions)), np.nan)
        key = block.configuration.id, block.phase, block.round
        for problems, repetitions, scores, iterations in self._figures.pop(key, []):
            block.scores[problems, repetitions - block.repetitions.start] = scores
            block.failed += int(np.isnan(iterations).sum())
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
