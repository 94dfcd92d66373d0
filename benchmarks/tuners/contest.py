"""One tuning by one tuner, and its winner's score on fresh seeds."""

import json
import tempfile
from typing import NamedTuple

import sweep
from benchmarks.printing import ROOT
from benchmarks.tuners import rivals
from benchmarks.tuners.scenarios import DEVELOPMENT, HELD_OUT, Scenario
from sweep.methods.method import Settings
from sweep.spec.effort import race_runs

GROUPS = {"development": DEVELOPMENT, "held out": HELD_OUT}
RUNS = 2960  # What a sweep on four problems spends by default, before confirmation.
KEPT = ROOT / "results" / "tuners"  # A file for each tuning, so that the benchmark can go on.

_JUDGING_REPETITIONS = 100


class Tuning(NamedTuple):
    group: str
    scenario: str
    tuner: str
    runs: int
    seed: int


def ours(scenario: Scenario, runs: int, seed: int) -> Settings:
    """The product itself. With fewer runs than its default, it has fewer trials."""
    document = scenario.document() | {"seed": seed, "confirm": 2, "ablation": False}
    if runs != RUNS:
        trials = runs // len(scenario.problems) - race_runs(finalists=8, repetitions=1)
        document |= {"trials": trials, "repetitions": 1}
    with tempfile.TemporaryDirectory() as folder:
        results = sweep.run(document, folder, workers=0, report=False, quiet=True)
        winner = results.conclusions.entries[scenario.algorithm].winner
        spent = results.sql("FROM runs WHERE phase <> 'confirm'").num_rows
    assert winner is not None
    assert spent <= runs
    return winner.varied


def judged_score(tuning: Tuning) -> float:
    """The mean score of the tuning's winner, on seeds that no tuner has seen."""
    path = KEPT / f"{' - '.join(map(str, tuning))}.json"
    if not path.exists():
        scenario = GROUPS[tuning.group][tuning.scenario]
        tune = {"ours": ours, "irace": rivals.irace, "TPE": rivals.tpe}[tuning.tuner]
        winner = tune(scenario, tuning.runs, tuning.seed)
        score = scenario.mean_score(winner, ("judge", tuning.seed), _JUDGING_REPETITIONS)
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"winner": winner, "score": score}))
    return float(json.loads(path.read_text())["score"])
