"""The driver's cost at 100,000 and 1,000,000 short runs, and the time to come back to them."""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import patch

import sweep
from benchmarks.printing import Headline, Measured, markdown
from benchmarks.waiting import COMMAND, peak_megabytes, seconds
from sweep.workers.queue import RunQueue
from sweep.workers.ray.pool import Pool

_QUERY = "SELECT max_length, avg(score) FROM runs GROUP BY ALL"
_RESUME = "import sys, sweep; sweep.run(sys.argv[1], report=False)"


def _document(runs: int, trials: int) -> dict[str, Any]:
    """More trials come from settings that leave a run's cost about the same."""
    depths = 10 if trials >= 1000 else 1
    space = {
        "max_length": list(range(11, 21)),
        "max_depth": list(range(20, 20 + depths)),
        "constants": [[c] for c in range(1, 1 + trials // (10 * depths))],
    }
    keys = {"budget": 1000, "problems": ["keijzer-6", "keijzer-8"], "confirm": 0}
    return keys | {"repetitions": runs // trials // 2, "algorithms": {"abcp": space}}


def _drive(folder: str, runs: int, trials: int) -> list[str]:
    """In a process of its own. Measures from the first run to the last row on disk."""
    advance, close, marks = Pool.advance, Pool.close, {}

    def watched(pool: Pool, queue: RunQueue) -> Any:
        if not queue.ended:
            marks["start"] = time.process_time()
        if queue.ended >= runs / 2 and "halfway" not in marks:
            marks["halfway"] = peak_megabytes()
        return advance(pool, queue)

    def closed(pool: Pool) -> None:
        marks.update(cpu=time.process_time() - marks["start"], end=peak_megabytes())
        close(pool)

    with patch.multiple(Pool, advance=watched, close=closed):
        sweep.run(_document(runs, trials), folder, report=False, quiet=True)
    return [f"{1e6 * marks['cpu'] / runs:.0f}", f"{marks['halfway']:.0f}, {marks['end']:.0f}"]


def _measure(runs: int, trials: int) -> list[str]:
    import pandas as pd  # Not at the top, where the measured process would import it too.

    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            driver = fresh.submit(_drive, folder, runs, trials).result()
        waits = [
            seconds(sys.executable, "-c", _RESUME, folder),
            seconds(COMMAND, "report", folder),
            seconds(COMMAND, "query", folder, _QUERY),
        ]
        start = time.monotonic()
        rows = len(pd.read_parquet(Path(folder, "runs")))
        waits.append(time.monotonic() - start)
        files = len(list(Path(folder, "runs").iterdir()))
    return [f"{rows:,}", f"{trials:,}", *driver, str(files), *(f"{wait:.1f}" for wait in waits)]


def scale_table() -> Measured:
    header = ["runs", "trials", "driver's CPU, µs a run", "its peak MB: halfway, end", "files"]
    header += ["resume, s", "report, s", "query, s", "pandas, s"]
    rows = [_measure(100_000, 100), _measure(1_000_000, 10_000)]
    work = "driver's CPU a run, at 100,000 / 1,000,000 runs"
    cpu = Headline(work, f"{rows[0][2]} / {rows[1][2]} µs", "15 µs")
    return Measured(markdown(header, rows), [cpu])
