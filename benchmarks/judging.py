"""The runs of a results folder, judged anew from their formulas."""

from pathlib import Path
from typing import Any

import joblib

import sweep
from benchmarks import solved
from sweep.data.measures import measure_expression
from sweep.data.synthetic import Synthetic

Run = dict[str, Any]

# SymPy needs a second or two for a formula that it can solve, and minutes for one that it cannot.
SYMPY_SECONDS = 5

_RUNS = "SELECT problem, expression, test_nmse, test_r2, size, cpu_seconds FROM runs"


def finished_runs(folder: Path) -> list[Run]:
    """None from a sweep that is missing or unfinished, since a part of its runs would mislead."""
    if folder.is_dir() and (results := sweep.load(folder)).answer["finished"]:
        return list(results.sql(_RUNS).to_pylist())
    print(f"{folder} is left out, since it is missing or unfinished.")
    return []


def judged_runs(folder: Path) -> list[Run]:
    """Runs on built-in problems, with SRBench's `verdict`, `solved` and today's `recovered`."""
    test = Path(solved.__file__).read_text("utf-8")
    remembered = joblib.Memory(folder.parent / "verdicts", verbose=0).cache(_verdict)
    runs = finished_runs(folder)
    for run in runs:
        name, expression = run["problem"], run["expression"]
        problem = Synthetic(name, "built in")
        run["verdict"] = remembered(name, expression, run["test_r2"], SYMPY_SECONDS, test)
        run["solved"] = run["verdict"] == "solved"
        run["recovered"] = measure_expression(expression, problem, run["test_nmse"]).recovered
    return runs


def _verdict(problem: str, expression: str, test_r2: float, seconds: float, test: str) -> str:
    """`test` is the test's source, so that a remembered verdict does not outlast an edit."""
    return solved.verdict(expression, test_r2, Synthetic(problem, "built in").law, seconds)
