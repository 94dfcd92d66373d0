"""A results folder, from Python. Nothing here runs code from the folder."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweep.analysis import sentences, summary
from sweep.analysis.findings import Findings
from sweep.analysis.pairs import Wanted, compare_pair
from sweep.report import listing
from sweep.report.basis import basis_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(Findings):
    """A sweep's results folder, opened for reading. `sweep.run` and `sweep.load` return one.

    It shows the sweep as it was when it was opened, so load it again to see newer runs. Printing
    it gives the sweep's conclusions. `sql` queries the runs, `compare` tests two configurations
    against each other, and `report` writes the report. `best_formula` gives the formula to use for
    a problem, `best_run` the id of its run, and `formula` the formula of any run. `export_ioh`
    writes the traces for IOHanalyzer. With several budgets all that is for the largest, and
    `at(budget)` gives the same for another.

    Attributes
    ----------
    folder : Path
        Where the sweep's files are.
    answer : dict
        The conclusions, as `report/summary.json` holds them.
    runs : pyarrow.Table
        One row for each run.
    studies : dict
        For each entry of the sweep, its Optuna study, as a copy in memory.
    figures : dict
        The report's Matplotlib figures, by the names of their files.

    Examples
    --------
    >>> import sweep
    >>> document = {"budget": 200, "problems": ["nguyen-1"], "repetitions": 2, "confirm": 0}
    >>> document["algorithms"] = {"abcp": {"colony_size": [10, 20]}}
    >>> results = sweep.run(document, "colonies", workers=0, report=False, quiet=True)
    >>> results.sql("SELECT colony_size, runs FROM trials ORDER BY colony_size").to_pylist()
    [{'colony_size': 10, 'runs': 2}, {'colony_size': 20, 'runs': 2}]
    >>> results.best_formula("nguyen-1").inputs
    ('x',)
    """

    def __repr__(self) -> str:
        answers = (view.conclusions for view in self.at_each_budget)
        blocks = ([f"{sentences.scope(each)}:", *sentences.headline(each)] for each in answers)
        return "\n\n".join(map("\n".join, blocks))

    @cached_property
    def answer(self) -> dict[str, Any]:
        """What `report/summary.json` holds."""
        return summary.as_json(self)

    def sql(self, query: str, parameters: Any = None) -> Any:
        """DuckDB over runs, traces, trials, summary, metrics and series. Returns an Arrow table."""
        entries = (e for view in self.at_each_budget for e in view.conclusions.entries.values())
        rows = list({(e.name, e.budget): summary.summary_row(e) for e in entries}.values())
        views = self.database.with_settings
        views.provide_table("summary", summary.SUMMARY_COLUMNS, rows)
        return views.table(query, parameters)

    def compare(self, first: Wanted, second: Wanted) -> dict[str, Any]:
        """A paired comparison of two configurations, on the repetitions that both have had.

        Name each by its `config_id`, by an entry (for its winner), or by values of the columns of
        `trials`. Two entries are compared by their contenders. The pair is tested alone, without
        the answer's correction for other pairs.

        Confirmation runs are used where both have them. Otherwise those of search and race are, and
        `confirmed` is False: the verdict then holds only for a pair chosen without seeing scores.
        """
        return compare_pair(self, first, second)

    @cached_property
    def studies(self) -> dict[str, Any]:
        """An Optuna study per entry, as a copy in memory."""
        from sweep.tuning.study.journal import load_studies
        from sweep.tuning.study.translation import quiet

        with quiet():
            return load_studies(self)

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """The report's Matplotlib figures, by the names of their files."""
        from sweep.report.contents import Contents
        from sweep.report.fonts import drawable

        return {chart.name: drawable(chart.draw()) for chart in Contents(self).figures()}

    def report(self) -> Path:
        """Write `report/`, unless it is up to date, and return the path of its page."""
        findings, folder = self.at_each_budget[-1], self.root / "report"
        listing.make_folders(folder)
        if not listing.is_current(folder, basis := basis_of(findings)):
            from sweep.report.files import report_files

            listing.replace_report(folder, report_files(findings), basis)
        return self.folder / "report" / "index.html"

    def export_ioh(self, folder: str | os.PathLike[str]) -> list[str]:
        """Write the runs' progress into a new folder, for IOHanalyzer. Returns the algorithms.

        Those are the winner and the baseline of each entry that counts its evaluations.
        """
        from sweep.report.ioh_export import export_ioh

        return export_ioh(self, Path(folder).expanduser())
