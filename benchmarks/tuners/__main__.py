"""`python -m benchmarks.tuners [development]`: runs the contest, and fills docs/model-search.md.

`python -m benchmarks.tuners smac MINUTES` first gives SMAC3 so many CPU minutes for its tunings.
"""

import functools
import multiprocessing
import os
import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.printing import markdown, put_in_docs
from benchmarks.tuners.contest import GROUPS, Tuning, against, judged_cost
from engine import Floats

_TUNINGS = 12
_RUNS = 500, 2000
_SHARES = {"a quarter": 4, "half": 2, "all": 1}  # Of irace's runs, for ours.

Costs = Callable[[str, int], Floats]  # Of a tuner's winners, given its runs.


def _row(group: str, name: str, runs: int, costs: Costs) -> list[str]:
    objective = GROUPS[group][name].sweep.objective

    def shown(some: Floats) -> str:
        return objective.show(objective.sign * some.mean())

    ours, irace = costs("ours", runs), costs("irace", runs)
    tunings = (Tuning(group, name, "SMAC3", runs, seed) for seed in range(_TUNINGS))
    smac = np.array([judged_cost(tuning) for tuning in tunings if tuning.path.exists()])
    enough = (
        share for share, n in _SHARES.items() if costs("ours", runs // n).mean() <= irace.mean()
    )
    return [
        *(name, f"{runs:,}", shown(ours), shown(irace)),
        f"{shown(smac)} ({len(smac)})" if len(smac) else "–",
        *(against(ours, irace, objective), next(enough, "more")),
    ]


def contest(group: str) -> None:
    with multiprocessing.get_context("spawn").Pool() as pool:

        def costs(name: str, tuner: str, runs: int) -> Floats:
            tunings = [Tuning(group, name, tuner, runs, seed) for seed in range(_TUNINGS)]
            return np.array(pool.map(judged_cost, tunings, 1))

        rows = [
            _row(group, name, runs, functools.partial(costs, name))
            for name in GROUPS[group]
            for runs in _RUNS
        ]
    header = ["scenario", "runs", "ours", "irace", "SMAC3", "ours against irace", "share"]
    if group == "held out":
        put_in_docs("model-search.md", "tuners", markdown(header, rows))
    else:
        print(markdown(header, rows))


def smac(minutes: float) -> None:
    """Its own work takes about a minute a tuning, so the scenarios take turns."""
    deadline = time.process_time() + 60 * minutes
    for seed in range(_TUNINGS):
        for name in GROUPS["held out"]:
            if time.process_time() < deadline:
                judged_cost(Tuning("held out", name, "SMAC3", _RUNS[0], seed))


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    match sys.argv[1:]:
        case ["smac", minutes]:
            smac(float(minutes))
        case arguments:
            contest(" ".join(arguments) or "held out")
