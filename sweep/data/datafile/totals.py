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
# One column is proof enough if its sum is this many times its largest value, which the end of a
# doubling series is not, and if the decimals fix the sum to this share.
_TOWERING = 3
_SHARP = 0.05


def check_labels(sheet: Sheet) -> None:
    """Refuse a closing row that calls itself a total or a mean."""
    for column in sheet.columns:
        closing = list(takewhile(_SUMMARY.fullmatch, column[:-10:-1]))
        for row, label in enumerate(reversed(closing), sheet.size - len(closing)):
            if _TOTAL.fullmatch(label) and (column == label).sum() == 1:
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
    chance = 1.0
    for column in columns:
        above = column[:row][~np.isnan(column[:row])]
        if len(above) < _FEWEST_SUMMED:
            return False
        with np.errstate(all="ignore"):
            cell = _ClosingCell(float(column[row]), above)
            if cell.is_towering_sum:
                return True
            chance *= cell.chance
    return chance < _MOST_CHANCE


class _ClosingCell:
    """A number beside the sum and the mean of those above it."""

    def __init__(self, value: float, above: Floats) -> None:
        self._value, self._above = value, above
        step = min(map(_last_digit, above[above != 0][-_SAMPLE_SIZE:].tolist()), default=0.0)
        own_error = max(min(_last_digit(value), step) / 2, _SAVED_PRECISION * abs(value))
        # The numbers may have been summed before they were rounded.
        self._sum_error = own_error + step * math.sqrt(len(above))
        self._mean_error = own_error + step / math.sqrt(len(above))
        self._is_sum = abs(value - above.sum()) <= self._sum_error
        self._is_mean = abs(value - above.mean()) <= self._mean_error

    @property
    def is_towering_sum(self) -> bool:
        least = max(_TOWERING * np.abs(self._above).max(), self._sum_error / _SHARP)
        return bool(self._is_sum and abs(self._value) > least)

    @property
    def chance(self) -> float:
        """That a measurement comes so near its sum or its mean. Infinite if it is neither."""
        if not (self._is_sum or self._is_mean):
            return math.inf
        error = self._mean_error if self._is_mean else self._sum_error
        low, high = self._above.min(), self._above.max()
        # A designed experiment may well end with its centre point, a doubling or a repetition.
        designed = (low + high) / 2, 2 * self._above[-1]
        if any(abs(self._value - each) <= error for each in designed) or self._value in self._above:
            return 1.0
        return float(np.fmin(1.0, error / self._above.std()))


def _last_digit(value: float) -> float:
    """The worth of the last digit that is needed to write the value."""
    exponent = Decimal(repr(value)).normalize().as_tuple().exponent
    return 10.0 ** int(exponent) if value else math.inf
