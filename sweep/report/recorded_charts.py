"""What an entry's runs have recorded: a panel for each name."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sweep.analysis.findings import Findings
from sweep.analysis.recorded import Course, courses
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import Series, unconfirmed
from sweep.text.phrases import listed

_PANELS = 12  # Of one figure.
_MANY_ENDED = 0.1  # From this share of ended runs, a curve is faint.
_FAINT = 0.35

_Recorded = list[tuple[Series, dict[str, Course]]]


def recorded_charts(findings: Findings, series: list[Series]) -> Iterator[Chart]:
    for entry in dict.fromkeys(each.entry for each in series):
        own = [each for each in series if each.entry == entry]
        found = [(each, courses(findings.database, each.parameters)) for each in own]
        names = list(dict.fromkeys(name for _, by_name in found for name in by_name))
        for ending, some in drawing.in_figures(names, _PANELS):
            caption = _caption(entry, found, some)
            yield Chart(f"{entry}-recorded{ending}", caption, partial(_figure, found, some))


def _caption(entry: str, found: _Recorded, names: list[str]) -> str:
    shown = [by_name[name] for _, by_name in found for name in names if name in by_name]
    parts = [f"What {entry} recorded: means over the runs, with problems weighing equally."]
    if any(np.isfinite(course.last).all() for course in shown):
        parts.append("Bands are 95% intervals at each point.")
    if any(not course.marks.size for course in shown):
        parts.append("A single mark is the mean of the last values.")
    if any(course.ended.any() for course in shown):
        parts.append(
            "A run that has ended keeps its last value, and a curve is faint where over "
            f"{_MANY_ENDED:.0%} of its runs have."
        )
    if any(course.has_gaps for course in shown):
        parts.append("Values that are not finite are passed over.")
    for each, by_name in found:
        counts = {name: by_name[name].runs if name in by_name else 0 for name in names}
        for runs in sorted(set(counts.values()) - {each.runs}):
            which = [name for name in names if counts[name] == runs]
            what = "these" if which == names else listed(which)
            parts.append(f"Of {each.runs:,} runs of {each.name}, {runs:,} recorded {what}.")
    return " ".join(parts) + unconfirmed(all(each.phase == "confirm" for each, _ in found))


def _figure(found: _Recorded, names: list[str]) -> Figure:
    figure, panels = drawing.titled_panels(names)
    styles = [drawing.line_style(number) for number in range(len(found))]
    end = max(each.marks.max(initial=0) for _, by_name in found for each in by_name.values())
    for axes, name in zip(panels, names, strict=True):
        drawn = [
            (by_name[name], style)
            for (_, by_name), style in zip(found, styles, strict=True)
            if name in by_name
        ]
        _draw_panel(axes, drawn, end)
    drawing.label_lowest(panels, "evaluations")
    labels = [each.label for each, _ in found]
    handles = {label: Line2D([], [], **style) for label, style in zip(labels, styles, strict=True)}
    drawing.legend_below(figure, handles)
    return figure


def _draw_panel(axes: Axes, drawn: list[tuple[Course, dict[str, Any]]], end: float) -> None:
    has_curves = any(course.marks.size for course, _ in drawn)
    for number, (course, style) in enumerate(drawn):
        if course.marks.size:
            _draw_curve(axes, course, style | {"markevery": (5 * number + 4, 20)})
        else:
            _draw_last(axes, end if has_curves else number, course, style)
    if has_curves:
        axes.set_xlim(0, 1.04 * end)
        axes.xaxis.set_major_locator(MaxNLocator(2, integer=True, steps=[1, 2, 2.5, 3, 4, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(drawing.short_tick))
    else:
        axes.set_xlim(-1, len(drawn))
        axes.xaxis.set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator(3))


def _draw_curve(axes: Axes, course: Course, style: dict[str, Any]) -> None:
    value, low, high = course.means.T
    going = max(int((course.ended <= _MANY_ENDED).sum()), 1)
    axes.plot(course.marks[:going], value[:going], **style)
    if going < len(value):
        axes.plot(course.marks[going - 1 :], value[going - 1 :], alpha=_FAINT, **style)
    if np.isfinite(course.means).all():
        axes.fill_between(course.marks, low, high, color=style["color"], alpha=0.15, linewidth=0)


def _draw_last(axes: Axes, place: float, course: Course, style: dict[str, Any]) -> None:
    value, low, high = course.last
    axes.plot([place], [value], **style)
    if np.isfinite(course.last).all():
        axes.plot([place, place], [low, high], color=style["color"], alpha=_FAINT, linewidth=3)
