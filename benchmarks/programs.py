"""What a run in another process costs, and the CPU time that methods get on a busy machine.

python -m benchmarks.programs [--python INTERPRETER]

It writes both tables of docs/clock.md. It needs a C compiler, and the extra `bench`.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import sweep
from benchmarks.printing import ROOT, markdown, put_in_docs
from sweep.spec import read_sweep
from sweep.system.environment import visiting
from sweep.system.platforms import granted_cores
from sweep.workers.jobs import Context, Job
from sweep.workers.worker import Worker

_SECONDS = 2
_REPETITIONS = 8
_TIMED_RUNS = 300
_PROBLEMS = "nguyen-1", "strogatz-lv1", "feynman-i-12-2"

_METHODS = """
import time
from dataclasses import dataclass

import sweep


def spin(clock, seconds):
    end = clock() + seconds
    while clock() < end:
        pass


@dataclass(frozen=True)
class Adapter:
    clock: str = "monotonic"

    def fit(self, x, y, budget, seed):
        spin(getattr(time, self.clock), budget.seconds or 0)
        return "x0"


class Regressor:
    def __init__(self, max_time=0.0):
        self.max_time = max_time

    def fit(self, x, y):
        spin(time.monotonic, self.max_time)
        return self

    def predict(self, x):
        return x[:, 0]
"""
_BY_THE_WALL = 'timeout "$0" sh -c "while :; do :; done"; echo x0'
_AT_ONCE = '#include <stdio.h>\nint main(void) { puts("x0"); }'


def _prepare(folder: Path) -> None:
    (folder / "methods.py").write_text(_METHODS)
    (folder / "at_once.c").write_text(_AT_ONCE)
    for source in (folder / "at_once.c", ROOT / "sweeps" / "powers.c"):
        subprocess.run(["cc", "-O2", "-o", folder / source.stem, source, "-lm"], check=True)


def _milliseconds(work: Callable[[], object]) -> float:
    """The mean of many calls, after a first."""
    work()
    began = time.perf_counter()
    for _ in range(_TIMED_RUNS):
        work()
    return 1000 * (time.perf_counter() - began) / _TIMED_RUNS


def _whole_run(problem: str, entry: dict[str, Any]) -> float:
    """All that a worker does for one run, from drawing its rows to scoring it."""
    document = {"budget": 10, "problems": [problem], "algorithms": {"it": entry}}
    jobs = (Job("it", {}, problem, False, n, sweep.Budget(10, None)) for n in itertools.count())

    def run() -> None:
        outcome = worker.perform(next(jobs))
        assert outcome["status"] == "ok", outcome["failure"]

    with closing(Worker(Context.of(read_sweep(document)))) as worker:
        return _milliseconds(run)


def overhead_table(python: str) -> str:
    """Each method answers at once, so a run of it is all overhead."""
    adapter, regressor = {"use": "methods.py:Adapter"}, {"use": "methods.py:Regressor"}
    entries: dict[str, dict[str, Any]] = {
        "an adapter in symsweep's own process": adapter,
        "an adapter under `python`": adapter | {"python": python},
        "a regressor under `python`": regressor | {"python": python},
        "a `command` that is given `{train}`": {"command": ["./at_once", "{train}"]},
    }
    rows = [
        [name, *(f"{_whole_run(problem, entry):.1f}" for problem in _PROBLEMS)]
        for name, entry in entries.items()
    ]
    problems = read_sweep(
        {"budget": 1, "problems": _PROBLEMS, "algorithms": {"random": {}}}
    ).problems
    sizes = (f"{problems[name].most_training_rows:,} rows" for name in _PROBLEMS)
    return markdown(["ms a run", *sizes], rows)


@contextmanager
def _other_work() -> Iterator[None]:
    """One busy process for each core."""
    with ExitStack() as stack:
        for _ in range(granted_cores()):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        yield


def _kinds(python: str) -> dict[str, dict[str, Any]]:
    adapter, regressor = {"use": "methods.py:Adapter"}, {"use": "methods.py:Regressor"}
    apart = {"python": python}
    forest = {"use": "sklearn.ensemble:RandomForestRegressor", "n_estimators": 10**6}
    return {
        "built in": {"use": "tabu"},
        "plug-in": {"use": f"{ROOT / 'sweeps' / 'climb.py'}:HillClimb"},
        "Operon": {"use": "operon"},
        "gplearn": {"use": "gplearn"},
        "ensemble": forest,
        "adapter, by the wall clock": adapter,
        "adapter, by CPU time": adapter | {"clock": "process_time"},
        "regressor, by the wall clock": regressor,
        "adapter under `python`, by the wall clock": adapter | apart,
        "adapter under `python`, by CPU time": adapter | apart | {"clock": "process_time"},
        "regressor under `python`, by the wall clock": regressor | apart,
        "command that prints as it goes": {
            "command": ["./powers", "{train}", "{seed}", 10**12, 4, 3]
        },
        "command with a child, by the wall clock": {
            "command": ["sh", "-c", _BY_THE_WALL, "{seconds}"]
        },
    }


def clock_table(python: str) -> str:
    entries = _kinds(python)
    document = {"seconds": _SECONDS, "repetitions": _REPETITIONS, "confirm": 0}
    noisy = {"name": "strogatz-lv1", "noise": 0.1}  # So that no search ends early.
    with _other_work():
        whole = document | {"problems": [noisy], "algorithms": entries}
        runs = sweep.run(whole, "out", report=False).runs.to_pylist()
    rows = []
    for name in entries:
        shares = [run["cpu_seconds"] / _SECONDS for run in runs if run["algorithm"] == name]
        figures = min(shares), statistics.median(shares), max(shares)
        rows.append([name, *(f"{share:.0%}" for share in figures)])
    return markdown(["method", "least", "median", "most"], rows)


def main() -> None:
    tables = {"overhead": overhead_table, "clock": clock_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the other interpreter")
    parser.add_argument("--only", choices=tables)
    given = parser.parse_args()
    python = os.path.abspath(given.python)
    with tempfile.TemporaryDirectory() as scratch, visiting(scratch):
        _prepare(Path(scratch))
        for name in [given.only] if given.only else tables:
            put_in_docs("clock.md", name, tables[name](python))


if __name__ == "__main__":
    main()
