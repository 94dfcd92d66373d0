"""A text table as records."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sweep.data.datafile.cells import is_number, is_value
from sweep.data.datafile.header import SAMPLE_SIZE
from sweep.data.datafile.sheet import MAX_COLUMNS, Record
from sweep.errors import InputError
from sweep.text.decoding import decode

# Aligned columns end at two spaces and between two numbers, or else at any space.
_ALIGNED = {
    "  ": re.compile(r'"([^"]*)"|(\S+(?:(?!(?<=[\d.]) [-+.]?\d+(?![\d:])) \S+)*)'),
    " ": re.compile(r'"([^"]*)"|(\S+)'),
}
_DECLARATION = re.compile(r'"?sep=([^"])"?[\s;,]*', re.IGNORECASE)
_COMMA = re.compile(r"(?<![^\W\d]),")  # One that follows no letter.
_SNIFFED_CHARACTERS = 20_000


def records(content: bytes, name: str, header: int | None) -> tuple[Iterator[Record], str]:
    """The file's records, and the decimal mark that usually goes with its separator."""
    text = decode(content, name).rstrip("\x1a")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if max(map(len, lines)) > 100 * MAX_COLUMNS:
        raise InputError(f"{name} has too long a line: the limit is {MAX_COLUMNS:,} columns.")
    if declaration := _DECLARATION.fullmatch(lines[0]):
        lines[0] = ""
    if header:
        lines[: header - 1] = [""] * (header - 1)
    first = lines[: (header or 0) + SAMPLE_SIZE]
    separator = declaration[1] if declaration else _separator(first, name)
    return _split(lines, separator, name), "," if separator == ";" else "."


def _separator(lines: Sequence[str], name: str) -> str:
    import clevercsv  # It is slow to import.

    rows = [line for line in lines if re.match(r"(?!#).*\d", line)]
    rows = rows[:: 1 + sum(map(len, rows)) // _SNIFFED_CHARACTERS]
    offered = [
        mark for mark in "\t;|," if 4 * sum(_separates(row, mark) for row in rows) > len(rows)
    ]
    dialect = offered and clevercsv.Detector().detect("\n".join(rows), offered)
    found = [dialect.delimiter] if dialect and dialect.delimiter else []
    # CleverCSV knows no aligned columns, whose gaps are runs of spaces or tabs.
    if not found or any("\t\t" in row for row in rows):
        found += list(_ALIGNED) if any("  " in line for line in lines) else [" "]
    return max(found, key=lambda gap: _regularity(_split(lines, gap, name)))


def _separates(line: str, separator: str) -> bool:
    """Whether the separator sets a value apart. A decimal comma, as in "1,5 2,5", does not."""
    words = re.findall(r'[^\s;|"]+', line)
    commas_inside = all(is_number(w) and w == w.strip(",") for w in words if _COMMA.search(w))
    if separator == "," and commas_inside and sum(map(is_number, words)) > 1:
        return False
    return separator in line and any(is_value(cell.strip(' "')) for cell in line.split(separator))


def _regularity(records: Iterator[Record]) -> int:
    """How many records have the most common length."""
    lengths = Counter(len(row.cells) for row in records if row.cells[1:] and not row.is_comment)
    return max(lengths.values(), default=0)


def _split(lines: Sequence[str], separator: str, name: str) -> Iterator[Record]:
    if separator in _ALIGNED:
        for line, text in enumerate(lines, 1):
            cells = [quoted or bare for quoted, bare in _ALIGNED[separator].findall(text)]
            if cells[1:] and cells[0] == "#":
                cells[:2] = [f"# {cells[1]}"]
            if any(cells):
                yield Record(line, cells, text)
        return
    reader = csv.reader((text + "\n" for text in lines), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield Record(line, cells, lines[line - 1])
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a cell runs on and on, as it does after a quotation mark that "
            "is never closed. Close the quotation mark or remove it."
        ) from None


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether a cell of several lines has one in it that looks like a row of the table."""
    inner = (text.split(separator) for cell in cells for text in cell.split("\n")[1:])
    return any(len(parts) >= max(len(cells), 2) and any(map(is_number, parts)) for parts in inner)
