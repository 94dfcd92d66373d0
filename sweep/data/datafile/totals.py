"""A spreadsheet's closing rows of totals, which would pass for measurements, and huge ones."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from sweep.data.datafile.sheet import Sheet
from sweep.data.datafile.texts import Texts
from sweep.errors import InputError

_TOTAL = re.compile(
    r"(?i)((grand )?totals?|totale|totaal|gesamt\w*|sum|summe|somme|suma|mean|average)( ?\(.*\))?:?"
)
_SUMMARY = re.compile(_TOTAL.pattern + r"|s\.?d\.?|st\w*\.? ?dev.*|std|sem?|median|min|max|n|count")

_CLOSING_ROWS = 5  # A sum may be followed by a mean, a standard deviation and so on.
_FEWEST_SUMMED = 4
_SAVED_PRECISION = 1e-9  # A spreadsheet saves ten digits as CSV.
_SAMPLE_SIZE = 50  # Cells, which tell a column's decimals.
_MOST_CHANCE = 1e-3  # That a measurement is the sum or the mean in every column.
_FINEST_CHANCE = 1e-6  # That is proof in one column, even of a row that may be planned.
_MOST_LEVELS = 4  # Of a designed input, whose centre has more digits than they have.
# One column is proof enough if its sum is this many times its largest value, which the end of a
# doubling series is not, and if the decimals fix the sum to this share.
_TOWERING = 3
_SHARP = 0.05


def check_labels(sheet: Sheet, columns: Sequence[Texts]) -> None:
    """Refuse a closing row that calls itself a total or a mean."""
    last = np.arange(sheet.size)[:-10:-1]
    for column in columns:
        closing = list(takewhile(_SUMMARY.fullmatch, column.take(last)))
        for row, label in enumerate(reversed(closing), sheet.size - len(closing)):
            if _TOTAL.fullmatch(label) and column.count(label) == 1:
                raise InputError(
                    f"{sheet.place(row)}: the row {label!r} seems to sum up the others. Remove it "
                    "and any below it, or give it another label if it is a measurement."
                )


def check_numbers(sheet: Sheet, columns: Sequence[Floats], rows: NDArray[np.int64]) -> None:
    """Refuse the last of `rows` if they hold the sums or the means of these columns."""
    for row in rows[-_CLOSING_ROWS:].tolist():
        if _sums_up(columns, row):
            raise InputError(
                f"{sheet.place(row)}: this row seems to sum up the others, since it holds their "
                "sum or their mean. Remove it and any below it, or move it to the top if it is a "
                "measurement."
            )


def _sums_up(columns: Sequence[Floats], row: int) -> bool:
    above = [column[:row][~np.isnan(column[:row])] for column in columns]
    if min(map(len, above)) < _FEWEST_SUMMED:
        return False
    with np.errstate(all="ignore"):
        cells = [_ClosingCell(float(c[row]), each) for c, each in zip(columns, above, strict=True)]
        if any(cell.is_towering_sum for cell in cells):
            return True
        if not all(cell.is_sum or cell.is_mean for cell in cells):
            return False
        if any(cell.is_computed_mean for cell in cells):
            return True
        # Under a law that is nearly linear, a row at the inputs' mean has the target's too. So the
        # columns' chances do not multiply, and count for nothing where the row may be planned.
        may_be_planned = any(cell.may_be_planned for cell in cells)
        return not may_be_planned and min(cell.chance for cell in cells) < _MOST_CHANCE


class _ClosingCell:
    """A number beside the sum and the mean of those above it."""

    def __init__(self, value: float, above: Floats) -> None:
        self._value, self._above = value, above
        self._step = step = min(
            map(_last_digit, above[above != 0][-_SAMPLE_SIZE:].tolist()), default=0.0
        )
        own_error = max(min(_last_digit(value), step) / 2, _SAVED_PRECISION * abs(value))
        # The numbers may have been summed before they were rounded.
        self._sum_error = own_error + step * math.sqrt(len(above))
        mean_error = own_error + step / math.sqrt(len(above))
        self.is_sum = abs(value - above.sum()) <= self._sum_error
        self.is_mean = abs(value - above.mean()) <= mean_error
        self._error = mean_error if self.is_mean else self._sum_error

    @property
    def is_towering_sum(self) -> bool:
        least = max(_TOWERING * np.abs(self._above).max(), self._sum_error / _SHARP)
        return bool(self.is_sum and abs(self._value) > least)

    @property
    def is_computed_mean(self) -> bool:
        """Whether it is the mean in more digits than a measurement would have or hit."""
        error = max(_last_digit(self._value) / 2, _SAVED_PRECISION * abs(self._value))
        is_fine = error < max(self._step / 10, _FINEST_CHANCE * self._above.std())
        is_new = self._value not in self._above and len(np.unique(self._above)) > _MOST_LEVELS
        return bool(is_fine and is_new and abs(self._value - self._above.mean()) <= error)

    @property
    def may_be_planned(self) -> bool:
        """An experiment may well end with its centre point, a doubling or a repetition."""
        planned = (self._above.min() + self._above.max()) / 2, 2 * self._above[-1]
        is_near = any(abs(self._value - each) <= self._error for each in planned)
        return is_near or self._value in self._above

    @property
    def chance(self) -> float:
        """That a measurement comes so near its sum or its mean."""
        return float(np.fmin(1.0, self._error / self._above.std()))


def _last_digit(value: float) -> float:
    """The worth of the last digit that is needed to write the value."""
    exponent = Decimal(repr(value)).normalize().as_tuple().exponent
    return 10.0 ** int(exponent) if value else math.inf
