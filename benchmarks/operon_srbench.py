"""Operon through our harness, beside its published figures on SRBench's ground-truth problems.

python -m benchmarks.operon_srbench [--out FOLDER] [--workers N] [--table-only]

It has the settings that it had there in 2021, from `experiment/methods/tuned/` of
github.com/cavalab/srbench. The sweeps are kept in FOLDER, and go on from there.
"""

import argparse
from pathlib import Path
from typing import Any

import sweep
from benchmarks.concise import OUT
from benchmarks.judging import judged_runs
from benchmarks.printing import markdown, put_in_docs
from benchmarks.published import SRBENCH_OPERON
from sweep.analysis.standings import ACCURATE_R2
from sweep.analysis.stats import wilson

_OPERON = {
    "allowed_symbols": "add,sub,mul,div,exp,log,sin,cos,sqrt,square,constant,variable",
    "population_size": 500,
    "optimizer_iterations": 5,
}
# Strogatz's problems have SRBench's rows and budget. For Feynman's, those would take 13 hours.
_SWEEPS: dict[str, dict[str, Any]] = {
    "feynman": {
        "budget": 250_000,
        "problems": {"name": "feynman-*", "rows": 300},
        "repetitions": 1,
    },
    "strogatz": {"budget": 1_000_000, "problems": "strogatz-*", "repetitions": 1},
}


def _share(hits: list[bool]) -> str:
    low, high = wilson(sum(hits), len(hits))
    return f"{sum(hits) / len(hits):.0%} ({100 * low:.0f} to {100 * high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=OUT)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--table-only", action="store_true", help="make no runs")
    given = parser.parse_args()
    rows = []
    for family, keys in _SWEEPS.items():
        folder = given.out / f"operon-2021-{family}"
        document = keys | {"confirm": 0, "algorithms": {"operon": _OPERON}}
        if not given.table_only:
            sweep.run(document, folder, workers=given.workers, report=False)
        if not (runs := judged_runs(folder)):
            continue
        solved = [run["solved"] for run in runs]
        accurate = [(run["test_r2"] or 0) > ACCURATE_R2 for run in runs]
        cells = [family.capitalize(), f"{len(runs)} of {keys['budget']:,} evaluations"]
        for ours, theirs in zip((solved, accurate), SRBENCH_OPERON[family], strict=True):
            cells += [_share(ours), f"{theirs:.0%}"]
        rows.append([*cells, sum(run["verdict"] == "no answer" for run in runs)])
    header = ["problems", "our runs", "solved", "published", "accurate", "published", "no answer"]
    put_in_docs("srbench.md", "operon", markdown(header, rows))


if __name__ == "__main__":
    main()
