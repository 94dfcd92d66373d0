"""A column of text cells, and what is asked of all of them at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from sweep.data.datafile.cells import is_missing

Mask = NDArray[np.bool_]


class Texts:
    """It looks at one cell after another. `bulk.ArrowTexts` gives the same answers faster."""

    def __init__(self, cells: Sequence[str] | NDArray[Any]) -> None:
        self._cells: Any = np.asarray(cells, np.dtypes.StringDType)

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, row: int) -> str:
        return self.take(np.array([row % len(self)]))[0]

    def tolist(self) -> list[str]:
        return list(self._cells.tolist())

    def take(self, rows: NDArray[np.intp]) -> list[str]:
        return list(self._cells.take(rows).tolist())

    @cached_property
    def missing(self) -> Mask:
        return np.fromiter(map(is_missing, self.tolist()), bool)

    def count(self, cell: str) -> int:
        return int((self._cells == cell).sum())

    def containing(self, mark: str) -> Mask:
        return np.strings.find(self._cells, mark) >= 0

    def plain_numbers(self, mark: str, rows: range) -> Floats:
        """Those that can be read in bulk, with NaN for each cell that is left to `number`."""
        return np.full(len(rows), np.nan)
