"""k against n, the pool's worth, and colony against cycles, each as the budget grows.

It fills the last part of docs/papers.md. The sweeps stay under results/, so it can go on.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers import variant
from benchmarks.printing import DOCS, markdown, put_in_docs
from sweep.analysis import stats, verdicts
from sweep.analysis.answer import Judgement
from sweep.analysis.explanation.sentences import plateau_text
from sweep.analysis.scores import Scores
from sweep.methods.method import Settings
from sweep.report import drawing
from sweep.report.maps import draw_map
from sweep.report.setting_axes import SettingAxes
from sweep.results import Results
from sweep.text.phrases import settings_text

_PAGE = "papers.md"
_TABU_BUDGETS = 1000, 10_000, 100_000
_COLONY_BUDGETS = 2000, 7500, 30_000
_POOLS = 30, 100, 300, 1000, 3000
_CONTRAST_REPETITIONS = 10


def _winner(results: Results, entry: str) -> Settings:
    winner = results.conclusions.entries[entry].winner
    assert winner is not None
    return winner.varied


def _contrasts(tuned: Results) -> Results:
    """The winner beside variants of it that were chosen beforehand, on seeds it has not seen."""
    winner = _winner(tuned, "tabu")
    moves = winner["cut_points"] * winner["fragments"]
    pool = max(winner["pool_size"], moves)
    variants = {
        "winner": {},
        "k = 1": {"cut_points": 1, "fragments": moves, "pool_size": pool},
        "n = 1": {"cut_points": moves, "fragments": 1},
        **{f"pool {size}": {"pool_size": size} for size in _POOLS},
    }
    entries = {name: {"use": "tabu"} | winner | changes for name, changes in variants.items()}
    budget = tuned.conclusions.budget
    keys = {"budget": budget, "repetitions": _CONTRAST_REPETITIONS, "confirm": 0}
    return variant("tabu-balance", f"-contrasts-{budget}", algorithms=entries, **keys)


def _column(results: Results, entry: str, column: str = "score") -> Any:
    """Problems by repetitions."""
    query = f"SELECT list({column} ORDER BY repetition) FROM runs WHERE algorithm = ? "
    return np.array(
        results.sql(query + "GROUP BY problem ORDER BY problem", [entry])[0].to_pylist()
    )


def _judged(results: Results, pairs: list[tuple[str, str]]) -> list[str]:
    problems = sorted(results.conclusions.problems)
    differences = {
        (first, second): Scores(_column(results, first) - _column(results, second), problems)
        for first, second in pairs
    }
    judged = verdicts.judge_together(differences, results.objective)
    return [_statement(judgement) for judgement in judged.values()]


def _statement(judgement: Judgement) -> str:
    if judgement.effect is None:
        return "the same"
    size = judgement.effect.removeprefix("training error ").removeprefix("success ")
    return f"cannot tell: {size}" if judgement.verdict == "cannot tell" else f"**{size}**"


def _plateau(results: Results, entry: str, key: str) -> str:
    space = results.manifest.sweep["algorithms"][entry]["space"]
    return plateau_text(results.explorations[entry], key, space[key])


def _save(figure: Figure, name: str) -> None:
    figure.savefig(DOCS / "figures" / f"{name}.png", dpi=130)


def balance(tuned: list[Results], contrasts: list[Results]) -> None:
    rows = []
    figure = drawing.new_figure(3.3, width=11)
    for axes, results, contrast in zip(figure.subplots(1, 3), tuned, contrasts, strict=True):
        handles = draw_map(axes, results, "tabu", ("cut_points", "fragments"))
        budget = f"{results.conclusions.budget:,}"
        axes.set_title(f"{budget} evaluations")
        against_paper = _statement(results.conclusions.entries["tabu"].judgement)
        splits = _judged(contrast, [("winner", "k = 1"), ("winner", "n = 1")])
        rows.append([budget, settings_text(_winner(results, "tabu")), against_paper, *splits])
    drawing.legend_below(figure, handles)
    _save(figure, "k-against-n")
    _save(tuned[-1].figures["tabu-effects"], "tabu-balance")
    header = ["budget", "winner", "its error against the paper's settings"]
    header += ["against k = 1 at its k·n", "against n = 1 at its k·n"]
    put_in_docs(_PAGE, "k against n", markdown(header, rows))


def pool(tuned: list[Results], contrasts: list[Results]) -> None:
    rows = []
    handles = {}
    figure = drawing.new_figure(2.8, width=7)
    errors, times = figure.subplots(1, 2)
    for colour, results, contrast in zip(drawing.COLOURS, tuned, contrasts, strict=False):
        budget = f"{results.conclusions.budget:,}"
        scores = [_column(contrast, f"pool {size}") for size in _POOLS]
        value, low, high = (
            10 ** np.array([stats.stratified_mean(s - scores[0])[:3] for s in scores]).T
        )
        (handles[f"{budget} evaluations"],) = errors.plot(_POOLS, value, ".-", color=colour)
        errors.fill_between(_POOLS, low, high, color=colour, alpha=0.15, linewidth=0)
        seconds = np.array(
            [_column(contrast, f"pool {size}", "cpu_seconds").mean() for size in _POOLS]
        )
        times.plot(_POOLS, seconds / seconds[0], ".-", color=colour)
        steps = _judged(contrast, [("pool 300", "pool 30"), ("pool 3000", "pool 300")])
        importance = results.explorations["tabu"].importance["pool_size"]
        rows.append([budget, *steps, f"{seconds[-1] / seconds[2]:.1f} times", f"{importance:.0%}"])
    for axes, label in ((errors, "training error"), (times, "CPU time")):
        axes.set(xscale="log", yscale="log", xlabel="pool_size", ylabel=f"{label} ÷ that with 30")
        drawing.log_ticks(axes.xaxis, *axes.get_xlim())
        drawing.log_ticks(axes.yaxis, *axes.get_ylim())
    drawing.legend_below(figure, handles)
    _save(figure, "pool-size")
    header = ["budget", "error with 300 against 30", "with 3,000 against 300", "CPU time for that"]
    put_in_docs(_PAGE, "pool", markdown([*header, "importance (exploratory)"], rows))


def colony() -> None:
    rows = []
    figure = drawing.new_figure(3.1, width=10)
    for axes, budget in zip(figure.subplots(1, 3, sharey=True), _COLONY_BUDGETS, strict=True):
        results = variant("abcp-split", f"-{budget}", budget=budget, repetitions=40, confirm=300)
        trials = results.sql("SELECT colony_size, score, runs FROM trials").to_pandas()
        bands = np.array([stats.wilson(t.score * t.runs, t.runs) for t in trials.itertuples()])
        axes.plot(trials["colony_size"], trials["score"], ".-", color=drawing.COLOURS[0])
        axes.fill_between(trials["colony_size"], *bands.T, alpha=0.2, linewidth=0)
        drawing.score_axis(axes, results.objective)
        SettingAxes(results, "abcp").label(axes, "x", "colony_size")
        axes.set_title(f"{budget:,} evaluations")

        best = _winner(results, "abcp")["colony_size"]
        against_paper = _statement(results.conclusions.entries["abcp"].judgement)
        plateau = _plateau(results, "abcp", "colony_size")
        rows.append([f"{budget:,}", f"{best} × {budget // best}", against_paper, plateau])
    _save(figure, "colony-against-cycles")
    header = ["budget", "winner: colony × cycles", "its success against a colony of 250"]
    put_in_docs(_PAGE, "colony", markdown([*header, "plateau (exploratory)"], rows))


def main() -> None:
    tuned = [variant("tabu-balance", f"-{budget}", budget=budget) for budget in _TABU_BUDGETS]
    contrasts = [_contrasts(results) for results in tuned]
    with drawing.styled():
        balance(tuned, contrasts)
        pool(tuned, contrasts)
        colony()


if __name__ == "__main__":
    main()
