"""An axis that shows one of an entry's varied settings."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.text.phrases import value_text

WINNER: dict[str, Any] = {"marker": "*", "s": 150, "c": "#F0E442", "edgecolors": "k", "zorder": 5}
FAILED: dict[str, Any] = {"marker": "x", "s": 45, "c": "#CC0000", "linewidths": 1.2, "zorder": 6}
FAILED_LABEL = "has failed runs"
BASELINE: dict[str, Any] = {"color": "0.3", "linestyle": ":", "linewidth": 1}

_PANELS_ACROSS = 4
_MOST_LABELS = 12


class SettingAxes:
    """Places an entry's values, and labels the axes that show them."""

    def __init__(self, findings: Findings, name: str) -> None:
        defined = findings.manifest.sweep["algorithms"][name]
        entry = findings.conclusions.entries[name]
        self.space = defined["space"]
        self.winner_label = "winner of the race" if entry.search.raced else "best trial"
        self._baseline = entry.baseline.settings if entry.baseline else {}
        self._is_colony = defined["use"] == "abcp" and not findings.manifest.budget.seconds
        self._budget = findings.manifest.budget.evaluations or 0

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
        varies = self.space[key]
        ends = [varies["low"], varies["high"]] if isinstance(varies, dict) else varies
        low, high = min(ends), max(ends)
        if self.is_logarithmic(key):
            reach = max(high / low, 10)
            return place if low / reach <= place <= high * reach else np.nan
        return place if abs(place - (low + high) / 2) <= 2.5 * (high - low) else np.nan

    def label(self, axes: Axes, side: Literal["x", "y"], key: str) -> None:
        """Call it after plotting."""
        axes.set(**{f"{side}label": key})
        if not self.is_numeric(key):
            texts = [drawing.plain(short(choice), 24) for choice in self.space[key]]
            slanted: Any = {"rotation": 30, "ha": "right"} if len("".join(texts)) > 18 else {}
            stride = -(-len(texts) // _MOST_LABELS)
            axes.set_xticks(range(0, len(texts), stride), texts[::stride], **slanted)
            axes.set_xlim(-0.5, len(texts) - 0.5)
        elif self.is_logarithmic(key):
            axes.set(**{f"{side}scale": "log"})
            low, high = axes.get_xlim() if side == "x" else axes.get_ylim()
            drawing.log_ticks(axes.xaxis if side == "x" else axes.yaxis, low, high)
            if self._shows_cycles(key) and side == "x":
                self._add_cycles(axes, low, high)

    def is_logarithmic(self, key: str) -> bool:
        varies = self.space[key]
        if self._shows_cycles(key):
            return True
        if isinstance(varies, dict):
            return varies["log"]
        return bool(min(varies) > 0 and max(varies) >= 20 * min(varies))

    def _shows_cycles(self, key: str) -> bool:
        return self._is_colony and key == "colony_size"

    def _add_cycles(self, axes: Axes, low: float, high: float) -> None:
        """Each bee makes one evaluation a cycle, so the budget buys colony or cycles."""

        def other(values: Any) -> Any:
            return self._budget / np.maximum(values, 1e-9)

        top = axes.secondary_xaxis("top", functions=(other, other))
        top.set_xlabel("cycles (budget ÷ colony)")
        drawing.log_ticks(top.xaxis, low, high)


def new_panels(count: int, title: str, warning: str) -> tuple[Figure, list[Axes], list[Axes]]:
    """A figure, a panel for each of so many settings, and those panels that begin a row."""
    across = min(count, _PANELS_ACROSS)
    down = -(-count // across)
    figure = drawing.new_figure(3.2 + 1.3 * across, 0.9 + 2.3 * down, title, warning)
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).ravel())
    for spare in panels[count:]:
        spare.set_visible(False)
    return figure, panels[:count], panels[::across]


def short(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(value_text, value)) or "none"
    return value_text(value)
