"""`guided` beside Operon at equal CPU time: `python -m benchmarks.real_data FILE TARGET ...`"""

import multiprocessing
import sys
from pathlib import Path
from typing import Any

import numpy as np

import engine
from benchmarks import peers
from benchmarks.printing import markdown, put_in_docs
from sweep.datafile import read_table
from sweep.dataset import split

_SPLITS, _BUDGET = 10, 50_000
_POPULATIONS = 100, 1000
_OPERON = [
    {"max_length": 80, "max_depth": 12, "population_size": size, "optimizer_iterations": steps}
    for steps in (0, 5)
    for size in _POPULATIONS
]


def _operon_for(seconds: float, settings: dict[str, Any], data: engine.Problem, seed: int) -> Any:
    """Operon's clock counts whole seconds, so its budget is adjusted until the time fits."""
    budget = 5000
    for _ in range(5):
        timing = peers.operon(settings, data, budget, seed)
        if 0.9 <= timing.seconds / seconds <= 1.25:
            break
        budget = max(round(budget * 1.03 * seconds / timing.seconds), 1)
    return timing


def contest(file: str, target: str, seed: int) -> list[peers.Timing]:
    table = read_table(Path(file).read_bytes(), file, target)
    data = split(file, table, 0.25, seed).problem(confirming=True)
    engine.warm_up(engine.Guided)
    ours = peers.ours(engine.Guided(), data, _BUDGET, seed)
    return [ours, *(_operon_for(ours.seconds, settings, data, seed) for settings in _OPERON)]


def main(arguments: list[str]) -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for file, target in zip(arguments[::2], arguments[1::2], strict=True):
            timings = np.array(pool.starmap(contest, [(file, target, s) for s in range(_SPLITS)]))
            seconds, r2 = timings[:, :, 1].mean(axis=0), timings[:, :, 4]
            cells = [f"{np.median(r2[:, 0]):.3f} in {seconds[0]:.1f} s"]
            for columns in ([1, 2], [3, 4]):
                best = max(columns, key=lambda column: float(np.median(r2[:, column])))
                won = (r2[:, 0] > r2[:, best]).sum()
                cells.append(f"{np.median(r2[:, best]):.3f} in {seconds[best]:.1f} s ({won})")
            rows.append([Path(file).stem, *cells])
    header = ["file", "`guided`", "Operon, constants not optimised", "Operon, optimised"]
    put_in_docs("guided.md", "real data", markdown(header, rows))


if __name__ == "__main__":
    main(sys.argv[1:])
