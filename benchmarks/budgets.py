"""One sweep of three budgets against three sweeps of one: how good are the winners?"""

import dataclasses
import json
import multiprocessing
import os
import tempfile

import numpy as np

import sweep
from benchmarks.printing import markdown, put_in_docs
from benchmarks.tuners.contest import KEPT, against, winner_of
from benchmarks.tuners.scenarios import HELD_OUT
from engine import Floats

_BUDGETS = {
    "tabu, 3 settings": [300, 1000, 3000],
    "abcp, 4 settings": [700, 2000, 6000],
    "guided, 8 settings": [150, 400, 1000],  # By test error, of which a trace says nothing.
}
_EFFORT = 300  # Of each of the three sweeps.
_SHARE = 0.6
_TUNINGS = 8
_JUDGING_RUNS = 200


def _winners(name: str, budgets: list[int], effort: int, seed: int) -> list[float]:
    """The cost of the winner at each budget, on seeds that tuning has not seen."""
    scenario = HELD_OUT[name]
    keys = {"seed": seed, "budget": budgets, "effort": effort, "confirm": 2, "ablation": False}
    with tempfile.TemporaryDirectory() as folder:
        results = sweep.run(scenario.document() | keys, folder, workers=0, report=False, quiet=True)
        winners = [winner_of(results.at(budget), scenario) for budget in budgets]
    return [
        dataclasses.replace(scenario, budget=budget).mean_cost(each, ("judge", seed), _JUDGING_RUNS)
        for budget, each in zip(budgets, winners, strict=True)
    ]


def costs(name: str, seed: int) -> Floats:
    """A row for the one sweep, and one for the three."""
    path = KEPT / f"budgets - {name} - {seed}.json"
    if not path.exists():
        budgets = _BUDGETS[name]
        one = _winners(name, budgets, round(_SHARE * _EFFORT * len(budgets)), seed)
        three = [_winners(name, [budget], _EFFORT, seed)[0] for budget in budgets]
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([one, three]))
    return np.array(json.loads(path.read_text()))


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name, budgets in _BUDGETS.items():
            objective = HELD_OUT[name].sweep.objective
            tunings = pool.starmap(costs, [(name, seed) for seed in range(_TUNINGS)], 1)
            for budget, (one, three) in zip(budgets, np.transpose(tunings), strict=True):
                means = (objective.show(objective.sign * each.mean()) for each in (one, three))
                rows.append([name, f"{budget:,}", *means, against(one, three, objective)])
    header = ["scenario", "budget", "one sweep", "three sweeps", "one against three"]
    put_in_docs("model-search.md", "budgets", markdown(header, rows))


if __name__ == "__main__":
    main()
