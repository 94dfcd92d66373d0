"""Operon through our harness, beside its published figures on SRBench's ground-truth problems.

It has the settings that it had there. The sweeps are kept in results/, and go on from there.
"""

from typing import Any

import sweep
from benchmarks.printing import ROOT, markdown, put_in_docs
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
_COUNTS = f"""
SELECT count(*) AS runs, count_if(recovered)::INT AS solved,
       count_if(test_r2 > {ACCURATE_R2})::INT AS accurate
FROM runs
"""


def _share(hits: int, runs: int) -> str:
    low, high = wilson(hits, runs)
    return f"{hits / runs:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def main() -> None:
    rows = []
    for family, keys in _SWEEPS.items():
        document = keys | {"confirm": 0, "algorithms": {"operon": _OPERON}}
        results = sweep.run(document, ROOT / "results" / f"operon-{family}", report=False)
        runs, *hits = results.sql(_COUNTS).to_pylist()[0].values()
        cells = [family.capitalize(), f"{runs} of {keys['budget']:,} evaluations"]
        for ours, theirs in zip(hits, SRBENCH_OPERON[family], strict=True):
            cells += [_share(ours, runs), f"{theirs:.0%}"]
        rows.append(cells)
    header = ["problems", "our runs", "recovered", "published", "accurate", "published"]
    put_in_docs("comparing.md", "operon", markdown(header, rows))


if __name__ == "__main__":
    main()
