"""With two objectives: the confirmed settings that trade one against the other."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from engine import Floats
from sweep.analysis.answer import Answer, OnTheFront
from sweep.analysis.fairness import budget_text
from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.answer_tables import estimate, score_form
from sweep.report.cells import COUNT
from sweep.report.items import Chart, Column, Row, Table, estimates
from sweep.text.phrases import settings_text

_HEIGHT = 2.4


def front_table(findings: Findings) -> Table:
    objectives, views = findings.manifest.objectives, findings.at_each_budget
    entries = {(e.name, e.budget): e for view in views for e in view.conclusions.entries.values()}
    rows: list[Row] = []
    for (name, budget), entry in entries.items():
        for number, member in enumerate(entry.front, start=1):
            row: list[object] = [name, budget.evaluations, number, settings_text(member.varied)]
            for objective in objectives:
                judgement = member.against_baseline.get(objective.name)
                row.append(estimate(objective, member.scores[objective.name]))
                row.append(judgement.words if judgement else "is the baseline")
            rows.append(row)
    columns = [Column("entry"), Column("budget", COUNT), Column("point", "d"), Column("settings")]
    for objective in objectives:
        columns += estimates(score_form(objective), objective.label)
        columns.append(Column(f"{objective.label} against the baseline"))
    caption = (
        "The front: of the settings that were confirmed on fresh seeds, those that no others of "
        "their entry beat in both objectives. The verdicts have Holm's correction within an entry."
    )
    return Table("front", caption, columns, rows, keys=3)


def front_charts(findings: Findings) -> Iterator[Chart]:
    for answer in (view.conclusions for view in findings.at_each_budget):
        if any(entry.front for entry in answer.entries.values()):
            first, second = (objective.label for objective in answer.objectives)
            yield Chart(
                f"front-{answer.budget.evaluations}" if answer.budgets > 1 else "front",
                f"The front at {budget_text(answer.budget)}: {first} against {second} on fresh "
                "seeds, with 95% intervals. The numbers are the points of the table.",
                partial(drawing.one_panel, _HEIGHT, _draw, answer),
            )


def _draw(axes: Axes, answer: Answer) -> drawing.Legend:
    first, second = answer.objectives
    handles = {}
    for number, (name, entry) in enumerate(answer.entries.items()):
        if not entry.front:
            continue
        y, x = (_in_units(answer, entry.front, index) for index in (0, 1))
        style = drawing.line_style(number)
        (handles[name],) = axes.plot(x[0], y[0], **style)
        axes.hlines(y[0], x[1], x[2], style["color"], alpha=0.4)
        axes.vlines(x[0], y[1], y[2], style["color"], alpha=0.4)
        for point, place in enumerate(zip(x[0], y[0], strict=True), start=1):
            axes.annotate(str(point), place, (3, 3), textcoords="offset points", size=7)
    if second.scale == "ratio":
        axes.set_xscale("log")
        drawing.log_ticks(axes.xaxis, *axes.get_xlim(), most=5)
    elif second.is_rate:
        axes.xaxis.set_major_formatter(drawing.percent())
    axes.set_xlabel(drawing.score_label(second))
    drawing.score_axis(axes, first)
    return handles


def _in_units(answer: Answer, front: list[OnTheFront], index: int) -> Floats:
    """Rows of the values, the low ends and the high ends."""
    objective = answer.objectives[index]
    return np.array([estimate(objective, each.scores[objective.name]) for each in front], float).T
