"""Lines of text as records of cells, and the separator that makes a table of them."""

import csv
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from sweep.datafile import limits
from sweep.datafile.cells import is_number, is_word
from sweep.errors import InputError

_SEPARATORS = ("\t", ";", "|", ",")
# Aligned columns end at any space, or only at two or more, where cells have spaces in them.
_ALIGNED = {" ": re.compile(r'"([^"]*)"|(\S+)'), "  ": re.compile(r'"([^"]*)"|(\S+(?: \S+)*)')}
_DECLARATION = re.compile(r'"?sep=(.)"?[\s;,]*', re.IGNORECASE)
_SAMPLE_LINES = 2_000
_SAMPLE_CHARACTERS = 60_000


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def is_comment(self) -> bool:
        """A cell such as #N/A or #12 begins a row, not a comment."""
        if not self.cells[0].startswith("#"):
            return False
        return self.cells[0][1:2] in (" ", "#") or not any(map(is_number, self.cells))


def split(lines: Sequence[str], separator: str, name: str, start: int = 1) -> Iterator[Record]:
    """The records that are not empty, from line `start` on."""
    rest = islice(lines, start - 1, None)
    if separator in _ALIGNED:
        for line, text in enumerate(rest, start):
            cells = [quoted or bare for quoted, bare in _ALIGNED[separator].findall(text)]
            if cells[1:] and cells[0] == "#":
                cells[:2] = [f"# {cells[1]}"]
            if any(cells):
                yield Record(line, cells)
        return
    reader = csv.reader((text + "\n" for text in rest), delimiter=separator, skipinitialspace=True)
    line = start
    try:
        for cells in reader:
            following = start + reader.line_num
            if following > line + 1 and _swallows_rows(cells, separator):
                raise _open_quote(name, line)
            if any(map(str.strip, cells)):
                yield Record(line, cells)
            line = following
    except csv.Error:
        raise _open_quote(name, line) from None


def sample(lines: Sequence[str], separator: str, name: str) -> list[Record]:
    """The records of the first lines: the same lines for any separator, so that scores compare."""
    head = lines[:_SAMPLE_LINES]
    limits.check_lines(name, head)
    end = bisect_left(list(accumulate(map(len, head))), _SAMPLE_CHARACTERS)
    return list(split(head[: end + 5], separator, name))


def body(records: Sequence[Record]) -> list[Record]:
    """The records that are surely rows: those with a number, and with the usual count of cells."""
    rows = [
        record
        for record in records
        if len(record.cells) > 1 and not record.is_comment and any(map(is_number, record.cells))
    ]
    widths = Counter(len(record.cells) for record in reversed(rows))
    # By cells, so that a long preamble of keys and values does not outvote a short table.
    usual = max(widths, key=lambda width: widths[width] * min(width, 4), default=0)
    return [record for record in rows if len(record.cells) == usual]


def declared_separator(first_line: str) -> str | None:
    """The separator that a line such as Excel's `sep=;` names."""
    declaration = _DECLARATION.fullmatch(first_line)
    return declaration[1] if declaration and declaration[1] != '"' else None


def find_separator(lines: Sequence[str], name: str) -> str:
    """The separator that leaves the most digits in numbers, then the most records of one length.

    General sniffers go by regularity alone, which decimal commas have as much as separators do.
    """
    scores: dict[str, tuple[int, int]] = {}
    refusals = []
    for separator in (*_SEPARATORS, *_ALIGNED):
        try:
            records = sample(lines, separator, name)
        except InputError as refusal:
            refusals.append(refusal)
            continue
        rows = body(records)
        if not rows or (separator in _ALIGNED and _splits_sentences(rows, list(scores))):
            continue
        scores[separator] = _score(records, rows)
    if scores and not (refusals and set(scores) <= set(_ALIGNED)):
        return max(scores, key=scores.__getitem__)
    if refusals:
        raise refusals[0]
    raise InputError(
        f"{name} has no rows of numbers in two or more columns. A table needs a target and "
        "an input, with commas, semicolons, tabs, bars or spaces between them."
    )


def _score(records: Sequence[Record], rows: Sequence[Record]) -> tuple[int, int]:
    numbers = "".join(cell for row in rows for cell in row.cells if is_number(cell))
    regular = sum(len(record.cells) == len(rows[0].cells) for record in records)
    return sum(map(str.isdigit, numbers)), regular


def _splits_sentences(rows: Sequence[Record], rivals: Sequence[str]) -> bool:
    """Whether the spaces lie within text cells, so that most rows keep their real separator."""
    words = ("".join(filter(is_word, row.cells)) for row in rows)
    separators = set(rivals) - set(_ALIGNED)
    return 2 * sum(not separators.isdisjoint(text) for text in words) > len(rows)


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether a cell of several lines has one in it that looks like a row of the table."""
    inner = (text.split(separator) for cell in cells for text in cell.split("\n")[1:])
    return any(len(parts) >= max(len(cells), 2) and any(map(is_number, parts)) for parts in inner)


def _open_quote(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a cell runs on and on, as it does after a quotation mark that "
        "is never closed. Close the quotation mark or remove it."
    )
