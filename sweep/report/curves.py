"""Error and success against evaluations or CPU time: who would have won at a smaller budget."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from sweep.analysis import stats
from sweep.analysis.findings import Findings
from sweep.analysis.traces import EVALUATIONS, SECONDS, Clock, log_error_of
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import RUNS_OF, Series, warning
from sweep.spec.objectives import OBJECTIVES, Objective
from sweep.text.phrases import listed

_POINTS = 60
_MOST_SERIES = 14
_ERROR, _SUCCESS = OBJECTIVES["train_error"], OBJECTIVES["success"]

_STANDING = f"""
WITH chosen AS (
    SELECT run_id, problem, trace, {{readings}} AS readings, {{first_hit}} AS first_hit
    FROM {RUNS_OF}
),
steps AS (
    SELECT run_id, unnest(trace).train_nmse AS train_nmse, unnest(readings) AS reading FROM chosen
),
marks AS (SELECT run_id, problem, first_hit, unnest($marks::DOUBLE[]) AS mark FROM chosen),
standing AS (
    SELECT problem, mark, coalesce(first_hit <= mark, false) AS success,
           {log_error_of("train_nmse")} AS error
    FROM marks ASOF LEFT JOIN steps ON marks.run_id = steps.run_id AND mark >= steps.reading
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
_EXTENT = f"""
SELECT max(evaluations) AS evaluations, max(cpu_seconds) AS seconds FROM {RUNS_OF}
"""


class _Plot(NamedTuple):
    """What the figures against one clock share."""

    clock: Clock
    marks: list[float]
    series: list[Series]
    curves: list[dict[str, Any]]
    colours: list[int]
    note: str


def checkpoints(budget: int) -> list[int]:
    first = max(budget // 300, 1)
    return sorted({round(mark) for mark in np.geomspace(first, budget, _POINTS)})


def curves(
    findings: Findings, series: Series, marks: list[Any], clock: Clock = EVALUATIONS
) -> dict[str, Any]:
    """For training error, and for success where that is judged: value, low and high by mark."""
    manifest = findings.manifest
    judged = set(manifest.problems_with_success) & set(manifest.problems_of(series.phase))
    query = _STANDING.format(
        readings=clock.readings, first_hit=clock.first_hit(manifest.sweep["tolerance"])
    )
    where = series.parameters | {"marks": marks, "judged": sorted(judged) or [""]}
    rows = findings.database.rows(query, where)
    errors = [stats.from_moments(r["means"], r["variances"], r["counts"])[:3] for r in rows]
    found = {_ERROR.name: np.array(errors)}
    if judged:
        rates = [(r["hits"] / r["tries"], *stats.wilson(r["hits"], r["tries"])) for r in rows]
        found[_SUCCESS.name] = np.array(rates)
    return found


def budget_charts(findings: Findings, series: list[Series]) -> Iterator[Chart]:
    """Against each limit that the sweep sets."""
    more = f" The first {_MOST_SERIES} are shown." if len(series) > _MOST_SERIES else ""
    series = series[:_MOST_SERIES]
    extents = [findings.database.rows(_EXTENT, each.parameters)[0] for each in series]
    budget = findings.manifest.budget
    if budget.seconds and series:
        # The axis goes on to the last result, so that one which came late is seen, and seen late.
        end = max(budget.seconds, *(extent["seconds"] or 0 for extent in extents))
        marks = np.geomspace(budget.seconds / 300, end, _POINTS).tolist()
        late = " A method that shows no progress counts as having no model until it ends."
        yield from _charts(findings, series, series, SECONDS, marks, more + late)
    if budget.evaluations:
        counts_none = [extent["seconds"] and not extent["evaluations"] for extent in extents]
        counting = [each for each, no in zip(series, counts_none, strict=True) if not no]
        if others := [each.name for each in series if each not in counting]:
            more += f" Left out, as they count no evaluations: {listed(others)}."
        if budget.seconds:
            more += " A run that the clock has ended keeps its last error."
        marks = checkpoints(budget.evaluations)
        yield from _charts(findings, series, counting, EVALUATIONS, marks, more)


def _charts(
    findings: Findings,
    every: list[Series],
    series: list[Series],
    clock: Clock,
    marks: list[Any],
    more: str,
) -> Iterator[Chart]:
    if not series:
        return
    entries = list(dict.fromkeys(each.entry for each in every))
    plot = _Plot(
        clock,
        marks,
        series,
        [curves(findings, each, marks, clock) for each in series],
        [entries.index(s.entry) if s.phase == "confirm" else every.index(s) for s in series],
        warning(findings, all(each.phase == "confirm" for each in series)),
    )
    manifest = findings.manifest
    everywhere = set(manifest.problems_of(series[0].phase)) <= set(manifest.problems_with_success)
    captions = {
        _ERROR: "Training error of the best formula so far (geometric mean).",
        _SUCCESS: f"Share of runs{'' if everywhere else ' on the built-in problems'} that "
        f"came within {manifest.sweep['tolerance']:g} of every training point.",
    }
    if any(each.failed for each in series):
        more += " A failed run counts with the worst score throughout."
    for objective, caption in captions.items():
        if all(objective.name in each for each in plot.curves):
            yield Chart(
                f"{objective.name}-against-{clock.name}",
                f"{caption} Bands are 95% intervals at each point. A run is the start of any "
                "longer one, so these are also the results of smaller budgets."
                f"{more} {plot.note}".rstrip(),
                functools.partial(_draw, plot, objective),
            )


def _draw(plot: _Plot, objective: Objective) -> Figure:
    title = f"{objective.label.capitalize()} against {plot.clock.name}"
    figure = drawing.new_figure(5.1, 3.0 + 0.17 * len(plot.series), title, plot.note)
    axes = figure.subplots()
    handles = {}
    for each, curve, shade in zip(plot.series, plot.curves, plot.colours, strict=True):
        value, low, high = drawing.in_units(objective, curve[objective.name]).T
        colour = drawing.colour(shade)
        dashed = each.role == "baseline" or shade >= len(drawing.COLOURS)
        (handles[each.label],) = axes.plot(plot.marks, value, "--" if dashed else "-", color=colour)
        if np.isfinite(curve[objective.name]).all():
            axes.fill_between(plot.marks, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set(xscale="log", xlabel=plot.clock.name)
    drawing.log_ticks(axes.xaxis, plot.marks[0], plot.marks[-1])
    drawing.score_axis(axes, objective)
    drawing.legend_below(figure, handles, 1)
    return figure
