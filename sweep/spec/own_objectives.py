"""The key `objective`: one of ours, a figure that a method records, or the user's own function."""

import math
import numbers
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

import engine
from sweep.errors import InputError
from sweep.methods.record import Outcome
from sweep.methods.source import Source
from sweep.spec.document import Keys, validated
from sweep.spec.files import Files
from sweep.spec.objectives import OBJECTIVES, UNBOUNDED, Objective

# As the manifest has it: a name of ours, {"metric", "direction"}, or {"function", "code"}.
ObjectiveDefinition = str | dict[str, str]

_METRICS = "metrics."


class MetricKeys(Keys):
    metric: str
    direction: Literal["minimize", "maximize"] = "minimize"


class Figures(dict[str, Any]):
    """What the user's function is given. `run.size` is `run["size"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a run has no figure {name!r}. {engine.suggestion(name, self)}")
        return self[name]


def is_function(written: Any) -> bool:
    is_name = isinstance(written, str) and not written.startswith(_METRICS)
    return is_name and bool(Source(written).origin)


def read_objective(written: Any, files: Files) -> tuple[ObjectiveDefinition, Source | None]:
    """With the code of a function. This runs its module."""
    if isinstance(written, str) and written.startswith(_METRICS):
        written = {"metric": written.removeprefix(_METRICS)}
    if isinstance(written, dict):
        return validated(MetricKeys, written).model_dump(), None
    if is_function(written):
        source = files.source(written, {})
        if not callable(source.load()):
            raise InputError(f"{written} is no function.")
        return {"function": written, "code": source.digest() or ""}, source
    if not isinstance(written, str) or written not in OBJECTIVES:
        raise InputError(
            f"unknown objective {written!r}. {engine.suggestion(written, OBJECTIVES)} A figure "
            'that the method records is "metrics.NAME", and your own function "file.py:NAME".'
        )
    return written, None


def objective_of(defined: ObjectiveDefinition, source: Source | None = None) -> Objective:
    """Without its `source`, a function's objective can describe scores but not give them."""
    if isinstance(defined, str):
        return OBJECTIVES[defined]
    plain: dict[str, Any] = {"scale": "plain", "bounds": UNBOUNDED, "unit": "mean"}
    if name := defined.get("function"):
        description = f"the value of the function {_as_text(name)}"
        label = name.rpartition(":")[2]
        return Objective(name, label, description, None, _calling(source), **plain)
    name = defined["metric"]
    return Objective(
        _METRICS + name,
        name,
        f"the figure {_as_text(name)} that its method recorded",
        "metrics",
        lambda run: _metrics(run).get(name),
        is_maximised=defined["direction"] == "maximize",
        **plain,
    )


def _as_text(name: str) -> str:
    """A description is a format string."""
    return name.replace("{", "{{").replace("}", "}}")


def _metrics(run: Outcome) -> dict[str, float | None]:
    return {metric["name"]: metric["value"] for metric in run.get("metrics") or ()}


def _calling(source: Source | None) -> Callable[[Outcome], float | None]:
    function: Any = source and source.load()

    def score(run: Outcome) -> float | None:
        assert source is not None
        figures = Figures({name: run.get(name) for name in _GIVEN})
        figures |= {"metrics": _metrics(run), "trace": np.frombuffer(run["trace"], engine.TRACE)}
        try:
            with source.running():
                value = function(figures)
        except Exception as error:
            raise InputError(source.describe(error)) from error
        if not isinstance(value, numbers.Real | np.bool_):
            raise InputError(f"it returned {value!r:.100}, which is no number")
        return float(value) if math.isfinite(value) else None

    return score


_GIVEN = (
    *("train_nmse", "test_nmse", "train_r2", "test_r2", "success", "test_success", "recovered"),
    *("size", "formula_length", "formula_depth", "expression", "budget", "budget_seconds"),
    *("evaluations", "evaluations_to_success", "iterations", "cpu_seconds", "stop_reason"),
)
