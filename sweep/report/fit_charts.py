"""The pictures of one fit: the formula among its rows, its residuals, and the front."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

import engine
from sweep.fitting import FrontMember, TableFit
from sweep.fitting.task import Positions
from sweep.report import drawing

_MOST_POINTS = 2000
_MOST_BARS = 200
_ACROSS, _UPRIGHT = 45, 30  # The characters that fit in a line of each axis's name.
_DECADES = 1000  # A positive axis that spans this ratio is logarithmic.
_UNITS = {"relative": ", relative", "poisson": ", in √count"}
_BLUE, _ORANGE = drawing.COLOURS[:2]


def agreement(axes: Axes, fit: TableFit) -> drawing.Legend:
    """A formula of one input as a curve; any other as predicted against observed."""
    axes.locator_params(nbins=5)
    task = fit.task
    chosen = fit.chosen
    rows = _shown_rows(fit)
    column = _only_input(fit)
    if column is None:
        along = chosen.predict(task.x[rows], task.experiments[rows])
        line = np.array([along.min(), along.max()])
        curves = line[:, None]
        _name_axes(axes, f"predicted {task.target}", f"observed {task.target}")
    else:
        along = task.x[rows, column]
        spaced = np.geomspace if _scale(along) == "log" else np.linspace
        reach = np.append(task.x[:, column], _partings(fit, column))
        line = spaced(reach.min(), reach.max(), 1000)
        curves = _curves(fit, chosen, line)
        _name_axes(axes, task.inputs[column], task.target)

    if task.sigma is not None and len(rows) <= _MOST_BARS:
        axes.errorbar(along, task.y[rows], task.sigma[rows], fmt="none", color="0.6", linewidth=0.7)
    labels = _dots(axes, fit, along, task.y[rows], zorder=3)
    far = fit.set_aside
    if len(far.y):
        far_along = chosen.predict(far.x, far.experiments) if column is None else far.x[:, column]
        labels["left out"] = axes.scatter(far_along, far.y, 14, "0.3", marker="x", lw=0.8)
    axes.set(xscale=_scale(along), yscale=_scale(np.append(task.y[rows], far.y)))
    _mark_dates(axes, fit, column)
    apart = [end for each in fit.partings if each for end in (each.chosen, each.rival)]
    if column is not None and apart:
        seen = np.clip(apart, task.y.min() - np.ptp(task.y) / 2, task.y.max() + np.ptp(task.y) / 2)
        axes.update_datalim([(line[0], end) for end in seen], updatex=False)
        axes.autoscale_view()
    low, high = axes.get_ylim()
    axes.set_ylim(low, high)  # A pole must not squeeze the rows into a line.
    curves = _without_leaps(curves, low, high)
    drawn = axes.plot(line, curves, color=_ORANGE, linewidth=1, zorder=4)
    if len(drawn) > 1 and _has_colours(fit):
        for curve, colour in zip(drawn, drawing.COLOURS, strict=False):
            curve.set_color(colour)
    else:
        labels["equal" if column is None else "formula"] = drawn[0]
    for rival in fit.rivals if column is not None else ():
        if set(rival.used_inputs) <= {column}:
            curves = _without_leaps(_curves(fit, rival, line), low, high)
            drawn = axes.plot(line, curves, color="0.6", lw=0.6, zorder=2)
            labels["rivals"] = drawn[0]
    return labels


def _without_leaps(curves: engine.Floats, low: float, high: float) -> engine.Floats:
    """With a gap wherever one passes the whole of the axis in a step, as it does at a pole."""
    sides = (curves > high).astype(int) - (curves < low)
    leaps = np.abs(np.diff(sides, axis=0, prepend=sides[:1])) == 2
    return np.where(leaps, np.nan, curves)


def residuals(axes: Axes, fit: TableFit) -> drawing.Legend:
    axes.locator_params(nbins=5)
    task = fit.task
    rows = _shown_rows(fit)
    predicted = fit.chosen.predict(task.x[rows], task.experiments[rows])
    column = _only_input(fit)
    along = predicted if column is None else task.x[rows, column]
    name = f"predicted {task.target}" if column is None else task.inputs[column]
    unit = ", in error bars" if task.sigma is not None else _UNITS.get(task.loss, "")
    axes.axhline(0, color="0.6", linewidth=1)
    weights = task.given_weights if task.loss == "robust" else task.weights
    errors = weights[rows] * (task.y[rows] - predicted)
    labels = _dots(axes, fit, along, errors, zorder=1)
    axes.set(xlabel=drawing.wrapped(name, _ACROSS), ylabel=f"observed − predicted{unit}")
    axes.set_xscale(_scale(along))
    _mark_dates(axes, fit, column)
    return labels


def front(axes: Axes, fit: TableFit) -> drawing.Legend:
    axes.locator_params(nbins=5)
    sizes = [member.size for member in fit.front]
    errors = np.array([member.errors.rms for member in fit.front], float)
    floor = 1e-16 * np.nanmax(errors) or 1e-16  # An exact formula may have no error at all.
    errors = np.maximum(errors, floor)
    chosen = [member is fit.chosen for member in fit.front].index(True)
    [steps] = axes.step(sizes, errors, "o-", where="post", color=_BLUE, markersize=3, linewidth=1)
    ring = axes.scatter(sizes[chosen], errors[chosen], 90, "none", edgecolors=_ORANGE, zorder=3)
    axes.set(xlabel="size (nodes)", ylabel=fit.task.error_name, yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    drawing.log_ticks(axes.yaxis, *axes.get_ylim())
    return {"best of its size": steps, "chosen": ring}


def _curves(fit: TableFit, member: FrontMember, line: engine.Floats) -> engine.Floats:
    """A formula of one input along a line, with a column for each experiment that differs."""
    x = np.repeat(line[:, None], len(fit.task.inputs), axis=1)
    experiments = range(len(member.differing) if member.model.differing else 1)
    return np.column_stack([member.predict(x, np.full(len(x), each)) for each in experiments])


def _partings(fit: TableFit, column: int) -> list[float]:
    """The values of an input at which rivals part from the formula."""
    name = fit.task.inputs[column]
    return [each.inputs[name] for each in fit.partings if each and name in each.inputs]


def _has_colours(fit: TableFit) -> bool:
    return 1 < fit.task.experiment_count <= len(drawing.COLOURS)


def _name_axes(axes: Axes, across: str, upright: str) -> None:
    """A long name takes more lines, since its end is often its unit."""
    axes.set(xlabel=drawing.wrapped(across, _ACROSS), ylabel=drawing.wrapped(upright, _UPRIGHT))


def _mark_dates(axes: Axes, fit: TableFit, column: int | None) -> None:
    """Matplotlib counts days from 1970-01-01 too."""
    if column is not None and fit.task.inputs[column] in fit.task.dates:
        locator = AutoDateLocator(minticks=3, maxticks=6)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        formatter = ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(formatter)


def _only_input(fit: TableFit) -> int | None:
    used = fit.chosen.used_inputs or list(range(len(fit.task.inputs)))
    return used[0] if len(used) == 1 else None


def _shown_rows(fit: TableFit) -> Positions:
    return np.random.default_rng(0).permutation(len(fit.task.y))[:_MOST_POINTS]


def _dots(
    axes: Axes, fit: TableFit, across: engine.Floats, upright: engine.Floats, zorder: int
) -> drawing.Legend:
    """Draw the rows that are shown, and give their entry for the legend."""
    opacity = 1.0 if len(across) <= _MOST_BARS else 0.4
    if (per := fit.task.per) and _has_colours(fit):
        codes = per.codes[_shown_rows(fit)]
        style: dict[str, Any] = {"lw": 0, "alpha": opacity, "zorder": zorder}
        return {
            f"{per.name} {level}": axes.scatter(
                across[codes == code], upright[codes == code], 9, drawing.COLOURS[code], **style
            )
            for code, level in enumerate(per.levels)
        }
    dots = axes.scatter(across, upright, 9, _BLUE, lw=0, alpha=opacity, zorder=zorder)
    some = f"{len(across):,} of " if len(across) < len(fit.task.y) else ""
    return {f"{some}{len(fit.task.y):,} rows": dots}


def _scale(values: engine.Floats) -> str:
    """Logarithmic if the lower half of some positive values would be lost on a linear axis."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return "log" if low > 0 and high > _DECADES * low and high > 10 * middle else "linear"
