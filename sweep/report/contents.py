"""Everything that a report holds, in the order of its page."""

import re
from collections.abc import Iterator
from dataclasses import replace

from matplotlib.figure import Figure

from sweep.analysis.findings import Findings
from sweep.report import drawing, explanation_tables, rank_tables, tables
from sweep.report.curves import budget_charts
from sweep.report.effects import effect_charts
from sweep.report.fits import offered_fits
from sweep.report.items import Chart, Table
from sweep.report.maps import map_charts
from sweep.report.rank_charts import rank_charts
from sweep.report.series import featured
from sweep.report.settings_plots import SettingsPlots


class Contents:
    def __init__(self, findings: Findings) -> None:
        self._names: set[str] = set()
        series = featured(findings)
        self.answer = tables.answer_table(findings)
        self.comparisons = tables.comparison_table(findings)
        self.standings = rank_tables.standings_table(findings)
        self.rank_tests = rank_tables.pair_table(findings)
        self.rank_plots = [self._named(chart) for chart in rank_charts(findings)]
        self.settings_plots = [
            self._named(chart)
            for name in findings.conclusions.entries
            for chart in SettingsPlots(findings, name).charts()
        ]
        self.ablation = explanation_tables.ablation_table(findings)
        self.importance = explanation_tables.importance_table(findings)
        self.by_budget = explanation_tables.budget_table(findings)
        self.disagreeing = explanation_tables.disagreement_table(findings)
        self.surface_plots = [
            self._named(chart)
            for name in findings.explorations
            for chart in (*effect_charts(findings, name), *map_charts(findings, name))
        ]
        self.curves = [self._named(chart) for chart in budget_charts(findings, series)]
        self.problems = tables.problem_table(findings, series)
        self.fits = [
            (fit, self._named(fit.chart(f"fit-{fit.problem}"))) for fit in offered_fits(findings)
        ]
        self.audit = [rank_tables.outside_table(findings), *tables.audit_tables(findings)]

    def figures(self) -> Iterator[Chart]:
        yield from (*self.rank_plots, *self.surface_plots, *self.settings_plots, *self.curves)
        yield from (chart for _, chart in self.fits)

    def tables(self) -> Iterator[Table]:
        explaining = self.ablation, self.importance, self.by_budget, self.disagreeing
        comparing = self.comparisons, self.standings, self.rank_tests
        every = self.answer, *comparing, *explaining, self.problems, *self.audit
        return (table for table in every if table.rows)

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
