"""`guided` beside Operon at equal CPU time: `python -m benchmarks.real_data FILE TARGET ...`"""

import multiprocessing
import sys
from pathlib import Path
from typing import Any

import numpy as np

import engine
from benchmarks import peers
from benchmarks.printing import markdown, put_in_docs
from sweep.data.datafile import read_table
from sweep.data.splitting import split

_SPLITS, _BUDGET = 10, 50_000
_POPULATIONS = 100, 1000
_OPERON = [
    {"max_length": 80, "max_depth": 12, "population_size": size, "optimizer_iterations": steps}
    for steps in (0, 5)
    for size in _POPULATIONS
]


def _operon_for(
    seconds: float, settings: dict[str, Any], data: engine.Problem, seed: int, budget: int
) -> tuple[peers.Timing, int]:
    """A run of at least about that long, and a budget for the next.

    Operon's own clock counts whole seconds, so the budget is what is adjusted.
    """
    while True:
        timing = peers.operon(settings, data, budget, seed)
        budget = round(budget * 1.1 * seconds / timing.seconds)
        if timing.seconds >= 0.95 * seconds or budget > 10**8:
            return timing, budget


def contest(file: str, target: str) -> list[list[peers.Timing]]:
    table = read_table(Path(file).read_bytes(), file, target)
    engine.warm_up(engine.Guided)
    budgets, splits = [30_000] * len(_OPERON), []
    for seed in range(_SPLITS):
        data = split(file, table, 0.25, seed).sample(True, seed)
        timings = [peers.ours(engine.Guided(), data, _BUDGET, seed)]
        for i, settings in enumerate(_OPERON):
            timing, budgets[i] = _operon_for(timings[0].seconds, settings, data, seed, budgets[i])
            timings.append(timing)
        splits.append(timings)
    return splits


def main(arguments: list[str]) -> None:
    rows, files = [], list(zip(arguments[::2], arguments[1::2], strict=True))
    with multiprocessing.get_context("spawn").Pool() as pool:
        for (file, _), splits in zip(files, pool.starmap(contest, files, 1), strict=True):
            timings = np.array(splits)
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
