import contextlib
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
import sweep
from engine.evaluation.budget import BudgetSpent
from sweep.analysis.stats import stratified_mean

import obvious
import workbench

ALGORITHMS = [
    *(algorithm() for algorithm in engine.ALGORITHMS.values()),
    engine.Tabu(mode="random", cut_points=7, fragments=3, fitness="abs_error"),
    engine.Abcp(colony_size=6, scout_limit=3, fitness="r2"),
]
each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda a: type(a).__name__)


@each_algorithm
@pytest.mark.parametrize("budget", [1, 2, 37, 101, 1234])
def test_the_budget_is_spent_exactly(algorithm, budget):
    result = engine.run(algorithm, "keijzer-13", budget, seed=3)
    assert (result.evaluations, result.stop_reason) == (budget, "budget")


@each_algorithm
@pytest.mark.parametrize("budget", [50, 777, 5000])
def test_a_run_is_the_start_of_the_same_run_with_twice_the_budget(algorithm, budget):
    short, long = (engine.run(algorithm, "keijzer-11", b, seed=5) for b in (budget, 2 * budget))
    assert long.trace[long.trace["evaluations"] <= budget].tolist() == short.trace.tolist()


@each_algorithm
@pytest.mark.parametrize("problem", ["keijzer-1", "keijzer-12", "nguyen-7", "abcp-f3"])
def test_the_formula_gives_its_figures_in_independent_code(algorithm, problem):
    for seed in range(3):
        result = engine.run(algorithm, problem, 3000, seed)
        data = engine.BENCHMARKS[problem].sample(seed)
        train = obvious.nmse(result.expression, data.train_x, data.train_y)
        test = obvious.nmse(result.expression, data.test_x, data.test_y)
        assert result.train_nmse == pytest.approx(train, rel=1e-6, abs=1e-20)
        assert result.test_nmse == pytest.approx(test, rel=1e-6, abs=1e-20)
        misses = np.abs(obvious.output(result.expression, data.test_x) - data.test_y)
        assert result.test_success == (misses.max() <= 0.01)


@each_algorithm
def test_built_in_algorithms_keep_the_contract(algorithm):
    assert sweep.check_algorithm(algorithm) is None


@given(
    name=st.sampled_from([name for name in engine.ALGORITHMS if name != "concise"]),
    functions=st.sets(st.sampled_from(list(engine.FUNCTIONS)), min_size=1).map(tuple),
    constants=st.sampled_from([(), (0.0,), (1.0, 1e300)]),
    weighted_variables=st.booleans(),
    fitness=st.sampled_from(["r2", "abs_error"]),
    max_length=st.sampled_from([1, 2, 5, 8, 200]),
    max_depth=st.sampled_from([1, 2, 4, 60]),
)
def test_any_shared_settings_give_a_run_within_them(name, **settings):
    result = engine.run(engine.ALGORITHMS[name](**settings), workbench.problem(7), 1500, seed=0)
    assert result.formula_length <= settings["max_length"]
    assert result.formula_depth <= settings["max_depth"]
    assert (result.evaluations == 1500) == (result.stop_reason == "budget")
    assert engine.to_text(engine.from_text(result.expression))


@pytest.mark.parametrize("name", ["tabu", "osgp", "abcp"])
def test_each_algorithm_beats_random_search_on_equal_terms(name):
    algorithm = engine.ALGORITHMS[name](max_length=80)
    floor = engine.RandomSearch(**engine.shared_settings(algorithm).settings())

    def errors(algorithm, problem):
        runs = [engine.run(algorithm, problem, 20_000, seed) for seed in range(12)]
        return np.log10([max(run.train_nmse, 1e-10) for run in runs])

    problems = "nguyen-4", "nguyen-7", "keijzer-12", "keijzer-14"
    assert stratified_mean([errors(algorithm, p) - errors(floor, p) for p in problems]).high < 0


def test_success_is_dated_by_the_first_hit():
    result = engine.run(engine.Abcp(), "abcp-f2", 7500, seed=1)
    when = result.evaluations_to_success
    assert engine.run(engine.Abcp(), "abcp-f2", when, seed=1).success
    assert not engine.run(engine.Abcp(), "abcp-f2", when - 1, seed=1).success


def test_an_endless_loop_in_python_cannot_overspend_even_if_it_ignores_errors():
    @dataclass(frozen=True)
    class Stubborn:
        def search(self, rng, evaluator):
            while True:
                with contextlib.suppress(Exception):
                    evaluator.evaluate(engine.from_text("x0"))

    assert engine.run(Stubborn(), "nguyen-1", 50, seed=0).evaluations == 50


@each_algorithm
def test_a_search_lets_go_of_all_that_it_was_given(algorithm):
    rng, evaluator = (
        np.random.default_rng(0),
        workbench.evaluator(algorithm, workbench.problem(), 500),
    )
    given_ = rng, evaluator.best, evaluator.work.outputs
    before = list(map(sys.getrefcount, given_))
    with contextlib.suppress(BudgetSpent):
        algorithm.search(rng, evaluator)
    assert list(map(sys.getrefcount, given_)) == before


@pytest.mark.slow
def test_a_search_that_has_made_a_run_of_its_own_can_still_be_interrupted():
    class Nesting(engine.Tabu):
        def search(self, rng, evaluator):
            engine.run(engine.Tabu(), "koza-1", 10, 0)
            engine.interrupt(threading.get_ident())
            return super().search(rng, evaluator)

    with pytest.raises(KeyboardInterrupt):
        engine.run(Nesting(), "koza-1", 1000, 0)


def test_a_problem_that_only_sweeps_have_is_refused_with_the_call_that_runs_it():
    with pytest.raises(ValueError, match=r"sweep\.run\(.*'problems': \['feynman-i-6-2'\]"):
        engine.run(engine.Tabu(), "feynman-i-6-2", 10, 0)
