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
from sweep.analysis.front import against_baseline
from sweep.analysis.scores import Scores
from sweep.spec import Configuration, Sweep, read_sweep
from sweep.tuning.blocks import Block
from sweep.tuning.judging import compare
from sweep.tuning.track import Track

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
# Those that are also simulated without `confirm`, and what such a sweep may ask.
SEQUENTIAL = (
    "error, normal, unequal spreads",
    "error, some runs at the floor",
    "success near 15%",
    "success near 50%",
)
QUESTIONS = "one budget", "three budgets", "two objectives"
CLEAR = 3.5  # As a multiple of a scenario's effect.


def _effect(strength: float, configuration: Configuration) -> float:
    return strength * (80 - int(configuration.varied["max_length"])) / (_LEVELS - 1)


def _tuned(
    sweep: Sweep, scenario: Scenario, strength: float, rng: Generator, luck: Luck
) -> Simulation:
    def scores(block: Block) -> Any:
        """Half of the runs owe their luck to the seed, which all configurations share."""
        shape = len(sweep.scoring.objectives), scenario.problems, len(block.repetitions)
        seeds = block.phase, block.round, block.repetitions, block.budget
        shared = luck.setdefault(seeds, rng.random(shape))
        u = np.where(rng.random(shape) < 0.5, shared, rng.random(shape))
        problems = np.arange(scenario.problems)[:, None]
        first = scenario.scores(u[0], problems, _effect(strength, block.configuration))
        return [first, *u[1:]]  # No setting has an effect on a second objective.

    return Simulation(sweep, sweep.entries["random"], scores)


def _differences(track: Track) -> Scores:
    """Of winner and baseline, at the look that gave their verdict."""
    assert track.entry.baseline is not None
    sides = track.winner, track.entry.baseline
    winner, baseline = (track.scores(each, "confirm", track.confirmed) for each in sides)
    return winner - baseline


def _truth(scenario: Scenario, effect: float) -> float:
    u, problems = (np.arange(200_000) + 0.5) / 200_000, np.arange(scenario.problems)[:, None]
    return float(np.mean(scenario.scores(u, problems, effect) - scenario.scores(u, problems, 0)))


def _sweep(scenario: Scenario, levels: range, **keys: Any) -> Sweep:
    return read_sweep(
        {
            "budget": 1,
            "problems": [f"nguyen-{i + 1}" for i in range(scenario.problems)],
            "objective": scenario.objective,
            "confirm": scenario.confirm,
            "ablation": False,
            "algorithms": {"random": {"max_length": [80 - level for level in reversed(levels)]}},
        }
        | keys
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
            [track] = tuned.tracks
            estimate = verdicts.estimate(_differences(track), sweep.objective)
            covered = estimate.low <= truth(_effect(strength, track.winner)) <= estimate.high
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
            [track] = _tuned(sweep, scenario, strength, rng, luck).tracks
            scores[name] = track.scores(track.contender, "confirm", track.confirmed)
            effects[name] = _effect(strength, track.contender)
        ((first, second, judgement),) = verdicts.judge_entries(scores, sweep.objective)
        if judgement.verdict != "cannot tell":
            given += 1
            false += effects[first] <= effects[second]
    return false / sweeps, given / sweeps


def any_false_verdict(scenario: Scenario, question: str, sweeps: int) -> float:
    """Without an effect and without `confirm`: the sweeps with any verdict, where one can be."""
    questions: dict[str, dict[str, Any]] = {
        "one budget": {},
        "three budgets": {"budget": [1, 2, 3]},
        "two objectives": {"objective": [scenario.objective, "size"]},
    }
    keys = questions[question]
    sweep = _sweep(scenario, range(1, _LEVELS), confirm=None, **keys)  # The baseline is no trial.
    rng = np.random.default_rng(0)
    tunings = (_tuned(sweep, scenario, 0, rng, {}) for _ in range(sweeps))
    return float(np.mean([any(_has_verdict(t, tuned) for t in tuned.tracks) for tuned in tunings]))


def _has_verdict(track: Track, tuned: Simulation) -> bool:
    objectives, baseline = track.sweep.scoring.objectives, track.entry.baseline
    assert baseline is not None
    found = verdicts.estimate(_differences(track), objectives[0])
    given = [verdicts.verdict_of(found, found.p, objectives[0])]
    if front := tuned.decided[track.budget].get("front"):
        members = [baseline, *(track.entry.configure(each["varied"]) for each in front)]
        look = front[0]["repetitions"]
        scores = {m.id: [track.scores(m, "confirm", look, n) for n in (0, 1)] for m in members}
        judged = against_baseline(baseline.id, scores, objectives).values()
        given += [judgement.verdict for each in judged for judgement in each.values()]
    return set(given) != {"cannot tell"}


def false_between_entries(scenario: Scenario, sweeps: int) -> float:
    """Of three equal entries, without `confirm`: the sweeps with a verdict on any pair."""
    sweep, rng = _sweep(scenario, range(1), confirm=None), np.random.default_rng(0)
    given = 0
    for _ in range(sweeps):
        luck: Luck = {}
        tuned = {name: _tuned(sweep, scenario, 0, rng, luck) for name in "abc"}
        list(compare(sweep, {name: each.tracks for name, each in tuned.items()}, tuned["a"]))
        looks = {"".join(pair["entries"]): pair["repetitions"] for pair in tuned["a"].compared}
        differences = {}
        for pair in "ab", "ac", "bc":
            look = looks.get(pair, sweep.looks["confirm"][0])
            tracks = (tuned[name].tracks[0] for name in pair)
            first, second = (track.scores(track.contender, "confirm", look) for track in tracks)
            differences[pair] = first - second
        judged = verdicts.judge_together(differences, sweep.objective).values()
        given += any(judgement.verdict != "cannot tell" for judgement in judged)
    return given / sweeps


def early_stopping(scenario: Scenario, strength: float, sweeps: int) -> tuple[float, float]:
    """With an effect and without `confirm`: the coverage, and the mean runs a problem."""
    sweep = _sweep(scenario, range(_LEVELS - 1, _LEVELS), confirm=None)
    rng, truth = np.random.default_rng(0), _truth(scenario, strength)
    tracks = [_tuned(sweep, scenario, strength, rng, {}).tracks[0] for _ in range(sweeps)]
    estimates = (verdicts.estimate(_differences(track), sweep.objective) for track in tracks)
    covered = [each.low <= truth <= each.high for each in estimates]
    return float(np.mean(covered)), float(np.mean([track.confirmed for track in tracks]))


def looks_table(sweeps: int = 1000) -> str:
    rows = []
    for name in SEQUENTIAL:
        scenario = SCENARIOS[name]
        rates = [any_false_verdict(scenario, question, sweeps) for question in QUESTIONS]
        rates.append(false_between_entries(scenario, sweeps))
        effects = (early_stopping(scenario, strength, sweeps) for strength in (1, CLEAR))
        cells = [f"{coverage:.1%}, {runs:.0f}" for coverage, runs in effects]
        rows.append([name, *(f"{rate:.1%}" for rate in rates), *cells])
    return markdown(["scores", *QUESTIONS, "three entries", "a small effect", "a large one"], rows)


def main() -> None:
    put_in_docs("calibration.md", "looks", looks_table())
    alone, entries = [], []
    for name, scenario in SCENARIOS.items():
        size = f"{scenario.problems} × {scenario.confirm}"
        alone.append([name, size, *(f"{rate:.1%}" for rate in calibrate(scenario, 2000))])
        rates = [calibrate_entries(scenario, tuning, 2000) for tuning in TUNINGS]
        entries.append([name, *(f"{false:.1%} ({given:.1%})" for false, given in rates)])
    header = ["scores", "problems × confirm", "false verdicts", "coverage"]
    put_in_docs("calibration.md", "calibration", markdown(header, alone))
    put_in_docs("calibration.md", "equal entries", markdown(["scores", *TUNINGS], entries))


if __name__ == "__main__":
    main()
