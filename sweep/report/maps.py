"""The search's surface over two settings, with the others at the winner's."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch

from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.items import Chart
from sweep.report.series import exploratory
from sweep.report.setting_axes import SettingAxes
from sweep.surface.process import evenly

_BALANCE = "cut_points", "fragments"  # Tabu search's k and n.
_MOST_SETTINGS = 3
_MOST_LEVELS = 100
_SHADES = 14
_MOST_DOTS = 1000


def map_charts(findings: Findings, name: str) -> Iterator[Chart]:
    """For each pair among k, n, and the most important of the other numbers."""
    winner = findings.explorations[name].winner
    axes = SettingAxes(findings, name)
    dimensions = findings.searched(name).coordinates.space.dimensions
    keys = [key for key in findings.explorations[name].by_importance if key in winner]
    keys = [key for key in keys if axes.is_numeric(key) and dimensions[key].size > 1]
    keys = sorted(keys, key=lambda key: key not in _BALANCE)[:_MOST_SETTINGS]
    keys.sort(key=lambda key: (key not in (*_BALANCE, "colony_size"), key))
    for pair in itertools.combinations(keys, 2):
        others = ""
        if len(dimensions) > 2:
            others = f", with the other settings at the {axes.star.noun}'s"
        moves = ""
        if _is_balance(findings, name, pair):
            moves = " Along a dashed line, k·n is the same: the moves of one iteration."
        yield Chart(
            f"{name}-map-{pair[0]}-{pair[1]}",
            f"{name}: the surface over {pair[0]} and {pair[1]}{others}; darker is better. It is "
            f"less sure where trials are few, and blank where settings are impossible.{moves} "
            f"{exploratory(findings, name)}",
            functools.partial(drawing.one_panel, 2.4, draw_map, findings, name, pair),
        )


def _is_balance(findings: Findings, name: str, pair: tuple[str, str]) -> bool:
    """Whether these are a tabu search's k and n, which are at least 1."""
    space = findings.searched(name).coordinates.space
    return pair == _BALANCE and all(min(space.dimensions[key].extremes()) >= 1 for key in pair)


def draw_map(axes: Axes, findings: Findings, name: str, pair: tuple[str, str]) -> drawing.Legend:
    setting_axes = SettingAxes(findings, name)
    axes.use_sticky_edges = False
    axes.margins(0.04)
    x, y, scores, fails = _surface(findings, name, pair)
    _shade(axes, findings, x, y, scores)

    def places(varied: dict[str, Any]) -> list[float]:
        return [setting_axes.place(key, varied.get(key)) for key in pair]

    searched = findings.searched(name)
    shown = evenly(len(searched.varied), _MOST_DOTS)
    dots = np.array([places(searched.varied[position]) for position in shown])
    has_result = searched.has_result[shown]
    dot: dict[str, Any] = {"s": 7 if len(dots) <= 150 else 3, "c": "w", "linewidths": 0.3}
    handles: drawing.Legend = {"trial": axes.scatter(*dots[has_result].T, edgecolors="k", **dot)}
    if not has_result.all():
        handles[drawing.FAILED_LABEL] = axes.scatter(*dots[~has_result].T, **drawing.FAILED)
    if fails.any():
        # Beneath the shades, and wider than the hole in them, so that it fills the hole.
        axes.contourf(x, y, fails, [0.001, 1], colors=[drawing.FAILING_COLOUR], zorder=0)
        handles[drawing.FAILING_LABEL] = Patch(color=drawing.FAILING_COLOUR)
    winner = findings.explorations[name].winner
    handles[setting_axes.star.label] = axes.scatter(*places(winner), **drawing.WINNER)
    baseline = [setting_axes.baseline(key) for key in pair]
    if not np.isnan(baseline).any():
        mark: dict[str, Any] = {"marker": "D", "s": 25, "c": drawing.COLOURS[1], "zorder": 4}
        handles["baseline"] = axes.scatter(*baseline, edgecolors="w", **mark)
    setting_axes.label(axes, "x", pair[0])
    setting_axes.label(axes, "y", pair[1])
    if _is_balance(findings, name, pair):
        _lines_of_equal_moves(axes, x, y)
    return handles


def _surface(findings: Findings, name: str, pair: tuple[str, str]) -> tuple[Any, Any, Any, Any]:
    """The values of the two settings, and for each pair of them the score and whether runs fail.

    The score is NaN where they do, or where the settings are impossible.
    """
    landscape = findings.explorations[name].landscape
    winner = findings.explorations[name].winner
    axes = [landscape.coordinates.axes[key] for key in pair]
    row = landscape.row(winner)
    every = [landscape.levels(key, row) for key in pair]
    levels = [each[evenly(len(each), _MOST_LEVELS)] for each in every]
    grids = [grid.ravel() for grid in np.meshgrid(*levels)]
    rows = landscape.moved(row, dict(zip(pair, grids, strict=True)))
    scores = findings.objective.sign * landscape.surface.mean(rows)
    scores[~landscape.is_usable(rows)] = np.nan
    x, y = (
        np.array([a.value(at) for at in each], float) for a, each in zip(axes, levels, strict=True)
    )
    shape = len(y), len(x)
    return x, y, scores.reshape(shape), landscape.fails(rows).reshape(shape)


def _shade(axes: Axes, findings: Findings, x: Any, y: Any, scores: Any) -> None:
    objective = findings.objective
    scores = objective.clipped(scores)
    known = scores[~np.isnan(scores)]
    low, high = (known.min(), known.max()) if known.size else (0.0, 0.0)
    # A range no narrower than the margin, so that a flat surface looks flat.
    spare = max(2 * objective.margin - (high - low), 1e-6 * objective.magnitude([low, high])) / 2
    bounds = objective.in_units(np.linspace(low - spare, high + spare, _SHADES + 1))
    look: Any = {
        "cmap": "viridis_r" if objective.is_maximised else "viridis",
        "norm": LogNorm() if objective.scale == "ratio" else None,
    }
    shades = axes.contourf(x, y, objective.in_units(scores), bounds, **look)
    bar = axes.figure.colorbar(
        shades, ax=axes, label=f"{drawing.plain(objective.label)} on the surface"
    )
    bar.set_ticks(bounds[::2], labels=[_tick(objective.is_rate, bound) for bound in bounds[::2]])
    bar.minorticks_off()


def _tick(is_rate: bool, value: float) -> str:
    return f"{min(max(value, 0), 1):.1%}" if is_rate else f"{value:.3g}"


def _lines_of_equal_moves(axes: Axes, k: Any, n: Any) -> None:
    """At round numbers of k·n, each labelled near its upper end."""
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    least, most = k[0] * n[0], k[-1] * n[-1]
    steps = (1,) if most > 3000 * least else (1, 3)
    products = [step * 10**power for power in range(math.ceil(math.log10(most))) for step in steps]
    for moves in (product for product in products if least < product < most):
        along = np.geomspace(max(k[0], moves / n[-1]), min(k[-1], moves / n[0]), 50)
        axes.plot(along, moves / along, "--", color="w", linewidth=0.7)
        box = {"facecolor": "w", "alpha": 0.75, "linewidth": 0, "pad": 1}
        place = along[10], moves / along[10]
        axes.text(*place, f"{moves:,}", size=7, ha="center", va="center", bbox=box, zorder=3)
