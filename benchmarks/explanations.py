"""How often an explanation is wrong, in simulated sweeps whose true landscape is known.

The sampler, the phases, the surface and the statistics are the product's own. Only the runs' scores
are made up. Each sweep has its optimum at another place.
"""

import functools
import itertools
import multiprocessing
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benchmarks.printing import markdown, put_in_docs
from benchmarks.simulation import Simulation
from sweep.analysis import verdicts
from sweep.analysis.answer import Ablated, Judgement
from sweep.analysis.explanation.plateaus import find_landscape, find_plateaus
from sweep.spec import Configuration, Sweep, read_sweep
from sweep.spec.possible import PossibleRecord, probe_possible
from sweep.surface.coordinates import Coordinates
from sweep.surface.observed import Batch, Measured, Observed
from sweep.surface.regions import failing_regions
from sweep.tuning.blocks import Block

_SWEEPS = 60
EFFORTS = {"effort": {"effort": 500}, "trials": {"trials": 150, "repetitions": 1, "confirm": 50}}
_MATTERS = "better", "worse"
_PROBLEMS = {"nguyen-1": (-6, 0.2), "nguyen-2": (-5, 0.5), "nguyen-3": (-7, 0.8)}  # Level, spread.
# The engine never runs, so any settings with a range will do. Only the first two have an effect.
ACTIVE = "comparison_factor", "mutation_rate"
IDLE = "max_depth", "max_selection_pressure"
_SPACE = {
    **{key: {"low": 0.0, "high": 1.0} for key in ACTIVE},
    "max_depth": {"low": 4, "high": 20},
    "max_selection_pressure": {"low": 10.0, "high": 1000.0, "log": True},
}


@dataclass(frozen=True)
class Terrain:
    # The loss, from the distances to the optimum in the two settings that have an effect.
    loss: Callable[[float, float], float]
    objective: str = "train_error"
    at_edge: bool = False  # Whether the first setting's optimum is an end of its range.
    fails_beyond: float = np.inf  # The distance in the first setting from which runs fail.


def _bowl(x: float, y: float) -> float:
    return 4 * x**2 + 2 * y**2


TERRAINS = {
    "a bowl": Terrain(_bowl),
    "runs fail near the optimum": Terrain(_bowl, fails_beyond=0.15),
    "runs fail just beyond the optimum": Terrain(
        lambda x, y: 2 * abs(x) + 2 * y**2, fails_beyond=0
    ),
    "a ridge, as of k against n": Terrain(lambda x, y: 4 * (x + y) ** 2 + 0.2 * (x - y) ** 2),
    "a narrow valley": Terrain(lambda x, y: 1.5 - 1.5 * np.exp(-abs(x) / 0.12) + y**2),
    "an optimum at an edge": Terrain(lambda x, y: abs(x) + 2 * y**2, at_edge=True),
    "flat, and then steep": Terrain(
        lambda x, y: 0.2 * (np.exp(6 * x) - 1) ** 2 / (1 + 0.05 * np.exp(12 * x)) + y**2
    ),
    "success rates": Terrain(_bowl, "success"),
    "no setting has an effect": Terrain(lambda x, y: 0.0),
}


class Outcome(NamedTuple):
    false_alarm: bool  # Whether any setting without an effect was confirmed to matter.
    covered: float  # The share of the settings with an effect whose plateau holds the optimum.
    width: float  # Of those plateaus, as a share of the range.
    idle_width: float  # Of the plateau of a setting without an effect.
    idle_importance: float  # Of the settings without an effect, together.
    holds_a_failure: bool  # Whether a plateau reaches a value at which a trial failed.


def _sweep(terrain: Terrain, effort: dict[str, int], seed: int) -> Sweep:
    keys = {"seed": seed, "budget": 1, "problems": [*_PROBLEMS], "objective": terrain.objective}
    return read_sweep(keys | effort | {"algorithms": {"osgp": _SPACE}})


def simulate(name: str, effort: dict[str, int], seed: int) -> Outcome:
    terrain, rng = TERRAINS[name], np.random.default_rng(seed)
    sweep = _sweep(terrain, effort, seed)
    entry, objective = sweep.entries["osgp"], sweep.objective
    optimum = rng.uniform(0.15, 0.85, 2)
    if terrain.at_edge:
        optimum[0] = rng.integers(2)

    def distances(block: Block) -> Any:
        return np.subtract([block.configuration.varied[key] for key in ACTIVE], optimum)

    def scores(block: Block) -> Any:
        shape = len(block.problems), len(block.repetitions)
        loss = terrain.loss(*distances(block))
        if objective.is_rate:
            return (rng.random(shape) < 0.7 * np.exp(-2 * loss)).astype(float)
        if distances(block)[0] > terrain.fails_beyond:
            block.failed = shape[0] * shape[1]
            return np.zeros(shape)
        level, spread = np.array([_PROBLEMS[name] for name in block.problems]).T[:, :, None]
        return np.minimum(level + loss + spread * rng.normal(size=shape), 0)

    tuned = Simulation(sweep, entry, scores)
    idle = [*IDLE, *ACTIVE] if terrain.loss(1, 1) == 0 else IDLE

    varied = tuned.winner.configuration.varied
    ablation = _ablation(tuned)
    baseline = tuned.baseline.configuration
    confirmed = _judge(tuned, "confirm", {baseline.id: (baseline, tuned.tracks[0].confirmed)})[
        baseline.id
    ]
    comparisons = [(each.judgement, varied | each.back) for each in ablation.values()]
    comparisons.append((confirmed, baseline.varied))

    stages = itertools.groupby(tuned.blocks, lambda block: (block.phase, block.round))
    search, *later = (_batch(list(blocks), sweep) for _, blocks in stages)
    observed = Observed(Coordinates(entry.space), search, later)
    regions = failing_regions(observed.coordinates, observed.tally())
    landscape = find_landscape(observed, regions, _possible(), varied, comparisons)
    plateaus = find_plateaus(landscape, varied, ablation, objective)

    def ends(key: str) -> list[float]:
        return [observed.coordinates.axes[key].coordinate(end) for end in plateaus[key].values]

    low, high = np.array([ends(key) for key in ACTIVE]).T
    first_setting = observed.rows[:, observed.coordinates.columns[ACTIVE[0]]]
    importance = landscape.importance()
    return Outcome(
        any(ablation[key].judgement.verdict in _MATTERS for key in ablation if key in idle),
        float(np.mean((low <= optimum) & (optimum <= high))),
        float(np.mean(high - low)),
        float(np.ptp(ends(IDLE[1]))),
        sum(importance[key] for key in idle),
        bool((first_setting[search.failed > 0] <= high[0]).any()),
    )


@functools.cache
def _possible() -> PossibleRecord | None:
    """All the sweeps have one space, and probing it is slow."""
    return probe_possible(_sweep(TERRAINS["a bowl"], {}, 0).entries["osgp"])


def _batch(blocks: list[Block], sweep: Sweep) -> Batch:
    """A row for each trial, or for each configuration of a later phase.

    Here a configuration's runs fail all together, or not at all.
    """
    groups: dict[object, list[Block]] = {}
    for block in blocks:
        groups.setdefault(block if block.phase == "search" else block.configuration.id, []).append(
            block
        )
    costs = np.full((len(groups), len(_PROBLEMS)), np.nan)
    for row, own in zip(costs, groups.values(), strict=True):
        if not own[0].failed:
            columns = [list(_PROBLEMS).index(name) for name in own[0].problems]
            row[columns] = sweep.objective.sign * np.hstack([b.scores for b in own]).mean(axis=1)
    runs = np.array([sum(block.scores.size for block in own) for own in groups.values()], float)
    failed = np.array([sum(block.failed for block in own) for own in groups.values()], float)
    points = [own[0].configuration.varied for own in groups.values()]
    return Batch(points, runs, failed, Measured(costs))


def _judge(
    tuned: Simulation, phase: str, others: dict[str, tuple[Configuration, int]]
) -> dict[str, Judgement]:
    """The winner against each of these, at its look."""
    [track] = tuned.tracks
    differences = {
        key: track.scores(track.winner, phase, look) - track.scores(other, phase, look)
        for key, (other, look) in others.items()
    }
    return verdicts.judge_together(differences, track.sweep.objective)


def _ablation(tuned: Simulation) -> dict[str, Ablated]:
    [track] = tuned.tracks
    tested = tuned.decided[track.budget]["ablation"]["reverted"]
    phase = "ablation" if tuned.of_phase("ablation") else "confirm"
    others = {
        each.id: (each, tested[key]["repetitions"] or track.confirmed)
        for key, each in tuned.reverted.items()
    }
    judged = _judge(tuned, phase, others)
    own = track.winner.varied
    found = {}
    for key, reverted in tuned.reverted.items():
        back = {name: value for name, value in reverted.varied.items() if value != own[name]}
        companions = [name for name in back if name != key]
        found[key] = Ablated(judged[reverted.id], own, back, companions, 0)
    return found


def main(kind: str) -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name in TERRAINS:
            outcomes = pool.starmap(
                simulate, [(name, EFFORTS[kind], seed) for seed in range(_SWEEPS)]
            )
            mean = Outcome(*np.mean(outcomes, axis=0))
            rates = (f"{share:.1%}" for share in (mean.false_alarm, mean.covered))
            widths = (f"{share:.0%}" for share in (mean.width, mean.idle_width))
            rows.append([name, *rates, *widths, f"{mean.idle_importance:.1%}"])
            print(*rows[-1], f"plateaus with a failure: {mean.holds_a_failure:.1%}", flush=True)
    header = ["landscape", "false alarms", "optimum on the plateau", "its width"]
    header += ["idle width", "idle importance"]
    if kind == "effort":
        put_in_docs("explanations.md", "simulation", markdown(header, rows))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "effort")
