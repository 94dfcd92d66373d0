"""A file's cells as they are written, and how many of them there may be."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import engine
from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.cells import folded, is_value
from sweep.data.datafile.texts import Texts
from sweep.errors import InputError

Cells = engine.Floats | Texts

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 25_000_000
_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)?")  # The second is an index that pandas has read back.
_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")  # What a spreadsheet shows for a formula that fails.
_UNMARKED = re.compile(r"-?\d{17}e-?\d+")  # A workbook's number, as in `Record`.
_NO_HEADER = "It has no header: give the line of the names as {header}, or choose by position."


class Record(NamedTuple):
    """A line of a text file or a row of a workbook, with at least one cell that is not empty."""

    line: int
    cells: list[str]
    text: str = ""
    unmarked: list[str] | None = None  # A workbook's cells, with no decimal mark in true numbers.
    is_hidden: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_error(self) -> bool:
        return any(map(_ERROR.fullmatch, self.cells))

    @property
    def is_comment(self) -> bool:
        """A cell such as #N/A or #12 begins a row, not a comment."""
        if not self.cells[0].startswith("#") or _ERROR.fullmatch(self.cells[0]):
            return False
        return self.cells[0][1:2] in (" ", "#") or not any(map(is_value, self.cells))


class Stretch(NamedTuple):
    """Rows of a text file that were read at once."""

    lines: Sequence[int]
    columns: Sequence[Any]  # Arrow's arrays of text.


class Records(NamedTuple):
    """All that a text table or a workbook holds."""

    each: Iterator[Record]
    usual_mark: str = "."  # The decimal mark that goes with the separator.
    # For a long text: the same from a record's line on, with rows of a given width in stretches.
    in_bulk: Callable[[int, int], Iterator[Record | Stretch]] | None = None
    separator: str | None = None  # The character between the cells, if there is one.


@dataclass(frozen=True)
class Sheet:
    name: str
    labels: Sequence[str]  # One for each column; empty where the file gives none.
    columns: Sequence[Cells]
    size: int
    lines: Sequence[int] | None = None  # Where each row begins. Parquet has no lines.
    usual_mark: str = "."  # The decimal mark, if no cell shows it.
    preamble: str = ""  # What was skipped above a table in which no header was found.
    hidden: Sequence[bool] = ()  # For each row, whether a spreadsheet hides it.
    texts: Callable[[int], list[str]] | None = None  # For `written`, where the cells are not.
    separator: str | None = None  # The character between the cells, if the file has one.

    @cached_property
    def names(self) -> list[str]:
        return [label or f"column_{position}" for position, label in enumerate(self.labels)]

    @cached_property
    def index_columns(self) -> int:
        """How many unnamed columns come first. There pandas and R write their row labels."""
        return len(list(takewhile(_UNNAMED.fullmatch, self.labels))) if any(self.labels) else 0

    def find(self, wanted: str | int) -> int:
        """The position of the column that a user's name or position means."""
        count = len(self.names)
        if isinstance(wanted, int):
            if not -count <= wanted < count:
                raise InputError(f"{self.name} has {count} columns: count from 0 to {count - 1}.")
            if wanted % count < self.index_columns:
                raise InputError(f"{self.name}: column {wanted} looks like a row index. Name it.")
            return wanted % count
        exact = [n for n, name in enumerate(self.names) if name == wanted]
        alike = exact or [n for n, name in enumerate(self.names) if folded(name) == folded(wanted)]
        if len(alike) > 1 and not exact:
            options = " or ".join(repr(self.names[position]) for position in alike)
            raise InputError(f"{self.name}: {wanted!r} may mean {options}. Write it exactly.")
        if not alike:
            cause = f"{self.name} has no column {wanted!r}."
            if not any(self.labels):
                raise Refusal(cause, _NO_HEADER)
            cause += f" {engine.suggestion(wanted, self.names)}"
            raise Refusal(cause, "{several}") if "," in wanted else InputError(cause)
        return alike[0]

    def written(self, position: int) -> list[str]:
        """A column's cells as its owner would write them, such as the names of groups."""
        if self.texts:
            return self.texts(position)
        cells: list[str] = self.columns[position].tolist()
        return [repr(float(cell)) if _UNMARKED.fullmatch(cell) else cell for cell in cells]

    def place(self, row: int) -> str:
        """The beginning of a message about a row."""
        if self.lines is None:
            return f"{self.name}, row {row} (counting from 0)"
        return f"{self.name}, line {self.lines[row]}"


def check_size(name: str, rows: int = 0, columns: int = 0, unpacked_bytes: int = 0) -> None:
    """Refuse a table that is past the limits. `name` begins the message."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
        (unpacked_bytes, MAX_BYTES, "bytes when unpacked"),
    ):
        if count > limit:
            raise InputError(
                f"{name} has at least {count:,} {unit}, and the limit is {limit:,}. "
                "Take a sample of the rows, with only the columns that you need."
            )
