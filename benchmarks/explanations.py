"""How often an explanation is wrong, in simulated sweeps whose true landscape is known.

The sampler, the phases, the surface and the statistics are the product's own. Only the runs' scores
are made up. Each sweep has its optimum at another place.
"""

import itertools
import multiprocessing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benchmarks.printing import markdown, put_in_docs
from benchmarks.simulation import Simulation
from engine import Floats
from sweep.analysis import verdicts
from sweep.analysis.scores import Scores
from sweep.spec import Sweep, read_sweep
from sweep.spec.possible import probe_possible
from sweep.surface.coordinates import Coordinates
from sweep.surface.failures import broken_trials, without_cliffs
from sweep.surface.landscape import Landscape
from sweep.surface.plateau import plateau_values, plateaus
from sweep.surface.process import Stage, Surface
from sweep.tuning.blocks import Block, mean_score

_SWEEPS = 200
_PROBLEMS = ["nguyen-1", "nguyen-2", "nguyen-3"]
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
    "a ridge, as of k against n": Terrain(lambda x, y: 4 * (x + y) ** 2 + 0.2 * (x - y) ** 2),
    "a narrow valley": Terrain(lambda x, y: 1.5 - 1.5 * np.exp(-abs(x) / 0.12) + y**2),
    "an optimum at an edge": Terrain(lambda x, y: abs(x) + 2 * y**2, at_edge=True),
    "runs fail near the optimum": Terrain(_bowl, fails_beyond=0.15),
    "flat, and then steep": Terrain(
        lambda x, y: 0.2 * (np.exp(6 * x) - 1) ** 2 / (1 + 0.05 * np.exp(12 * x)) + y**2
    ),
    "runs fail just beyond the optimum": Terrain(
        lambda x, y: 2 * abs(x) + 2 * y**2, fails_beyond=0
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
    loss: float  # The winner's.


def _sweep(terrain: Terrain, trials: int, seed: int) -> Sweep:
    keys = {"seed": seed, "budget": 1, "problems": _PROBLEMS, "objective": terrain.objective}
    return read_sweep(keys | {"trials": trials, "repetitions": 1, "algorithms": {"osgp": _SPACE}})


def simulate(name: str, trials: int, seed: int) -> Outcome:
    terrain, rng = TERRAINS[name], np.random.default_rng(seed)
    sweep = _sweep(terrain, trials, seed)
    entry, objective = sweep.entries["osgp"], sweep.objective
    optimum = rng.uniform(0.15, 0.85, 2)
    if terrain.at_edge:
        optimum[0] = rng.integers(2)

    def distances(block: Block) -> Any:
        return np.subtract([block.configuration.varied[key] for key in ACTIVE], optimum)

    def scores(block: Block) -> Any:
        shape = len(_PROBLEMS), len(block.repetitions)
        loss = terrain.loss(*distances(block))
        if objective.is_rate:
            return (rng.random(shape) < 0.7 * np.exp(-2 * loss)).astype(float)
        if distances(block)[0] > terrain.fails_beyond:
            block.failed = shape[0] * shape[1]
            return np.zeros(shape)
        return np.minimum(-6 + loss + rng.normal(size=shape) * [[0.2], [0.5], [0.8]], 0)

    tuned = Simulation(sweep, entry, scores)
    idle = [*IDLE, *ACTIVE] if terrain.loss(1, 1) == 0 else IDLE

    coordinates = Coordinates(entry.space)
    search = tuned.of_phase("search")

    def observed(blocks: list[Block]) -> tuple[Floats, Floats]:
        rows = coordinates.rows(block.configuration.varied for block in blocks)
        return rows, objective.sign * np.array([mean_score([block]) for block in blocks])

    rows, costs = observed(search)
    broken = broken_trials(rows, np.array([block.failed > 0 for block in search]), len(_PROBLEMS))
    working = [block for block in tuned.blocks[len(search) :] if not block.failed]
    later = itertools.groupby(working, lambda block: (block.phase, block.round))
    groups = [list(blocks) for _, blocks in later]
    stages = [Stage(*observed(blocks), len(blocks[0].repetitions)) for blocks in groups]
    surface = Surface(rows, without_cliffs(costs, broken), coordinates.is_ordered, stages=stages)
    confirmed = _confirmed_to_matter(tuned, sweep)
    landscape = Landscape(coordinates, surface, probe_possible(entry), bool(confirmed))
    winner = landscape.row(tuned.winner.configuration.varied)
    levels = plateaus(landscape, winner, objective.margin)
    low, high = np.array(
        [
            plateau_values(landscape, key, winner, levels[key].alone | levels[key].followed)
            for key in ACTIVE
        ]
    ).T
    importance = landscape.importance()
    return Outcome(
        any(key in idle for key in confirmed),
        float(np.mean((low <= optimum) & (optimum <= high))),
        float(np.mean(high - low)),
        float((levels[IDLE[1]].alone | levels[IDLE[1]].followed).mean()),
        sum(importance[key] for key in idle),
        terrain.loss(*distances(tuned.winner)),
    )


def _confirmed_to_matter(tuned: Simulation, sweep: Sweep) -> list[str]:
    winner, *others = tuned.of_phase("ablation") or [tuned.winner, tuned.baseline]
    if not tuned.reverted:
        return []
    differences = {
        block.configuration.id: Scores(winner.scores - block.scores, _PROBLEMS) for block in others
    }
    judged = verdicts.judge_together(differences, sweep.objective)
    return [key for key, each in tuned.reverted.items() if judged[each.id].verdict != "cannot tell"]


def main() -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name in TERRAINS:
            outcomes = pool.starmap(simulate, [(name, 150, seed) for seed in range(_SWEEPS)])
            mean = Outcome(*np.mean(outcomes, axis=0))
            rates = (f"{share:.1%}" for share in (mean.false_alarm, mean.covered))
            widths = (f"{share:.0%}" for share in (mean.width, mean.idle_width))
            rows.append([name, *rates, *widths, f"{mean.idle_importance:.1%}"])
    header = ["landscape", "false alarms", "optimum on the plateau", "its width"]
    header += ["idle width", "idle importance"]
    put_in_docs("explanations.md", "simulation", markdown(header, rows))


if __name__ == "__main__":
    main()
