"""How long `fit` takes on small tables, and how much of that several cores can share."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import sweep
from benchmarks.printing import Headline, Measured, markdown
from benchmarks.waiting import COMMAND, seconds


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """With 3% noise, so that no search ends early."""
    rng = np.random.default_rng(0)
    for law, rows, inputs in (
        ("1.9*a**1.5", 20, "a"),
        ("4.2*exp(-0.7*a) + 0.8", 50, "a"),
        ("a*b/(1.3 + c**2)", 200, "abc"),
    ):
        table = pd.DataFrame(rng.uniform(0.5, 5, (rows, len(inputs))), columns=list(inputs))
        yield law, table.assign(y=table.eval(law) * rng.normal(1, 0.03, rows))


def _on_one_core(table: pd.DataFrame) -> tuple[float, float]:
    """The CPU seconds of a fit from Python, and the searches' share of them.

    They run in a thread of their own. On more cores each has its own process, and so its own lock.
    """
    of_all, of_this_thread = time.process_time(), time.thread_time()
    sweep.SymbolicRegressor().fit(table.drop(columns="y"), table["y"])
    whole = time.process_time() - of_all
    return whole, 1 - (time.thread_time() - of_this_thread) / whole


def fit_table() -> Measured:
    rows, waits, shares = [], [], []
    sweep.SymbolicRegressor(budget=10_000).fit(np.arange(9.0)[:, None], np.arange(9.0) % 4)
    with tempfile.TemporaryDirectory() as folder:
        for law, table in _tables():
            table.to_csv(file := Path(folder, "table.csv"), index=False)
            waits.append(statistics.median(seconds(COMMAND, "fit", file) for _ in range(3)))
            cpu, share = _on_one_core(table)
            shares.append(share)
            rows.append([f"`{law}`", len(table), f"{waits[-1]:.1f}", f"{cpu:.1f}", f"{share:.0%}"])
    header = [
        "law",
        "rows",
        "`symsweep fit`, s",
        "from Python, on one core, s",
        "of that, in searches",
    ]
    wait, share = statistics.median(waits), statistics.median(shares)
    headlines = [
        Headline("`fit` on a small table, warm", f"{wait:.1f} s", "4 s"),
        Headline("`fit`'s CPU time outside any shared lock", f"{share:.0%}", "90%"),
    ]
    return Measured(markdown(header, rows), headlines)
