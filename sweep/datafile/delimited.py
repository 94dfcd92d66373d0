"""A text table as a sheet of columns."""

import re
from array import array
from collections.abc import Collection, Iterator
from itertools import islice

from sweep.datafile import limits
from sweep.datafile.cells import is_number, is_word
from sweep.datafile.header import Header, find_header
from sweep.datafile.records import Record, body, declared_separator, find_separator, sample, split
from sweep.datafile.sheet import CELL_BREAK, Sheet
from sweep.errors import InputError
from sweep.text import decode

_ROWS_AT_ONCE = 500
_SUMMARY = re.compile(
    r"\s*((grand )?totals?|totale|totaal|gesamt|sum|summe|somme|suma|mean|average):?\s*",
    re.IGNORECASE,
)


def read_text(content: bytes, name: str, wanted: Collection[str]) -> Sheet:
    lines = _lines(content, name)
    if not any(map(str.strip, lines)):
        raise InputError(f"{name} is empty. Save the table again.")
    separator = declared_separator(lines[0])
    if separator:
        lines[0] = ""
    if not separator or not body(sample(lines, separator, name)):
        separator = find_separator(lines, name)
    first = sample(lines, separator, name)
    limits.check_shape(name, 0, len(body(first)[0].filled))
    header = find_header(first, separator, wanted, name)
    height = sum(map(bool, islice(lines, header.start - 1, None)))
    limits.check_shape(name, height, len(header.labels))

    parts: list[list[str]] = [[] for _ in header.labels]
    row_lines = array("q")
    rows = _rows(split(lines, separator, name, header.start), header, separator, name)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        row_lines.extend(row.line for row in batch)
        for part, cells in zip(parts, zip(*(row.cells for row in batch), strict=True), strict=True):
            part.append(CELL_BREAK.join(cells))
    del lines
    columns = [CELL_BREAK.join(part) for part in parts]
    # Separators at either end of the lines make no columns.
    kept = [
        position
        for position, label in enumerate(header.labels)
        if label or columns[position].strip(CELL_BREAK + " \t")
    ]
    sheet = Sheet(
        name,
        labels=[header.labels[position] for position in kept],
        columns=[columns[position] for position in kept],
        size=len(row_lines),
        lines=row_lines,
        separator=separator,
    )
    _refuse_summary_row(sheet)
    return sheet


def _refuse_summary_row(sheet: Sheet) -> None:
    """A spreadsheet's last row of totals would pass for a measurement, and a huge one."""
    for column in sheet.columns:
        earlier, _, last = str(column).rpartition(CELL_BREAK)
        if _SUMMARY.fullmatch(last) and last not in earlier.split(CELL_BREAK):
            raise InputError(
                f"{sheet.place(sheet.size - 1)}: the row {last.strip()!r} seems to sum up the "
                "others. Remove it, or give it another label if it is a measurement."
            )


def _lines(content: bytes, name: str) -> list[str]:
    text = decode(content, name).rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _rows(records: Iterator[Record], header: Header, separator: str, name: str) -> Iterator[Record]:
    """The records that are rows, each with as many cells as the header has."""
    width = len(header.labels)
    named = max((n for n, label in enumerate(header.labels, 1) if label), default=width)
    notes: list[Record] = []
    for record in records:
        cells = record.cells
        if record.is_comment:
            continue
        # Prose is a footnote if no row follows it.
        if (len(cells) != width or not cells[-1]) and _is_prose(record, named):
            notes.append(record)
            continue
        for row in (*notes, record):
            yield row if len(row.cells) == width else _fitted(row, header, named, separator, name)
        notes.clear()


def _is_prose(record: Record, named: int) -> bool:
    if any(map(is_number, record.cells)) or not is_word(record.cells[0]):
        return False
    return len(record.filled) == 1 or len(record.cells) != named


def _fitted(row: Record, header: Header, named: int, separator: str, name: str) -> Record:
    """The row without its surplus separators, or with those that only the header has."""
    width = len(header.labels)
    if len(row.cells) >= named and not any(map(str.strip, row.cells[width:])):
        return Record(row.line, (row.cells + [""] * width)[:width])
    if len(row.cells) < named:
        remedy = "Complete the row, with NA for a missing value, or remove it."
    elif separator == ",":
        remedy = "Put cells that hold a comma, decimal commas too, in double quotes."
    else:
        remedy = "Remove the surplus, or put cells that hold the separator in double quotes."
    found = f"{len(row.cells)} cell{'s' * (len(row.cells) != 1)}"
    raise InputError(
        f"{name}, line {row.line} has {found}, but line {header.line} has {named}. {remedy}"
    )
