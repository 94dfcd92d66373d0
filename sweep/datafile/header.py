"""Where a table begins, under whatever titles and comments, and what its columns are called."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sweep.datafile.cells import folded, is_number, is_word
from sweep.datafile.records import Record, body
from sweep.errors import InputError

_RULE_OR_UNIT = re.compile(r"[-=:+ ]+|\[.*\]|\(.*\)")
_COMMENT_SIGN = re.compile(r"^#+\s+(?!of\b)")


class Header(NamedTuple):
    labels: list[str]
    """Empty where a column has no name, and for all columns where the file has no header."""
    line: int
    """The line of the header, or else of a typical row."""
    start: int
    """The line on which the rows begin."""


def find_header(
    records: Sequence[Record], separator: str, wanted: Collection[str], name: str
) -> Header:
    """`wanted` has the column names that the user gave, which mark the header where they occur."""
    rows = body(records)
    width = len(rows[0].cells)
    numeric = [
        position
        for position in range(width)
        if sum(is_number(row.cells[position]) for row in rows)
        > sum(is_word(row.cells[position]) for row in rows)
    ]
    plain = [n for n, record in enumerate(records) if _is_plain_row(record, numeric, width)]
    above = records[: plain[0]] if plain else records
    # Spaces split any title into cells; one that fits no row and stands apart is no header.
    apart = separator.startswith(" ") and 0 < len(above) < len(records)
    apart = apart and records[len(above)].line > above[-1].line + 1
    fitting = [record for record in above if not apart or len(record.cells) == width]
    header = (
        _by_names(above, wanted, width)
        or _by_shape(fitting, numeric, width, name)
        or _by_names(records[len(above) : len(above) + 1], wanted, width)
    )
    if header is None:
        first = next((record for record in records if not _is_title(record, width)), rows[0])
        if first.cells[0].strip() or not _counts_up(first.cells[1:]):
            _refuse_numbered_columns(first, name)
            return Header([""] * width, rows[0].line, first.line)
        header = first
    labels = _labels(header, wanted)
    below = [record for record in records if record.line > header.line and not record.is_comment]
    # Units, or a rule under the names.
    for record in below[:2]:
        if not _is_caption(record, numeric):
            break
        below = below[1:]
    if len(labels) == width - 1 and _has_row_names(below, header):
        labels.insert(0, "")
    return Header(labels, header.line, below[0].line if below else records[-1].line + 1)


def _by_names(records: Sequence[Record], wanted: Collection[str], width: int) -> Record | None:
    names = {folded(name) for name in wanted}
    candidates = [
        record
        for record in records
        if len(record.filled) > 1 and not names.isdisjoint(map(folded, _labels(record, wanted)))
    ]
    # A preamble may mention a name too, as in "target,head", but seldom in a line of full length.
    return min(
        candidates,
        key=lambda record: (
            len(_labels(record, wanted)) != width,
            record.is_comment,
            -min(len(record.filled), width - 1),
        ),
        default=None,
    )


def _by_shape(
    above: Sequence[Record], numeric: Sequence[int], width: int, name: str
) -> Record | None:
    """The last line above the rows that has words where they have numbers."""
    for record in reversed(above):
        cells = _labels(record, ())
        if len(record.filled) < 2 or all(map(_RULE_OR_UNIT.fullmatch, record.filled)):
            continue
        if record.is_comment and (len(cells) != width or not all(map(is_word, cells))):
            continue
        if record.is_comment and not all(other.is_comment for other in above):
            continue
        over_numbers = [cells[position] for position in numeric if position < len(cells)]
        if not any(map(is_word, over_numbers)):
            continue
        if not any(map(is_number, over_numbers)):
            return record
        if len(cells) == width and record is above[0]:
            word = next(filter(is_word, over_numbers))
            raise InputError(
                f"{name}, line {record.line}: this line has numbers and also {word!r}, so it may "
                "be the header or a row. If it is the header, give `target` as one of its names; "
                "if it is a row, correct the cell."
            )
    return None


def _labels(record: Record, wanted: Collection[str]) -> list[str]:
    """The names in a header, without the comment sign that NumPy and gnuplot put before them."""
    labels = [re.sub(r"\s*\n\s*", " ", cell.strip()) for cell in record.cells]
    if labels[0] not in wanted:
        labels[0] = _COMMENT_SIGN.sub("", labels[0])
    return labels


def _is_plain_row(record: Record, numeric: Sequence[int], width: int) -> bool:
    if len(record.cells) != width or record.is_comment:
        return False
    cells = [record.cells[position] for position in numeric]
    return not any(map(is_word, cells)) and sum(map(is_number, cells)) >= min(2, len(cells))


def _is_title(record: Record, width: int) -> bool:
    """Whether a line above a table without a header is prose rather than a damaged row."""
    words, numbers = sum(map(is_word, record.cells)), sum(map(is_number, record.cells))
    return record.is_comment or (words > numbers and (not numbers or len(record.cells) != width))


def _is_caption(record: Record, numeric: Sequence[int]) -> bool:
    if any(map(is_number, record.cells)):
        return False
    over_numbers = [cell for position, cell in enumerate(record.cells) if position in numeric]
    return any(map(is_word, over_numbers)) or all(map(_RULE_OR_UNIT.fullmatch, record.filled))


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether these are the names that pandas gives to the columns of an array."""
    return len(cells) > 1 and list(cells) == [str(position) for position in range(len(cells))]


def _refuse_numbered_columns(first: Record, name: str) -> None:
    if len(first.cells) > 2 and _counts_up(first.cells):
        raise InputError(
            f"{name}, line {first.line}: 0, 1, 2, ... may be the header or a row. If it is the "
            f'header, give `target` as a name, such as "{first.cells[-1]}"; if it is a row, '
            "add a header."
        )


def _has_row_names(rows: Sequence[Record], header: Record) -> bool:
    """Whether each row begins with a name of its own that the header leaves out, as R's do."""
    if any(len(row.cells) != len(header.cells) + 1 or not row.cells[-1].strip() for row in rows):
        return False
    names = [row.cells[0].strip() for row in rows]
    counted = names in ([str(n + first) for n in range(len(names))] for first in (0, 1))
    return counted or (len(set(names)) == len(names) and all(map(is_word, names)))
