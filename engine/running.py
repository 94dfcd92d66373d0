"""One run: a pure function of algorithm, problem, budget and seed."""

import math
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from engine.algorithms.algorithm import Algorithm, shared_settings, suggestion
from engine.benchmarks import BENCHMARKS, Benchmark
from engine.compiler.arrays import Floats, read_record
from engine.compiler.fingerprints import is_the_engines
from engine.compiler.generators import TypedGenerator
from engine.compiler.jit import steady_kernels
from engine.evaluation import workspace
from engine.evaluation.afresh import check_results
from engine.evaluation.budget import BudgetSpent, move_origin, set_time_limit
from engine.evaluation.evaluator import TRACE, Evaluator, SearchOver, new_evaluator
from engine.evaluation.front import front_formulas
from engine.evaluation.recording import recorded_series
from engine.evaluation.spares import Spares
from engine.evaluation.workspace import CACHE_BYTES, Layout
from engine.problem import Problem
from engine.result import Fit, Result, prediction_errors
from engine.stopwatch import Stopwatch
from engine.trees.notation import to_text, to_tidy_text
from engine.trees.tree import Tree, scaled

BUDGET_LIMIT = 10**10

_LOOKS_AT_CHILDREN = 50  # In a timed run.
_LEAST_PAUSE = 0.01  # Between two of those. The kernel counts a child's time in such steps.

_spare_outputs = Spares(np.float64)


def run(
    algorithm: Any,
    problem: str | Benchmark | Problem,
    budget: int,
    seed: int,
    tolerance: float = 0.01,
    diagnostics: bool = False,
) -> Result:
    """Search for a formula with one algorithm on one problem, and test what it finds.

    The same arguments give the same formula. The first use of an algorithm on a machine also
    compiles it, which takes a while.

    Parameters
    ----------
    algorithm : Algorithm
        An algorithm with its settings, such as `Tabu(tenure=5)`, or an object of your own with the
        method `search(rng, evaluator)`.
    problem : str, Benchmark or Problem
        A built-in problem from `engine.BENCHMARKS` or its name, or a `Problem` with your own rows.
        Feynman's and Strogatz's problems are for `sweep.run`.
    budget : int
        The most evaluations that the search may spend. Scoring a candidate costs one.
    seed : int
        Decides the search's random choices, and the rows of a built-in problem that draws them.
    tolerance : float
        The absolute error within which a formula hits a row. It decides what counts as a success,
        and does not change the search.
    diagnostics : bool
        Whether a built-in algorithm records what its search does, in the result's `series`.
        That does not change the search either.

    Returns
    -------
    Result
        The best formula, with its errors and what the run spent.

    Examples
    --------
    >>> import engine
    >>> tabu = engine.Tabu(cut_points=15, fragments=7)
    >>> result = engine.run(tabu, "keijzer-1", budget=1000, seed=0)
    >>> result.evaluations
    1000
    >>> result.expression == engine.run(tabu, "keijzer-1", budget=1000, seed=0).expression
    True
    """
    if isinstance(problem, str):
        if problem not in BENCHMARKS:
            raise ValueError(_no_such_problem(problem))
        problem = BENCHMARKS[problem]
    data = problem.sample(seed)
    fitted = fit(algorithm, data.train_x, data.train_y, budget, seed, tolerance, None, diagnostics)
    test_nmse, largest_error = prediction_errors(fitted.predict(data.test_x), data.test_y)
    return Result(**vars(fitted), test_nmse=test_nmse, test_success=largest_error <= tolerance)


def _no_such_problem(name: str) -> str:
    document = {"budget": 10_000, "problems": [name], "algorithms": {"tabu": {}}}
    return (
        f"There is no problem {name!r} in engine.BENCHMARKS. {suggestion(name, BENCHMARKS)}\n"
        "The other problems that `symsweep list` shows, Feynman's and Strogatz's, run in a sweep: "
        f"sweep.run({document})"
    )


def fit(
    algorithm: Any,
    x: Floats,
    y: Floats,
    budget: int,
    seed: int,
    tolerance: float,
    seconds: float | None = None,
    diagnostics: bool = False,
) -> Fit:
    """The search of `run`, on the training rows of a `Problem`. CPU `seconds` may end it sooner."""
    if not 1 <= budget <= BUDGET_LIMIT:
        raise ValueError(f"the budget must be from 1 to {BUDGET_LIMIT:,}, not {budget}")
    is_built_in = is_the_engines(type(algorithm))
    shared = algorithm if is_built_in else shared_settings(algorithm)
    stopwatch = Stopwatch(alone=is_built_in)
    with stopwatch.watch:
        layout = _layout(shared, *x.shape)
        with _spare_outputs.borrowed(layout.floats) as buffer:
            grammar = shared.grammar(layout.inputs)
            evaluator = new_evaluator(
                x,
                y,
                grammar,
                shared.fitness,
                budget,
                layout,
                buffer,
                shared.keep_front,
                diagnostics,
            )
            children: AbstractContextManager[None] = nullcontext()
            if seconds is not None:
                _limit_time(evaluator, seconds, stopwatch)
                if not is_built_in:
                    children = _charging_children(evaluator, seconds, stopwatch)
            try:
                with _interruptible(evaluator), steady_kernels(), children:
                    reason = algorithm.search(TypedGenerator(np.random.PCG64((seed, 1))), evaluator)
            except (BudgetSpent, SearchOver):
                reason = None
            if not is_built_in:
                check_results(evaluator)
        if evaluator.tally["evaluations"] == budget:
            reason = "budget"
        elif evaluator.tally["evaluations"] == evaluator.tally["budget"]:
            reason = "seconds"
        elif not isinstance(reason, str):
            reason = "ended"
        best = _best_fit(evaluator, tolerance, reason, stopwatch)
    _charge_the_search_in_progress(best.evaluations)
    return best


def predict(tree: Tree, x: Floats) -> Floats:
    """The tree's output for each row of `x`, which has one column per input.

    Within a search it costs one evaluation, since a search could score candidates with it.
    """
    _charge_the_search_in_progress(1)
    return workspace.predict(tree, x)


def _limit_time(evaluator: Evaluator, seconds: float, stopwatch: Stopwatch) -> None:
    set_time_limit(evaluator.tally, seconds, stopwatch.clock, stopwatch.origin)
    stopwatch.after_compiling = partial(move_origin, evaluator.tally)


@contextmanager
def _charging_children(
    evaluator: Evaluator, seconds: float, stopwatch: Stopwatch
) -> Iterator[None]:
    """The evaluator reads only this process's clock, so a thread moves that by children's time."""
    ended = threading.Event()

    def follow() -> None:
        while not ended.wait(max(seconds / _LOOKS_AT_CHILDREN, _LEAST_PAUSE)):
            if children := stopwatch.children_seconds:
                move_origin(evaluator.tally, stopwatch.origin - children)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


_searching: dict[int, Evaluator] = {}  # By thread.


def _charge_the_search_in_progress(evaluations: int) -> None:
    """Have this thread's search, if any, pay for passes that its own evaluator does not make."""
    if evaluator := _searching.get(threading.get_ident()):
        evaluator.charge(evaluations)


def interrupt(thread: int) -> None:
    """Make the run in another thread raise KeyboardInterrupt at its next evaluation.

    Compiled code takes no notice of signals, but it does look at its budget.
    """
    if evaluator := _searching.get(thread):
        evaluator.tally.budget = 0


@contextmanager
def _interruptible(evaluator: Evaluator) -> Iterator[None]:
    """Let `interrupt` find this thread's search, and raise if it did."""
    thread = threading.get_ident()
    outer = _searching.get(thread)  # A plug-in's search may make runs of its own.
    _searching[thread] = evaluator
    try:
        yield
    finally:
        if outer is None:
            del _searching[thread]
        else:
            _searching[thread] = outer
        if evaluator.tally["budget"] == 0:
            raise KeyboardInterrupt from None


def memory_needed(algorithm: Algorithm, rows: int, inputs: int) -> int:
    """About the most bytes that a run takes, the data included."""
    floats = _layout(algorithm, rows, inputs).floats + 2 * rows * inputs
    return 8 * floats + algorithm.memory(rows)


def _layout(shared: Algorithm, rows: int, inputs: int) -> Layout:
    return Layout(
        rows, inputs, shared.max_length, shared.max_depth, CACHE_BYTES, shared.reject_poles
    )


def _best_fit(evaluator: Evaluator, tolerance: float, reason: str, stopwatch: Stopwatch) -> Fit:
    tally = read_record(evaluator.tally)
    if not tally.has_best:
        raise ValueError("the search ended without evaluating any candidate")
    is_scaled = tally.scaled and not tally.submitted
    formula = scaled(evaluator.best, tally.slope, tally.offset) if is_scaled else evaluator.best
    write = to_tidy_text if tally.submitted else to_text
    steps = evaluator.trace[: tally.improvements]
    trace = steps[list(TRACE.names or ())].astype(TRACE)
    train_nmse = float(trace["train_nmse"][-1]) if len(trace) else math.inf
    hits = trace["evaluations"][trace["max_error"] <= tolerance]
    return Fit(
        expression=write(formula),
        formula_length=int(evaluator.best["length"][0]),
        formula_depth=int(evaluator.best["depth"][0]),
        train_nmse=train_nmse if math.isfinite(train_nmse) else None,
        success=len(hits) > 0,
        evaluations_to_success=int(hits[0]) if len(hits) else None,
        evaluations=tally.evaluations,
        iterations=tally.iterations,
        stop_reason=reason,
        trace=trace,
        trace_seconds=steps["seconds"].copy() if math.isfinite(tally.seconds) else None,
        cpu_seconds=stopwatch.seconds,
        front=tuple(map(write, front_formulas(evaluator.front))) or None,
        series=recorded_series(evaluator.recording[: tally.recorded_names]),
        predict=partial(predict, formula),
    )
