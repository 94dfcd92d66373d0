"""How often the ranking calls equal methods different, and how often it finds a true difference.

The choice of contenders and the ranking are the product's own. Only the runs' scores are made up.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

import engine
from benchmarks.printing import markdown, put_in_docs
from sweep.analysis import verdicts
from sweep.analysis.ranks import rank_entries
from sweep.spec.objectives import OBJECTIVES, Objective


class Scenario(NamedTuple):
    objective: str
    entries: int
    problems: int
    confirm: int
    tuned: int  # Entries with a winner and a baseline, equally good, of which the luckier contends.


SCENARIOS = {
    "error, 2 entries": Scenario("test_error", 2, 20, 5, 0),
    "error, 2 entries, one with two sides": Scenario("test_error", 2, 20, 5, 1),
    "error, 5 entries": Scenario("test_error", 5, 120, 2, 5),
    "error, 5 entries, two with two sides": Scenario("test_error", 5, 20, 2, 2),
    "recovery, 2 entries, one with two sides": Scenario("recovery", 2, 30, 3, 1),
    "recovery, 5 entries": Scenario("recovery", 5, 120, 2, 5),
}


def _scores(
    rng: Generator, objective: Objective, level: engine.Floats, repetitions: int
) -> engine.Floats:
    """As real errors are: a run either finds the formula, or stays far above the floor."""
    luck = rng.normal(size=(len(level), repetitions))
    found = level[:, None] + luck < -1
    if objective.is_rate:
        return found.astype(float)
    return np.where(found, -10, np.minimum(level[:, None] + luck - 2, 0))


def share_with_a_verdict(scenario: Scenario, sweeps: int, lead: float = 0) -> float:
    """Each entry suits some problems more than others. The first has a `lead` on all of them."""
    rng = np.random.default_rng(0)
    objective = OBJECTIVES[scenario.objective]
    origins = {str(number): str(number) for number in range(scenario.problems)}
    given = 0
    for _ in range(sweeps):
        difficulty = rng.normal(size=scenario.problems)
        contenders = {}
        for entry in range(scenario.entries):
            level = difficulty + 0.3 * rng.normal(size=scenario.problems) - lead * (entry == 0)
            winner, baseline = (_scores(rng, objective, level, scenario.confirm) for _ in range(2))
            has_lost = verdicts.contender(winner.mean(), baseline.mean(), objective) == "baseline"
            contenders[str(entry)] = baseline if has_lost and entry < scenario.tuned else winner
        ranking = rank_entries(contenders, origins, (), objective)
        given += any(pair.verdict != "cannot tell" for pair in ranking.pairs)
    return given / sweeps


def main() -> None:
    rows = [
        [name, f"{each.problems} × {each.confirm}"]
        + [f"{share_with_a_verdict(each, 2000, lead):.1%}" for lead in (0, 0.5)]
        for name, each in SCENARIOS.items()
    ]
    header = ["scores", "problems × confirm", "any verdict among equals", "with one entry ahead"]
    put_in_docs("calibration.md", "ranks", markdown(header, rows))


if __name__ == "__main__":
    main()
