"""Tests the tabu paper's explanation and tries parts for both papers, for docs/variations.md."""

import numpy as np
from matplotlib.figure import Figure

import sweep
from benchmarks.printing import DOCS, ROOT, markdown, put_in_docs
from benchmarks.questions import statement
from engine import Floats
from sweep.analysis import stats
from sweep.results import Results
from sweep.text.phrases import settings_text

_PAGE = "variations.md"
_CUT_POINTS = 1, 3, 10, 25, 50
_PANELS = {
    "ruinous_share": "share of ruinous moves",
    "idle_share": "share of idle moves",
    "cut_depth": "levels above the cut",
    "score": "log10 of the error",
}
# What the paper's section 6 predicts, as a figure that is higher with one k than with another.
_PREDICTIONS = [
    ("ruinous_share", 1, 10),
    ("cut_depth", 10, 1),
    ("score", 1, 10),
    ("idle_share", 50, 10),
    ("cut_depth", 50, 10),
    ("score", 50, 10),
]
_FIGURES = """
WITH figures AS (
    SELECT run_id, name, value FROM metrics UNION ALL SELECT run_id, 'score', score FROM runs
)
SELECT list(value ORDER BY repetition) FROM figures JOIN runs USING (run_id)
WHERE name = ? AND cut_points = ? GROUP BY problem ORDER BY problem
"""


def _shipped(name: str) -> Results:
    return sweep.run(ROOT / "sweeps" / f"{name}.toml", ROOT / "results" / name, report=False)


def _by_problem(results: Results, name: str, cut_points: int) -> list[Floats]:
    return [np.array(each) for each in results.sql(_FIGURES, [name, cut_points])[0].to_pylist()]


def _draw(results: Results) -> None:
    figure = Figure(figsize=(10, 2.5), layout="constrained")
    for axes, (name, label) in zip(figure.subplots(1, 4), _PANELS.items(), strict=True):
        means = [stats.stratified_mean(_by_problem(results, name, k))[:3] for k in _CUT_POINTS]
        mean, low, high = np.transpose(means)
        axes.errorbar(_CUT_POINTS, mean, [mean - low, high - mean], marker=".", label="all moves")
        axes.set(title=label, xlabel="cut points", xscale="log")
        axes.set_xticks(_CUT_POINTS, map(str, _CUT_POINTS))
        axes.minorticks_off()
        if name == "cut_depth":
            depths = (np.hstack(_by_problem(results, "ruinous_depth", k)) for k in _CUT_POINTS)
            axes.plot(
                _CUT_POINTS, [*map(np.mean, depths)], "s--", markersize=3, label="ruinous ones"
            )
            axes.set_ylim(0, 7)
            axes.legend(frameon=False)
    figure.savefig(DOCS / "figures" / "why-k.png", dpi=160)


def why() -> None:
    results = _shipped("tabu-why")
    rows = []
    for name, higher, lower in _PREDICTIONS:
        first, second = (np.array(_by_problem(results, name, k)) for k in (higher, lower))
        mean, low, high = stats.stratified_mean(list(first - second))[:3]
        rows.append(
            [
                f"{_PANELS[name]} is higher with k = {higher} than with {lower}",
                f"{first.mean():.3f} against {second.mean():.3f}",
                f"{mean:+.3f} ({low:+.3f} to {high:+.3f})",
            ]
        )
    _draw(results)
    at_constants = np.hstack(_by_problem(results, "ruinous_at_constants", 1))
    print(f"With k = 1, {at_constants.mean():.0%} of a run's ruinous moves replace a constant.")
    put_in_docs(_PAGE, "why", markdown(["prediction", "means", "difference"], rows))


def parts(name: str) -> None:
    rows = []
    for entry, found in _shipped(name).conclusions.entries.items():
        assert found.winner is not None
        chosen = settings_text(found.winner.varied) if found.winner.varied else "–"
        rows.append([f"`{entry}`", chosen, statement(found.judgement)])
    header = ["entry", "winner", "its training error against the paper's algorithm"]
    put_in_docs(_PAGE, name, markdown(header, rows))


if __name__ == "__main__":
    why()
    parts("bee-parts")
    parts("tabu-parts")
