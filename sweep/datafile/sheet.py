"""A file's columns as they are written, before any is chosen or read as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A column of text is one string with this between its cells, at a quarter of the memory of a list.
CELL_BREAK = "\0"


@dataclass(frozen=True)
class Sheet:
    name: str
    labels: Sequence[str]
    """One for each column; empty where the file gives none."""
    columns: Sequence[Floats | str]
    size: int
    lines: Sequence[int] | None = None
    """In a text file, the line on which each row begins."""
    separator: str = ""

    def place(self, row: int) -> str:
        """The beginning of a message about a row."""
        if self.lines is None:
            return f"{self.name}, row {row} (counting from 0)"
        return f"{self.name}, line {self.lines[row]}"
