"""What all outside methods share: one core, our stopwatch, and figures from `predict` alone."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

import engine
from sweep.errors import InputError
from sweep.formula.reading import read_expression
from sweep.formula.terms import evaluate
from sweep.methods.adapting import Budget, Fitted, Predict, Step
from sweep.methods.method import OUTSIDE, MethodFit, Settings
from sweep.methods.outside.timed_model import TimedModel
from sweep.methods.record import NO_COUNT, Outcome, Trace
from sweep.methods.recorded import columns_of_an_adapter
from sweep.methods.source import Source

OUTSIDE_REVISION = 1  # Raise it with any change here that alters an outside method's rows.
# Or this, if it alters only their `cpu_seconds`. Runs that no clock limits then stay.
CLOCK_REVISIONS = {"the outside methods' clock": 1}

_SEEDS = 2**31  # Many libraries take no larger one.
_COPIES = 10  # Of the rows. What a method really takes is unknown.
_COMPARED_ROWS = 1000
_UNFAITHFUL = "the formula does not give what predict does."

_Made = TypeVar("_Made")


class OutsideMethod(ABC):
    """See `Method` for what each member does."""

    can = OUTSIDE

    def __init__(self, source: Source, versions: list[str | None]) -> None:
        self._source = source
        self.version = ", ".join(dict.fromkeys(filter(None, versions))) or None
        code = f"{source.digest()} {self.version}"
        self.digest: str | None = hashlib.sha256(code.encode()).hexdigest()[:16]

    @abstractmethod
    def run(
        self, given: Settings, x: engine.Floats, y: engine.Floats, budget: Budget, seed: int
    ) -> Fitted:
        """Fit the rows. All of this is on the clock."""

    def revisions(self, given: Settings) -> dict[str, int]:
        own = {"shared": engine.REVISIONS["shared"], "outside": OUTSIDE_REVISION}
        return own | CLOCK_REVISIONS

    def memory(self, given: Settings, rows: int, inputs: int) -> int:
        return _COPIES * 8 * rows * (inputs + 1)

    def describe(self, error: BaseException) -> str:
        return self._source.describe(error)

    def fit(
        self,
        given: Settings,
        training: tuple[engine.Floats, engine.Floats],
        budget: Budget,
        seed: int,
        tolerance: float,
        diagnostics: bool = False,
    ) -> MethodFit:
        x, y = training
        # Copies, since a method may change them, and a view would lead to the test rows.
        own = x.copy(), y.copy()
        fitted, seconds = self._timed(lambda: self.run(given, *own, budget, seed % _SEEDS))
        evaluations = None if fitted.evaluations is None else int(fitted.evaluations)
        models = [
            TimedModel(step, self._timed, fit_seconds=seconds)
            for step in (*fitted.progress, Step(evaluations, seconds, fitted.predict))
        ]
        trace = np.array([_measured(model, x, y) for model in models], engine.TRACE)
        nmse = float(trace["train_nmse"][-1])
        if not np.isfinite(nmse):
            raise InputError("its predictions on the training rows are not all finite")
        changed = np.diff(trace["train_nmse"], prepend=np.inf) != 0
        kept = changed & np.isfinite(trace["train_nmse"])
        hits = trace["evaluations"][trace["max_error"] <= tolerance].tolist()
        expression, fault = _expression(fitted.formula, models[-1].predict, x, y)
        # Work that one model leaves to `predict` may serve the later ones, so it delays them too.
        delays = np.maximum.accumulate([model.deferred_seconds for model in models])
        times = np.array([model.step.seconds for model in models], float) + delays

        outcome = Outcome(
            expression=expression,
            formula_fault=fault,
            train_nmse=nmse,
            success=bool(hits),
            evaluations_to_success=hits[0] if hits and hits[0] != NO_COUNT else None,
            evaluations=evaluations,
            iterations=None if fitted.iterations is None else int(fitted.iterations),
            stop_reason=str(fitted.stop_reason or _stop_reason(evaluations, seconds, budget)),
            trace=Trace(trace[kept].tobytes()),
            cpu_seconds=float(times[-1]),
        )
        if budget.seconds:
            outcome["trace_seconds"] = times[kept].tolist()
        outcome.update(columns_of_an_adapter(fitted.metrics, fitted.series))

        def predict(rows: engine.Floats) -> engine.Floats:
            predicted = _predictions(models[-1].predict, rows)
            spent = seconds + models[-1].deferred_seconds
            outcome["cpu_seconds"] = max(outcome["cpu_seconds"], spent)
            return predicted

        return MethodFit(predict, outcome)

    def _timed(self, work: Callable[[], _Made]) -> tuple[_Made, float]:
        """What some of the method's code makes on one core, and its CPU seconds."""
        with self._thread_pools.limit(limits=1):
            stopwatch = engine.Stopwatch(alone=False)
            with stopwatch.watch:
                made = work()
            return made, stopwatch.seconds

    @cached_property
    def _thread_pools(self) -> ThreadpoolController:
        """Those of BLAS and OpenMP, which nothing else limits under `--workers 0`."""
        return ThreadpoolController()


def gives_its_predictions(
    formula: str, predict: Predict, x: engine.Floats, y: engine.Floats
) -> bool:
    """On 99% of the rows, and to a hundredth of the target's spread, since it may be rounded."""
    term = read_expression(formula, x.shape[1])
    some = x[:: 1 + len(x) // _COMPARED_ROWS]
    with np.errstate(all="ignore"):
        near = np.isclose(evaluate(term, some), _predictions(predict, some), 1e-5, 0.01 * y.std())
    return bool(near.mean() >= 0.99)


def _predictions(predict: Predict, x: engine.Floats) -> engine.Floats:
    with np.errstate(all="ignore"):
        predicted = np.array(predict(x.copy()), float).ravel()
    if len(predicted) != len(x):
        raise InputError(f"predict gave {len(predicted):,} values for {len(x):,} rows")
    return predicted


def _measured(model: TimedModel, x: engine.Floats, y: engine.Floats) -> tuple[int, float, float]:
    nmse, largest = engine.prediction_errors(_predictions(model.predict, x), y)
    count = NO_COUNT if model.step.evaluations is None else model.step.evaluations
    return count, np.inf if nmse is None else nmse, largest


def _expression(
    formula: Any, predict: Predict, x: engine.Floats, y: engine.Floats
) -> tuple[str | None, str | None]:
    """The formula as it is stored, or else its fault. The model is none the worse for one."""
    if formula is None:
        return None, None
    text = " ".join(str(formula).replace("^", "**").split())
    try:
        is_faithful = gives_its_predictions(text, predict, x, y)
    except InputError as error:
        return None, str(error)
    return (text, None) if is_faithful else (None, _UNFAITHFUL)


def _stop_reason(evaluations: int | None, seconds: float, budget: Budget) -> str:
    if budget.evaluations and (evaluations or 0) >= budget.evaluations:
        return "budget"
    return "seconds" if budget.seconds and seconds >= budget.seconds else "ended"
