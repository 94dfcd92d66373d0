"""The runs' progress in IOHprofiler's format, which IOHanalyzer and iohinspector read.

An algorithm has a folder. In it, each function has a JSON file that lists the runs, and a text file
with a block of `evaluations raw_y` for each run.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sweep.analysis.findings import Findings
from sweep.analysis.progress import RUNS_OF
from sweep.errors import InputError
from sweep.report.contents import safe_name
from sweep.report.series import Series, featured
from sweep.store.disk import move
from sweep.text.phrases import settings_text

_FORMAT_VERSION = "0.3.5"
_COLUMNS = "evaluations", "raw_y"
_NO_MODEL = 1.0  # The error of predicting the mean, as in the report's curves.
_COUNTS = f"SELECT max(evaluations) AS most FROM {RUNS_OF}"
_RUNS = f"""
SELECT repetition, coalesce(evaluations, budget, 1) AS evaluations,
       list_transform(trace, lambda step: [step.evaluations, step.train_nmse]) AS steps
FROM {RUNS_OF} AND problem = $problem ORDER BY repetition
"""


def export_ioh(findings: Findings, out: Path) -> list[str]:
    """Returns the algorithms' names. `out` appears only once it is whole."""
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise InputError(f"{out} exists already. Name a new or empty folder.")
    database = findings.database
    series = [s for s in featured(findings) if database.rows(_COUNTS, s.parameters)[0]["most"]]
    if not series:
        raise InputError(
            f"{findings.folder} has nothing to export: that takes the runs of a finished trial, "
            "by a method that counts its evaluations."
        )
    inputs = {name: len(findings.problem(name).inputs) for name in findings.manifest.origins}
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".symsweep-export-", dir=out.parent) as staging:
        draft = Path(staging) / "draft"
        for number, each in enumerate(series, start=1):
            for name, text in _files(findings, each, inputs):
                path = draft / safe_name(f"{number} {each.name}") / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="ascii")
        move(draft, out)
    return [each.name for each in series]


def _files(findings: Findings, series: Series, inputs: dict[str, int]) -> Iterator[tuple[str, str]]:
    """One algorithm's, by their paths."""
    for number, problem in enumerate(findings.manifest.sweep["problems"], start=1):
        runs = findings.database.rows(_RUNS, series.parameters | {"problem": problem})
        if not runs:  # It serves in another phase.
            continue
        stem = f"f{number}_{safe_name(problem)}"
        path = f"data_{stem}/IOHprofiler_f{number}_DIM{inputs[problem]}.dat"
        progress = [_best_so_far(run["steps"]) for run in runs]
        pairs = list(zip(runs, progress, strict=True))
        yield path, "".join(_block(run["evaluations"], best) for run, best in pairs)
        listed = [_about(run, best) for run, best in pairs]
        index = {
            "version": _FORMAT_VERSION,
            "suite": "symsweep",
            "function_id": number,
            "function_name": problem,
            "maximization": False,
            "algorithm": {"name": series.name, "info": settings_text(series.varied)},
            "attributes": _COLUMNS,
            "scenarios": [{"dimension": inputs[problem], "path": path, "runs": listed}],
        }
        yield f"IOHprofiler_{stem}.json", json.dumps(index, indent=1) + "\n"


def _best_so_far(steps: list[list[float | None]]) -> dict[int, float]:
    """Each lowest error, by its evaluations. Readers tell runs apart by a line for the first."""
    best, lowest = {1: _NO_MODEL}, _NO_MODEL
    known = [(count, error) for count, error in steps if count is not None and error is not None]
    for count, error in sorted(known):
        if error < lowest:
            best[max(int(count), 1)] = lowest = error
    return best


def _block(evaluations: int, best: dict[int, float]) -> str:
    """Its last line says how long the run was."""
    lines = best | {max(evaluations, *best): min(best.values())}
    rows = [f"{count} {y!r}" for count, y in lines.items()]
    return "\n".join([" ".join(_COLUMNS), *rows]) + "\n"


def _about(run: dict[str, Any], best: dict[int, float]) -> dict[str, Any]:
    return {
        "instance": run["repetition"] + 1,
        "evals": max(run["evaluations"], *best),
        "best": {"evals": max(best), "y": min(best.values()), "x": []},
    }
