"""Holding a figure's ticks while it is saved changes nothing in the picture."""

from unittest.mock import patch

import numpy as np
import pytest

from sweep.report import drawing, layout

DAYS = np.array(["2020-01-05", "2020-03-20"], "datetime64[D]")


def line(x, y, **properties):
    figure = drawing.new_figure(2)
    figure.subplots(subplot_kw=properties).plot(x, y)
    return figure


@pytest.mark.parametrize(
    ("x", "y", "properties"),
    [
        ([1e6, 1e6 + 1], [1e-9, 3e-9], {}),
        ([1, 1e4], [0.1, 0.3], {"xscale": "log", "ylim": (0.3, 0.1), "xlabel": "named"}),
        ([0, 1], [2, 3], {"yscale": "log"}),
        (DAYS, ["a", "b"], {}),
    ],
)
def test_the_files_are_those_of_axes_that_choose_their_ticks(x, y, properties):
    with drawing.styled():
        held = drawing.as_files(line(x, y, **properties))
        with patch.object(layout, "_chooses_ticks", return_value=False):
            assert held == drawing.as_files(line(x, y, **properties))


def test_an_axis_that_the_layout_shortens_gets_fewer_ticks():
    figure = line([0, 1], [0, 1], ylabel="\n".join("a long name"))
    axis = figure.axes[0].xaxis
    at_first = len(axis.get_majorticklocs())
    with layout.laid_out(figure):
        assert len(axis.get_majorticklocs()) < at_first - 2
