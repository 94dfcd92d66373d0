"""How often verdicts are false, and how often intervals cover the truth, in simulated sweeps.

The phases and the statistics are the product's own. Only the runs' scores are made up.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.printing import markdown, put_in_docs
from benchmarks.simulation import Simulation
from sweep.analysis import verdicts
from sweep.analysis.scores import Scores
from sweep.spec import Sweep, read_sweep
from sweep.tuning.blocks import Block

Luck = dict[Any, Any]  # For each phase and round, what its seeds give to all configurations.

_LEVELS = 6  # Configurations. The baseline is level 0, and level n has n/5 of the effect.


@dataclass(frozen=True)
class Scenario:
    objective: str
    problems: int
    confirm: int
    # From uniform numbers, the problem's number and a share of the effect, to scores.
    scores: Callable[[Any, Any, float], Any]


def _normal(u: Any, problem: Any, effect: float) -> Any:
    from scipy.special import ndtri

    return -3 - problem + (0.3 + 0.5 * problem) * ndtri(u) - 0.4 * effect


def _floor(u: Any, problem: Any, effect: float) -> Any:
    """As real errors are: a run either finds the formula, or stays far above the floor."""
    return np.where(u < 0.1 + 0.15 * problem + 0.1 * effect, -10, -3 + 2 * u)


def _rate(base: float, gain: float) -> Callable[[Any, Any, float], Any]:
    return lambda u, problem, effect: (u < base + gain * effect).astype(float)


SCENARIOS = {
    "error, normal, unequal spreads": Scenario("train_error", 3, 50, _normal),
    "error, normal, 5 repetitions": Scenario("train_error", 2, 5, _normal),
    "error, some runs at the floor": Scenario("train_error", 3, 50, _floor),
    "error, some runs at the floor, one problem": Scenario("train_error", 1, 30, _floor),
    "success near 1%": Scenario("success", 1, 50, _rate(0.01, 0.03)),
    "success near 15%": Scenario("success", 3, 50, _rate(0.14, 0.04)),
    "success near 50%": Scenario("success", 1, 50, _rate(0.45, 0.15)),
    "success near 99%": Scenario("success", 3, 50, _rate(0.97, 0.025)),
}


def _effect(strength: float, block: Block) -> float:
    return strength * (80 - int(block.configuration.varied["max_length"])) / (_LEVELS - 1)


def _tuned(
    sweep: Sweep, scenario: Scenario, strength: float, rng: Generator, luck: Luck
) -> Simulation:
    def scores(block: Block) -> Any:
        """Half of the runs owe their luck to the seed, which all configurations share."""
        shape = scenario.problems, len(block.repetitions)
        shared = luck.setdefault((block.phase, block.round), rng.random(shape))
        u = np.where(rng.random(shape) < 0.5, shared, rng.random(shape))
        return scenario.scores(u, np.arange(shape[0])[:, None], _effect(strength, block))

    return Simulation(sweep, sweep.entries["random"], scores)


def _truth(scenario: Scenario, effect: float) -> float:
    u, problems = (np.arange(200_000) + 0.5) / 200_000, np.arange(scenario.problems)[:, None]
    return float(np.mean(scenario.scores(u, problems, effect) - scenario.scores(u, problems, 0)))


def _sweep(scenario: Scenario, levels: range) -> Sweep:
    return read_sweep(
        {
            "budget": 1,
            "problems": [f"nguyen-{i + 1}" for i in range(scenario.problems)],
            "objective": scenario.objective,
            "confirm": scenario.confirm,
            "ablation": False,
            "algorithms": {"random": {"max_length": [80 - level for level in reversed(levels)]}},
        }
    )


def calibrate(scenario: Scenario, sweeps: int) -> tuple[float, float]:
    """Among sweeps whose winner is not the baseline: false verdicts, and coverage."""
    sweep, rng, rates = _sweep(scenario, range(_LEVELS)), np.random.default_rng(0), []
    truth = functools.cache(functools.partial(_truth, scenario))
    for strength in (0, 1):
        outcomes = []
        for _ in range(sweeps):
            tuned = _tuned(sweep, scenario, strength, rng, {})
            if tuned.winner is tuned.baseline:
                continue
            differences = tuned.winner.scores - tuned.baseline.scores
            estimate = verdicts.estimate(Scores(differences, list(sweep.problems)), sweep.objective)
            covered = estimate.low <= truth(_effect(strength, tuned.winner)) <= estimate.high
            verdict = verdicts.verdict_of(estimate, estimate.p, sweep.objective)
            outcomes.append(covered if strength else verdict != "cannot tell")
        rates.append(float(np.mean(outcomes)))
    return rates[0], rates[1]


# For two equal entries: the strength of the settings' effect, and the levels that are tried.
TUNINGS = {
    "no effect": (0.0, range(_LEVELS)),
    "tuning helps": (1.0, range(_LEVELS)),
    "every trial is worse": (-1.0, range(2, _LEVELS)),
}


def calibrate_entries(scenario: Scenario, tuning: str, sweeps: int) -> tuple[float, float]:
    """Between two equal entries, each tuned on its own: the shares of false and of all verdicts.

    They part where one entry's tuning has truly found better settings than the other's.
    """
    strength, levels = TUNINGS[tuning]
    sweep, rng = _sweep(scenario, levels), np.random.default_rng(0)
    false, given = 0, 0
    for _ in range(sweeps):
        luck: Luck = {}
        scores, effects = {}, {}
        for name in ("one", "other"):
            tuned = _tuned(sweep, scenario, strength, rng, luck)
            means = tuned.winner.scores.mean(), tuned.baseline.scores.mean()
            role = verdicts.contender(*means, sweep.objective)
            block = tuned.winner if role == "winner" else tuned.baseline
            scores[name] = Scores(block.scores, list(sweep.problems))
            effects[name] = _effect(strength, block)
        ((first, second, judgement),) = verdicts.judge_entries(scores, sweep.objective)
        if judgement.verdict != "cannot tell":
            given += 1
            false += effects[first] <= effects[second]
    return false / sweeps, given / sweeps


def main() -> None:
    alone, entries = [], []
    for name, scenario in SCENARIOS.items():
        size = f"{scenario.problems} × {scenario.confirm}"
        alone.append([name, size, *(f"{rate:.1%}" for rate in calibrate(scenario, 2000))])
        rates = [calibrate_entries(scenario, tuning, 2000) for tuning in TUNINGS]
        entries.append([name, *(f"{false:.1%} ({given:.1%})" for false, given in rates)])
    header = ["scores", "problems × confirm", "false verdicts", "coverage"]
    put_in_docs("statistics.md", "calibration", markdown(header, alone))
    put_in_docs("statistics.md", "equal entries", markdown(["scores", *TUNINGS], entries))


if __name__ == "__main__":
    main()
