"""Every table and figure that a report holds, in the order of its page."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from matplotlib.figure import Figure

from sweep.analysis.findings import Findings
from sweep.report import (
    answer_tables,
    budgets,
    curves,
    drawing,
    explanation_tables,
    fronts,
    problem_tables,
    rank_tables,
)
from sweep.report.audit_tables import audit_tables
from sweep.report.effects import effect_charts
from sweep.report.fits import offered_fits
from sweep.report.items import Chart, Table
from sweep.report.maps import map_charts
from sweep.report.offered_charts import offered_chart
from sweep.report.problem_charts import problem_charts
from sweep.report.rank_charts import rank_charts
from sweep.report.recorded_charts import recorded_charts
from sweep.report.series import featured
from sweep.report.settings_plots import SettingsPlots

_UNFINISHED = "Unfinished sweep."


def safe_name(name: str) -> str:
    """For a file or a LaTeX label."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:100]


class Contents:
    def __init__(self, findings: Findings) -> None:
        # For the end of each caption, so that nothing gets into a paper by mistake.
        self.unfinished = "" if findings.conclusions.finished else f" {_UNFINISHED}"
        self._tables: list[Table] = []
        self._charts: dict[str, Chart] = {}
        series = featured(findings)

        self.settings = self._listed(answer_tables.settings_table(findings))
        self.answer = self._listed(answer_tables.answer_table(findings))

        self.budgets = self._listed(budgets.budgets_table(findings))
        self.budget_plots = self._added(budgets.setting_charts(findings))
        self.front = self._listed(fronts.front_table(findings))
        self.front_plots = self._added(fronts.front_charts(findings))

        self.ablation = self._listed(explanation_tables.ablation_table(findings))
        self.importance = self._listed(explanation_tables.importance_table(findings))
        self.by_budget = self._listed(explanation_tables.budget_table(findings))
        self.disagreeing = self._listed(explanation_tables.disagreement_table(findings))
        self.trial_plots = {
            name: self._added(SettingsPlots(findings, name).charts() if entry.is_tuned else [])
            for name, entry in findings.conclusions.entries.items()
        }
        self.surface_plots = {
            name: self._added([*effect_charts(findings, name), *map_charts(findings, name)])
            for name in findings.explorations
        }

        self.standings = self._listed(rank_tables.standings_table(findings))
        self.rank_plots = self._added(rank_charts(findings))
        self.comparisons = self._listed(answer_tables.comparison_table(findings))
        self.rank_tests = self._listed(rank_tables.pair_table(findings))

        plots = list(curves.plots(findings, series))
        self.curves = self._added(c for plot in plots for c in curves.budget_charts(findings, plot))
        self.recorded = self._added(recorded_charts(findings, series))
        self.by_problem = self._listed(problem_tables.main_table(findings, series))
        self.effect_sizes = self._listed(problem_tables.effect_size_table(findings))
        self.problem_plots = self._added(problem_charts(findings, series, plots))
        self.problems = self._listed(problem_tables.detail_table(findings, series))
        self.fits = {fit.problem: fit for fit in offered_fits(findings)}
        self.fit_plots = {
            problem: self._add(offered_chart(fit)) for problem, fit in self.fits.items()
        }
        self.audit = {title: self._listed(each) for title, each in audit_tables(findings).items()}

    def figures(self) -> Iterable[Chart]:
        return self._charts.values()

    def tables(self) -> Iterator[Table]:
        return (table for table in self._tables if table.rows)

    def _listed(self, table: Table) -> Table:
        self._tables.append(replace(table, about=table.about.rstrip() + self.unfinished))
        return self._tables[-1]

    def _added(self, charts: Iterable[Chart]) -> list[Chart]:
        return [self._add(chart) for chart in charts]

    def _add(self, chart: Chart) -> Chart:
        """With a file name of its own, and drawn in the shared style."""
        name = stem = safe_name(chart.name)
        while name in self._charts:
            name = f"{stem}-{len(self._charts)}{name.removeprefix(stem)}"

        def draw() -> Figure:
            with drawing.styled():
                figure = chart.draw()
                if self.unfinished:
                    figure.suptitle(_UNFINISHED, size="medium", color=drawing.COLOURS[1])
                return figure

        self._charts[name] = Chart(name, chart.caption + self.unfinished, draw)
        return self._charts[name]
