"""The things that a report shows."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from sweep.report import cells
from sweep.text.export import write_csv

Row = Sequence[Any]


@dataclass
class Chart:
    name: str
    caption: str
    draw: Callable[[], Figure]


class Column(NamedTuple):
    heading: str
    form: str = ""  # Of its numbers, as in cells.py. It is empty for text.
    has_intervals: bool = False  # Whether its cells are estimates.
    has_stretches: bool = False
    has_tests: bool = False  # Whether a cell can be marked as behind the best.


def texts(*headings: str) -> list[Column]:
    return [Column(heading) for heading in headings]


def numbers(form: str, *headings: str) -> list[Column]:
    return [Column(heading, form) for heading in headings]


def estimates(form: str, *headings: str) -> list[Column]:
    return [Column(heading, form, has_intervals=True) for heading in headings]


@dataclass
class Table:
    name: str
    about: str  # The caption, without what it says of intervals.
    columns: list[Column]
    rows: Sequence[Row]
    keys: int = 1  # How many of the first columns it takes to tell what a row is about.
    totals: Sequence[Row] = ()  # Below the rows, and not in the CSV.
    selection: Sequence[Row] | None = None  # What page and paper show, if the rows are too many.

    @property
    def shown_rows(self) -> Sequence[Row]:
        return self.rows if self.selection is None else self.selection

    @cached_property
    def shown_columns(self) -> list[int]:
        """The positions of those that are not empty throughout."""
        every = range(len(self.columns))
        return [at for at in every if any(row[at] is not None for row in self.shown_rows)]

    @property
    def caption(self) -> str:
        """It speaks of intervals only if there are any."""
        every = (cell for row in self.shown_rows for cell in row)
        if any(isinstance(cell, cells.Estimate) and cell.low is not None for cell in every):
            return f"{self.about.strip()} In brackets are 95% intervals."
        return self.about.strip()

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    def as_text(self) -> list[list[str]]:
        return [
            [
                cells.as_text(cell, column.form)
                for cell, column in zip(row, self.columns, strict=True)
            ]
            for row in self.rows
        ]

    def csv(self) -> str:
        """All rows in full precision, with a column for each number."""
        header = [heading for column in self.columns for heading in _csv_headings(column)]
        rows = [
            [value for pair in zip(row, self.columns, strict=True) for value in _csv_values(*pair)]
            for row in self.rows
        ]
        text = io.StringIO()
        write_csv(text, header, rows)
        return text.getvalue()


def _csv_headings(column: Column) -> list[str]:
    name = column.heading
    if column.has_stretches:
        return [f"{name} low", f"{name} high", f"{name} choices"]
    if column.has_tests:
        return [name, f"{name} significantly worse"]
    return [name, f"{name} low", f"{name} high"] if column.has_intervals else [name]


def _csv_values(cell: Any, column: Column) -> Sequence[Any]:
    if isinstance(cell, cells.Failed):
        return [None] * len(_csv_headings(column))
    if column.has_stretches:
        return cell[1:]  # type: ignore[no-any-return]
    if column.has_tests:
        return [cell.value, int(cell.is_behind)]
    if column.has_intervals:
        return cell or [None] * 3
    return [cells.value_of(cell)]
