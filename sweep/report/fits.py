"""The formula that is offered for each problem, and how it fits."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import engine
from sweep.analysis.findings import Findings
from sweep.data.dataset import Dataset
from sweep.data.synthetic import Synthetic
from sweep.formula import Formula, r2_text
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import unconfirmed
from sweep.text.phrases import settings_text

_MOST_POINTS = 300


@dataclass
class Fit:
    problem: str
    entry: str
    run_id: str
    origin: str  # The entry and settings that found the formula, and how it was chosen.
    formula: Formula
    parts: list[str]  # The rows on which its R² is given. The last are the ones that are drawn.
    about: str
    linear_r2: str | None  # For data files only.
    warning: str  # That it is unconfirmed, if it is.

    @property
    def held_out(self) -> str:
        return self.parts[-1]

    @property
    def beaten_on(self) -> str | None:
        """The held-out rows on which a constant does better than the formula, if there are any."""
        for part in reversed(self.parts[1:]):
            x, y = self.formula.parts[part]
            if not np.mean((self._predict(x) - y) ** 2) <= y.var():
                return part
        return None

    @property
    def _is_one_curve(self) -> bool:
        return len(self.formula.inputs) == 1 and self.linear_r2 is None

    def chart(self, name: str) -> Chart:
        what = "beside the target" if self._is_one_curve else f"against the {self.held_out} rows"
        return Chart(name, f"{self.problem}: the offered formula {what}.{self.warning}", self._draw)

    def _draw(self) -> Figure:
        figure = drawing.new_figure(2.3)
        axes = figure.subplots()
        handles = self._draw_curve(axes) if self._is_one_curve else self._draw_agreement(axes)
        axes.locator_params(nbins=5)
        drawing.legend_below(figure, handles)
        return figure

    def _draw_curve(self, axes: Axes) -> dict[str, Any]:
        (train_x, train_y), (x, y) = (self.formula.parts[part] for part in ("training", "test"))
        order = np.argsort(x[:, 0])
        x, y = x[order], y[order]
        name = drawing.plain(self.formula.inputs[0], 30)
        shown = slice(_MOST_POINTS)  # Random rows, or a grid of fewer.
        axes.set(xlabel=name, ylabel=self.formula.target, ylim=_range(np.concatenate([y, train_y])))
        return {
            "target": axes.plot(x, y, color="0.75", linewidth=3, zorder=1)[0],
            "formula": axes.plot(x, self._predict(x), color=drawing.COLOURS[0], linewidth=1)[0],
            "training": axes.scatter(
                train_x[shown], train_y[shown], 6, drawing.COLOURS[1], zorder=1.5
            ),
        }

    def _draw_agreement(self, axes: Axes) -> dict[str, Any]:
        x, observed = self.formula.parts[self.held_out]
        predicted = self._predict(x)
        low, high = limits = _range(observed)
        beyond = ~((predicted >= low) & (predicted <= high))
        name = drawing.plain(self.formula.target, 30)
        axes.set(xlabel=f"observed {name}", ylabel="predicted", xlim=limits, ylim=limits)
        axes.plot(limits, limits, color="0.6", linewidth=1, zorder=0)
        shown = np.random.default_rng(0).permutation(len(observed))[:_MOST_POINTS]
        some = f"{len(shown):,} of " if len(shown) < len(observed) else ""
        dots = axes.scatter(
            observed[shown], predicted[shown], 9, drawing.COLOURS[0], alpha=0.6, lw=0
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


def _linear_nmse(data: engine.Problem) -> float:
    """On the held-out rows, of least squares on the training rows."""
    centre, spread = data.train_x.mean(axis=0), data.train_x.std(axis=0)
    train, test = ((x - centre) / np.where(spread, spread, 1) for x in (data.train_x, data.test_x))
    weights = np.linalg.lstsq(train, data.train_y - data.train_y.mean())[0]
    errors = test @ weights + data.train_y.mean() - data.test_y
    return float(np.mean(errors**2) / data.test_y.var())


def offered_fits(findings: Findings, only: Collection[str] | None = None) -> list[Fit]:
    """For every problem that has one, or `only` for these."""
    answer = findings.conclusions
    problems = answer.problems if answer.is_confirmed else answer.tuning_problems
    runs = (findings.best_run(name) for name in problems if only is None or name in only)
    return [_fit(findings, findings.row(run_id)) for run_id in runs if run_id]


def _fit(findings: Findings, run: dict[str, Any]) -> Fit:
    problem, formula = run["problem"], findings.formula(run["run_id"])
    confirmed = findings.conclusions.entries[run["algorithm"]].is_confirmed
    origin = f"This formula is from {run['algorithm']}"
    if varied := json.loads(run["varied"]):
        origin += f" with its {'recommended' if confirmed else 'leading'} {settings_text(varied)}"
    origin += ". It is the smallest of those with nearly the lowest error on "
    if isinstance(dataset := findings.problem(problem), Dataset):
        # Until confirmation has ended, nobody may see how a formula does on the test rows.
        parts = [part for part in formula.parts if confirmed or part != "test"]
        origin += "their validation rows." if "validation" in parts else "their training rows."
        about = f"{dataset.read} All figures are for this one split."
        reference = r2_text(_linear_nmse(dataset.sample(confirmed, run["seed"])))
    else:
        parts, reference = list(formula.parts), None
        origin += "fresh points of the training range."
        assert isinstance(dataset, Synthetic)
        about = f"The true formula is {dataset.target} = {dataset.law.formula}"
        if dataset.noise:
            about += f", with noise {dataset.noise:g} on the training rows"
        about += "."
    note = unconfirmed(confirmed)
    return Fit(
        problem, run["algorithm"], run["run_id"], origin, formula, parts, about, reference, note
    )
