"""The things that a report shows."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from sweep.report import cells
from sweep.text.export import write_csv

if TYPE_CHECKING:  # A table is printed without it.
    from matplotlib.figure import Figure

Row = Sequence[Any]

_CSV_ENDINGS: dict[type | None, list[str]] = {
    None: [""],
    cells.Estimate: ["", " low", " high"],
    cells.Marked: ["", " significantly worse"],
    cells.Stretch: [" low", " high", " choices"],
}


@dataclass
class Chart:
    name: str
    caption: str
    draw: Callable[[], "Figure"]


class Column(NamedTuple):
    heading: str
    form: str = ""  # Of its numbers, as in cells.py. It is empty for text.
    holds: type | None = None  # The kind of its cells, if that takes several columns of a CSV file.


def texts(*headings: str) -> list[Column]:
    return [Column(heading) for heading in headings]


def numbers(form: str, *headings: str) -> list[Column]:
    return [Column(heading, form) for heading in headings]


def estimates(form: str, *headings: str) -> list[Column]:
    return [Column(heading, form, cells.Estimate) for heading in headings]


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
        header = [name + end for name, _, holds in self.columns for end in _CSV_ENDINGS[holds]]
        rows = [
            [value for pair in zip(row, self.columns, strict=True) for value in _csv_values(*pair)]
            for row in self.rows
        ]
        text = io.StringIO()
        write_csv(text, header, rows)
        return text.getvalue()


def _csv_values(cell: Any, column: Column) -> Sequence[Any]:
    match cell:
        case None | cells.Failed():
            return [None] * len(_CSV_ENDINGS[column.holds])
        case cells.Stretch() | cells.Estimate():
            return cell[-3:]
        case cells.Marked() if column.holds:
            return [cell.value, int(cell.is_behind)]
    return [cells.value_of(cell)]
