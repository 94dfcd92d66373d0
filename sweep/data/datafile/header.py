"""Where a table begins, under whatever titles and comments, and what its columns are called."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import filterfalse, takewhile

from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.cells import folded, is_value, is_word
from sweep.data.datafile.sheet import Record
from sweep.errors import InputError

SAMPLE_SIZE = 2_000  # The header and the first rows lie within this many lines.
ADVICE = "Give the line of the names as {header}, or say {no_header} to use positions."
_DOUBT = "{}, line {}: this may be the header or {}."
_NO_NAME = re.compile(r"[-=:+ ]*|\[.*\]|\(.*\)")  # Nothing, a rule or a unit.
_PREFIX = re.compile(r"^#+\s+(?!of\b)|^Data: ")
_MOST_CAPTIONS = 4  # Lines of units and the like between the header and the rows.
_UNIT = re.compile(r"([nµumchkM]?([msgAVWKLNJΩ]|Pa|Hz|bar|mol)|min|h|ml|°[CF]?|%)([/^²³].*)?")
_SENTENCE = re.compile(r"[A-Z][a-z]+ [a-z]{2,}(,? [A-Za-z]+)*|.* (vs|versus|against|and|then) .*")


def sure_rows(records: Sequence[Record]) -> list[Record]:
    """The records that are surely rows: those of the length that holds the most values."""
    by_length: defaultdict[int, list[Record]] = defaultdict(list)
    for record in records:
        if record.cells[1:] and not record.is_comment and any(map(is_value, record.cells)):
            by_length[len(record.cells)].append(record)
    return max(by_length.values(), key=_count_values, default=[])


def _count_values(rows: Sequence[Record]) -> int:
    return sum(is_value(cell) for row in rows for cell in row.cells)


def _are_row_labels(rows: Sequence[Record], header: Record) -> bool:
    """Whether the missing name is surely the first: R quotes its labels, and pandas indents."""
    labels = [row.cells[0] for row in rows]
    is_marked = rows[0].text.startswith('"') or header.text.startswith(" " * (len(labels[0]) + 1))
    if labels[0] in ("0", "1"):
        return is_marked and labels == [str(int(labels[0]) + n) for n in range(len(rows))]
    return is_marked and len(set(labels)) == len(labels) and all(map(is_word, labels))


class Head:
    """The first records of a file. `wanted` has the column names that the user gave."""

    def __init__(self, records: Sequence[Record], name: str, wanted: Collection[str]) -> None:
        self._records, self._name, self._wanted = records, name, wanted
        self._lines = {record.line for record in records}
        self.rows = sure_rows(records)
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
        named = list(filter(self._has_wanted_name, above))
        worded = named or list(filter(self._may_be_header, above))
        if not worded:
            return self._numbers_as_header(self.first_row(None))
        candidates = list(filterfalse(self._is_sentence, worded))
        if not candidates:
            raise Refusal(_DOUBT.format(self._name, worded[-1].line, "a title"), ADVICE)
        # A unit may be spelled like a name, as m is, but the units come below the names.
        if named and self._is_full(candidates[0]) and not candidates[0].is_comment:
            candidates[1:] = filterfalse(self._is_units, candidates[1:])
        if not named and not self._is_units(candidates[-1]):
            last = candidates[-1].line
            gaps = [row.line for row in above if self._is_apart(row) and row.line < last]
            candidates = [record for record in candidates if record.line > max(gaps, default=0)]
        header, *rivals = sorted(candidates, key=self._fit, reverse=True)
        may_be_units = self._is_units(header) and any(map(self._is_full, rivals)) and not named
        if may_be_units or (rivals and self._fit(rivals[0]) == self._fit(header)):
            lines = f"line {header.line} or {rivals[0].line}"
            raise Refusal(f"{self._name}: either {lines} may be the header.", ADVICE)
        return header

    def labels(self, header: Record) -> list[str]:
        """The names in a header, without a comment sign or a label such as "Data:" before them."""
        labels = [re.sub(r"\s*\n\s*", " ", cell) for cell in header.cells]
        if labels[0] not in self._wanted:
            labels[0] = _PREFIX.sub("", labels[0])
        if len(labels) == self.width + 1 and labels[0].endswith(":"):
            return labels[1:]
        # R and pandas may write no name above their row labels.
        is_short = len(labels) == self.width - 1 and not header.is_comment
        is_short = is_short and any(row.cells[-1] for row in self.rows)  # No trailing separator.
        if is_short and not self._is_apart(header) and _are_row_labels(self.rows, header):
            return ["", *labels]
        return labels

    def first_row(self, header: Record | None) -> Record:
        """The first record below the titles, or below the header and its units."""
        if header is None:
            return next(filterfalse(self._is_title, self._records), self.rows[0])
        below = [row for row in self._records if row.line > header.line and not row.is_comment]
        captions = list(takewhile(self._is_caption, below[:_MOST_CAPTIONS]))
        if len(below) == len(captions):
            raise Refusal(f"{self._name} has no rows below line {header.line}.", ADVICE)
        return below[len(captions)]

    def _numbers_as_header(self, first: Record) -> Record | None:
        """Numbers are names if the user says so, or in ",0,1,2", as pandas writes an array."""
        counts_up = first.cells[2:] and first.filled == list(map(str, range(len(first.filled))))
        if self._has_wanted_name(first) or (counts_up and not first.cells[0]):
            return first
        stands_out = list(filter(self._is_scale, self.rows)) == [first]
        if counts_up or stands_out or any(map(is_word, self._over_numbers(first.cells))):
            raise Refusal(_DOUBT.format(self._name, first.line, "a row"), ADVICE)
        return None

    def _has_wanted_name(self, record: Record) -> bool:
        if self._is_lone(record) or (record.is_comment and not self._is_full(record)):
            return False
        return not set(map(folded, self._wanted)).isdisjoint(map(folded, self.labels(record)))

    def _may_be_header(self, record: Record) -> bool:
        if record.is_comment or self._is_lone(record) or not self._count_names(record):
            return False
        # A line that stands apart is a title, unless it is as long as a row.
        is_full = len(self.labels(record)) in (self.width, len(self.rows[0].filled))
        return self._is_caption(record) and (is_full or not self._is_apart(record))

    def _is_lone(self, record: Record) -> bool:
        """One cell is a title, except in ",y", as pandas writes a series."""
        return len(record.filled) < 2 and (self.width != 2 or record.cells[1:] != record.filled)

    def _is_apart(self, record: Record) -> bool:
        return record.line + 1 not in self._lines

    def _is_full(self, record: Record) -> bool:
        return len(self.labels(record)) == self.width

    def _is_sentence(self, record: Record) -> bool:
        is_aside = record.is_comment or self._is_apart(record)
        return is_aside and bool(_SENTENCE.fullmatch(record.text.strip("# ")))

    def _is_units(self, record: Record) -> bool:
        cells = self._over_numbers(self.labels(record))
        cells = [cell for cell in cells if cell != "1" and not _NO_NAME.fullmatch(cell)]
        return 2 * len(list(filter(_UNIT.fullmatch, cells))) > len(cells)

    def _is_scale(self, record: Record) -> bool:
        """Whether a line has large whole numbers that rise, as years and wavelengths do."""
        cells = self._over_numbers(record.cells)
        whole = [int(cell) for cell in cells if re.fullmatch(r"[1-9]\d{2,3}", cell)]
        return len(whole) == len(cells) > 1 and whole == sorted(set(whole))

    def _fit(self, record: Record) -> tuple[bool, int, bool]:
        """Titles and units leave columns without a name, or have another length than the rows."""
        names = 0 if self._has_wanted_name(record) else self._count_names(record)
        return not record.is_comment, names, self._is_full(record)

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
        return record.is_comment or (words > values and unlike_rows and not record.has_error)

    def _is_caption(self, record: Record) -> bool:
        """Whether a line has names, units or a rule where the rows have values."""
        cells = self._over_numbers(record.cells)
        is_worded = any(map(is_word, cells)) or all(map(_NO_NAME.fullmatch, record.cells))
        if self._is_units(record):
            cells = [cell for cell in cells if cell != "1"]  # The unit of a ratio.
        return is_worded and not any(map(is_value, cells)) and not record.has_error

    def _over_numbers(self, cells: Sequence[str]) -> list[str]:
        return [cell for position, cell in enumerate(cells) if position in self._numeric]
