"""Time as a budget, and what a plug-in may see and pay for."""

import time
from dataclasses import dataclass

import numpy as np
import pytest

import engine
from engine.evaluation.evaluator import SearchOver

import workbench

DATA = engine.BENCHMARKS["keijzer-13"].sample(0)


def fit(algorithm, budget=engine.BUDGET_LIMIT, seconds=None):
    return engine.fit(algorithm, DATA.train_x, DATA.train_y, budget, 1, 0.01, seconds)


def essence(run):
    return run.expression, run.evaluations, run.iterations, run.trace.tolist()


@dataclass(frozen=True)
class Paying:
    """Pays for work of its own before each candidate."""

    price: int = 7

    def search(self, rng, evaluator):
        tree = evaluator.grammar.blank()
        while True:
            evaluator.charge(self.price)
            evaluator.begin_iteration()
            engine.grow(rng, evaluator.grammar, tree, 4)
            evaluator.evaluate(tree)


@pytest.mark.parametrize("algorithm", [*engine.ALGORITHMS.values(), Paying])
def test_a_timed_run_is_the_untimed_run_of_its_evaluations(algorithm):
    timed = fit(algorithm(), seconds=0.02)
    again = fit(algorithm(), timed.evaluations + (timed.stop_reason != "seconds"))
    assert essence(again) == essence(timed)
    assert again.trace_seconds is None
    assert len(timed.trace_seconds) == len(timed.trace)
    assert (np.diff([0, *timed.trace_seconds, timed.cpu_seconds]) >= 0).all()
    assert timed.stop_reason != "seconds" or timed.cpu_seconds >= 0.02


def test_the_first_limit_that_is_reached_ends_the_run():
    assert fit(engine.Abcp(), 500, seconds=1000).stop_reason == "budget"
    assert fit(engine.Abcp(), seconds=0.01).stop_reason == "seconds"


# These two share a file, and so a process: the first to compile `evaluate` takes seconds for it.
@pytest.mark.usefixtures("uncached")
def test_an_endless_compiled_loop_cannot_overspend_and_its_compilation_is_not_counted():
    @engine.kernel
    def guess(rng, evaluator, tree):
        while True:
            engine.grow(rng, evaluator.grammar, tree, 4)
            engine.evaluate(evaluator, tree)

    @dataclass(frozen=True)
    class Compiled:
        def search(self, rng, evaluator):
            guess(rng, evaluator, evaluator.grammar.blank())

    result = engine.run(Compiled(), "nguyen-1", 50, seed=0)
    assert result.evaluations == 50
    compiled = guess.for_python
    compiling = compiled.get_metadata(compiled.signatures[0])["timers"]["compiler_lock"]
    assert result.cpu_seconds < compiling


@pytest.mark.usefixtures("uncached")
def test_waiting_and_compiling_are_off_the_clock():
    @engine.kernel
    def score(evaluator, tree):
        engine.evaluate(evaluator, tree)

    @dataclass(frozen=True)
    class Slow:
        def search(self, rng, evaluator):
            tree = evaluator.grammar.blank()
            engine.grow(rng, evaluator.grammar, tree, 3)
            time.sleep(0.4)
            for _ in range(3):
                score(evaluator, tree)

    assert fit(Slow(), seconds=0.3).stop_reason == "ended"


@pytest.mark.parametrize(("budget", "iterations"), [(8, 1), (15, 1), (16, 2), (20, 2)])
def test_a_charge_counts_as_evaluations_and_never_passes_the_budget(budget, iterations):
    run = fit(Paying(), budget)
    assert (run.evaluations, run.iterations, run.stop_reason) == (budget, iterations, "budget")
    assert run.trace["evaluations"][0] == 8


def test_a_search_that_only_pays_has_no_formula_and_cannot_pay_back():
    with pytest.raises(ValueError, match="without evaluating"):
        fit(Paying(), 5)
    with pytest.raises(ValueError, match="negative"):
        fit(Paying(-1), 5)


@pytest.mark.parametrize("fitness", ["r2", "abs_error"])
def test_row_errors_are_those_of_the_reported_formula_and_cost_one_evaluation(fitness):
    evaluator = workbench.evaluator(engine.Algorithm(fitness=fitness), DATA, 1)
    tree = engine.from_text("x0*x1 + sin(x0)")
    output = engine.predict(tree, DATA.train_x)
    if fitness == "r2":
        output = np.polyval(np.polyfit(output, DATA.train_y, 1), output)
    assert evaluator.row_errors(tree) == pytest.approx(abs(output - DATA.train_y))
    assert engine.to_text(evaluator.best) == "x0*x1 + sin(x0)"
    with pytest.raises(SearchOver):
        evaluator.row_errors(tree)


def test_a_tree_that_is_not_finite_is_worst_on_every_row():
    evaluator = workbench.evaluator(engine.Algorithm(), DATA, 1)
    assert np.isposinf(evaluator.row_errors(engine.from_text("exp(999*x0)"))).all()


def test_a_plug_in_reads_the_training_rows_and_cannot_write_them():
    evaluator = workbench.evaluator(engine.Algorithm(), DATA, 1)
    assert (evaluator.x == DATA.train_x).all()
    assert (evaluator.y == DATA.train_y).all()
    for rows in (evaluator.x, evaluator.y):
        with pytest.raises(ValueError, match="read-only"):
            rows[0] = 0
