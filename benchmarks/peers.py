"""One timed run of symsweep's engine, of Operon and of gplearn."""

import time
from typing import Any, NamedTuple

import numpy as np

import engine


class Timing(NamedTuple):
    evaluations: int
    seconds: float  # Of CPU.
    length: int  # Of the best formula, without its final scaling.
    train_r2: float
    test_r2: float


def ours(algorithm: engine.Algorithm, data: engine.Problem, budget: int, seed: int) -> Timing:
    start = time.process_time()
    run = engine.run(algorithm, data, budget, seed)
    seconds = time.process_time() - start
    r2 = [-np.inf if value is None else value for value in (run.train_r2, run.test_r2)]
    return Timing(run.evaluations, seconds, run.formula_length, *r2)


def _fitted(model: Any, data: engine.Problem) -> tuple[float, float, float]:
    start = time.process_time()
    model.fit(data.train_x, data.train_y)
    seconds = time.process_time() - start

    def r2(x: engine.Floats, y: engine.Floats) -> float:
        with np.errstate(all="ignore"):
            value = 1 - np.mean((model.predict(x).astype(float) - y) ** 2) / y.var()
        return float(value) if np.isfinite(value) else -np.inf

    return seconds, r2(data.train_x, data.train_y), r2(data.test_x, data.test_y)


def operon(settings: dict[str, Any], data: engine.Problem, budget: int, seed: int) -> Timing:
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        **{"generations": 10**6, "optimizer_iterations": 0} | settings,
        max_evaluations=budget,
        n_threads=1,
        random_state=seed,
    )
    seconds, *r2 = _fitted(model, data)
    length = model.stats_["model_length"] - 4
    return Timing(model.stats_["evaluation_count"], seconds, length, *r2)


# Table 1 of the tabu paper.
OPERON_OFFSPRING_SELECTION = {
    "allowed_symbols": "add,mul,div,variable",
    "offspring_generator": "os",
    "population_size": 100,
    "comparison_factor": 1.0,
    "max_selection_pressure": 100,
    "female_selector": "random",
    "male_selector": "proportional",
    "mutation_probability": 0.2,
    "initialization_method": "ptc2",
    "initialization_max_length": 80,
    "max_length": 80,
    "max_depth": 12,
}
# The bee colony paper's functions. Operon keeps its own size limits: under ABCP's generous ones
# its trees bloat, which would slow it down unfairly.
OPERON_PLAIN = {
    "allowed_symbols": "add,sub,mul,div,sin,constant,variable",
    "population_size": 250,
}


def gplearn(data: engine.Problem, budget: int, seed: int) -> Timing:
    from gplearn.genetic import SymbolicRegressor

    model = SymbolicRegressor(
        population_size=250,
        generations=budget // 250,
        function_set=("add", "sub", "mul", "div", "sin"),
        const_range=(1.0, 1.0),
        stopping_criteria=-1.0,
        random_state=seed,
    )
    seconds, *r2 = _fitted(model, data)
    return Timing(250 * len(model.run_details_["generation"]), seconds, model._program.length_, *r2)
