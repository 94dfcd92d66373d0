"""One tuning by one tuner, and its winner's cost on fresh seeds."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from scipy.stats import ttest_ind

import sweep
from benchmarks.printing import ROOT
from benchmarks.tuners import rivals
from benchmarks.tuners.scenarios import DEVELOPMENT, HELD_OUT, Scenario
from engine import Floats
from sweep.methods.method import Settings
from sweep.results import Results
from sweep.spec.objectives import Objective

GROUPS = {"development": DEVELOPMENT, "held out": HELD_OUT}
KEPT = ROOT / "results" / "tuners"  # A file for each tuning, so that the benchmark can go on.

_JUDGING_RUNS = 400


class Tuning(NamedTuple):
    group: str
    scenario: str
    tuner: str
    runs: int
    seed: int

    @property
    def path(self) -> Path:
        return KEPT / f"{' - '.join(map(str, self))}.json"


def ours(scenario: Scenario, runs: int, seed: int) -> Settings:
    """The product itself, which pays for its race out of these runs."""
    document = scenario.document() | {"seed": seed, "effort": runs, "confirm": 2, "ablation": False}
    with tempfile.TemporaryDirectory() as folder:
        results = sweep.run(document, folder, workers=0, report=False, quiet=True)
        assert results.sql("FROM runs WHERE phase <> 'confirm'").num_rows <= runs
        return winner_of(results, scenario)


def winner_of(results: Results, scenario: Scenario) -> Settings:
    winner = results.conclusions.entries[scenario.algorithm].winner
    assert winner is not None
    return winner.varied


_TUNERS = {"ours": ours, "irace": rivals.irace, "SMAC3": rivals.smac}


def judged_cost(tuning: Tuning) -> float:
    """The mean cost of the tuning's winner, on seeds that no tuner has seen."""
    if not tuning.path.exists():
        scenario = GROUPS[tuning.group][tuning.scenario]
        winner = _TUNERS[tuning.tuner](scenario, tuning.runs, tuning.seed)
        cost = scenario.mean_cost(winner, ("judge", tuning.seed), _JUDGING_RUNS)
        KEPT.mkdir(parents=True, exist_ok=True)
        tuning.path.write_text(json.dumps({"winner": winner, "cost": cost}))
    return float(json.loads(tuning.path.read_text())["cost"])


def against(ours: Floats, rival: Floats, objective: Objective) -> str:
    """With Welch's 95% interval over the tunings."""
    ours, rival = objective.sign * ours, objective.sign * rival
    low, high = ttest_ind(ours, rival, equal_var=False).confidence_interval()
    effect = objective.effect(ours.mean() - rival.mean(), low, high)
    effect = effect.removeprefix(f"{objective.label} ").replace("95% interval: ", "")
    return f"**{effect}**" if low * high > 0 else effect.removesuffix(" (95% interval)")
