"""A text table as records."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from statistics import median_low
from typing import NamedTuple

from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.cells import is_number, is_word
from sweep.data.datafile.header import SAMPLE_SIZE, sure_rows
from sweep.data.datafile.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Record,
    Records,
    Stretch,
    check_size,
)
from sweep.errors import InputError
from sweep.text.decoding import decode

_MAX_LINES = 5_000_000  # Room for an empty line after each row.
_SAMPLE_CHARACTERS = 1_000_000
_STRETCH = 10_000  # Lines. Fewer are read in the time that it takes to import Arrow.
_ROW = re.compile(r"(?!#)\D*\d")  # No comment, and with a digit.
_ALIGNED = {  # By what ends a cell.
    "any space": re.compile(r'"([^"]*)"(?!\S)|(\S+)'),
    "two spaces": re.compile(r'"([^"]*)"(?!\S)|(\S+(?: \S+)*)'),
}
_DECLARATION = re.compile(r'"?sep=([^"])"?[\s;,]*', re.IGNORECASE)
_PLOT_COMMAND = re.compile(r"@(\s|TYPE )")  # In the .xvg files of Grace and GROMACS.


def records(content: bytes, name: str, header: int | None, separator: str | None) -> Records:
    """The file's records. Without a `separator`, its first lines tell which it has."""
    lines = _lines(content, name)
    if declaration := _DECLARATION.fullmatch(lines[0]):
        lines[0] = ""
        separator = separator or declaration[1]
    if header:
        lines[: header - 1] = [""] * (header - 1)
    first = _sample(lines[max((header or 0) - 1, 0) : (header or 0) + SAMPLE_SIZE])
    if separator is None:
        separator = _find_separator(first, name)
    elif separator == " ":
        separator = max(_ALIGNED, key=lambda gap: _fit(first, gap))
    _check_size_ahead(lines, first, separator, name)
    is_for_arrow = len(lines) > _STRETCH and separator not in _ALIGNED and separator.isascii()
    in_bulk = partial(_in_bulk, lines, separator, name) if is_for_arrow else None
    usual_mark = "," if separator == ";" else "."
    character = None if separator in _ALIGNED else separator
    return Records(_split(lines, separator, name), usual_mark, in_bulk, character)


def _in_bulk(
    lines: Sequence[str], separator: str, name: str, line: int, width: int
) -> Iterator[Record | Stretch]:
    """From `line` on. A stretch that Arrow declines comes as records, the last of them whole."""
    from sweep.data.datafile import bulk  # PyArrow is slow to import.

    while line <= len(lines):
        end = line + _STRETCH
        if stretch := bulk.stretch(lines[line - 1 : end - 1], line, separator, width):
            yield stretch
            line = end
            continue
        for record in _split(lines, separator, name, line):
            if record.line >= end:
                line = record.line
                break
            yield record
        else:
            return


def _lines(content: bytes, name: str) -> list[str]:
    # Counted on the bytes, since each line will take some fifty of them as a string.
    line_ends = max(content.count(end) if end in content else 0 for end in (b"\n", b"\r"))
    if line_ends > _MAX_LINES:
        raise InputError(
            f"{name} has {line_ends:,} lines, and the limit is {MAX_ROWS:,} rows in "
            f"{_MAX_LINES:,} lines. Take a sample of the rows, and remove empty lines."
        )
    text = decode(content, name).rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if max(map(len, lines)) > 100 * MAX_COLUMNS:
        raise InputError(f"{name} has too long a line: the limit is {MAX_COLUMNS:,} columns.")
    return ["" if _PLOT_COMMAND.match(line) else line for line in lines] if "@" in text else lines


def _sample(lines: Sequence[str]) -> Sequence[str]:
    """As many of the first lines as it is quick to split in every way."""
    return lines[: bisect_right(list(accumulate(map(len, lines))), _SAMPLE_CHARACTERS)]


def _check_size_ahead(
    lines: Sequence[str], first: Sequence[str], separator: str, name: str
) -> None:
    """Refuse what is surely past the limits, which reading row by row takes long to find out."""
    rows = sure_rows([record for line in first for record in _split([line], separator, name)])
    width = len(rows[0].cells) if rows else 0
    check_size(name, columns=width)
    most = len(lines) - SAMPLE_SIZE  # That many may be titles and footnotes.
    if most <= MAX_ROWS and most * width <= MAX_CELLS:
        return
    gaps = 0 if separator in _ALIGNED else width - 1
    full = sum(line.count(separator) >= gaps and bool(_ROW.match(line)) for line in lines)
    check_size(name, full - SAMPLE_SIZE, width)


class _Fit(NamedTuple):
    """How well a separator makes a table of some lines. The first field counts most."""

    signs: int = 0  # One for a header as long as the rows, and one for rows without words.
    rows: int = 0
    has_header: bool = False
    fewer_words: int = 0


def _find_separator(lines: Sequence[str], name: str) -> str:
    """The separator that splits the header and the rows alike, and leaves their values whole."""
    fits = {gap: _fit(lines, gap) for gap in ("\t", *_ALIGNED, ",", ";", "|")}
    # A few lines of a preamble may look like a table too.
    most = max(fit.rows for fit in fits.values())
    fits = {gap: fit if 2 * fit.rows > most else _Fit() for gap, fit in fits.items()}
    blank = max(("\t", *_ALIGNED), key=fits.__getitem__)
    best, rival, *_ = sorted((",", ";", "|", blank), key=fits.__getitem__, reverse=True)
    first, second = fits[best], fits[rival]
    is_close = (first.signs, first.rows) == (second.signs, second.rows)
    if most and is_close and (first == second or first.has_header != second.has_header):
        raise Refusal(f"{name} splits in more than one way.", "Name one, as in {separator}.")
    return best


def _fit(lines: Sequence[str], separator: str) -> _Fit:
    # Each line is split alone, as a wrong separator may leave a quotation mark open.
    found = [record for line in lines for record in _split([line], separator, "")]
    rows = sure_rows(found)
    if not rows:
        return _Fit()
    sample = rows[:: 1 + len(rows) // 50]
    words = [sum(is_word(cell) or cell.endswith(",") for cell in row.cells) for row in sample]
    usual_words = median_low(words)
    # A header that has a number among its names passes for the first row.
    top = found[: found.index(rows[0]) + (words[0] > usual_words)]
    has_header = any(len(record.cells) == len(rows[0].cells) for record in top[-5:])
    return _Fit(has_header + (usual_words == 0), len(rows), has_header, -usual_words)


def _split(lines: Sequence[str], separator: str, name: str, first: int = 1) -> Iterator[Record]:
    """The records from the line `first` on."""
    texts = map(lines.__getitem__, range(first - 1, len(lines)))
    if separator in _ALIGNED:
        for line, text in enumerate(texts, first):
            cells = [quoted or bare for quoted, bare in _ALIGNED[separator].findall(text)]
            if cells[1:] and cells[0] == "#":
                cells[:2] = [f"# {cells[1]}"]
            if any(cells):
                yield Record(line, cells, text)
        return
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            if first + reader.line_num > line + 1 and _swallows_rows(cells, separator):
                raise csv.Error
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield Record(line, cells, lines[line - 1])
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a cell runs on and on, as it does after a quotation mark that "
            "is never closed. Close the quotation mark or remove it."
        ) from None


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether a cell of several lines has one in it that looks like a row of the table."""
    inner = (text.split(separator) for cell in cells for text in cell.split("\n")[1:])
    return any(len(parts) >= max(len(cells), 2) and any(map(is_number, parts)) for parts in inner)
