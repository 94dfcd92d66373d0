"""Kills the driver or a worker at 50 random moments, while a reader queries the results.

Sweeps are run until the kills are used up. Each must end with the rows of an undisturbed one.
"""

import contextlib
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

import pandas as pd
import psutil

import sweep
from benchmarks.waiting import COMMAND

_SWEEP = """
budget = 30_000
problems = ["keijzer-13", "nguyen-4"]
objective = "train_error"
trials = 30
repetitions = 5
confirm = 150

[algorithms.tabu]
mode = "random"
cut_points = { low = 1, high = 50, log = true }
fragments = { low = 3, high = 100, log = true }

[algorithms.abcp]
colony_size = [20, 100, 250]
"""
_VICTIMS = {"driver": None, "actor": "ray::Actor", "runner": "sweep.worker.runner"}


def _rows(folder: Path) -> Any:
    return sweep.load(folder).runs.drop_columns(["cpu_seconds", "node"]).sort_by("run_id")


def _read_throughout(folder: Path, done: threading.Event) -> int:
    """Raises if a read fails, or sees a row vanish or double."""
    reads, known = 0, 0
    while not done.wait(1):
        if (folder / "runs" / "part-000000.parquet").exists():
            in_parts = len(pd.read_parquet(folder / "runs", columns=["run_id"]))
            counts = sweep.load(folder).sql("SELECT count(*), count(DISTINCT run_id) FROM runs")
            rows, distinct = counts.to_pylist()[0].values()
            if not distinct == rows >= max(known, in_parts):
                raise AssertionError(f"{rows} rows, {distinct} distinct, after {known}")
            reads, known = reads + 1, rows
    return reads


def _kill(driver: psutil.Popen, victim: str) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        family, mark = driver.children(recursive=True), _VICTIMS[victim]
        if mark is None:
            driver.kill()
            driver.wait()
            for (
                orphan
            ) in family:  # Some of Ray's would linger for a minute, and slow the next start.
                with contextlib.suppress(psutil.NoSuchProcess):
                    orphan.kill()
            return True
        for process in family:
            if mark in " ".join(process.cmdline()):
                process.kill()
                return True
    return False


def _disturbed(file: Path, out: Path, kills: Counter[str], wanted: int, rng: random.Random) -> None:
    while True:
        driver = psutil.Popen([COMMAND, "run", file, "--out", out], stdout=subprocess.DEVNULL)
        killed, before = (
            False,
            set(out.glob("*/*.parquet")) | {out / "runs" / "part-000000.parquet"},
        )
        if rng.random() < 0.8:  # Or nearly every kill would come before the first run.
            while driver.poll() is None and set(out.glob("*/*.parquet")) <= before:
                time.sleep(0.1)
        while driver.poll() is None and kills.total() < wanted:
            time.sleep(rng.uniform(0, 2.5))
            victim = rng.choice(list(_VICTIMS))
            if driver.poll() is None and _kill(driver, victim):
                kills[victim] += 1
                killed = victim == "driver"
        if not killed:
            if driver.wait() != 0:
                raise AssertionError(f"the sweep ended with code {driver.returncode}")
            return


def main(wanted: int) -> None:
    kills: Counter[str] = Counter()
    rng, sweeps, reads = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as background:
        file = Path(scratch, "soak.toml")
        file.write_text(_SWEEP)
        expected = _rows(sweep.run(file, Path(scratch, "undisturbed"), report=False).folder)
        while kills.total() < wanted:
            out, done = Path(scratch, f"sweep-{sweeps}"), threading.Event()
            reader = background.submit(_read_throughout, out, done)
            try:
                _disturbed(file, out, kills, wanted, rng)
            finally:
                done.set()
            sweeps, reads = sweeps + 1, reads + reader.result()
            if not _rows(out).equals(expected):
                raise AssertionError(f"sweep {sweeps} has other rows than the undisturbed one")
    print(f"{dict(kills)} kills in {sweeps} sweeps of {expected.num_rows:,} rows: all rows equal.")
    print(f"{reads} concurrent reads: none failed.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
