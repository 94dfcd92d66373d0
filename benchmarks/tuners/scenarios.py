"""The tuning tasks. The search was developed on one group, and is reported on the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import engine
from sweep.methods.engine_method import outcome_of
from sweep.methods.method import Settings
from sweep.spec import Entry, read_sweep
from sweep.spec.ids import derive_seed
from sweep.spec.objectives import OBJECTIVES


@dataclass(frozen=True)
class Scenario:
    algorithm: str
    objective: str
    budget: int
    problems: list[str]
    space: dict[str, Any]  # As in a sweep file.
    forbidden: str | None = None  # The impossible configurations, in irace's notation.

    def document(self) -> dict[str, Any]:
        """The sweep file, with every other key at its default."""
        return {
            "budget": self.budget,
            "problems": self.problems,
            "objective": self.objective,
            "algorithms": {self.algorithm: self.space},
        }

    def entry(self) -> Entry:
        return read_sweep(self.document()).entries[self.algorithm]

    def score(self, settings: Settings, problem: str, seed: int) -> float:
        run = engine.run(engine.ALGORITHMS[self.algorithm](**settings), problem, self.budget, seed)
        outcome = outcome_of(run) | {"budget": self.budget, "budget_seconds": None}
        return OBJECTIVES[self.objective].score(outcome)

    def mean_score(self, settings: Settings, purpose: object, repetitions: int) -> float:
        """Over all problems, on seeds that only this purpose has."""
        scores = [
            self.score(settings, problem, derive_seed(purpose, problem, repetition))
            for problem in self.problems
            for repetition in range(repetitions)
        ]
        return float(np.mean(scores))


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


def _linear(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high}


_GUIDED = {
    "cut_points": _log(1, 60),
    "fragments": _log(1, 20),
    "pool_size": _log(30, 300),
    "restart_after": _log(50, 2000),
    "growth_rate": _linear(0.0, 0.8),
    "max_length": _log(15, 80),
    "fragment_length": _linear(2, 12),
    "refit_constants": [True, False],
}
_ADDITIONS = {
    "mode": ["semantic", "random", "guided"],
    "cut_points": _log(1, 60),
    "fragments": _log(1, 30),
    "pool_size": _log(30, 300),
    "tenure": _log(1, 50),
    "max_length": _log(15, 120),
    "growth_rate": _linear(0.0, 0.8),
    "merge_scaling": [False, True],
}
_COLONY = {
    "colony_size": _log(6, 1000),
    "scout_limit": _log(3, 1000),
    "inner_node_probability": _linear(0.0, 1.0),
    "initial_depth": _linear(2, 8),
}

DEVELOPMENT = {
    "tabu, 5 settings": Scenario(
        "tabu",
        "train_error",
        2000,
        ["keijzer-1", "keijzer-12", "nguyen-5", "keijzer-14"],
        {
            "mode": ["semantic", "random"],
            "cut_points": _log(1, 100),
            "fragments": _log(1, 100),
            "pool_size": _log(100, 1000),
            "tenure": _log(1, 50),
        },
    ),
    "guided, 8 settings": Scenario(
        "guided", "test_error", 1000, ["keijzer-1", "nguyen-3", "nguyen-5", "nguyen-6"], _GUIDED
    ),
    "guided on other problems, 8 settings": Scenario(
        "guided", "test_error", 1000, ["keijzer-9", "keijzer-12", "nguyen-1", "nguyen-2"], _GUIDED
    ),
    "tabu with additions, 8 settings": Scenario(
        "tabu",
        "train_error",
        1000,
        ["keijzer-1", "keijzer-12", "keijzer-14", "nguyen-3"],
        _ADDITIONS,
    ),
    "abcp, 5 settings": Scenario(
        "abcp",
        "success",
        2000,
        ["abcp-f2", "abcp-f3", "abcp-f4", "nguyen-6"],
        _COLONY | {"max_depth": _linear(8, 17)},
    ),
}

# No algorithm meets a problem here that it met in development.
HELD_OUT = {
    "guided, 8 settings": Scenario(
        "guided", "test_error", 1000, ["koza-2", "nguyen-4", "nguyen-7", "nguyen-8"], _GUIDED
    ),
    "tabu with additions, 8 settings": Scenario(
        "tabu",
        "train_error",
        1000,
        ["keijzer-11", "keijzer-13", "keijzer-15", "koza-3"],
        _ADDITIONS,
    ),
    "tabu, 3 settings": Scenario(
        "tabu",
        "train_error",
        2000,
        ["keijzer-13", "keijzer-15", "koza-2", "nguyen-7"],
        {"cut_points": _log(1, 100), "fragments": _log(1, 100), "pool_size": _log(10, 300)},
        forbidden="fragments > pool_size",
    ),
    "osgp, 4 settings": Scenario(
        "osgp",
        "anytime",
        1500,
        ["keijzer-11", "keijzer-15", "koza-3", "nguyen-8"],
        {
            "population_size": _log(4, 500),
            "mutation_rate": _linear(0.0, 1.0),
            "comparison_factor": _linear(0.0, 1.0),
            "max_length": _log(10, 80),
        },
    ),
    "abcp, 4 settings": Scenario(
        "abcp", "success", 2000, ["abcp-f1", "abcp-f5", "koza-2", "nguyen-5"], _COLONY
    ),
}
