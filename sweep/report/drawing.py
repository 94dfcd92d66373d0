"""The look that all figures share."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from rich.cells import cell_len

from sweep.report import fonts, small_font
from sweep.report.layout import laid_out
from sweep.spec.objectives import Objective
from sweep.text.phrases import printable, shortened

Legend = dict[str, Any]  # What was drawn, by its label.

# Okabe and Ito's colours, which stay apart for colour-blind readers. In grey they do not, so
# whatever has a colour of its own also has a marker of its own.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
MARKERS = "osD^vPX<>ph*"
COLUMN = 3.15  # Inches: just within the narrowest of the usual two-column layouts.

# How trials are marked.
WINNER: dict[str, Any] = {
    "marker": "*",
    "s": 90,
    "linewidths": 0.6,
    "c": "#F0E442",
    "edgecolors": "k",
    "zorder": 5,
}
FAILED: dict[str, Any] = {"marker": "x", "s": 14, "c": "#CC0000", "linewidths": 0.8, "zorder": 4}
SOME_FAILED: dict[str, Any] = FAILED | {"marker": "+", "s": 24}
FAILED_LABEL, SOME_FAILED_LABEL = "every run failed", "some runs failed"
FAILING_COLOUR, FAILING_LABEL = "#F4C7C3", "runs fail"
BASELINE: dict[str, Any] = {"color": "0.3", "linestyle": ":", "linewidth": 1}

_DASHES = "-", "--", "-.", ":"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LEGEND_LINE = 50  # Characters.
_LEGEND_ROW = 0.15  # Inches.
_PANEL_INCHES, _AXIS_INCHES = 0.9, 0.45
_LOG_STEPS: dict[int, list[float]] = {5: [1, 1.5, 2, 3, 5, 7], 15: [1, 2, 5], 250: [1, 3]}
_STYLE: Any = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",  # A browser has fonts for more scripts than this machine may have.
    "svg.hashsalt": "symsweep",
    "text.usetex": False,
    "text.parse_math": True,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def plain(text: str, most: int = 70) -> str:
    """Text that Matplotlib will not take for mathematics."""
    return printable(shortened(text, most)).replace("$", r"\$")


def wrapped(text: str, width: int, most: int = 3) -> str:
    """The same in lines of so many characters. A long text loses its middle, and not its end."""
    room = most * width * 4 // 5
    if len(text) > room:
        text = f"{text[: room // 2]}…{text[-room // 2 :]}"
    lines = [""]
    for word in re.findall(rf"[^ _-]{{1,{width}}}[ _-]?|.", text, re.DOTALL):
        if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return "\n".join(plain(line.rstrip(), 2 * width) for line in lines)


def new_figure(height: float, width: float = COLUMN) -> Figure:
    """It has no title, which is the caption's job. A legend adds to its height."""
    return Figure(figsize=(width, height), layout="constrained")


def one_panel(height: float, draw: Callable[..., Legend], *arguments: Any) -> Figure:
    """The figure of `draw(axes, *arguments)`, with its legend."""
    figure = new_figure(height)
    legend_below(figure, draw(figure.subplots(), *arguments))
    return figure


def in_figures(names: list[str], most: int) -> Iterator[tuple[str, list[str]]]:
    """The names for each of as many figures as they take, with the ending of its own name."""
    for number, start in enumerate(range(0, len(names), most), start=1):
        yield f"-{number}" if start else "", names[start : start + most]


def titled_panels(titles: list[str]) -> tuple[Figure, list[Axes]]:
    """Small panels, two abreast."""
    columns = min(len(titles), 2)
    rows = math.ceil(len(titles) / columns)
    named_rows = 1 + len(titles) % 2  # Those that `label_lowest` gives the x axis's name.
    figure = new_figure(rows * _PANEL_INCHES + named_rows * _AXIS_INCHES)
    grid = figure.add_gridspec(rows, columns)
    panels = [figure.add_subplot(grid[place]) for place in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        # Without a given height, a title measures all the ticks at each drawing.
        axes.set_title(wrapped(title, 40 // columns, 2), size=7, pad=3, y=1)
    return figure, panels


def label_lowest(panels: list[Axes], label: str) -> None:
    """For `titled_panels` with one x axis: only the lowest in each column that has it names it."""
    for column in panels[::2], panels[1::2]:
        having = [axes for axes in column if axes.xaxis.get_visible()]
        for axes in having[:-1]:
            axes.tick_params(labelbottom=False)
        for axes in having[-1:]:
            axes.set_xlabel(label)


def label_left(figure: Figure, panels: list[Axes], label: str, width: int) -> None:
    """Name the y axis of panels once. Beside a single row, it is wrapped to `width` characters."""
    if len(panels) > 2:
        figure.supylabel(label, size="medium")
    else:
        panels[0].set_ylabel(wrapped(label, width))


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def line_style(number: int) -> dict[str, Any]:
    """For one of several lines that must be told apart, also in grey."""
    dashes = _DASHES[number % len(_DASHES)]
    return {"color": colour(number), "marker": marker(number), "linestyle": dashes}


def percent() -> FuncFormatter:
    return FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%")


def log_ticks(axis: Axis, low: float, high: float, most: int = 8) -> None:
    """Plain numbers on a logarithmic axis, and enough of them where its range is short."""
    ratio = high / low
    steps = next((steps for limit, steps in _LOG_STEPS.items() if ratio < limit), [1.0])
    if len(steps) * math.log10(ratio) > most:
        steps = [1.0] if ratio >= 30 else [1, 3] if ratio >= 10 else [1, 2, 5]
    axis.set_major_locator(LogLocator(subs=steps, numticks=most if steps == [1.0] else None))
    if ratio < 3:
        axis.set_major_locator(MaxNLocator(min(most, 5)))
    is_plain = low > 5e-5 and high < 2e5
    axis.set_major_formatter(FuncFormatter(_plain_tick if is_plain else _power_tick))
    axis.set_minor_locator(NullLocator())  # They would take most of the time to draw.


def _plain_tick(value: float, _: int) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:g}"


def short_tick(value: float, position: int) -> str:
    """For a count, where there is little room."""
    return (_plain_tick if abs(value) < 1e6 else _power_tick)(value, position)


def _power_tick(value: float, _: int) -> str:
    digits, exponent = f"{value:.3e}".split("e")
    factor = "" if float(digits) == 1 else f"{float(digits):g}×"
    return factor + "10" + str(int(exponent)).translate(_RAISED)


def in_units(objective: Objective, score: Any) -> Any:
    """A score as it is plotted: a share of runs, or an error, which cannot pass 1."""
    return objective.in_units(objective.clipped(score))


def score_label(objective: Objective) -> str:
    unit = " rate" if objective.is_rate else " (NMSE)" if objective.is_error else ""
    return plain(objective.label + unit + (" (s)" if objective.figure == "cpu_seconds" else ""))


def score_axis(axes: Axes, objective: Objective, is_change: bool = False) -> None:
    """Call it after plotting. Only a change in a rate can be negative."""
    if objective.is_rate:
        if not is_change:
            low, high = axes.get_ylim()
            spare = 0.03 * (high - low)
            axes.set_ylim(max(low, -spare), min(high, 1 + spare))
        axes.yaxis.set_major_formatter(percent())
    elif objective.scale == "ratio":
        axes.set_yscale("log")
        log_ticks(axes.yaxis, *axes.get_ylim())
    axes.set_ylabel(score_label(objective))
    axes.grid(axis="y", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)


def legend_below(figure: Figure, handles: Legend) -> None:
    """In as many columns as fit."""
    line = int(_LEGEND_LINE * figure.get_figwidth() / COLUMN)
    labels = [wrapped(label, line - 4, most=5) for label in handles]
    longest = max(cell_len(part) for label in labels for part in label.splitlines() or [""])
    columns = max(min(line // (longest + 6), len(labels)), 1)
    rows = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW * (rows + 0.5))
    figure.legend(handles.values(), labels, loc="outside lower center", ncols=columns)


def as_files(figure: Figure) -> dict[str, bytes]:
    """The same figure always gives the same bytes. Afterwards it holds only what can be drawn."""
    missing = fonts.add_fonts(figure)
    with laid_out(figure):
        svg = _saved(figure, "svg", {"Date": None})
        if not missing:
            return {"svg": svg, "pdf": _as_pdf(figure, svg)}
    fonts.spell_out(figure, missing)
    with laid_out(figure):
        return {"svg": svg, "pdf": _as_pdf(figure, svg)}


def _as_pdf(figure: Figure, svg: bytes) -> bytes:
    with small_font.where_it_serves(figure, svg.decode()):  # The SVG has all its text.
        return _saved(figure, "pdf", {"CreationDate": None})


def _saved(figure: Figure, kind: str, metadata: dict[str, Any]) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, metadata=metadata)
    return content.getvalue()
