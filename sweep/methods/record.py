"""The record of a run: each column of the results, declared once.

A column is `name: Annotated[type, meaning, *traits]`. The worker's reply, the Parquet schema and
the table in docs/results.md all follow from that.
"""

from enum import Enum, auto
from typing import Annotated, Any, NamedTuple, NewType, TypedDict, get_args, get_type_hints

Trace = NewType("Trace", bytes)  # An array of `engine.TRACE`. A run can have thousands of steps.
PackedSeries = NewType("PackedSeries", dict[str, bytes])  # By name, an array of `engine.POINT`.

NO_COUNT = -1  # In a trace, the evaluations of a method that counts none.


class Trait(Enum):
    CIRCUMSTANCE = auto()  # It may differ when the run is made again.
    HITS = auto()  # It depends on `tolerance`, and is null where that means nothing.


CIRCUMSTANCE, HITS = Trait


class FrontMember(TypedDict):
    """A formula of a run's front."""

    size: int
    expression: str
    train_nmse: float
    test_nmse: float | None


class Metric(TypedDict):
    name: str
    value: float | None


class FileRead(TypedDict):
    path: str
    checksum: str


class RunPlace(TypedDict):
    """Where a run belongs in its sweep."""

    run_id: Annotated[str, "derived from the configuration, the seed and the budget"]
    config_id: Annotated[str, "derived from the entry's name and the settings"]
    algorithm: Annotated[str, "the entry's name"]
    problem: Annotated[str, "the problem's name"]
    repetition: Annotated[int, "from 0 in each phase, and on through the race's rounds"]
    seed: Annotated[int, "the run's own"]
    phase: Annotated[str, "`search`, `race`, `confirm` or `ablation`"]
    trial: Annotated[int | None, "the Optuna trial; null for a configuration that never was one"]
    round: Annotated[int | None, "the race's round, from 1"]
    role: Annotated[str | None, "`winner`, `baseline`, `both`, `front` or `contender`"]
    attempt: Annotated[int, "from 1. The search counts in all, and later phases only in the last"]
    varied: Annotated[str, "as JSON, the settings that it adds to its entry's fixed ones"]


class Outcome(TypedDict, total=False):
    """How a run went. A column that is left out is null."""

    status: Annotated[str, "`ok` or `failed`"]
    failure: Annotated[str, "why, with the end of its child processes' standard error"]
    budget: Annotated[int | None, "the evaluations that it was granted", CIRCUMSTANCE]
    budget_seconds: Annotated[float | None, "the CPU time that it was granted", CIRCUMSTANCE]
    evaluations: Annotated[int | None, "those that it spent"]
    iterations: Annotated[int | None, "iterations, generations or cycles begun"]
    stop_reason: Annotated[str, "`budget` or `seconds`, unless the method ended first"]
    score: Annotated[float | None, "the objective. Lower is better, unless it is a rate"]
    second_score: Annotated[float | None, "the second objective, if there are two"]
    train_nmse: Annotated[float | None, "mean squared error ÷ the target's variance"]
    test_nmse: Annotated[float | None, "the same on held-out rows; null if not finite"]
    test_nmse_without: Annotated[list[float | None], "on a table: without each block of test rows"]
    train_r2: Annotated[float, "1 − `train_nmse`"]
    test_r2: Annotated[float | None, "1 − `test_nmse`"]
    success: Annotated[bool, "whether a best formula ever hit every training point", HITS]
    evaluations_to_success: Annotated[int | None, "when it first did", HITS]
    test_success: Annotated[bool, "whether the last one hits every test point", HITS]
    expression: Annotated[str | None, "the best formula, if the method has one"]
    formula_fault: Annotated[str | None, "why an outside method's formula is not stored"]
    size: Annotated[int | None, "the formula's nodes, as SRBench counts them"]
    recovered: Annotated[bool | None, "whether it is the true formula; null where that is unknown"]
    formula_length: Annotated[int, "the nodes of the engine's tree, before scaling"]
    formula_depth: Annotated[int, "that tree's levels"]
    front: Annotated[list[FrontMember], "the formulas that fit better than all smaller ones"]
    trace: Annotated[Trace, "a step for each improvement in fitness"]
    trace_seconds: Annotated[list[float], "in a timed run: the CPU time at each step", CIRCUMSTANCE]
    metrics: Annotated[list[Metric], "the last value of each recorded figure", CIRCUMSTANCE]
    series: Annotated[PackedSeries, "each of those as the run went on, thinned", CIRCUMSTANCE]
    diagnostics: Annotated[bool, "true if it has recorded under that key", CIRCUMSTANCE]
    files_read: Annotated[list[FileRead], "those that a plug-in found as it ran", CIRCUMSTANCE]
    cpu_seconds: Annotated[float, "CPU time, without compilation", CIRCUMSTANCE]
    node: Annotated[str, "the host's name", CIRCUMSTANCE]
    cpu_model: Annotated[str, "in a timed run: the processor's name", CIRCUMSTANCE]


class Declaration(NamedTuple):
    kind: Any  # A Python type.
    meaning: str
    traits: list[Trait]


def _columns(record: type) -> dict[str, Declaration]:
    columns = {}
    for name, declared in get_type_hints(record, include_extras=True).items():
        kind, meaning, *traits = get_args(declared)
        columns[name] = Declaration(kind, meaning, traits)
    return columns


# A row has a column for each setting between these two.
PLACE = _columns(RunPlace)
OUTCOME = _columns(Outcome)


def columns_with(trait: Trait) -> list[str]:
    return [name for name, column in OUTCOME.items() if trait in column.traits]


NO_HITS: Any = dict.fromkeys(columns_with(HITS))  # For a problem on which they mean nothing.
