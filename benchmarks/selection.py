"""Whose winner is better on fresh seeds: symsweep's, plain Optuna TPE's, or random search's?

Each method gets the same number of runs on the real engine; ours pays for its race out of them.
The rivals name their best trial, and like ours they use the same seeds for every trial.
"""

import multiprocessing
import tempfile
from typing import Any

import numpy as np
import optuna

import engine
import sweep
from benchmarks.printing import markdown, put_in_docs
from sweep.analysis import stats
from sweep.spec.ids import derive_seed
from sweep.spec.objectives import OBJECTIVES, Figures

_SWEEPS, _TRIALS, _REPETITIONS, _JUDGING_RUNS = 60, 30, 5, 100
SCENARIOS: dict[str, dict[str, Any]] = {
    "abcp": {
        "problem": "abcp-f3",
        "budget": 1500,
        "objective": "success",
        "space": {"colony_size": (4, 1000), "initial_depth": (2, 8), "scout_limit": (5, 1000)},
    },
    "tabu": {
        "problem": "keijzer-12",
        "budget": 2000,
        "objective": "train_error",
        "space": {"cut_points": (1, 40), "fragments": (2, 50), "pool_size": (50, 200)},
    },
}


def _mean(name: str, settings: dict[str, Any], purpose: Any, runs: int) -> float:
    problem, budget, objective, _ = SCENARIOS[name].values()
    algorithm = engine.ALGORITHMS[name](**settings)
    results = (engine.run(algorithm, problem, budget, derive_seed(purpose, i)) for i in range(runs))
    figures = (Figures(r.train_nmse, r.test_nmse, r.success, r.trace, budget) for r in results)
    return float(np.mean([OBJECTIVES[objective].score(run) for run in figures]))


def _ours(name: str, seed: int) -> tuple[dict[str, Any], int]:
    problem, budget, objective, space = SCENARIOS[name].values()
    ranges = {key: {"low": low, "high": high, "log": True} for key, (low, high) in space.items()}
    document = {"seed": seed, "budget": budget, "problems": [problem], "objective": objective}
    document |= {"trials": _TRIALS, "repetitions": _REPETITIONS, "confirm": 2}
    with tempfile.TemporaryDirectory() as folder:
        document["algorithms"] = {name: ranges}
        answer = sweep.run(document, folder, workers=0, report=False, quiet=True).answer
    return answer["algorithms"][name]["winner_varied"], answer["runs"]


def _rival(name: str, sampler: optuna.samplers.BaseSampler, seed: int, runs: int) -> dict[str, Any]:
    scenario = SCENARIOS[name]

    def objective(trial: optuna.Trial) -> float:
        settings = {
            k: trial.suggest_int(k, *ends, log=True) for k, ends in scenario["space"].items()
        }
        mean = _mean(name, settings, ("rival", seed), _REPETITIONS)
        return OBJECTIVES[scenario["objective"]].rank(mean)

    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, n_trials=-(-runs // _REPETITIONS))
    return study.best_params


def contest(name: str, seed: int) -> list[float]:
    """The fresh scores of our winner, TPE's and random search's."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    winner, runs = _ours(name, seed)
    samplers = optuna.samplers.TPESampler(seed=seed), optuna.samplers.RandomSampler(seed=seed)
    winners = [winner, *(_rival(name, sampler, seed, runs) for sampler in samplers)]
    return [_mean(name, settings, ("judge", seed), _JUDGING_RUNS) for settings in winners]


def main() -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name, scenario in SCENARIOS.items():
            scores = np.array(pool.starmap(contest, [(name, seed) for seed in range(_SWEEPS)]))
            objective = OBJECTIVES[scenario["objective"]]
            effects = [
                objective.effect(*stats.stratified_mean([scores[:, 0] - rival])[:3])
                for rival in scores.T[1:]
            ]
            task = f"`{name}` on {scenario['problem']}, budget {scenario['budget']:,}"
            rows.append([task, objective.show(scores[:, 0].mean()), *effects])
    header = ["tuning", "our winner", "ours against TPE", "ours against random search"]
    put_in_docs("statistics.md", "selection", markdown(header, rows))


if __name__ == "__main__":
    main()
