"""Kills the driver or a worker at 50 random moments, while a reader queries the results.

Each sweep takes a few of the kills, and must end with the rows and trials of an undisturbed one.
"""

import contextlib
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import psutil

import sweep
from benchmarks.printing import markdown, put_in_docs
from benchmarks.waiting import COMMAND

_SWEEP = """
budget = [30_000, 60_000]
problems = ["keijzer-13", "nguyen-4"]
objective = "train_error"
effort = 600
confirm = 40

[algorithms.tabu]
mode = "random"
cut_points = { low = 1, high = 50, log = true }
fragments = { low = 3, high = 100, log = true }

[algorithms.abcp]
colony_size = [20, 100, 250]
"""
_VICTIMS = {"driver": None, "actor": "ray::Actor", "runner": "sweep.workers.runner"}
_STAGES = "start-up", "search", "race", "confirm", "ablation"
_KILLS_A_SWEEP = 5


class _Reader:
    """Queries the folder again and again. Raises if a read fails, or a row vanishes or doubles."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.done = folder, threading.Event()
        self.reads, self.rows, self.phase = 0, 0, "search"

    def read_throughout(self) -> None:
        while not self.done.wait(0.5):
            if (self._folder / "runs" / "part-000000.parquet").exists():
                self._read()

    def _read(self) -> None:
        parts = self._folder / "runs"
        in_pandas = len(pd.read_parquet(parts, columns=["run_id"]))
        with duckdb.connect() as plain:
            in_duckdb = len(plain.read_parquet(f"{parts}/*.parquet"))
        query = """SELECT count(*), count(DISTINCT run_id),
            list(DISTINCT phase) FILTER (algorithm = 'tabu' AND budget = 60000) FROM runs"""
        rows, distinct, phases = sweep.load(self._folder).sql(query).to_pylist()[0].values()
        if not distinct == rows >= max(self.rows, in_pandas, in_duckdb):
            raise AssertionError(f"{rows} rows, {distinct} distinct, after {self.rows}")
        self.reads, self.rows = self.reads + 1, rows
        self.phase = max(phases or ["search"], key=_STAGES.index)


class _Target:
    """The command, given again each time that it is killed."""

    def __init__(self, file: Path, out: Path) -> None:
        self._command = [COMMAND, "run", file, "--out", out]
        self._environment = os.environ | {"TMPDIR": str(file.parent)}
        self._orphans: list[psutil.Process] = []
        self._launch()

    def _launch(self) -> None:
        self.driver = psutil.Popen(self._command, stdout=subprocess.DEVNULL, env=self._environment)

    def kill(self, victim: str) -> bool:
        with contextlib.suppress(psutil.NoSuchProcess):
            family, mark = self.driver.children(recursive=True), _VICTIMS[victim]
            if mark is None:
                self.driver.kill()
                self.driver.wait()
                self._orphans += family
                self._launch()
                return True
            for process in family:
                if mark in " ".join(process.cmdline()):
                    process.kill()
                    return True
        return False

    def finish(self) -> None:
        code = self.driver.wait()
        for orphan in self._orphans:  # Ray's agents would linger for a minute.
            with contextlib.suppress(psutil.NoSuchProcess):
                orphan.kill()
        if code != 0:
            raise AssertionError(f"the sweep ended with code {code}")


def _disturb(
    target: _Target, reader: _Reader, marks: list[int], rng: random.Random
) -> list[tuple[str, str]]:
    """A kill soon after each of these numbers of saved rows. Returns its victim and stage."""
    kills, at_launch = [], 0
    for mark in sorted(marks):
        while reader.rows < mark and target.driver.poll() is None:
            time.sleep(0.05)
        victim = rng.choice(list(_VICTIMS))
        time.sleep(rng.uniform(0, 2))
        while target.driver.poll() is None:
            stage = reader.phase if reader.rows > at_launch else "start-up"
            if target.kill(victim):
                kills.append((victim, stage))
                at_launch = reader.rows if victim == "driver" else at_launch
                break
            time.sleep(rng.uniform(0, 2))
    return kills


def _record(folder: Path) -> Any:
    results = sweep.load(folder)
    rows = results.runs.drop_columns(["cpu_seconds", "node"]).sort_by("run_id").to_pylist()
    studies = results.studies.items()
    return rows, {name: [(t.state, t.params, t.value) for t in s.trials] for name, s in studies}


def main(wanted: int) -> None:
    kills: Counter[tuple[str, str]] = Counter()
    rng, sweeps, reads = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as background:
        file = Path(scratch, "soak.toml")
        file.write_text(_SWEEP)
        expected = _record(sweep.run(file, Path(scratch, "undisturbed"), report=False).folder)
        total = len(expected[0])
        while kills.total() < wanted:
            out = Path(scratch, f"sweep-{sweeps}")
            marks = rng.sample(range(total), min(_KILLS_A_SWEEP, wanted - kills.total()))
            target, reader = _Target(file, out), _Reader(out)
            reading = background.submit(reader.read_throughout)
            try:
                kills.update(_disturb(target, reader, marks, rng))
                target.finish()
            finally:
                reader.done.set()
            reading.result()
            sweeps, reads = sweeps + 1, reads + reader.reads
            if _record(out) != expected:
                raise AssertionError(f"sweep {sweeps} differs from the undisturbed one")
    rows = [[victim, *(kills[victim, stage] for stage in _STAGES)] for victim in _VICTIMS]
    verdict = (
        f"All {sweeps} sweeps ended with the same {total:,} rows and the same trials as the "
        f"undisturbed one. None of {reads:,} rounds of reading failed."
    )
    put_in_docs("performance.md", "soak", f"{markdown(['killed', *_STAGES], rows)}\n\n{verdict}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
