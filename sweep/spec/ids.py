"""Identifiers and seeds, derived from content alone, and the revisions that rows depend on."""

import hashlib
import json
from typing import Any

import engine
from sweep.methods.adapting import Budget
from sweep.methods.engine_method import PLUG_IN_REVISIONS
from sweep.methods.method import Method, Settings
from sweep.methods.outside.operon import OPERON_REVISIONS
from sweep.methods.outside.outside_method import (
    CLOCK_REVISIONS,
    OUTSIDE_REVISION,
    TIME_LIMIT_REVISIONS,
)

# Raise it when a run's seed, its rows of data, or the way in which it is scored changes.
SCORING_REVISION = 1

_as_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def revisions() -> dict[str, int]:
    """This release's revision of each part that decides rows."""
    own = {"scoring": SCORING_REVISION, "outside": OUTSIDE_REVISION}
    of_outside_methods = CLOCK_REVISIONS | TIME_LIMIT_REVISIONS | OPERON_REVISIONS
    return engine.REVISIONS | PLUG_IN_REVISIONS | of_outside_methods | own


def config_id(entry: str, method: Method, settings: Settings) -> str:
    """The id of a configuration, given all of its settings."""
    return "c" + digest(entry, method.identity(settings))[:12]


def run_id(config_id: str, seed: int, budget: Budget) -> str:
    timed = [budget.seconds] if budget.seconds else []
    return "r" + digest(config_id, seed, budget.evaluations, *timed)


def run_seed(
    sweep_seed: int,
    phase: str,
    attempt: int,
    problem: str,
    repetition: int,
    trial: Settings | None = None,
) -> int:
    """The seed that all configurations share on one repetition of a problem, or a trial's own.

    A trial goes by its varied settings, since its number can change with the sweep.
    """
    own = [] if trial is None else [trial]
    return derive_seed(sweep_seed, phase, attempt, problem, repetition, *own)


def digest(*parts: Any) -> str:
    """16 hexadecimal digits that depend on the values, and not on the order of their keys."""
    return hashlib.sha256(_as_json(parts).encode()).hexdigest()[:16]


def derive_seed(*parts: Any) -> int:
    """Below 2**52, so that it survives every program that holds numbers as floats."""
    return int(digest(*parts)[:13], 16)
