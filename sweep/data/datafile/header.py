"""Where a table begins, under whatever titles and comments, and what its columns are called."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import filterfalse, takewhile

from sweep.data.datafile.cells import folded, is_value, is_word
from sweep.data.datafile.sheet import Record
from sweep.errors import InputError

SAMPLE_SIZE = 2_000  # The header and the first rows lie within this many lines.
ADVICE = "Give the line of the names as header = N, or say header = false to use positions."
_NO_NAME = re.compile(r"[-=:+ ]*|\[.*\]|\(.*\)")  # Nothing, a rule or a unit.
_PREFIX = re.compile(r"^#+\s+(?!of\b)|^Data: ")


def _count_values(rows: Sequence[Record]) -> int:
    return sum(is_value(cell) for row in rows for cell in row.cells)


class Head:
    """The first records of a file. `wanted` has the column names that the user gave."""

    def __init__(self, records: Sequence[Record], name: str, wanted: Collection[str]) -> None:
        self._records, self._name, self._wanted = records, name, wanted
        # The records that are surely rows have the length that holds the most values.
        by_length: defaultdict[int, list[Record]] = defaultdict(list)
        for record in records:
            if record.cells[1:] and not record.is_comment and any(map(is_value, record.cells)):
                by_length[len(record.cells)].append(record)
        self.rows = max(by_length.values(), key=_count_values, default=[])
        if not self.rows:
            raise InputError(
                f"{name} has no rows of numbers in two or more columns. A table needs a target "
                "and an input, with commas, semicolons, tabs, bars or spaces between them."
            )
        self.width = len(self.rows[0].cells)
        columns = enumerate(zip(*(row.cells for row in self.rows), strict=True))
        self._numeric = {
            n for n, cells in columns if sum(map(is_value, cells)) > sum(map(is_word, cells))
        }

    def find_header(self) -> Record | None:
        """The line with a name that the user gave, or else the only line that can be meant."""
        above = list(takewhile(lambda record: not self._is_row(record), self._records))
        candidates = list(filter(self._has_wanted_name, above))
        if not candidates:
            worded = list(filter(self._may_be_header, above))
            candidates = [record for record in worded if record.line >= worded[-1].line - 1]
        if not candidates:
            return self._numbers_as_header(self.first_row(None))
        header, *rivals = sorted(candidates, key=self._fit, reverse=True)
        if rivals and self._fit(rivals[0]) == self._fit(header):
            lines = f"line {header.line} or {rivals[0].line}"
            raise InputError(f"{self._name}: either {lines} may be the header. {ADVICE}")
        return header

    def labels(self, header: Record) -> list[str]:
        """The names in a header, without a comment sign or a label such as "Data:" before them."""
        labels = [re.sub(r"\s*\n\s*", " ", cell) for cell in header.cells]
        if labels[0] not in self._wanted:
            labels[0] = _PREFIX.sub("", labels[0])
        if len(labels) == self.width + 1 and labels[0].endswith(":"):
            return labels[1:]
        # R writes no name above its row names, which it numbers and puts in quotes.
        if len(labels) == self.width - 1 and self.rows[0].text.startswith('"1"'):
            return ["", *labels]
        return labels

    def first_row(self, header: Record | None) -> Record:
        """The first record below the titles, or below the header and its units."""
        if header is None:
            return next(filterfalse(self._is_title, self._records), self.rows[0])
        below = [row for row in self._records if row.line > header.line and not row.is_comment]
        captions = list(takewhile(self._is_caption, below[:2]))
        if len(below) == len(captions):
            raise InputError(f"{self._name} has no rows below line {header.line}. {ADVICE}")
        return below[len(captions)]

    def _numbers_as_header(self, first: Record) -> Record | None:
        """Numbers are names if the user says so, or in ",0,1,2", as pandas writes an array."""
        counts_up = first.cells[2:] and first.filled == list(map(str, range(len(first.filled))))
        if self._has_wanted_name(first) or (counts_up and not first.cells[0]):
            return first
        if counts_up or any(map(is_word, self._over_numbers(first.cells))):
            place = f"{self._name}, line {first.line}"
            raise InputError(f"{place}: this may be the header or a row. {ADVICE}")
        return None

    def _has_wanted_name(self, record: Record) -> bool:
        labels = self.labels(record)
        if len(record.filled) < 2 or (record.is_comment and len(labels) != self.width):
            return False
        return not set(map(folded, self._wanted)).isdisjoint(map(folded, labels))

    def _may_be_header(self, record: Record) -> bool:
        if record.is_comment or len(record.filled) < 2 or not self._count_names(record):
            return False
        # A line that stands apart is a title, unless it is as long as a row.
        is_apart = all(row.line != record.line + 1 for row in self._records)
        is_full = len(self.labels(record)) in (self.width, len(self.rows[0].filled))
        return self._is_caption(record) and (is_full or not is_apart)

    def _fit(self, record: Record) -> tuple[bool, int, bool]:
        """Titles and units leave columns without a name, or have another length than the rows."""
        is_full = len(self.labels(record)) == self.width
        return not record.is_comment, self._count_names(record), is_full

    def _count_names(self, record: Record) -> int:
        return sum(not _NO_NAME.fullmatch(cell) for cell in self._over_numbers(self.labels(record)))

    def _is_row(self, record: Record) -> bool:
        cells = self._over_numbers(record.cells)
        if len(record.cells) != self.width or record.is_comment or any(map(is_word, cells)):
            return False
        return sum(map(is_value, cells)) >= min(2, len(cells))

    def _is_title(self, record: Record) -> bool:
        """Whether a line above a table without a header is prose rather than a damaged row."""
        words, values = sum(map(is_word, record.cells)), sum(map(is_value, record.cells))
        unlike_rows = not values or len(record.cells) != self.width
        return record.is_comment or (words > values and unlike_rows)

    def _is_caption(self, record: Record) -> bool:
        """Whether a line has names, units or a rule where the rows have values."""
        cells = self._over_numbers(record.cells)
        is_worded = any(map(is_word, cells)) or all(map(_NO_NAME.fullmatch, record.cells))
        return is_worded and not any(map(is_value, cells))

    def _over_numbers(self, cells: Sequence[str]) -> list[str]:
        return [cell for position, cell in enumerate(cells) if position in self._numeric]
