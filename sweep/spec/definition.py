"""A sweep as plain values: all that it asks for, however its file was written."""

from typing import Any, TypedDict

from sweep.data.problem import ProblemDefinition
from sweep.methods.method import Settings


class RangeDefinition(TypedDict):
    low: float
    high: float
    log: bool
    step: float | None


DimensionDefinition = RangeDefinition | list[Any]

EntryDefinition = TypedDict(
    "EntryDefinition",
    {
        "use": str,
        "plug-in": str | None,  # A digest of its code.
        "fixed": Settings,
        "space": dict[str, DimensionDefinition],
        "baseline": Settings | None,  # What it adds to the fixed settings.
        "trials": int,
    },
)


class SweepDefinition(TypedDict):
    budget: int
    seed: int
    objective: str
    tolerance: float
    success_on_data: bool
    parallel_trials: int
    repetitions: int
    finalists: int
    confirm: int
    timeout: float | None
    problems: dict[str, ProblemDefinition]
    algorithms: dict[str, EntryDefinition]
