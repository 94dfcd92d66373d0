"""Write the tables of docs/srbench.md from the parts that `benchmarks.concise` has finished.

python -m benchmarks.concise_tables [FOLDER]
"""

import math
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.concise import NOISES, OUT, SEEDS
from benchmarks.halves import FAMILIES, tuning_tables, untuned_laws
from benchmarks.judging import Run, finished_runs, judged_runs, share
from benchmarks.printing import markdown, put_in_docs

_PAGE = "srbench.md"
_FAILURE = -0.5  # An R² below it is mostly that of a formula with a pole or a spike.
_LAW_COLUMNS = "solved", "`recovered`", "no answer", "mean CPU s"


def _mean_seconds(runs: list[Run]) -> str:
    """A failed run has no time."""
    return f"{statistics.fmean(run['cpu_seconds'] for run in runs if run['cpu_seconds']):.1f}"


def _law_cells(runs: list[Run]) -> list[object]:
    unanswered = sum(run["verdict"] == "no answer" for run in runs)
    return [share(runs, "solved"), share(runs, "recovered"), unanswered, _mean_seconds(runs)]


def write_laws(out: Path) -> None:
    untuned = {name for family in FAMILIES for name in untuned_laws(family)}

    def untuned_half(runs: list[Run]) -> list[Run]:
        return [run for run in runs if run["problem"] in untuned]

    alone, compared = {}, {}
    for noise in NOISES:
        ours = alone[f"SRBench, noise {noise}"] = judged_runs(out / f"concise-noise-{noise}")
        if noise:
            compared[noise, "`concise`"] = untuned_half(ours)
            compared[noise, "RILS-ROLS"] = judged_runs(out / f"rils-rols-noise-{noise}")
    classic = alone["Keijzer, Nguyen, Koza, Pagie"] = judged_runs(out / "concise-classic")
    alone["their untuned half"] = untuned_half(classic)

    rows = [[label, *_law_cells(runs)] for label, runs in alone.items() if runs]
    put_in_docs(_PAGE, "laws", markdown(["problems", *_LAW_COLUMNS], rows))
    rows = [[*labels, *_law_cells(runs)] for labels, runs in compared.items() if runs]
    put_in_docs(_PAGE, "beside rils-rols", markdown(["noise", "method", *_LAW_COLUMNS], rows))


def _r2(run: Run) -> float:
    return -math.inf if run["test_r2"] is None else float(run["test_r2"])


def _r2_text(r2: float, style: str) -> str:
    return format(r2, style) if math.isfinite(r2) else "not finite"


def _black_box_cells(runs: list[Run], tuned: list[str]) -> list[str]:
    """As in SRBench, a table's figure is its median over the splits."""
    r2 = _medians(runs)
    untuned = [score for name, score in r2.items() if name not in tuned]
    size = statistics.median(run["size"] for run in runs if run["size"])
    cells = [_r2_text(statistics.median(each), ".3f") for each in (r2.values(), untuned)]
    cells.append(_r2_text(min(map(_r2, runs)), ".3g"))
    failures = sum(_r2(run) < _FAILURE for run in runs)
    return [*cells, f"{failures} of {len(runs)}", f"{size:g}", _mean_seconds(runs)]


def _medians(runs: list[Run]) -> dict[str, float]:
    tables = {run["problem"] for run in runs}
    return {
        table: statistics.median(_r2(run) for run in runs if run["problem"] == table)
        for table in tables
    }


def write_black_box(out: Path) -> None:
    def runs_of(method: str, sets: str, seeds: Sequence[int]) -> list[Run]:
        return [run for seed in seeds for run in finished_runs(out / f"{method}-{sets}-{seed}")]

    found = {
        ("real, five splits", "`concise`"): runs_of("concise", "real", SEEDS),
        ("real, five splits", "Operon"): runs_of("operon", "real", SEEDS),
        ("synthetic, one split", "`concise`"): runs_of("concise", "synthetic", SEEDS[:1]),
        ("synthetic, one split", "Operon"): runs_of("operon", "synthetic", SEEDS[:1]),
        ("synthetic, four more", "`concise`"): runs_of("concise", "synthetic", SEEDS[1:]),
    }
    tuned = tuning_tables(list({run["problem"] for runs in found.values() for run in runs}))
    rows = [[*labels, *_black_box_cells(runs, tuned)] for labels, runs in found.items() if runs]
    scores = "median R²", "in the untuned half", "lowest R²", f"runs below {_FAILURE}"
    header = ["tables", "method", *scores, "median size", "mean CPU s"]
    put_in_docs(_PAGE, "black box", markdown(header, rows))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else OUT
    write_laws(folder)
    write_black_box(folder)
