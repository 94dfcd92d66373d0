"""The search's scores against the settings that it varied."""

import functools
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import interval, warning
from sweep.text.phrases import value_text

_MOST_TRIALS, _MOST_MAPS, _PANELS_ACROSS = 2000, 6, 4
_TRIALS = """
SELECT config_id, varied, list(mean) AS means, list(variance) AS variances, list(runs) AS counts,
       sum(failed) AS failed
FROM (
    SELECT trial, config_id, varied, problem, avg(score) AS mean,
           coalesce(var_samp(score), 0) AS variance, count(*) AS runs, count(failure) AS failed
    FROM runs WHERE phase = 'search' AND algorithm = $entry GROUP BY ALL
)
GROUP BY trial, config_id, varied HAVING sum(runs) = $runs ORDER BY trial
"""
_WINNER: dict[str, Any] = {"marker": "*", "s": 150, "c": "#F0E442", "edgecolors": "k", "zorder": 5}
_FAILED: dict[str, Any] = {"marker": "x", "s": 45, "c": "#CC0000", "linewidths": 1.2, "zorder": 6}
_FAILED_LABEL = "has failed runs"


class SettingsPlots:
    """The finished trials of one entry."""

    def __init__(self, findings: Findings, name: str) -> None:
        sweep = findings.manifest.sweep
        self._name = name
        self._objective = findings.objective
        self._entry = findings.conclusions.entries[name]
        self._space = sweep["algorithms"][name]["space"]
        winner_id = self._entry.winner.config_id if self._entry.winner else None
        runs = sweep["repetitions"] * len(sweep["problems"])
        trials = findings.database.rows(_TRIALS, {"entry": name, "runs": runs})
        stride = len(trials) // _MOST_TRIALS + 1
        trials = [
            trial
            for number, trial in enumerate(trials)
            if number % stride == 0 or trial["config_id"] == winner_id
        ]
        self._thinned = f" One trial in {stride} is shown." if stride > 1 else ""
        self._varied = [json.loads(trial["varied"]) for trial in trials]
        self._scores = np.array([interval(trial, self._objective.is_rate) for trial in trials])
        self._best = [trial["config_id"] == winner_id for trial in trials]
        self._failed = np.array([trial["failed"] > 0 for trial in trials], bool)
        self._best_label = "winner of the race" if self._entry.search.raced else "best trial"
        self._warning = warning(findings, self._entry.is_confirmed)

    def charts(self, stem: str) -> Iterator[Chart]:
        if not (self._space and self._varied):
            return
        others = " The other settings vary too." if len(self._space) > 1 else ""
        yield Chart(
            f"{stem}-settings",
            f"{self._name}: each trial's {self._objective.label} in the search, with its 95% "
            f"interval.{others} The best trials owe part of their place to luck.{self._remarks()}",
            self._draw_settings,
        )
        numeric = [key for key in self._space if self._is_numeric(key)]
        numeric.sort(key=lambda key: key not in ("cut_points", "fragments"))
        for x, y in itertools.islice(itertools.combinations(numeric, 2), _MOST_MAPS):
            yield Chart(
                f"{stem}-map-{x}-{y}",
                f"{self._name}: trials by {x} and {y}; darker is better.{self._remarks()}",
                functools.partial(self._draw_map, x, y),
            )

    def _remarks(self) -> str:
        """What the marks mean, for the end of a caption."""
        remarks = ""
        if self._entry.search.raced:
            remarks += " The race adds runs that are not shown, so its winner need not lead here."
        if self._failed.any():
            remarks += " Failed runs count with the worst score, which is no measured error."
        return f"{remarks}{self._thinned} {self._warning}".rstrip()

    def _values(self, key: str) -> list[Any]:
        return [varied[key] for varied in self._varied]

    def _is_numeric(self, key: str) -> bool:
        return all(type(value) in (int, float) for value in self._values(key))

    def _default(self, key: str) -> Any:
        return self._entry.baseline.settings[key] if self._entry.baseline else None

    def _scale(self, axes: Axes, side: str, key: str) -> None:
        values, space = self._values(key), self._space[key]
        spread_out = min(values) > 0 and max(values) >= 20 * min(values)
        if space["log"] if isinstance(space, dict) else spread_out:
            axes.set(**{f"{side}scale": "log"})
            limits = axes.get_xlim() if side == "x" else axes.get_ylim()
            drawing.log_ticks(axes.xaxis if side == "x" else axes.yaxis, *limits)
        axes.set(**{f"{side}label": key})

    def _draw_settings(self) -> Figure:
        keys = list(self._space)
        across = min(len(keys), _PANELS_ACROSS)
        down = -(-len(keys) // across)
        title = f"{self._name}: {self._objective.label} in the search"
        figure = drawing.new_figure(3.2 + 1.3 * across, 0.9 + 2.3 * down, title, self._warning)
        panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
        handles: dict[str, Any] = {}
        for axes, key in zip(panels, keys, strict=False):
            handles |= self._draw_panel(axes, key)
        for number, axes in enumerate(panels):
            drawing.score_axis(axes, self._objective)
            axes.set_visible(number < len(keys))
            if number % across:
                axes.set_ylabel("")
        drawing.legend_below(figure, handles, 4)
        return figure

    def _draw_panel(self, axes: Axes, key: str) -> dict[str, Any]:
        values, default = self._values(key), self._default(key)
        if self._is_numeric(key):
            x = np.array(values, float)
        else:
            labels = list(self._space[key])
            scatter = np.arange(len(values)) * 0.618 % 1 * 0.5 - 0.25 if len(self._space) > 1 else 0
            x = np.array([labels.index(value) for value in values]) + scatter
            default = labels.index(default) if default in labels else None
            texts = [drawing.plain(_short(label), 24) for label in labels]
            slanted: Any = {"rotation": 30, "ha": "right"} if len("".join(texts)) > 18 else {}
            axes.set_xticks(range(len(labels)), texts, **slanted)
            axes.set(xlabel=key, xlim=(-0.5, len(labels) - 0.5))
        value, low, high = drawing.in_units(self._objective, self._scores).T
        handles: dict[str, Any] = {}
        for colour, (label, members) in zip(
            itertools.cycle(drawing.COLOURS), self._groups().items()
        ):
            if np.isfinite(self._scores).all():
                axes.vlines(x[members], low[members], high[members], colour, alpha=0.35, lw=1)
            handles[label] = axes.scatter(x[members], value[members], 12, colour, zorder=3)
            if self._is_numeric(key) and len(self._space) == 1:
                measured = np.where(self._failed, np.nan, value)  # The line leaves failures out.
                axes.plot(np.sort(x), measured[np.argsort(x)], color=colour, linewidth=1)
        handles[self._best_label] = axes.scatter(x[self._best], value[self._best], **_WINNER)
        if self._failed.any():
            handles[_FAILED_LABEL] = axes.scatter(x[self._failed], value[self._failed], **_FAILED)
        if default is not None:
            handles["baseline"] = axes.axvline(default, color="0.3", linestyle=":", linewidth=1)
        if self._is_numeric(key):
            self._scale(axes, "x", key)
        return handles

    def _groups(self) -> dict[str, Any]:
        """Trials are coloured by the first setting that has a few named choices."""
        for key, choices in self._space.items():
            if len(self._space) > 1 and not self._is_numeric(key) and len(choices) <= 4:
                return {
                    f"{key}={_short(choice)}": np.array([v == choice for v in self._values(key)])
                    for choice in choices
                }
        return {"trial": np.ones(len(self._varied), bool)}

    def _draw_map(self, x_key: str, y_key: str) -> Figure:
        objective = self._objective
        figure = drawing.new_figure(4.2, 3.6, f"{self._name}: {x_key} and {y_key}", self._warning)
        axes = figure.subplots()
        axes.margins(0.08)
        x, y = np.array(self._values(x_key)), np.array(self._values(y_key))
        value = drawing.in_units(objective, self._scores[:, 0])
        order = np.argsort(value if objective.is_rate else -value)  # The best go on top.
        low, high = value.min(), max(value.max(), 1.1 * value.min(), 1e-10)
        norm = Normalize(low, high) if objective.is_rate else LogNorm(low, high)
        shades = "viridis_r" if objective.is_rate else "viridis"
        dots = axes.scatter(
            x[order], y[order], 40, value[order], cmap=shades, norm=norm, edgecolors="w", lw=0.4
        )
        bar = figure.colorbar(dots, label=f"{objective.label} in the search")
        if objective.is_rate:
            bar.ax.yaxis.set_major_formatter(drawing.percent())
        else:
            drawing.log_ticks(bar.ax.yaxis, low, high)
        ring: dict[str, Any] = {"s": 170, "facecolors": "none", "linewidths": 1.4, "zorder": 5}
        handles = {self._best_label: axes.scatter(x[self._best], y[self._best], ec="k", **ring)}
        if self._failed.any():
            handles[_FAILED_LABEL] = axes.scatter(x[self._failed], y[self._failed], **_FAILED)
        default = self._default(x_key), self._default(y_key)
        if None not in default:
            handles["baseline"] = axes.scatter(*default, marker="D", ec=drawing.COLOURS[1], **ring)
        self._scale(axes, "x", x_key)
        self._scale(axes, "y", y_key)
        drawing.legend_below(figure, handles, 2)
        return figure


def _short(value: Any) -> str:
    return (
        " ".join(map(value_text, value)) or "none" if isinstance(value, list) else value_text(value)
    )
