"""Columns of cells as numbers. A column is read in the one way that fits all of its cells."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import compress, takewhile
from operator import is_not

import numpy as np

from engine import Floats
from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.cells import BOOLEANS, DATE, MARKS, days, is_value, number
from sweep.data.datafile.sheet import Cells, Sheet
from sweep.data.datafile.texts import Texts
from sweep.errors import InputError
from sweep.text.durations import seconds

_WAYS: dict[str, Callable[[str], float | None]] = {
    ".": lambda cell: number(cell, "."),
    ",": lambda cell: number(cell, ","),
    "boolean": lambda cell: BOOLEANS.get(cell.lower()),
    "day first": lambda cell: days(cell, day_first=True),
    "month first": lambda cell: days(cell, day_first=False),
    "time": seconds,
}
_TWO_READINGS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_DECORATION = re.compile(r"^[<>≤≥~(] ?| ?[%‰)-]$")
_SAMPLE_SIZE = 1_000
_CELLS_AT_ONCE = 10_000
_ROWS_OF_A_GROUP = 3
_NOT_A_NUMBER = (
    "is not a number. Write it plainly (no percent sign, a minus sign in front), leave the cell "
    "empty to leave the row out{or_without}."
)
_UNLIKE = "has another decimal mark or type than the cells above it. Write them all alike."
_TWO_NUMBERS = (
    "may mean {:g} or {:g}. Save the file with decimal points and no thousands separator."
)
_NO_DATE = "is not valid, or has its day, month or century in doubt. Write dates as 2024-01-31."
_NO_TIME = "may begin with hours or with minutes. Write times as 0:01:30, with both."


class ColumnReader:
    """Reads the columns of one sheet, which share their evidence on the decimal mark."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._samples = list(map(_sample, sheet.columns))
        self._marks = set(filter(None, map(_shown_mark, self._samples)))

    @property
    def mark(self) -> str:
        """The decimal mark that the columns show. If they show none or both, the usual one."""
        return next(iter(self._marks)) if len(self._marks) == 1 else self._sheet.usual_mark

    def kind(self, position: int) -> str:
        """What most of a column is: "number" (booleans too), "date", "time", "text" or "empty"."""
        sample = self._samples[position]
        if 2 * sum(seconds(cell) is not None for cell in sample) > len(sample):
            return "time"
        # A cell such as 12% is meant as a number, and a frequent "n.d." must not hide the numbers.
        words = [count for cell, count in sample.items() if not is_value(_DECORATION.sub("", cell))]
        if 2 * sum(words) > sample.total() and 2 * len(words) >= len(sample):
            return "text"
        if 2 * len(list(filter(DATE.fullmatch, sample))) > len(sample):
            return "date"
        return "number" if sample else "empty"

    def may_be_clock(self, position: int) -> bool:
        """Whether a column of times may be times of day: it passes one hour, and never a day."""
        longest = max(seconds(cell) or 0.0 for cell in self._samples[position])
        return 3600 <= longest < 86_400

    def repeats(self, position: int) -> bool:
        """Whether a column has a few values that stand on many rows each, as names of groups do."""
        sample = self._samples[position]
        return 1 < len(sample) <= sample.total() / _ROWS_OF_A_GROUP

    def read(self, position: int) -> Floats:
        """The column's numbers, with NaN for missing values."""
        column, label = self._sheet.columns[position], self._sheet.names[position]
        values = self._parse(column, label) if isinstance(column, Texts) else column
        if np.isinf(values).any():
            raise InputError(
                f"{self._sheet.place(int(np.isinf(values).argmax()))}: column {label!r} holds an "
                "infinite value. Correct it, or leave the cell empty to leave the row out."
            )
        return values

    def _parse(self, cells: Texts, label: str) -> Floats:
        readings = {way: _read_until_stray(cells, way) for way in _WAYS}
        whole = {way: values for way, values in readings.items() if len(values) == len(cells)}
        if not whole:
            row = max(map(len, readings.values()))
            raise self._refusal(
                cells, row, label, _UNLIKE if is_value(cells[row]) else _NOT_A_NUMBER
            )
        # Where no column shows its mark, 1.234 has the usual one, but 1,234 stays in doubt.
        written = (mark for mark in MARKS if cells.containing(mark).any())
        marks = self._marks or {self._sheet.usual_mark, *written}
        if len(marks) == 1 and marks <= whole.keys():
            whole = {mark: whole[mark] for mark in marks}
        (way, values), *others = whole.items()
        doubtful = _slips(cells, values, way) if way in MARKS else []
        for _, other in others:
            doubtful += np.flatnonzero((other != values) & ~np.isnan(values)).tolist()
        if doubtful:
            meanings = sorted((number(cells[doubtful[0]], mark) or 0 for mark in MARKS), key=abs)
            raise self._refusal(cells, doubtful[0], label, _TWO_NUMBERS.format(*meanings))
        return values

    def _refusal(self, cells: Texts, row: int, label: str, cause: str) -> InputError:
        if DATE.fullmatch(cells[row]) and number(cells[row - 1], ".") is None:
            cause = _NO_DATE
        if re.fullmatch(r"\d+:\d\d([.,]\d+)?", cells[row]):
            cause = _NO_TIME
        return Refusal(f"{self._sheet.place(row)}: {cells[row][:60]!r} in column {label!r}", cause)


def _sample(column: Cells) -> Counter[str]:
    """Cells from all along a column, without missing values. One number stands for all floats."""
    if not isinstance(column, Texts):
        return Counter([] if np.isnan(column).all() else ["1"])
    filled = np.flatnonzero(~column.missing)
    return Counter(column.take(filled[:: 1 + len(filled) // _SAMPLE_SIZE]))


def _shown_mark(sample: Counter[str]) -> str | None:
    """The decimal mark with which more of the cells are numbers, if there is one."""
    points, commas = (sum(number(cell, mark) is not None for cell in sample) for mark in MARKS)
    return None if points == commas else "." if points > commas else ","


def _read_until_stray(cells: Texts, way: str) -> Floats:
    read, values = _WAYS[way], np.empty(len(cells))
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        end = min(start + _CELLS_AT_ONCE, len(cells))
        values[start:end] = cells.plain_numbers(way, range(start, end)) if way in MARKS else np.nan
        rows = start + np.flatnonzero(np.isnan(values[start:end]) & ~cells.missing[start:end])
        found = list(takewhile(partial(is_not, None), map(read, cells.take(rows))))
        values[rows[: len(found)]] = found
        if len(found) < len(rows):
            return values[: rows[len(found)]]
    return values


def _slips(cells: Texts, values: Floats, mark: str) -> list[int]:
    """Among small fractions, 1,234 is more likely a slip of the decimal mark than a thousand."""
    (other,) = set(MARKS) - {mark}
    if not (has_other := cells.containing(other)).any():
        return []
    if not (has_mark := cells.containing(mark)).any():
        return []
    unlike = np.flatnonzero(has_other & ~has_mark)
    rows = list(compress(unlike.tolist(), map(_TWO_READINGS.fullmatch, cells.take(unlike))))
    largest = np.nanmax(np.abs(np.delete(values, rows)), initial=0)
    return rows if np.all(np.abs(values[rows]) / 30 > largest) else []
