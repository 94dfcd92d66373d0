"""Laying a figure out once, so that saving it has little left to work out."""

from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

_SLACK = 1e-6  # Of an axis's length. A tick so near its end is left for Matplotlib to judge.


@contextmanager
def laid_out(figure: Figure) -> Iterator[None]:
    """For saving it. It loses its layout engine, with which each save would draw it twice."""
    every = [axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)]
    for axis in every:
        if not axis.get_label_text():  # To place even no name, it would measure all its ticks.
            axis.set_label_coords(0.5, 0.5)
    held = [_HeldTicks(axis) for axis in every if _chooses_ticks(axis)]
    ConstrainedLayoutEngine().execute(figure)
    if outgrown := [ticks for ticks in held if not ticks.still_suit()]:
        for ticks in outgrown:
            ticks.release()
        ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    yield
    for ticks in held:
        ticks.release()


def _chooses_ticks(axis: Axis) -> bool:
    return not isinstance(axis.get_major_locator(), FixedLocator | NullLocator)


class _HeldTicks:
    """Holds an axis to the ticks that it shows now.

    Left alone, it chooses and labels them at each measuring, and also makes some beyond its ends.
    """

    def __init__(self, axis: Axis) -> None:
        self._axis = axis
        self._locator, self._formatter = axis.get_major_locator(), axis.get_major_formatter()
        self._places = list(self._locator())
        labels = self._formatter.format_ticks(self._places)
        shown = [n for n, place in enumerate(self._places) if _is_in_view(axis, place)]
        formatter = FixedFormatter([labels[n] for n in shown])
        formatter.set_offset_string(self._formatter.get_offset())
        axis.set_major_locator(FixedLocator([self._places[n] for n in shown]))
        axis.set_major_formatter(formatter)

    def still_suit(self) -> bool:
        """How many ticks an axis wants can depend on its length."""
        return list(self._locator()) == self._places

    def release(self) -> None:
        self._axis.set_major_locator(self._locator)
        self._axis.set_major_formatter(self._formatter)


def _is_in_view(axis: Axis, place: float) -> bool:
    start, end, at = axis.get_transform().transform([*axis.get_view_interval(), place])
    return bool(-_SLACK < (at - start) / (end - start) < 1 + _SLACK)
