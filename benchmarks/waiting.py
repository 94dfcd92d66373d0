"""What a user waits for besides runs, and what a run needs on large data."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.printing import markdown

COMMAND = str(Path(sys.executable).with_name("symsweep"))
_LARGE = """
import sys, numpy as np, engine
from benchmarks.waiting import peak_megabytes
name, rows = sys.argv[1], int(sys.argv[2])
x = np.random.default_rng(0).uniform(1, 2, (rows, 10))
y = x[:, 0] * x[:, 1] / (x[:, 2] + x[:, 3]) + np.sin(3 * x[:, 4]) * x[:, 5]
data = engine.Problem("large", x, y, x[:100], y[:100])
runs = [engine.run(engine.ALGORITHMS[name](), data, 10_000, seed) for seed in range(2)]
each = sum(run.cpu_seconds for run in runs) / sum(run.evaluations for run in runs)
print(f"{1e9 * each / rows:.1f} {peak_megabytes():.0f}")
"""


def peak_megabytes() -> float:
    """Of this process alone: `getrusage` would count its parent's too."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def seconds(*command: str | Path, code: int = 0, **environment: str) -> float:
    start = time.monotonic()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != code:
        raise RuntimeError(done.stderr)
    return time.monotonic() - start


def waiting_table() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        mistake = Path(folder, "mistake.toml")
        mistake.write_text('budget = 9\nproblems = ["koza-1"]\n[algorithms.tabu]\npool = 5')
        for label, arguments, code in (
            ("`symsweep --help`", ["--help"], 0),
            ("`symsweep list`", ["list"], 0),
            ("a mistake in the sweep file", ["run", str(mistake)], 2),
        ):
            taken = statistics.median(seconds(COMMAND, *arguments, code=code) for _ in range(5))
            rows.append([label, f"{taken:.1f}"])
        for names in (["abcp"], ["tabu"], ["tabu", "guided", "abcp", "osgp", "random"]):
            script = f"import engine\nfor n in {names}: engine.warm_up(engine.ALGORITHMS[n])"
            taken = seconds(sys.executable, "-c", script, NUMBA_CACHE_DIR=f"{folder}/{names}")
            rows.append([f"first compilation: {', '.join(names)}", f"{taken:.0f}"])
    return markdown(["wait", "seconds"], rows)


def large_data_table() -> str:
    rows = []
    for name in ("tabu", "guided", "abcp", "osgp"):
        figures = [
            subprocess.check_output([sys.executable, "-c", _LARGE, name, str(n)], text=True).split()
            for n in (1000, 10_000, 100_000)
        ]
        rows.append([f"`{name}`", *(each for each, _ in figures), figures[-1][1]])
    header = ["ns per evaluation and row", "1,000 rows", "10,000", "100,000", "peak MB at 100,000"]
    return markdown(header, rows)
