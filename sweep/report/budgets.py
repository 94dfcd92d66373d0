"""With several budgets: the answer at each, and how each setting's best value moves."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from sweep.analysis.findings import Findings
from sweep.analysis.sentences import verdict_text
from sweep.report import drawing
from sweep.report.answer_tables import confirmed, gain, gain_column, gain_sentence, score_form
from sweep.report.cells import COUNT
from sweep.report.items import Chart, Column, Table, estimates, texts
from sweep.report.series import unconfirmed
from sweep.report.setting_axes import SettingAxes, in_sheets, new_panels
from sweep.surface.process import evenly
from sweep.text.phrases import settings_text

_PLATEAU = "#8FD0BD"


def budgets_table(findings: Findings) -> Table:
    objective, views = findings.objective, findings.at_each_budget
    entries = {
        (name, entry.budget): entry
        for name in findings.manifest.entries
        for entry in (view.conclusions.entries[name] for view in views)
    }
    rows = [
        [
            *(name, budget.evaluations, entry.winner and settings_text(entry.winner.varied)),
            *(verdict_text(entry), gain(objective, entry.judgement)),
            confirmed(objective, entry.winner),
            confirmed(objective, entry.baseline) if entry.is_tuned else None,
        ]
        for (name, budget), entry in entries.items()
    ]
    columns = [
        *(Column("entry"), Column("budget", COUNT), *texts("winner", "verdict")),
        gain_column(objective),
        *estimates(score_form(objective), "confirmed", "baseline"),
    ]
    the_gain = gain_sentence(objective, "the winner's", "the baseline's")
    caption = (
        f"Each entry's winner at each budget, and its {objective.label} ({objective.unit}) on "
        f"fresh seeds. {the_gain} The budgets share each entry's 5% of false verdicts."
    )
    return Table("budgets", caption, columns, rows if len(views) > 1 else [], keys=2)


def setting_charts(findings: Findings) -> Iterator[Chart]:
    """For each entry that has a winner at several budgets."""
    for name, defined in findings.manifest.sweep["algorithms"].items():
        views = [view for view in findings.at_each_budget if view.conclusions.entries[name].winner]
        if len(defined["budget"]) == 1 or not views:
            continue
        is_confirmed = all(view.conclusions.entries[name].is_confirmed for view in views)
        caption = (
            f"{name}: each setting's value in the winner, against the budget. A bar is the "
            "plateau, which is exploratory: the values that show no clear loss at that budget. "
            f"Where bars overlap, the winners may differ by chance.{unconfirmed(is_confirmed)}"
        )
        for ending, keys in in_sheets(list(defined["space"])):
            yield Chart(f"{name}-by-budget{ending}", caption, partial(_draw, views, name, keys))


def _draw(views: list[Findings], name: str, keys: list[str]) -> Figure:
    figure, panels = new_panels(len(keys), share_y=False)
    handles: drawing.Legend = {}
    for axes, key in zip(panels, keys, strict=True):
        handles |= _draw_panel(axes, views, name, key, is_small=len(keys) > 1)
    drawing.legend_below(figure, handles)
    return figure


def _draw_panel(
    axes: Axes, views: list[Findings], name: str, key: str, is_small: bool
) -> drawing.Legend:
    setting = SettingAxes(views[-1], name)
    handles: drawing.Legend = {}
    budgets = [view.manifest.budget.evaluations or 0 for view in views]
    for budget, view in zip(budgets, views, strict=True):
        exploration = view.explorations.get(name)
        values = exploration and exploration.plateau[key]
        places = [setting.place(key, each) for each in values or []]
        if places and isinstance(setting.space[key], dict):
            handles["plateau"] = axes.vlines(budget, places[0], places[1], _PLATEAU, linewidth=6)
        elif places:
            handles["plateau"] = axes.scatter(
                [budget] * len(places), places, 40, _PLATEAU, marker="s"
            )
    winners = (view.conclusions.entries[name].winner for view in views)
    own = [setting.place(key, winner and winner.varied.get(key)) for winner in winners]
    axes.plot(budgets, own, color=drawing.COLOURS[0], zorder=2)
    handles["winner"] = axes.scatter(budgets, own, **drawing.WINNER)
    if not np.isnan(baseline := setting.baseline(key)):
        handles["baseline"] = axes.axhline(baseline, **drawing.BASELINE)
    setting.label(axes, "y", key, is_small)
    axes.set(xscale="log", xlabel="evaluations", xlim=(budgets[0] / 1.5, budgets[-1] * 1.5))
    ticks = [budgets[at] for at in evenly(len(budgets), 3 if is_small else 6)]
    axes.set_xticks(ticks)
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
    return handles
