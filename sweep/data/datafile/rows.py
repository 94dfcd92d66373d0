"""The records of a text table or a workbook as a sheet of columns."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import Any

import numpy as np

from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.cells import folded, is_value, is_word
from sweep.data.datafile.header import ADVICE, SAMPLE_SIZE, Head
from sweep.data.datafile.sheet import MAX_ROWS, Record, Records, Sheet, Stretch, check_size
from sweep.data.datafile.texts import Texts
from sweep.data.datafile.totals import check_labels
from sweep.errors import InputError
from sweep.text.phrases import count

_ROWS_AT_ONCE = 500

_Row = tuple[Record, list[str]]


def to_sheet(records: Records, name: str, wanted: Collection[str], line: int | None) -> Sheet:
    """`line` is that of the header: 0 if there is none, and None if it is to be found."""
    first = list(islice(records.each, (line or 0) + SAMPLE_SIZE))
    stated = next((record for record in first if record.line == line), None)
    if line and not stated:
        raise Refusal(f"{name} has nothing on line {line}.", ADVICE)
    if not first:
        raise InputError(f"{name} is empty. Save the table again.")
    head = Head([record for record in first if record.line > (line or 0)], name, wanted)
    header = head.find_header() if line is None else stated
    labels = head.labels(header) if header else [""] * head.width
    start = first.index(head.first_row(header))
    rest = records.in_bulk(first[-1].line, len(labels)) if records.in_bulk else None
    body = chain(first[start:-1], rest or chain(first[-1:], records.each))
    rows = _rows(body, labels, (header or head.rows[0]).line, name)
    lines, hidden, pieces = _gathered(rows, len(labels), name)
    columns = [_joined(each, in_bulk=bool(rest)) for each in zip(*pieces, strict=True)]
    # Separators at either end of the lines make no columns.
    kept = [n for n, label in enumerate(labels) if label or columns[n].count("") < len(lines)]
    columns = [columns[position] for position in kept]
    labels = [labels[position] for position in kept]
    preamble = "" if header or line == 0 else "\n".join(record.text for record in first[:start])
    sheet = Sheet(
        name,
        labels,
        columns,
        len(lines),
        lines,
        records.usual_mark,
        preamble,
        hidden,
        separator=records.separator,
    )
    check_labels(sheet, columns)
    return sheet


def _gathered(
    rows: Iterable[_Row | Stretch], width: int, name: str
) -> tuple[list[int], list[bool], list[Any]]:
    """Each row's line, whether it is hidden, and the cells in pieces that each have all columns."""
    lines: list[int] = []
    hidden: list[bool] = []
    pieces: list[Any] = []
    batch: list[list[str]] = []
    checked = 0

    def pack() -> None:
        pieces.append(np.array(batch, np.dtypes.StringDType).reshape(len(batch), width).T)
        batch.clear()

    for row in rows:
        if isinstance(row, Stretch):
            pack()
            pieces.append(row.columns)
            lines += row.lines
            hidden += [False] * len(row.lines)
        else:
            record, cells = row
            batch.append(cells)
            lines.append(record.line)
            hidden.append(record.is_hidden)
        while checked + _ROWS_AT_ONCE <= len(lines):
            checked += _ROWS_AT_ONCE
            check_size(name, checked, width)
            if batch:
                pack()
    check_size(name, len(lines), width)
    pack()
    return lines, hidden, pieces


def _joined(pieces: Sequence[Any], in_bulk: bool) -> Texts:
    if not in_bulk:
        return Texts(np.concatenate(pieces))
    from sweep.data.datafile.bulk import ArrowTexts  # PyArrow is slow to import.

    return ArrowTexts(pieces)


def lone_column(records: Iterator[Record], name: str, wanted: str) -> Sheet | None:
    """The sheet of a file that has nothing but this name, and its values below it."""
    lines = dropwhile(lambda record: record.is_comment, records)
    first = list(islice(lines, 2))
    if not first or any(record.filled[1:] for record in first):
        return None
    header, *rows = first
    if folded(header.filled[0]) != folded(wanted) or any(is_word(row.filled[0]) for row in rows):
        return None
    rows += islice(lines, MAX_ROWS)
    check_size(name, len(rows))
    if wide := next((record for record in rows if record.filled[1:]), None):
        raise InputError(f"{name}, line {wide.line} has several cells, but the header has one.")
    if not rows:
        raise InputError(f"{name} has no rows below its header.")
    # In one column, an empty line is a missing value.
    cells = dict.fromkeys(range(rows[0].line, rows[-1].line), "")
    cells |= {row.line: next(filter(None, row.unmarked or row.cells)) for row in rows}
    for comment in (row for row in rows if row.is_comment):
        del cells[comment.line]
    column = Texts(list(cells.values()))
    return Sheet(name, header.filled, [column], len(cells), list(cells))


def _rows(
    records: Iterable[Record | Stretch], labels: list[str], line: int, name: str
) -> Iterator[_Row | Stretch]:
    """Each row's record, and as many cells as the header on `line` has."""
    width = len(labels)
    named = max((n for n, label in enumerate(labels, 1) if label), default=width)
    notes: list[Record] = []
    for record in records:
        if isinstance(record, Record):
            if record.is_comment:
                continue
            # Prose is a footnote if no row follows it.
            if (len(record.cells) != width or not record.cells[-1]) and _is_prose(record, named):
                notes.append(record)
                continue
        for row in (*notes, record):
            if isinstance(row, Stretch):
                yield row
                continue
            if len(row.cells) < named or any(row.cells[width:]):
                raise Refusal(
                    f"{name}, line {row.line} has {count(len(row.cells), 'cell')}, "
                    f"but line {line} has {named}. Write NA for a missing value, and put cells "
                    "that hold the separator, decimal commas too, in double quotes. If the header "
                    "lacks a name, add it.",
                    ADVICE,
                )
            yield row, ((row.unmarked or row.cells) + [""] * width)[:width]
        notes.clear()


def _is_prose(record: Record, named: int) -> bool:
    if any(map(is_value, record.cells)) or record.has_error or not is_word(record.filled[0]):
        return False
    return len(record.filled) == 1 or len(record.cells) != named
