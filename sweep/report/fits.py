"""Each problem's best formula, and how it fits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import engine
from sweep.formula import Formula
from sweep.report import drawing
from sweep.report.exhibits import Chart
from sweep.report.series import RUNS_OF, Series, selecting, warning

if TYPE_CHECKING:
    from sweep.results import Results

_MOST_POINTS = 600
_BEST = f"""
SELECT problem, arg_min(
    {{run_id: run_id, seed: seed, expression: expression, train_r2: train_r2, test_r2: test_r2,
      rank: greatest(train_nmse, 1e-20), formula_length: formula_length}},
    (greatest(train_nmse, 1e-20), formula_length, run_id)
) AS best
FROM runs WHERE {RUNS_OF} AND train_nmse IS NOT NULL GROUP BY problem
"""


@dataclass
class Fit:
    problem: str
    series: Series
    run: dict[str, Any]
    formula: Formula
    data: engine.Problem
    held_out: str  # What the rows are called that the run did not train on.
    about: str
    linear_r2: float | None  # For data files only.
    warning: str

    def chart(self, name: str) -> Chart:
        caption = f"{self.problem}: the formula of lowest training error. {self.warning}"
        return Chart(name, caption.strip(), self._draw)

    def _draw(self) -> Figure:
        figure = drawing.new_figure(3.6, 3.0, self.problem, self.warning)
        axes = figure.subplots()
        one_curve = self.data.train_x.shape[1] == 1 and self.linear_r2 is None
        handles = self._draw_curve(axes) if one_curve else self._draw_agreement(axes)
        drawing.legend_below(figure, handles, 3)
        return figure

    def _draw_curve(self, axes: Axes) -> dict[str, Any]:
        data, order = self.data, np.argsort(self.data.test_x[:, 0])
        x, y = data.test_x[order], data.test_y[order]
        axes.set(xlabel="x", ylabel="f", ylim=_range(np.concatenate([y, data.train_y])))
        return {
            "target": axes.plot(x, y, color="0.75", linewidth=3)[0],
            "formula": axes.plot(x, self._predict(x), color=drawing.COLOURS[0], linewidth=1)[0],
            "training": axes.scatter(data.train_x, data.train_y, 7, drawing.COLOURS[1], zorder=3),
        }

    def _draw_agreement(self, axes: Axes) -> dict[str, Any]:
        observed, predicted = self.data.test_y, self._predict(self.data.test_x)
        low, high = limits = _range(observed)
        beyond = ~((predicted >= low) & (predicted <= high))
        name = drawing.plain(self.formula.target, 30)
        axes.set(xlabel=f"observed {name}", ylabel="predicted", xlim=limits, ylim=limits)
        axes.plot(limits, limits, color="0.6", linewidth=1)
        shown = np.random.default_rng(0).permutation(len(observed))[:_MOST_POINTS]
        some = f"{len(shown):,} of " if len(shown) < len(observed) else ""
        dots = axes.scatter(
            observed[shown], predicted[shown], 7, drawing.COLOURS[0], alpha=0.6, lw=0
        )
        handles = {f"{some}{len(observed):,} {self.held_out} rows": dots}
        if beyond.any():  # Wild predictions are the ones that matter, so they stay in sight.
            edge = np.where(predicted[beyond] < low, low, high)[:_MOST_POINTS]
            handles[f"{beyond.sum():,} off the scale"] = axes.scatter(
                observed[beyond][:_MOST_POINTS],
                edge,
                12,
                drawing.COLOURS[1],
                marker="x",
                clip_on=False,
            )
        return handles

    def _predict(self, x: engine.Floats) -> engine.Floats:
        return np.clip(self.formula.predict(x), -1e150, 1e150)


def _range(values: engine.Floats) -> tuple[float, float]:
    margin = 0.12 * np.ptp(values)
    return values.min() - margin, values.max() + margin


def linear_r2(data: engine.Problem) -> float:
    """On the held-out rows, of least squares on the training rows."""
    centre, spread = data.train_x.mean(axis=0), data.train_x.std(axis=0)
    train, test = ((x - centre) / np.where(spread, spread, 1) for x in (data.train_x, data.test_x))
    weights = np.linalg.lstsq(train, data.train_y - data.train_y.mean())[0]
    errors = test @ weights + data.train_y.mean() - data.test_y
    return float(1 - np.mean(errors**2) / data.test_y.var())


def best_fits(results: Results, series: list[Series]) -> list[Fit]:
    """Confirmation's runs are preferred, since on a data file the search trains on fewer rows."""
    candidates: dict[str, list[tuple[Series, dict[str, Any]]]] = {}
    for each in [each for each in series if each.phase == "confirm"] or series:
        for row in results.database.rows(_BEST, selecting(results, each)):
            candidates.setdefault(row["problem"], []).append((each, row["best"]))
    fits = []
    for problem in filter(candidates.__contains__, results.manifest.sweep["problems"]):
        each, run = min(candidates[problem], key=lambda c: (c[1]["rank"], c[1]["formula_length"]))
        confirmed = each.phase == "confirm"
        formula = results.formula(run["run_id"])
        if dataset := results.dataset(problem):
            data, held_out = (
                dataset.problem(confirmed, run["seed"]),
                "test" if confirmed else "validation",
            )
            about = f"{dataset.read} Intervals cover seeds on this one split, not other splits."
            reference = linear_r2(data)
        else:
            data, held_out = engine.BENCHMARKS[problem].sample(run["seed"]), "test"
            about, reference = f"Target: {engine.BENCHMARKS[problem].formula}", None
        note = warning(results, confirmed)
        fits.append(Fit(problem, each, run, formula, data, held_out, about, reference, note))
    return fits
