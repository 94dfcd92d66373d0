"""What the model costs, beside runs of 20 ms."""

import time

import numpy as np

from benchmarks.printing import markdown, put_in_docs
from benchmarks.simulation import Simulation
from benchmarks.tuners.scenarios import DEVELOPMENT
from engine import Floats
from sweep.spec import read_sweep
from sweep.surface.coordinates import Coordinates
from sweep.tuning.blocks import Block

_SCENARIO = DEVELOPMENT["tabu with additions, 8 settings, 20 problems"]
_EFFORTS = 500, 2000, 20_000
_RUN_SECONDS = 0.02


def model_seconds(effort: int) -> float:
    """The CPU time of search and race, without that of making up the scores."""
    sweep = read_sweep(_SCENARIO.document() | {"effort": effort, "confirm": 2, "ablation": False})
    entry, rng = sweep.entries[_SCENARIO.algorithm], np.random.default_rng(0)
    coordinates, making_up = Coordinates(entry.space), []

    def scores(block: Block) -> Floats:
        start = time.process_time()
        loss = ((coordinates.rows([block.configuration.varied]) - 0.3) ** 2).sum()
        made_up = rng.normal(loss - 6, 1, (len(block.problems), len(block.repetitions)))
        making_up.append(time.process_time() - start)
        return np.asarray(made_up)

    start = time.process_time()
    Simulation(sweep, entry, scores)
    return time.process_time() - start - sum(making_up)


def main() -> None:
    model_seconds(100)  # For the imports.
    rows = []
    for effort in _EFFORTS:
        seconds = model_seconds(effort)
        share = seconds / (seconds + effort * _RUN_SECONDS)
        rows.append([f"{effort:,}", f"{seconds:.1f}", f"{share:.1%}"])
    header = ["effort", "the model's CPU seconds", "share of a search with runs of 20 ms"]
    put_in_docs("model-search.md", "fitting", markdown(header, rows))


if __name__ == "__main__":
    main()
