"""The search's scores against the settings that it varied."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sweep.analysis import stats
from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import unconfirmed
from sweep.report.setting_axes import SettingAxes, panel_charts
from sweep.text.phrases import choice_text

_MOST_TRIALS = 2000
_MANY_TRIALS = 150  # With more, the dots are smaller.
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
_SINGLE_RUNS = """
SELECT config_id, varied, [score] AS means, [0] AS variances, [1] AS counts, failed
FROM trials WHERE algorithm = ? ORDER BY trial
"""


class SettingsPlots:
    """The finished trials of one entry."""

    def __init__(self, findings: Findings, name: str) -> None:
        sweep = findings.manifest.sweep
        self._name = name
        self._objective = findings.objective
        self._entry = findings.conclusions.entries[name]
        self._axes = SettingAxes(findings, name)
        self._space = self._axes.space
        winner_id = self._entry.winner.config_id if self._entry.winner else None
        repetitions = sweep["algorithms"][name]["repetitions"]
        runs = repetitions * len(findings.manifest.problems_of("search"))
        if self._entry.search.effort:
            repetitions = runs = 1
            trials = findings.database.rows(_SINGLE_RUNS, [name])
        else:
            trials = findings.database.rows(_TRIALS, {"entry": name, "runs": runs})
        stride = len(trials) // _MOST_TRIALS + 1
        trials = [
            trial
            for number, trial in enumerate(trials)
            if number % stride == 0 or trial["config_id"] == winner_id
        ]
        self._thinned = f" One trial in {stride} is shown." if stride > 1 else ""
        self._varied = [json.loads(trial["varied"]) for trial in trials]
        self._scores = np.array([self._interval(trial) for trial in trials])
        self._has_intervals = repetitions > 1
        self._best = np.array([trial["config_id"] == winner_id for trial in trials], bool)
        failed = np.array([trial["failed"] for trial in trials], int)
        self._all_failed = failed == runs
        self._some_failed = (failed > 0) & ~self._all_failed
        self._scores[self._all_failed] = np.nan

    def charts(self) -> Iterator[Chart]:
        if not self._space or self._all_failed.all():
            return
        interval = ", with its 95% interval over the seeds" if self._has_intervals else ""
        others = " The other settings vary too." if len(self._space) > 1 else ""
        caption = (
            f"{self._name}: each trial's {self._objective.label} in the search{interval}.{others} "
            f"The best trials owe part of their place to luck.{self._remarks()}"
        )
        name, keys = f"{self._name}-settings", list(self._space)
        score_axis = partial(drawing.score_axis, objective=self._objective)
        yield from panel_charts(name, caption, keys, self._draw_panel, score_axis)

    def _interval(self, trial: dict[str, Any]) -> tuple[float, float, float]:
        means, counts = trial["means"], trial["counts"]
        if self._objective.is_rate and not self._entry.search.effort:
            return stats.rate_interval(np.dot(means, counts), sum(counts))
        return stats.from_moments(means, trial["variances"], counts)[:3]

    def _remarks(self) -> str:
        """What the marks mean, for the end of a caption."""
        remarks = f" {self._axes.star.remark}".rstrip()
        if self._entry.search.effort:
            remarks += " Each is one run, corrected for how hard its problem is."
        if self._all_failed.any():
            remarks += " Trials whose runs all failed have no score, and stand above the scale."
        if self._some_failed.any():
            remarks += " Where some runs failed, those count with the worst score."
        return remarks + self._thinned + unconfirmed(self._entry.is_confirmed)

    def _places(self, key: str) -> Any:
        """NaN for a trial in which the setting is off, which is then not drawn."""
        return np.array([self._axes.place(key, varied.get(key)) for varied in self._varied], float)

    def _draw_panel(self, axes: Axes, key: str, is_small: bool) -> drawing.Legend:
        x = self._places(key)
        if not self._axes.is_numeric(key) and len(self._space) > 1:
            x += np.arange(len(x)) * 0.618 % 1 * 0.5 - 0.25  # So that the dots lie apart.
        value, low, high = drawing.in_units(self._objective, self._scores).T
        size = 9 if len(x) <= _MANY_TRIALS else 4
        handles: drawing.Legend = {}
        for number, (label, members) in enumerate(self._groups().items()):
            if self._all_failed[members].all():
                continue
            colour = drawing.colour(number)
            if self._has_intervals:
                axes.vlines(x[members], low[members], high[members], colour, alpha=0.35, lw=1)
            # Every other group is hollow, which shows in grey even where the dots are small.
            face = "none" if number % 2 else colour
            handles[label] = axes.scatter(
                x[members],
                value[members],
                size,
                face,
                marker=drawing.marker(number),
                edgecolors=colour,
                linewidths=0.5,
                zorder=3,
            )
            if self._axes.is_numeric(key) and len(self._space) == 1 and self._has_intervals:
                measured = np.where(self._some_failed, np.nan, value)  # No line through failures.
                axes.plot(np.sort(x), measured[np.argsort(x)], color=colour, linewidth=1)
        if (best := self._best & ~self._all_failed).any():
            handles[self._axes.star.label] = axes.scatter(x[best], value[best], **drawing.WINNER)
        if (some := self._some_failed).any():
            handles[drawing.SOME_FAILED_LABEL] = axes.scatter(
                x[some], value[some], **drawing.SOME_FAILED
            )
        if self._all_failed.any():
            handles[drawing.FAILED_LABEL] = _mark_at_the_top(axes, x[self._all_failed])
        if not np.isnan(baseline := self._axes.baseline(key)):
            handles["baseline"] = axes.axvline(baseline, **drawing.BASELINE)
        if np.isnan(x).all():
            axes.set(xlabel=drawing.wrapped(f"{key} (never on)", 20), xticks=[])
        else:
            self._axes.label(axes, "x", key, is_small)
        return handles

    def _groups(self) -> dict[str, Any]:
        """Trials are coloured by the first setting with a few named choices that is never off."""
        for key, choices in self._space.items():
            if len(self._space) > 1 and not self._axes.is_numeric(key) and len(choices) <= 4:
                places = self._places(key)
                if not np.isnan(places).any():
                    return {
                        f"{key}={choice_text(each)}": places == n for n, each in enumerate(choices)
                    }
        return {"trial": np.ones(len(self._varied), bool)}


def _mark_at_the_top(axes: Axes, x: Any) -> Any:
    """Crosses for what never ran. They stand on a strip above the scale, as they have no score."""
    is_placed = ~np.isnan(x)
    axes.update_datalim(np.column_stack([x, x])[is_placed], updatey=False)
    axes.autoscale_view(scaley=False)
    strip = Rectangle((0, 1.03), 1, 0.08, transform=axes.transAxes, color=drawing.FAILING_COLOUR)
    axes.add_artist(strip).set_clip_on(False)
    above = np.full(len(x), 1.07)
    return axes.scatter(
        x, above, transform=axes.get_xaxis_transform(), clip_on=False, **drawing.FAILED
    )
