"""The driver's cost at 100,000 and 1,000,000 short runs, and the time to come back to them."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.printing import markdown, put_in_docs
from benchmarks.waiting import COMMAND, seconds

# Measured as the workers are let go, so that working out the answer is not counted as driving.
_DRIVE = """
import sys, time, sweep
from benchmarks.waiting import peak_megabytes
from sweep.cluster.pool import Pool
start, close, marks = Pool.__init__, Pool.close, []
def started(*arguments):
    start(*arguments)
    marks.append(time.process_time())
def closed(pool):
    print(time.process_time() - marks[0], peak_megabytes())
    close(pool)
Pool.__init__, Pool.close = started, closed
space = {"max_length": list(range(11, 11 + int(sys.argv[2]) // 10_000))}
document = {"budget": 20, "problems": ["keijzer-6", "keijzer-8"], "repetitions": 5000, "confirm": 0}
sweep.run(document | {"algorithms": {"random": space}}, sys.argv[1], report=False, quiet=True)
"""
_RESUME = "import sys, sweep; sweep.run(sys.argv[1], report=False)"
_QUERY = "SELECT max_length, avg(score) FROM runs GROUP BY ALL"


def measure(runs: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output([sys.executable, "-c", _DRIVE, folder, str(runs)])
        cpu, megabytes = map(float, output.split())
        waits = [
            seconds(sys.executable, "-c", _RESUME, folder),
            seconds(COMMAND, "report", folder),
            seconds(COMMAND, "query", folder, _QUERY),
        ]
        start = time.monotonic()
        rows = len(pd.read_parquet(Path(folder, "runs")))
        waits.append(time.monotonic() - start)
        files = len(list(Path(folder, "runs").iterdir()))
    driver = [f"{1e6 * cpu / rows:.0f}", f"{megabytes:.0f}"]
    return [f"{rows:,}", *driver, str(files), *(f"{wait:.1f}" for wait in waits)]


if __name__ == "__main__":
    header = ["runs", "driver: µs of CPU a run", "driver: peak MB", "Parquet files"]
    header += ["resume, s", "report, s", "query, s", "pandas, s"]
    put_in_docs("performance.md", "scale", markdown(header, map(measure, (100_000, 1_000_000))))
