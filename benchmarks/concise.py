"""`concise` beside RILS-ROLS and Operon, at 10 CPU seconds a run.

python -m benchmarks.concise FOLDER

FOLDER holds PMLB's regression sets as NAME.tsv.gz. RILS-ROLS must be installed, as
sweeps/rils-rols.toml says. It takes about two hours on two cores. The sweeps are kept in results/,
and go on from there.
"""

import statistics
import sys
from pathlib import Path
from typing import Any

import sweep
from benchmarks.halves import FAMILIES, is_synthetic, laws_of, tuning_origins, tuning_tables
from benchmarks.measures import Case, sympys_verdict
from benchmarks.printing import ROOT, markdown, put_in_docs
from sweep.data.synthetic import Synthetic
from sweep.results import Results

_KEYS = {"seed": 1, "seconds": 10, "repetitions": 1, "confirm": 0}
_NOISES = 0, 0.01, 0.1
_SYMPY_SECONDS = 20
_ENTRIES: dict[str, dict[str, Any]] = {
    "concise": {},
    "rils-rols": {"use": f"{ROOT / 'sweeps' / 'rils_rols_adapter.py'}:RilsRols"},
    "operon": {
        "allowed_symbols": "add,sub,mul,div,sin,cos,exp,logabs,sqrtabs,tanh,constant,variable",
        "population_size": 500,
        "optimizer_iterations": 5,
    },
}
_RUNS = "SELECT algorithm, problem, expression, recovered, test_r2, size, cpu_seconds FROM runs"

Run = dict[str, Any]


def _swept(name: str, problems: list[Any], entries: list[str]) -> Results:
    algorithms = {entry: _ENTRIES[entry] for entry in entries}
    document = _KEYS | {"problems": problems, "algorithms": algorithms}
    return sweep.run(document, ROOT / "results" / f"concise-{name}", report=False)


def _judged_runs(results: Results) -> list[Run]:
    """A run is solved if our test and SymPy's both say so."""
    runs: list[Run] = results.sql(_RUNS).to_pylist()
    for run in runs:
        problem = results.problem(run["problem"])
        assert isinstance(problem, Synthetic)
        run["origin"] = problem.origin
        case = Case(problem, run["expression"], run["recovered"])
        run["solved"] = run["recovered"] and sympys_verdict(case, _SYMPY_SECONDS) == "solved"
    return runs


def _share(runs: list[Run], key: str) -> str:
    hits = sum(bool(run[key]) for run in runs)
    return f"{hits / len(runs):.0%} ({hits} of {len(runs)})"


def _law_rows(label: str, runs: list[Run], tuned: set[str]) -> list[list[str]]:
    rows = []
    for entry in _ENTRIES:
        if own := [run for run in runs if run["algorithm"] == entry]:
            untuned = [run for run in own if run["origin"] not in tuned]
            seconds = statistics.fmean(run["cpu_seconds"] or 0 for run in own)
            shares = _share(own, "solved"), _share(untuned, "solved"), _share(own, "recovered")
            rows.append([label, entry, *shares, f"{seconds:.1f}"])
    return rows


def laws() -> None:
    rows = []
    tuned = {origin for family in FAMILIES for origin in tuning_origins(family)}
    for noise in _NOISES:
        problems = [{"name": name, "noise": noise} for name in ("feynman-*", "strogatz-*")]
        results = _swept(f"noise-{noise}", problems, list(_ENTRIES))
        rows += _law_rows(f"SRBench, noise {noise}", _judged_runs(results), tuned)
    results = _swept("classic", laws_of("classic"), ["concise"])
    rows += _law_rows("Keijzer, Nguyen, Koza, Pagie", _judged_runs(results), tuned)
    header = ["problems", "method", "solved", "in the untuned half", "`recovered`", "mean CPU s"]
    put_in_docs("concise.md", "laws", markdown(header, rows))


def tables(folder: Path) -> None:
    files = {"file": str(folder.resolve() / "*.tsv.gz"), "target": "target", "standardise": True}
    # The figures are from the search's validation rows, so few need be set aside beyond those.
    files["test"] = 0.1
    entries = ["concise", "operon"]
    runs = _swept("tables", [files], entries).sql(_RUNS).to_pylist()
    tuned = tuning_tables(folder)
    rows = []
    for label, synthetic in (("synthetic", True), ("others", False)):
        for entry in entries:
            own = [
                r
                for r in runs
                if r["algorithm"] == entry and is_synthetic(r["problem"]) == synthetic
            ]
            r2 = {
                r["problem"]: -float("inf") if r["test_r2"] is None else r["test_r2"] for r in own
            }
            untuned = [score for name, score in r2.items() if name not in tuned]
            medians = statistics.median(r2.values()), statistics.median(untuned), min(r2.values())
            size = statistics.median(run["size"] for run in own if run["size"])
            rows.append(
                [f"{len(own)} {label}", entry, *(f"{each:.3f}" for each in medians), f"{size:g}"]
            )
    header = ["sets", "method", "median R²", "in the untuned half", "lowest R²", "median size"]
    put_in_docs("concise.md", "tables", markdown(header, rows))


if __name__ == "__main__":
    laws()
    tables(Path(sys.argv[1]))
