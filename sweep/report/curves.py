"""Error and success against evaluations: who would have won at a smaller budget."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sweep.analysis import stats
from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import RUNS_OF, Series, warning
from sweep.spec.objectives import FLOOR, OBJECTIVES

_POINTS = 60
_MOST_SERIES = 14
_ERROR, _SUCCESS = OBJECTIVES["train_error"], OBJECTIVES["success"]

_STANDING = f"""
WITH chosen AS (SELECT run_id, problem, evaluations_to_success, trace FROM {RUNS_OF}),
steps AS (SELECT run_id, unnest(trace, recursive := true) FROM chosen),
marks AS (
    SELECT run_id, problem, evaluations_to_success, unnest($marks::BIGINT[]) AS mark FROM chosen
),
standing AS (
    SELECT problem, mark, coalesce(evaluations_to_success <= mark, false) AS success,
           log10(least(greatest(coalesce(train_nmse, 1), {FLOOR}), 1)) AS error
    FROM marks ASOF LEFT JOIN steps ON marks.run_id = steps.run_id AND mark >= steps.evaluations
),
strata AS (
    SELECT mark, problem, avg(error) AS mean, coalesce(var_samp(error), 0) AS variance,
           count(*) AS runs, count_if(success) AS hits, list_contains($judged, problem) AS judged
    FROM standing GROUP BY ALL
)
SELECT list(mean) AS means, list(variance) AS variances, list(runs) AS counts,
       sum(hits) FILTER (judged)::BIGINT AS hits, sum(runs) FILTER (judged)::BIGINT AS tries
FROM strata GROUP BY mark ORDER BY mark
"""


def checkpoints(budget: int) -> list[int]:
    first = max(budget // 300, 1)
    return sorted({round(mark) for mark in np.geomspace(first, budget, _POINTS)})


def curves(findings: Findings, series: Series, marks: list[int]) -> dict[str, Any]:
    """For training error, and for success where that is judged: value, low and high by mark."""
    judged = findings.manifest.problems_with_success
    where = series.parameters | {"marks": marks, "judged": judged or [""]}
    rows = findings.database.rows(_STANDING, where)
    errors = [stats.from_moments(r["means"], r["variances"], r["counts"])[:3] for r in rows]
    found = {_ERROR.name: np.array(errors)}
    if judged:
        rates = [(r["hits"] / r["tries"], *stats.wilson(r["hits"], r["tries"])) for r in rows]
        found[_SUCCESS.name] = np.array(rates)
    return found


def budget_charts(findings: Findings, series: list[Series]) -> Iterator[Chart]:
    if not series:
        return
    more = f" The first {_MOST_SERIES} are shown." if len(series) > _MOST_SERIES else ""
    series, marks = series[:_MOST_SERIES], checkpoints(findings.manifest.sweep["budget"])
    data = [curves(findings, each, marks) for each in series]
    note = warning(findings, all(each.phase == "confirm" for each in series))
    entries = list(dict.fromkeys(each.entry for each in series))

    def draw(name: str) -> Figure:
        objective = OBJECTIVES[name]
        title = f"{objective.label.capitalize()} against evaluations"
        figure = drawing.new_figure(5.1, 3.0 + 0.17 * len(series), title, note)
        axes, handles = figure.subplots(), {}
        for number, (each, curve) in enumerate(zip(series, data, strict=True)):
            value, low, high = drawing.in_units(objective, curve[name]).T
            shade = entries.index(each.entry) if each.phase == "confirm" else number
            colour = drawing.COLOURS[shade % len(drawing.COLOURS)]
            dashed = each.role == "baseline" or shade >= len(drawing.COLOURS)
            (handles[each.label],) = axes.plot(marks, value, "--" if dashed else "-", color=colour)
            if np.isfinite(curve[name]).all():
                axes.fill_between(marks, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set(xscale="log", xlabel="evaluations")
        drawing.log_ticks(axes.xaxis, marks[0], marks[-1])
        drawing.score_axis(axes, objective)
        drawing.legend_below(figure, handles, 1)
        return figure

    tolerance = findings.manifest.sweep["tolerance"]
    everywhere = findings.manifest.problems_with_success == findings.conclusions.problems
    captions = {
        _ERROR.name: "Training error of the best formula so far (geometric mean).",
        _SUCCESS.name: f"Share of runs{'' if everywhere else ' on the built-in problems'} that "
        f"came within {tolerance:g} of every training point.",
    }
    if any(each.failed for each in series):
        more += " A failed run counts with the worst score throughout."
    for name in data[0]:
        yield Chart(
            f"{name.replace('_', '-')}-against-evaluations",
            f"{captions[name]} Bands are 95% intervals at each point. A run is the start of any "
            f"longer one, so these are also the results of smaller budgets.{more} {note}".strip(),
            functools.partial(draw, name),
        )
