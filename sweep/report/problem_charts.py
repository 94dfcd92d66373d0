"""Each problem by itself: how the error fell, and how the final errors are spread."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import engine
from sweep.analysis import stats
from sweep.analysis.findings import Findings
from sweep.analysis.progress import RUNS_OF
from sweep.analysis.traces import log_error_of
from sweep.report import drawing
from sweep.report.curves import Plot, label_of, selection, style_of
from sweep.report.items import Chart
from sweep.report.series import Series, unconfirmed
from sweep.spec.objectives import OBJECTIVES, Objective

_PANELS = 14  # Of one figure.
_BOXES = 72  # Likewise.
_BOX_INCHES = 0.085
_ON_TRAINING_ROWS = "train_nmse", "trace", "success", "evaluations_to_success"
_QUANTILES = f"""
SELECT problem, quantile_cont({{score}}, [0, 0.25, 0.5, 0.75, 1]) AS scores FROM {RUNS_OF}
GROUP BY problem
"""


def problem_charts(findings: Findings, series: list[Series], plots: list[Plot]) -> Iterator[Chart]:
    for plot in plots:
        problems = _in_order(findings, {name for each in plot.reached for name in each.problems})
        if len(problems) > 1:  # Otherwise the curve over all problems is this one.
            yield from _convergence_charts(plot, problems)
    yield from _spread_charts(findings, *selection(findings, series))


def _in_order(findings: Findings, problems: set[str]) -> list[str]:
    return [name for name in findings.manifest.sweep["problems"] if name in problems]


def _convergence_charts(plot: Plot, problems: list[str]) -> Iterator[Chart]:
    has_bands = any(each.runs.max() > 1 for each in plot.reached)
    caption = (
        "Training error (NMSE) of the best formula so far, on each problem (geometric mean)."
        + (" Bands are 95% intervals at each point." if has_bands else "")
        + plot.remarks
    )
    for ending, some in drawing.in_figures(problems, _PANELS):
        name = f"convergence-against-{plot.clock.name}{ending}"
        yield Chart(name, caption, partial(_convergence_figure, plot, some))


def _convergence_figure(plot: Plot, problems: list[str]) -> Figure:
    figure, panels = drawing.titled_panels(problems)
    handles: drawing.Legend = {}
    for axes, problem in zip(panels, problems, strict=True):
        for number, reached in enumerate(plot.reached):
            if problem in reached.problems:
                at = reached.problems.index(problem)
                means = reached.means[at]
                margin = stats.t_margin(reached.variances[at], int(reached.runs[at]))
                curve = np.column_stack([means, means - margin, means + margin])
                handles |= plot.draw(axes, number, curve, OBJECTIVES["train_error"], marked=0.4)
        axes.set(xscale="log", yscale="log")
        drawing.log_ticks(axes.xaxis, plot.marks[0], plot.marks[-1], most=3)
        drawing.log_ticks(axes.yaxis, *axes.get_ylim(), most=4)
    drawing.label_lowest(panels, plot.clock.name)
    drawing.label_left(figure, panels, drawing.score_label(OBJECTIVES["train_error"]), 16)
    drawing.legend_below(figure, handles)
    return figure


def _spread_charts(findings: Findings, series: list[Series], remarks: str) -> Iterator[Chart]:
    is_training = findings.objective.figure in _ON_TRAINING_ROWS
    error = OBJECTIVES["train_error" if is_training else "test_error"]
    query = _QUANTILES.format(score=log_error_of(str(error.figure)))
    found = [
        {row["problem"]: row["scores"] for row in findings.database.rows(query, each.parameters)}
        for each in series
    ]
    caption = (
        f"The final {error.label} of the runs on each problem. The mark is the median, the bar "
        "holds the middle half, and the line reaches from the best run to the worst. An error "
        "counts as at least 10⁻¹⁰ and at most 1, and a failed run as 1."
        + remarks
        + _where_from(findings, series, is_training)
    )
    problems = _in_order(findings, {name for each in found for name in each})
    for ending, some in drawing.in_figures(problems, _BOXES // (len(found) + 1)):
        height = 0.6 + len(some) * max(_BOX_INCHES * (len(found) + 1), 0.26)
        draw = partial(drawing.one_panel, height, _draw_spreads, series, found, some, error)
        yield Chart(f"final-errors{ending}", caption, draw)


def _where_from(findings: Findings, series: list[Series], is_training: bool) -> str:
    is_confirmed = all(each.phase == "confirm" for each in series)
    on_validation_rows = findings.manifest.data and not (is_training or is_confirmed)
    rows = " In the search, a data file's test error comes from its validation rows."
    return (rows if on_validation_rows else "") + unconfirmed(is_confirmed)


def _draw_spreads(
    axes: Axes,
    series: list[Series],
    found: list[dict[str, Any]],
    problems: list[str],
    error: Objective,
) -> drawing.Legend:
    handles = {}
    for number, (each, quantiles) in enumerate(zip(series, found, strict=True)):
        style = style_of(each, series)
        rows = [row for row, name in enumerate(problems) if name in quantiles]
        if not rows:
            continue
        places = np.array(rows) + (number + 1) / (len(found) + 1) - 0.5
        errors = 10 ** np.array([quantiles[problems[row]] for row in rows])
        _add_bars(axes, places, errors[:, [0, 4]], color=style["color"], linewidth=0.6)
        _add_bars(axes, places, errors[:, [1, 3]], color=style["color"], linewidth=4, alpha=0.45)
        dots: dict[str, Any] = style | {"linestyle": "none"}
        (handles[label_of(each, series)],) = axes.plot(errors[:, 2], places, **dots)
    axes.set(xscale="log", xlabel=drawing.score_label(error), ylim=(len(problems) - 0.5, -0.5))
    drawing.log_ticks(axes.xaxis, *axes.get_xlim(), most=4)
    axes.set_yticks(range(len(problems)), [drawing.wrapped(name, 18, 2) for name in problems])
    axes.tick_params(axis="y", length=0)
    between = np.arange(len(problems) - 1) + 0.5
    axes.hlines(between, 0, 1, "0.9", linewidth=0.6, transform=axes.get_yaxis_transform())
    return handles


def _add_bars(axes: Axes, places: engine.Floats, ends: engine.Floats, **look: Any) -> None:
    segments = [[(low, y), (high, y)] for y, (low, high) in zip(places, ends, strict=True)]
    axes.add_collection(LineCollection(segments, capstyle="butt", **look), autolim=False)
    axes.update_datalim(np.reshape(segments, (-1, 2)))
