"""An axis that shows one of an entry's varied settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sweep.analysis.answer import EntryAnswer
from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.text.phrases import choice_text

_SLANTED = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
_MOST_PANELS = 6
_MOST_LABELS = 8

DrawPanel = Callable[[Axes, str, bool], drawing.Legend]  # Of a setting, and whether it is small.


class Star(NamedTuple):
    """What the trial is that a figure marks with a star."""

    label: str  # For the legend.
    noun: str  # As in "the winner's value".
    remark: str  # Why other trials can have better scores. It is empty where none can.


def _star(entry: EntryAnswer, sampler: str) -> Star:
    if entry.search.raced:
        remark = "The race adds runs that are not shown, so its winner need not lead here."
        return Star("winner of the race", "winner", remark)
    if sampler == "model":
        remark = (
            "The star is the trial that the search expects most of, going by its neighbours too, "
            "so it need not lead here."
        )
        return Star("search's favourite", "favourite", remark)
    return Star("best trial", "best trial", "")


class SettingAxes:
    """Places an entry's values, and labels the axes that show them."""

    def __init__(self, findings: Findings, name: str) -> None:
        defined = findings.manifest.sweep["algorithms"][name]
        entry = findings.conclusions.entries[name]
        self.space = defined["space"]
        self.star = _star(entry, defined["sampler"])
        self._baseline = entry.baseline.settings if entry.baseline else {}
        self._is_colony = defined["use"] == "abcp" and not entry.budget.seconds
        self._budget = entry.budget.evaluations or 0

    def is_numeric(self, key: str) -> bool:
        varies = self.space[key]
        return isinstance(varies, dict) or all(type(value) in (int, float) for value in varies)

    def place(self, key: str, value: Any) -> float:
        """Where a value stands: a number at itself, and a choice at its position. Else NaN."""
        if self.is_numeric(key):
            return np.nan if value is None else float(value)
        choices = list(self.space[key])
        value = list(value) if isinstance(value, tuple) else value
        return choices.index(value) if value in choices else np.nan

    def baseline(self, key: str) -> float:
        """NaN where it has no place, or lies so far out that it would squash the rest."""
        place = self.place(key, self._baseline.get(key))
        if not self.is_numeric(key):
            return place
        low, high = min(self._named_values(key)), max(self._named_values(key))
        if self.is_logarithmic(key):
            reach = max(high / low, 10)
            return place if low / reach <= place <= high * reach else np.nan
        return place if abs(place - (low + high) / 2) <= 2.5 * (high - low) else np.nan

    def label(self, axes: Axes, side: Literal["x", "y"], key: str, is_small: bool = False) -> None:
        """Call it after plotting. A small panel has half a column."""
        axes.set(**{f"{side}label": drawing.wrapped(key, 20 if is_small else 40)})
        axis = axes.xaxis if side == "x" else axes.yaxis
        most = 3 if is_small else 6
        if not self.is_numeric(key):
            texts = [drawing.plain(choice_text(choice), 18) for choice in self.space[key]]
            slanted: Any = _SLANTED if max(map(len, texts)) * len(texts) > 6 * most else {}
            stride = -(-len(texts) // _MOST_LABELS)
            look = slanted if side == "x" else {}
            axis.set_ticks(range(0, len(texts), stride), texts[::stride], **look)
            axes.set(**{f"{side}lim": (-0.5, len(texts) - 0.5)})
        elif self.is_logarithmic(key):
            axes.set(**{f"{side}scale": "log"})
            low, high = axes.get_xlim() if side == "x" else axes.get_ylim()
            drawing.log_ticks(axis, low, high, most)
            if self._shows_cycles(key) and side == "x":
                self._add_cycles(axes, low, high, most)
        elif self._has_few_apart(key, most):
            axis.set_ticks(
                self._named_values(key), [f"{value:g}" for value in self._named_values(key)]
            )
        else:
            is_whole = all(isinstance(value, int) for value in self._named_values(key))
            axis.set_major_locator(MaxNLocator(most, integer=is_whole))

    def _has_few_apart(self, key: str, most: int) -> bool:
        """Whether it is a list of numbers of which each can have a tick."""
        if isinstance(self.space[key], dict):
            return False
        values = np.sort(self._named_values(key))
        return bool((np.diff(values) >= np.ptp(values) / (most + 1)).all())

    def _named_values(self, key: str) -> list[Any]:
        """A range's ends, or all of a list."""
        varies = self.space[key]
        return [varies["low"], varies["high"]] if isinstance(varies, dict) else list(varies)

    def is_logarithmic(self, key: str) -> bool:
        varies = self.space[key]
        if self._shows_cycles(key):
            return True
        if isinstance(varies, dict):
            return varies["log"]
        return bool(min(varies) > 0 and max(varies) >= 20 * min(varies))

    def _shows_cycles(self, key: str) -> bool:
        return self._is_colony and key == "colony_size"

    def _add_cycles(self, axes: Axes, low: float, high: float, most: int) -> None:
        """Each bee makes one evaluation a cycle, so the budget buys colony or cycles."""

        def other(values: Any) -> Any:
            return self._budget / np.maximum(values, 1e-9)

        top = axes.secondary_xaxis("top", functions=(other, other))
        top.set_xlabel("cycles (budget ÷ colony)")
        drawing.log_ticks(top.xaxis, low, high, most)


def panel_charts(
    name: str, caption: str, keys: list[str], draw: DrawPanel, score_axis: Callable[[Axes], None]
) -> Iterator[Chart]:
    """As many figures as it takes to give each of these settings a panel."""
    for ending, some in in_sheets(keys):
        yield Chart(name + ending, caption, partial(_draw_panels, some, draw, score_axis))


def in_sheets(keys: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The settings of each figure, with what its name ends in."""
    for start in range(0, len(keys), _MOST_PANELS):
        ending = f"-{start // _MOST_PANELS + 1}" if start else ""
        yield ending, keys[start : start + _MOST_PANELS]


def new_panels(count: int, share_y: bool) -> tuple[Figure, list[Axes]]:
    across = min(count, 2)
    down = -(-count // across)
    figure = drawing.new_figure(2.3 if count == 1 else 0.2 + 1.55 * down)
    panels = list(figure.subplots(down, across, sharey=share_y, squeeze=False).ravel())
    for spare in panels[count:]:
        spare.set_visible(False)
    return figure, panels[:count]


def _draw_panels(keys: list[str], draw: DrawPanel, score_axis: Callable[[Axes], None]) -> Figure:
    count = len(keys)
    figure, panels = new_panels(count, share_y=True)
    handles: drawing.Legend = {}
    for axes, key in zip(panels, keys, strict=True):
        handles |= draw(axes, key, count > 1)
    for axes in panels:
        score_axis(axes)
        label = axes.get_ylabel()
        axes.set_ylabel("")  # The scores are named once for all panels.
    drawing.label_left(figure, panels, label, 28 if count == 1 else 22)
    drawing.legend_below(figure, handles)
    return figure
