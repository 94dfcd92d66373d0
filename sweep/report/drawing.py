"""The look that all figures share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import (
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
)

from sweep.spec.objectives import Objective
from sweep.text.phrases import printable, shortened

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_LOG_STEPS: dict[int, list[float]] = {5: [1, 1.5, 2, 3, 5, 7], 15: [1, 2, 5], 250: [1, 3]}
_STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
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


def new_figure(width: float, height: float, title: str, warning: str) -> Figure:
    """`warning` marks a figure that may be shown without its caption."""
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle("\n".join(filter(None, [plain(title, 90), warning])), fontsize=9)
    return figure


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def percent() -> FuncFormatter:
    return FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%")


def log_ticks(axis: Axis, low: float, high: float) -> None:
    """Plain numbers on a logarithmic axis, and enough of them where its range is short."""
    ratio = high / low
    steps = next((steps for most, steps in _LOG_STEPS.items() if ratio < most), [1.0])
    axis.set_major_locator(LogLocator(subs=steps))
    if ratio < 2:
        axis.set_major_locator(MaxNLocator(5))
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if x >= 1000 else f"{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def in_units(objective: Objective, score: Any) -> Any:
    """A score as it is plotted: a share of runs, or an error, which cannot pass 1."""
    return objective.in_units(objective.clipped(score))


def score_axis(axes: Axes, objective: Objective) -> None:
    """Call it after plotting."""
    if objective.is_rate:
        axes.yaxis.set_major_formatter(percent())
        axes.set_ylabel(f"{objective.label} rate")
    else:
        axes.set_yscale("log")
        log_ticks(axes.yaxis, *axes.get_ylim())
        axes.set_ylabel(f"{objective.label} (NMSE)")
    axes.grid(axis="y", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)


def legend_below(figure: Figure, handles: dict[str, Any], columns: int) -> None:
    labels = [plain(label, 100) for label in handles]
    size = 8 if max(map(len, labels)) < 75 else 6.2
    figure.legend(
        handles.values(), labels, loc="outside lower center", ncols=columns, fontsize=size
    )


def as_files(figure: Figure) -> dict[str, bytes]:
    """The same figure always gives the same bytes."""
    files = {}
    for kind, metadata in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
        content = io.BytesIO()
        figure.savefig(content, format=kind, metadata=metadata)
        figure.set_layout_engine("none")  # Laid out once is enough.
        files[kind] = content.getvalue()
    return files
