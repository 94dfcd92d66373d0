"""Arrow's share of a long text table: the lines and the cells that can be read in only one way.

Whatever it declines is read line by line and cell by cell, which also finds the words for a fault.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine import Floats
from sweep.data.datafile.cells import MARKS, MISSING, PLAIN
from sweep.data.datafile.sheet import Stretch
from sweep.data.datafile.texts import Mask, Texts


class ArrowTexts(Texts):
    """A long column, from pieces that Arrow or NumPy holds."""

    def __init__(self, pieces: Sequence[Any]) -> None:
        arrays = [pa.array(p.tolist(), pa.string()) if hasattr(p, "dtype") else p for p in pieces]
        self._cells = pa.concat_arrays(arrays)

    @cached_property
    def missing(self) -> Mask:
        return _mask(pc.is_in(pc.ascii_lower(self._cells), pa.array(sorted(MISSING))))

    def count(self, cell: str) -> int:
        return int(_mask(pc.equal(self._cells, cell)).sum())

    def containing(self, mark: str) -> Mask:
        return _mask(pc.match_substring(self._cells, mark))

    def plain_numbers(self, mark: str, rows: range) -> Floats:
        cells = self._cells[rows.start : rows.stop]
        plain = _is_plain(cells, mark)
        cells = cells.filter(plain)
        if mark != ".":
            cells = pc.replace_substring(cells, mark, ".")
        values = np.full(len(rows), np.nan)
        values[_mask(plain)] = cells.cast(pa.float64()).to_numpy()
        return values


def stretch(lines: Sequence[str], first: int, separator: str, width: int) -> Stretch | None:
    """The lines, numbered from `first`, if each is empty or surely a row of `width` cells."""
    columns = _split("\n".join(lines), separator, width)
    if columns is None or pc.any(pc.starts_with(columns[0], "#")).as_py():
        return None
    if any(pc.any(pc.not_equal(beyond, "")).as_py() for beyond in columns[width:]):
        return None
    # A line with an empty last cell may be prose, unless it has a number.
    doubtful = np.flatnonzero(_mask(pc.equal(columns[-1], "")))
    for column in columns:
        for mark in MARKS if len(doubtful) else ():
            doubtful = doubtful[~_mask(_is_plain(column.take(doubtful), mark))]
    if len(doubtful) or not len(columns[0]):
        return None
    numbers: Sequence[int] = range(first, first + len(lines))
    if len(columns[0]) < len(lines):
        numbers = [number for number, line in enumerate(lines, first) if line]
    return Stretch(numbers, columns[:width])


def _split(text: str, separator: str, width: int) -> list[Any] | None:
    """The stripped cells, if all lines have the same number: `width`, or one more."""
    # Arrow would drop a byte order mark.
    if text.startswith("\ufeff") or ('"' in text and not _quotes_whole_cells(text, separator)):
        return None
    content = (text + "\n").encode()
    for count in width, width + 1:
        names = list(map(str, range(count)))
        try:
            table = csv.read_csv(
                pa.BufferReader(content),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content)),
                csv.ParseOptions(delimiter=separator),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            continue
        return [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    return None


def _quotes_whole_cells(text: str, separator: str) -> bool:
    """Readers agree on quotation marks only around a whole cell, within one line."""
    gap = rf"\x{{{ord(separator):x}}}\n"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"{gap}]*)'
    return bool(pc.match_substring_regex(text, rf"^{cell}(?:[{gap}]{cell})*$").as_py())


def _is_plain(cells: Any, mark: str) -> Any:
    return pc.match_substring_regex(cells, f"^{PLAIN[mark].pattern}$")


def _mask(flags: Any) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)
