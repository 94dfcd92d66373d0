"""`python -m benchmarks.tuners [development]`: runs the contest, and fills docs/search.md."""

import multiprocessing
import os
import sys
from typing import Any

import numpy as np
from scipy.stats import ttest_ind

from benchmarks.printing import markdown, put_in_docs
from benchmarks.tuners.contest import GROUPS, RUNS, Tuning, judged_score
from sweep.spec.objectives import OBJECTIVES, Objective

_TUNINGS = 12
_SHARES = {"a sixth": RUNS // 6, "a third": RUNS // 3, "all": RUNS}  # Of the runs, for ours.
_CONTESTANTS = [("irace", RUNS), ("TPE", RUNS), *(("ours", runs) for runs in _SHARES.values())]


def _against(ours: Any, rival: Any, objective: Objective) -> str:
    """With Welch's 95% interval over the tunings."""
    low, high = ttest_ind(ours, rival, equal_var=False).confidence_interval()
    effect = objective.effect(ours.mean() - rival.mean(), low, high)
    effect = effect.removeprefix(f"{objective.label} ")
    return f"**{effect}**" if low * high > 0 else effect


def main(group: str) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    equal, fewer = [], []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name, scenario in GROUPS[group].items():
            objective = OBJECTIVES[scenario.objective]
            tunings = [
                Tuning(group, name, *who, seed) for who in _CONTESTANTS for seed in range(_TUNINGS)
            ]
            scores = np.reshape(pool.map(judged_score, tunings, 1), (-1, _TUNINGS))
            irace, tpe, *ours = scores
            means = [objective.show(each.mean()) for each in (ours[-1], irace, tpe)]
            effects = [_against(ours[-1], rival, objective) for rival in (irace, tpe)]
            equal.append([name, objective.label, *means, *effects])
            level = (
                share
                for share, each in zip(_SHARES, ours, strict=True)
                if objective.rank(each.mean()) <= objective.rank(irace.mean())
            )
            shortened = [_against(each, irace, objective) for each in ours[:-1]]
            fewer.append([name, *shortened, next(level, "none")])
    tables = {
        "equal runs": markdown(
            ["scenario", "objective", "ours", "irace", "TPE", "ours against irace", "against TPE"],
            equal,
        ),
        "fewer runs": markdown(
            ["scenario", "ours with a sixth", "with a third", "least share whose mean is as good"],
            fewer,
        ),
    }
    for name, table in tables.items():
        if group == "held out":
            put_in_docs("search.md", name, table)
        else:
            print(table, end="\n\n")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "held out")
