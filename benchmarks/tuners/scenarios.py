"""The tuning tasks. The search was developed on one group, and is reported on the other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sweep.data.laws import built_in_laws
from sweep.methods.method import Settings
from sweep.spec import Entry, Sweep, read_sweep
from sweep.spec.ids import derive_seed
from sweep.spec.objectives import WORST_SCORE
from sweep.workers.jobs import Context, Job
from sweep.workers.worker import Worker


@dataclass(frozen=True)
class Scenario:
    algorithm: str
    objective: str
    budget: int
    problems: list[Any]  # As in a sweep file, like the space.
    space: dict[str, Any]
    forbidden: str | None = None  # The impossible configurations, in irace's notation.

    def document(self) -> dict[str, Any]:
        """The sweep file, with every other key at its default."""
        return {
            "budget": self.budget,
            "problems": self.problems,
            "objective": self.objective,
            "algorithms": {self.algorithm: self.space},
        }

    @cached_property
    def sweep(self) -> Sweep:
        return read_sweep(self.document())

    @property
    def entry(self) -> Entry:
        return self.sweep.entries[self.algorithm]

    def cost(self, settings: Settings, problem: str, seed: int) -> float:
        """One run's score, with the sign that makes lower better."""
        job = Job(self.algorithm, settings, problem, False, seed, self.entry.budget)
        score = self._worker.perform(job).get("score") or WORST_SCORE  # A failed run has none.
        return self.sweep.objective.sign * score

    def mean_cost(self, settings: Settings, purpose: object, runs: int) -> float:
        """Over all problems, on seeds that only this purpose has."""
        costs = [
            self.cost(settings, problem, derive_seed(purpose, problem, repetition))
            for problem in self.sweep.problems
            for repetition in range(runs // len(self.sweep.problems))
        ]
        return float(np.mean(costs))

    @cached_property
    def _worker(self) -> Worker:
        return Worker(Context.of(self.sweep))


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
_CLASSIC = [
    *(f"keijzer-{n}" for n in (1, 4, 6, 11, 12, 13, 14, 15)),
    *(f"nguyen-{n}" for n in range(1, 11)),
    *("koza-2", "koza-3"),
]
_LAWS = list(built_in_laws())
_FEYNMAN = [{"name": name, "rows": 30} for name in _LAWS if name.startswith("feynman-")]

DEVELOPMENT = {
    "tabu with additions, 8 settings, 20 problems": Scenario(
        "tabu", "train_error", 3000, _CLASSIC, _ADDITIONS
    ),
    "osgp, 6 settings, 20 problems": Scenario(
        "osgp",
        "train_error",
        4000,
        _CLASSIC,
        {
            "population_size": _log(4, 1000),
            "comparison_factor": _linear(0.0, 1.0),
            "mutation_rate": _linear(0.0, 1.0),
            "max_length": _log(10, 120),
            "max_depth": _linear(4, 16),
            "max_selection_pressure": _log(2.0, 200.0),
        },
    ),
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
    "tabu with additions, 8 settings, 24 laws": Scenario(
        "tabu", "train_error", 2000, _FEYNMAN[::5], _ADDITIONS
    ),
    "guided, 8 settings, 23 laws": Scenario("guided", "test_error", 1000, _FEYNMAN[2::5], _GUIDED),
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
