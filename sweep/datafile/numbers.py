"""Columns of cells as columns of numbers: the decimal mark, and text told from stray words."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from sweep.datafile.cells import MARKS, is_missing, is_number, number
from sweep.datafile.sheet import CELL_BREAK, Floats, Sheet
from sweep.errors import InputError

_TWO_READINGS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_DECORATED = re.compile(r"[<>≤≥~(] ?(.+?)\)?|(.+?) ?[%‰-]")
_VOTES = 100
_BLOCK = 50


class NumberReader:
    """Reads the columns of one sheet, which share their evidence on the decimal mark."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet

    def is_text(self, position: int) -> bool:
        """Whether words prevail, both among all cells and among the different ones."""
        column = self._sheet.columns[position]
        if not isinstance(column, str):
            return False
        cells = column.split(CELL_BREAK)
        sample = Counter(cells[:: 1 + len(cells) // 2_000])
        filled = {cell: count for cell, count in sample.items() if not is_missing(cell)}
        if not filled:
            filled = {cell: n for cell, n in Counter(cells).items() if not is_missing(cell)}
        words = [count for cell, count in filled.items() if not _is_quantity(cell)]
        return 2 * sum(words) > sum(filled.values()) and 2 * len(words) >= len(filled)

    def read(self, position: int, label: str) -> Floats:
        """The column's numbers, with NaN for missing values."""
        column = self._sheet.columns[position]
        values = self._parse(column, position, label) if isinstance(column, str) else column
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise InputError(
                f"{self._sheet.place(row)}: column {label!r} holds an infinite value. "
                "Correct it, or leave the cell empty to leave the row out."
            )
        return values

    def _parse(self, column: str, position: int, label: str) -> Floats:
        mark = self._shown_marks[position] or self._sheet_mark
        cells = column.split(CELL_BREAK)
        values, strays = _floats(column, mark or ".")
        for row in strays[:1]:
            raise InputError(
                f"{self._sheet.place(row)}: {_why_not_a_number(cells[row].strip(), label, mark)}"
            )
        for row in self._doubtful(column, values, mark)[:1]:
            cell = cells[row].strip()
            low, high = sorted((number(cell, each) or 0.0 for each in MARKS), key=abs)
            raise InputError(
                f"{self._sheet.place(row)}: {cell!r} in column {label!r} may mean {low:g} or "
                f"{high:g}. Save the file without thousands separators, with commas between "
                "the cells and points as decimal marks."
            )
        return values

    def _doubtful(self, column: str, values: Floats, mark: str | None) -> list[int]:
        """The rows such as 1,234 that nothing decides, or that the decision makes outlandish."""
        grouping = [each for each in MARKS if each != mark and each in column]
        if not grouping:
            return []
        rows = [
            row
            for row, cell in enumerate(column.split(CELL_BREAK))
            if _TWO_READINGS.fullmatch(cell) and any(each in cell for each in grouping)
        ]
        if mark is None or not any(self._shown_marks) or not rows:
            return rows
        # Among small fractions, 1,234 is more likely a slip of the decimal mark than a thousand.
        others = np.abs(np.delete(values, rows))
        slipped = mark in column and np.abs(values[rows]).min() > 30 * np.nanmax(others, initial=0)
        return rows if slipped else []

    @cached_property
    def _shown_marks(self) -> list[str | None]:
        return [
            _shown_mark(column) if isinstance(column, str) else None
            for column in self._sheet.columns
        ]

    @cached_property
    def _sheet_mark(self) -> str | None:
        """The mark for columns that do not show theirs; None if the columns disagree."""
        shown = {mark for mark in self._shown_marks if mark}
        if not shown:
            return "," if self._sheet.separator == ";" else "."
        return shown.pop() if len(shown) == 1 else None


def _shown_mark(column: str) -> str | None:
    """The decimal mark of most of the first cells that can be read in one way only."""
    if not any(mark in column for mark in MARKS):
        return None
    readings = (
        [mark for mark in MARKS if number(cell, mark) is not None]
        for cell in column.split(CELL_BREAK)
        if not _TWO_READINGS.fullmatch(cell)
    )
    votes = Counter(islice((marks[0] for marks in readings if len(marks) == 1), _VOTES))
    return votes.most_common(1)[0][0] if votes else None


def _floats(column: str, mark: str) -> tuple[Floats, list[int]]:
    """The values, and the rows that hold neither a number nor a missing value."""
    # `float` is the quick way, except where it would accept 1_000 or misread 1.000.
    # A block of cells with one that it rejects is left to the slow way.
    quick = "_" not in column and (mark == "." or "." not in column)
    cells = column.replace(mark, ".").split(CELL_BREAK) if quick else []
    values = np.full(column.count(CELL_BREAK) + 1, np.nan)
    for start in range(0, len(cells), _BLOCK):
        with suppress(ValueError):
            values[start : start + _BLOCK] = list(map(float, cells[start : start + _BLOCK]))
    unread = np.flatnonzero(np.isnan(values)).tolist()
    cells = column.split(CELL_BREAK) if unread else []
    strays = []
    for row in unread:
        if (value := number(cells[row], mark)) is not None:
            values[row] = value
        elif not is_missing(cells[row]):
            strays.append(row)
    return values, strays


def _is_quantity(cell: str) -> bool:
    """Whether the cell is meant as a number, even if it is one such as 12% or <0.5."""
    decorated = _DECORATED.fullmatch(cell.strip())
    return is_number(cell) or bool(decorated and is_number(decorated[1] or decorated[2]))


def _why_not_a_number(cell: str, label: str, mark: str | None) -> str:
    subject = f"{cell[:60]!r} in column {label!r}"
    if is_number(cell):
        return f"{subject} has another decimal mark than the rest. Write {mark!r} throughout."
    if cell.endswith("%") and _is_quantity(cell):
        return f"{subject} may be meant in percent or as a share. Write it as a plain number."
    if (cell.startswith("(") or cell.endswith("-")) and _is_quantity(cell):
        return f"{subject} may be a negative number. If so, write it with a minus sign in front."
    return (
        f"{subject} is not a number. Correct it, leave the cell empty to leave the row out, "
        "or choose `target` and `inputs` without this column."
    )
