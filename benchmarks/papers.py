"""`make papers`: runs both papers' experiments, and fills docs/papers.md."""

import tomllib
from typing import Any

import numpy as np

import engine
import sweep
from benchmarks.printing import DOCS, ROOT, markdown, put_in_docs
from benchmarks.published import ABCP_COLONIES, ABCP_TABLE_III, TABU_TABLE_3
from sweep.analysis import stats
from sweep.report import drawing
from sweep.results import Results
from sweep.spec.objectives import FLOOR, OBJECTIVES

_PAGE = "papers.md"
_ERROR, _SUCCESS = OBJECTIVES["train_error"], OBJECTIVES["success"]
_COLUMNS = {"osgp": 50_000, "tabu-random": 100_000, "tabu-semantic": 100_000}
_AT = """
SELECT problem, list(coalesce(
    list_filter(trace, lambda step: step.evaluations <= $evaluations)[-1].train_nmse, 1
) ORDER BY repetition) AS errors
FROM runs WHERE algorithm = $entry GROUP BY problem
"""


def variant(name: str, suffix: str = "", **changes: Any) -> Results:
    """Run or resume a shipped sweep with some keys changed. Its seeds stay, so runs are paired."""
    document = tomllib.loads((ROOT / "sweeps" / f"{name}.toml").read_text())
    return sweep.run(document | changes, ROOT / "results" / f"{name}{suffix}", report=False)


def _errors(results: Results, entry: str, evaluations: int) -> dict[str, Any]:
    rows = results.sql(_AT, {"entry": entry, "evaluations": evaluations}).to_pylist()
    return {row["problem"]: np.array(row["errors"]) for row in rows}


def _error_effect(first: dict[str, Any], second: dict[str, Any]) -> tuple[str, str]:
    logs = [[np.log10(np.clip(side[p], FLOOR, 1)) for p in first] for side in (first, second)]
    differences = np.subtract(logs[0], logs[1])
    effect = _ERROR.effect(*stats.stratified_mean(list(differences))[:3])
    return effect, f"{(differences.mean(axis=1) < 0).sum()} of {len(first)}"


def tabu_tables() -> None:
    results = variant("tabu-paper")
    errors = {entry: _errors(results, entry, budget) for entry, budget in _COLUMNS.items()}
    rows, close = [], np.zeros(3, int)
    for problem, printed in TABU_TABLE_3.items():
        cells = []
        for column, (theirs, ours) in enumerate(zip(printed, errors.values(), strict=True)):
            value, _, high, *_ = stats.stratified_mean([1 - ours[problem]])
            close[column] += value >= theirs - 0.03
            text = f"{value:.4f} ± {high - value:.4f}"
            cells += [f"{theirs:.4f}", text if value >= theirs - 0.03 else f"**{text}**"]
        rows.append([problem, *cells])
    rows.append(["at most 0.03 below", *(cell for n in close for cell in ("", f"{n} of 22"))])
    header = [
        f"{name}: {who}" for name in ("GP", "random", "semantic") for who in ("paper", "ours")
    ]
    put_in_docs(_PAGE, "table 3", markdown(["problem", *header], rows))

    floor = variant("tabu-paper", "-floor", algorithms={"random": {}})
    gp, random_mode, semantic = errors.values()
    chance, gp_in_full = _errors(floor, "random", 100_000), _errors(results, "osgp", 100_000)
    pairs = {
        "GP at 50,000 against random mode": (gp, random_mode),
        "GP at 50,000 against semantic mode": (gp, semantic),
        "random mode against semantic mode": (random_mode, semantic),
        "GP against `random`": (gp_in_full, chance),
        "random mode against `random`": (random_mode, chance),
        "semantic mode against `random`": (semantic, chance),
    }
    rows = [[name, *_error_effect(*pair)] for name, pair in pairs.items()]
    put_in_docs(_PAGE, "tabu pairs", markdown(["pair", "the first has", "lower on"], rows))


def balance_table() -> None:
    space = {"mode": ["semantic", "random"], "cut_points": [1, 3, 10, 25], "moves": 100}
    results = variant("tabu-paper", "-balance", repetitions=5, algorithms={"tabu": space})
    rows = []
    for k in (3, 10, 25):
        pairs = [[{"mode": m, "cut_points": c} for c in (k, 1)] for m in ("semantic", "random")]
        n = engine.Tabu(cut_points=k, moves=100).balance()[1]
        rows.append([f"k = {k}, n = {n}", *(results.compare(*pair)["effect"] for pair in pairs)])
    header = ["against k = 1, n = 100", "semantic mode", "random mode"]
    put_in_docs(_PAGE, "balance", markdown(header, rows))


def abcp_tables() -> None:
    results = variant("abcp-paper")
    shared = engine.shared_settings(engine.Abcp()).settings()
    floor = variant("abcp-paper", "-floor", repetitions=100, algorithms={"random": shared})
    runs, chance = (each.runs.to_pandas().sort_values("repetition") for each in (results, floor))
    hits = {
        key: group["score"].to_numpy() for key, group in runs.groupby(["problem", "colony_size"])
    }
    problems = results.answer["problems"]
    splits = [stats.paired_rates([hits[p, 250] - hits[p, 100]]) for p in problems]
    rows, leads = [], []
    for problem, split, p in zip(problems, splits, stats.holm([s.p for s in splits]), strict=True):
        cells = []
        for colony, theirs in zip(ABCP_COLONIES, ABCP_TABLE_III.get(problem, "–––"), strict=True):
            runs = hits[problem, colony]
            value, low, high = 100 * np.array(stats.rate_interval(runs.sum(), len(runs)))
            cells.append(f"{theirs} / **{value:.1f}** ({low:.1f} to {high:.1f})")
        guessed = chance[chance["problem"] == problem]["score"].to_numpy()
        leads.append(hits[problem, 250][: len(guessed)] - guessed)
        lead = f"{100 * split.value:+.1f} ({100 * split.low:+.1f} to {100 * split.high:+.1f})"
        verdict = stats.verdict(split.value, p, True)
        rows.append(
            [problem[-2:].upper(), *cells, f"{lead}: {verdict}", f"{100 * guessed.mean():.0f}"]
        )
    header = ["target", "250 × 30", "150 × 50", "100 × 75", "250 minus 100", "`random`"]
    against = _SUCCESS.effect(*stats.paired_rates(leads)[:3])
    text = f"{markdown(header, rows)}\n\nAgainst `random`, the colony of 250 has {against}."
    put_in_docs(_PAGE, "table III", text)
    with drawing.styled():
        _success_figure(runs).savefig(DOCS / "figures" / "abcp-success.png", dpi=130)


def _success_figure(runs: Any) -> Any:
    figure = drawing.new_figure(5, width=7)
    marks, handles = np.arange(0, 7501, 50), {}
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    for axes, (problem, printed) in zip(panels, ABCP_TABLE_III.items(), strict=True):
        for colony, theirs, colour in zip(ABCP_COLONIES, printed, drawing.COLOURS, strict=False):
            own = runs[(runs["problem"] == problem) & (runs["colony_size"] == colony)]
            hits = (own["evaluations_to_success"].to_numpy()[:, None] <= marks).sum(axis=0)
            (handles[f"colony {colony}"],) = axes.plot(marks, hits / len(own), color=colour)
            bands = np.array([stats.wilson(count, len(own)) for count in hits])
            axes.fill_between(marks, *bands.T, color=colour, alpha=0.2, linewidth=0)
            axes.scatter(7500, theirs / 100, 22, marker="D", facecolors="none", edgecolors=colour)
        title = f"{problem[-2:].upper()} = {engine.BENCHMARKS[problem].formula.replace('**', '^')}"
        axes.set(title=title, xlabel="evaluations")
        drawing.score_axis(axes, _SUCCESS)
        axes.label_outer()
    paper = panels[0].scatter([], [], 22, marker="D", facecolors="none", edgecolors="k")
    drawing.legend_below(figure, handles | {"the paper's Table III": paper})
    return figure


if __name__ == "__main__":
    tabu_tables()
    balance_table()
    abcp_tables()
