"""A sweep as plain values: all that it asks for, however its file was written."""

from typing import Any, TypedDict

from sweep.data.problem import ProblemDefinition
from sweep.methods.method import Settings
from sweep.spec.effort import SamplerName
from sweep.spec.roles import Purpose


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
        "when": dict[str, dict[str, DimensionDefinition]],  # By setting, and by its switch.
        "baseline": Settings | None,  # What it adds to the fixed settings.
        "sampler": SamplerName,
        "trials": int,
        "repetitions": int,
    },
)


class SweepDefinition(TypedDict):
    budget: int | None
    seconds: float | None
    seed: int
    objective: str
    tolerance: float
    success_on_data: bool
    parallel_trials: int
    finalists: int
    confirm: int
    ablation: bool
    timeout: float | None
    problems: dict[str, ProblemDefinition]
    problem_roles: dict[str, Purpose]
    algorithms: dict[str, EntryDefinition]
