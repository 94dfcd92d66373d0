"""The work around the runs, in CPU time, beside its targets.

To add a row, write a function that yields it, and list that in `CHORES`.
"""

import io
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

import sweep
from benchmarks.printing import Headline, Measured, markdown
from benchmarks.reports import with_entries
from benchmarks.waiting import COMMAND, seconds
from sweep.data.datafile import MAX_ROWS, read_table
from sweep.data.laws import built_in_laws

_run = partial(sweep.run, workers=0, report=False, quiet=True)


def _cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    """Of this process, and of the commands that it waits for."""
    before = sum(os.times()[:4])
    work(*arguments)
    return sum(os.times()[:4]) - before


def _study(problems: int) -> dict[str, object]:
    laws = [name for name in built_in_laws() if name.startswith("feynman-")][:problems]
    algorithms = {"abcp": {"colony_size": [10, 20]}, "random": {}}
    keys = {"budget": 200, "repetitions": 1, "confirm": 3}
    return {**keys, "problems": laws, "algorithms": algorithms}


def _long_csv(_: Path) -> Iterator[Headline]:
    columns = np.random.default_rng(0).normal(size=(4, MAX_ROWS)).round(6)
    table = pa.table(list(columns), names=list("abcy"))
    taken = []
    for write in csv.write_csv, parquet.write_table:
        write(table, file := io.BytesIO())
        taken.append(_cpu_seconds(read_table, file.getvalue(), "table", "y"))
    work = f"reading a CSV file of {MAX_ROWS:,} rows and 4 columns"
    yield Headline(work, f"{taken[0] - taken[1]:.1f} s more than Parquet", "3 s more")


def _nothing_changed(folder: Path) -> Iterator[Headline]:
    _run(_study(problems=10), folder)
    first = _cpu_seconds(seconds, COMMAND, "report", folder)
    for command in "report", "run":
        again = _cpu_seconds(seconds, COMMAND, command, folder)
        work = f"`symsweep {command}` on a finished folder of 10 problems, with nothing changed"
        yield Headline(work, f"{again:.1f} s, {again / first:.0%} of the first `report`", "2 s")


def _many_entries(folder: Path) -> Iterator[Headline]:
    # The first keeps imports out.
    _, few, many = (_cpu_seconds(_run, with_entries(n), folder / str(n)) for n in (3, 40, 160))
    measured = f"{many:.1f} s, {many / few:.1f} times that of 40"
    yield Headline("a sweep of 160 entries, without its report", measured, "4 times")


def _many_problems(folder: Path) -> Iterator[Headline]:
    taken = []
    for problems in 1, 100:  # The first keeps imports out.
        _run(_study(problems), out := folder / str(problems))
        taken.append(_cpu_seconds(lambda path: sweep.load(path).report(), out))
    yield Headline("the report of 100 problems", f"{taken[-1]:.1f} s", "8 s")


CHORES = _long_csv, _nothing_changed, _many_entries, _many_problems


def chores_table() -> Measured:
    rows: list[Headline] = []
    for chore in CHORES:
        with tempfile.TemporaryDirectory() as folder:
            rows += chore(Path(folder))
    return Measured(markdown(["work", "CPU time", "target"], rows), rows)
