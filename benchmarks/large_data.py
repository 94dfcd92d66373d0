"""What a run needs on large data: its time for each row, and its memory."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import engine
from benchmarks.printing import Headline, Measured, markdown
from benchmarks.waiting import peak_megabytes

_DISTINCT_ROWS = 1000
_SIZES = 1000, 10_000, 100_000
_SEEDS = 12
_BUDGET = 10_000


def _run(name: str, rows: int, seed: int) -> engine.Result:
    """Each size repeats the seed's rows, so that the search meets much the same trees."""
    distinct = np.random.default_rng(seed).uniform(1, 2, (_DISTINCT_ROWS, 10))
    x = np.tile(distinct, (rows // _DISTINCT_ROWS, 1))
    y = x[:, 0] * x[:, 1] / (x[:, 2] + x[:, 3]) + np.sin(3 * x[:, 4]) * x[:, 5]
    problem = engine.Problem("large", x, y, x[:100], y[:100])
    return engine.run(engine.ALGORITHMS[name](), problem, _BUDGET, seed)


def _cost(name: str, rows: int) -> tuple[float, float]:
    """Nanoseconds for an evaluation and row, and the process's peak MB."""
    _run(name, rows, 0)  # Loading the code and touching the memory stay out.
    runs = [_run(name, rows, seed) for seed in range(_SEEDS)]
    each = sum(run.cpu_seconds for run in runs) / sum(run.evaluations for run in runs)
    return 1e9 * each / rows, peak_megabytes()


def large_data_table() -> Measured:
    rows = []
    growth = {}
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        for name in ("tabu", "guided", "abcp", "osgp"):
            costs = [fresh.submit(_cost, name, size).result() for size in _SIZES]
            times, peaks = zip(*costs, strict=True)
            growth[name] = times[2] / times[1]
            rows.append([f"`{name}`", *(f"{each:.1f}" for each in times), f"{peaks[2]:.0f}"])
    header = ["ns per evaluation and row", "1,000 rows", "10,000", "100,000", "peak MB at 100,000"]
    work = "`abcp` / `osgp`, time per row at 100,000 rows against 10,000"
    headline = Headline(work, f"{growth['abcp']:.2f} / {growth['osgp']:.2f} times", "1.5 times")
    return Measured(markdown(header, rows), [headline])
