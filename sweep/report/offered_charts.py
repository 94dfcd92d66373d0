"""The figure of the formula that is offered for a problem."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

import engine
from sweep.report import drawing
from sweep.report.fits import Fit
from sweep.report.items import Chart

_MOST_POINTS = 300


def _is_one_curve(fit: Fit) -> bool:
    return len(fit.formula.inputs) == 1 and fit.linear_r2 is None


def offered_chart(fit: Fit) -> Chart:
    what = "beside the target" if _is_one_curve(fit) else f"against the {fit.held_out} rows"
    caption = f"{fit.problem}: the offered formula {what}.{fit.warning}"
    return Chart(f"fit-{fit.problem}", caption, partial(drawing.one_panel, 2.3, _draw, fit))


def _draw(axes: Axes, fit: Fit) -> drawing.Legend:
    axes.locator_params(nbins=5)
    return _draw_curve(axes, fit) if _is_one_curve(fit) else _draw_agreement(axes, fit)


def _draw_curve(axes: Axes, fit: Fit) -> drawing.Legend:
    (train_x, train_y), (x, y) = (fit.formula.parts[part] for part in ("training", "test"))
    order = np.argsort(x[:, 0])
    x, y = x[order], y[order]
    name = drawing.plain(fit.formula.inputs[0], 30)
    shown = slice(_MOST_POINTS)  # Random rows, or a grid of fewer.
    axes.set(xlabel=name, ylabel=fit.formula.target, ylim=_range(np.concatenate([y, train_y])))
    return {
        "target": axes.plot(x, y, color="0.75", linewidth=3, zorder=1)[0],
        "formula": axes.plot(x, fit.predict(x), color=drawing.COLOURS[0], linewidth=1)[0],
        "training": axes.scatter(train_x[shown], train_y[shown], 6, drawing.COLOURS[1], zorder=1.5),
    }


def _draw_agreement(axes: Axes, fit: Fit) -> drawing.Legend:
    x, observed = fit.formula.parts[fit.held_out]
    predicted = fit.predict(x)
    low, high = limits = _range(observed)
    beyond = ~((predicted >= low) & (predicted <= high))
    name = drawing.plain(fit.formula.target, 30)
    axes.set(xlabel=f"observed {name}", ylabel="predicted", xlim=limits, ylim=limits)
    axes.plot(limits, limits, color="0.6", linewidth=1, zorder=0)
    shown = np.random.default_rng(0).permutation(len(observed))[:_MOST_POINTS]
    some = f"{len(shown):,} of " if len(shown) < len(observed) else ""
    dots = axes.scatter(observed[shown], predicted[shown], 9, drawing.COLOURS[0], alpha=0.6, lw=0)
    handles = {f"{some}{len(observed):,} {fit.held_out} rows": dots}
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


def _range(values: engine.Floats) -> tuple[float, float]:
    margin = 0.12 * np.ptp(values)
    return values.min() - margin, values.max() + margin
