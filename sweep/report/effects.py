"""Each setting's effect on the search's surface, with the other settings at the winner's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import exploratory
from sweep.report.setting_axes import SettingAxes, panel_charts
from sweep.surface.landscape import BAND

_MOST_PANELS = 12
# Hatched, so that it is not taken for the band in grey.
_PLATEAU: dict[str, Any] = {
    "fill": False,
    "hatch": "////",
    "hatch_linewidth": 0.5,
    "edgecolor": "#8FD0BD",
    "linewidth": 0,
    "zorder": 0,
}


def effect_charts(findings: Findings, name: str) -> Iterator[Chart]:
    effects = _Effects(findings, name)
    star = effects.axes.star.noun
    more = ""
    if len(effects.keys) < len(effects.axes.space):
        more = f" Settings that are off in the {star}, or least important, are left out."
    caption = (
        f"{name}: how {findings.objective.label} changes when one setting leaves the {star}'s "
        "value, with the 95% band of that change. The plateau can be wider than the curve "
        f"suggests, since there other settings may follow.{more} {exploratory(findings, name)}"
    )
    return panel_charts(f"{name}-effects", caption, effects.keys, effects.draw, effects.score_axis)


class _Effects:
    def __init__(self, findings: Findings, name: str) -> None:
        self._findings = findings
        self._exploration = findings.explorations[name]
        self._varied = self._exploration.winner
        self._landscape = self._exploration.landscape
        self.axes = SettingAxes(findings, name)
        dimensions = self._landscape.coordinates.space.dimensions
        shown = [key for key in self._exploration.by_importance if key in self._varied]
        self.keys = [key for key in shown if dimensions[key].size > 1][:_MOST_PANELS]

    def score_axis(self, axes: Axes) -> None:
        objective, star = self._findings.objective, self.axes.star.noun
        drawing.score_axis(axes, objective, is_change=True)
        if objective.is_rate:
            axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0:g}")
        change = f"{'÷' if objective.scale == 'ratio' else '−'} the {star}'s"
        unit = " (points)" if objective.is_rate else ""
        axes.set_ylabel(f"{drawing.plain(objective.label)} {change}{unit}")

    def draw(self, axes: Axes, key: str, is_small: bool) -> drawing.Legend:
        objective, colour = self._findings.objective, drawing.COLOURS[0]
        row = self._landscape.row(self._varied)
        levels, excess, is_usable, fails = self._landscape.slice(key, row)
        axis = self._landscape.coordinates.axes[key]
        x = np.array([self.axes.place(key, axis.value(level)) for level in levels])
        change = np.where(is_usable, objective.sign * excess.mean, np.nan)
        value, low, high = (objective.in_units(change + z * excess.error) for z in (0, -BAND, BAND))
        plateau = [self.axes.place(key, each) for each in self._exploration.plateau[key] or []]

        handles: drawing.Legend = {}
        if self.axes.is_numeric(key):
            marker = "" if isinstance(self.axes.space[key], dict) else "."
            (curve,) = axes.plot(x, value, color=colour, marker=marker)
            axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
        else:
            (curve,) = axes.plot(x, value, "o", color=colour)
            axes.vlines(x, low, high, colour, alpha=0.4, linewidth=3)
        handles["surface"] = curve
        for span in self._plateau_spans(key, x, plateau):
            handles["plateau"] = axes.axvspan(*span, **_PLATEAU)
        for span in self._spans(key, x, fails):
            handles[drawing.FAILING_LABEL] = axes.axvspan(
                *span, color=drawing.FAILING_COLOUR, zorder=0
            )
        own = self.axes.place(key, self._varied[key])
        handles[self.axes.star.label] = axes.scatter(own, objective.in_units(0.0), **drawing.WINNER)
        if not np.isnan(baseline := self.axes.baseline(key)):
            handles["baseline"] = axes.axvline(baseline, **drawing.BASELINE)
        self.axes.label(axes, "x", key, is_small)
        if len(self.axes.space) > 1 and self._landscape.shows_an_effect:
            axes.set_xlabel(
                f"{axes.get_xlabel()}\nimportance {self._exploration.importance[key]:.0%}"
            )
        return handles

    def _plateau_spans(self, key: str, x: Any, plateau: list[float]) -> list[tuple[float, float]]:
        """A range's plateau has two ends, and any other is a list of values."""
        if isinstance(self.axes.space[key], dict) and plateau[0] < plateau[1]:
            return [(plateau[0], plateau[1])]
        return self._spans(key, x, np.isin(x, plateau))

    def _spans(self, key: str, x: Any, is_chosen: Any) -> list[tuple[float, float]]:
        """The stretches around some of the places `x`. Neighbouring numbers share one."""
        if not self.axes.is_numeric(key):
            return [(place - 0.4, place + 0.4) for place in x[is_chosen]]
        halfway = np.sqrt(x[1:] * x[:-1]) if self.axes.is_logarithmic(key) else (x[1:] + x[:-1]) / 2
        bounds = np.array([x[0], *halfway, x[-1]])
        changes = bounds[np.diff(is_chosen, prepend=False, append=False)]
        return list(zip(changes[::2], changes[1::2], strict=True))
