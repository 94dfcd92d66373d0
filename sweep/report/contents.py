"""Everything that a report holds, in the order of its page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from sweep.report import drawing, sheets
from sweep.report.curves import budget_charts
from sweep.report.items import Chart, Sheet
from sweep.report.fits import offered_fits
from sweep.report.settings_plots import Landscape
from sweep.report.series import featured

if TYPE_CHECKING:
    from sweep.results import Results


class Contents:
    def __init__(self, results: Results) -> None:
        self._names: set[str] = set()
        series = featured(results)
        self.answer = sheets.answer_sheet(results)
        self.comparisons = sheets.comparison_sheet(results)
        self.landscapes = [
            self._named(chart)
            for name in results.answer["algorithms"]
            for chart in Landscape(results, name).charts(name)
        ]
        self.curves = [self._named(chart) for chart in budget_charts(results, series)]
        self.problems = sheets.problem_sheet(results, series)
        self.fits = [
            (fit, self._named(fit.chart(f"fit-{fit.problem}"))) for fit in offered_fits(results)
        ]
        self.audit = sheets.audit_sheets(results)

    def figures(self) -> Iterator[Chart]:
        yield from (*self.landscapes, *self.curves, *(chart for _, chart in self.fits))

    def tables(self) -> Iterator[Sheet]:
        every = self.answer, self.comparisons, self.problems, *self.audit
        return (sheet for sheet in every if sheet.rows)

    def _named(self, chart: Chart) -> Chart:
        """With a file name of its own that is safe anywhere, and drawn in the shared style."""
        name = stem = re.sub(r"[^a-z0-9]+", "-", chart.name.lower()).strip("-")[:100]
        while name in self._names:
            name = f"{stem}-{len(self._names)}{name.removeprefix(stem)}"
        self._names.add(name)

        def draw() -> Figure:
            with drawing.styled():
                return chart.draw()

        return replace(chart, name=name, draw=draw)
