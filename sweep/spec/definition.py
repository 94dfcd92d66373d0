"""A sweep as plain values: all that it asks for, however its file was written."""

from typing import Any, TypedDict

from sweep.data.problem import ProblemDefinition
from sweep.methods.method import Settings
from sweep.spec.effort import SamplerName
from sweep.spec.looks import Looks
from sweep.spec.own_objectives import ObjectiveDefinition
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
        "forbidden": list[str],
        "try_first": list[Settings],
        "budget": list[int | None],  # The evaluations of a run, the fewest first.
        "sampler": SamplerName,
        "effort": int | None,  # Where each trial is one run.
        "trials": int,  # At each budget.
        "repetitions": int,
    },
)


class SweepDefinition(TypedDict):
    budget: list[int | None]
    seconds: float | None
    seed: int
    objective: ObjectiveDefinition
    second_objective: ObjectiveDefinition | None
    tolerance: float
    success_on_data: bool
    parallel_trials: int
    finalists: int
    confirm: int  # The most runs per problem.
    looks: dict[str, Looks]  # By phase.
    ablation: bool
    timeout: float | None
    problems: dict[str, ProblemDefinition]
    problem_roles: dict[str, Purpose]
    algorithms: dict[str, EntryDefinition]
