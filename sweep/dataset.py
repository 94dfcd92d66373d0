"""A user's table as a problem: its rows split once into training, validation and test rows."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import engine
from sweep.datafile import Table
from sweep.errors import InputError

VALIDATION_SHARE = 0.25
_FEWEST = 2  # Rows in a part; an error cannot be normalised on fewer.


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows are in the order training, validation, test."""

    name: str
    inputs: tuple[str, ...]
    target: str
    x: engine.Floats
    y: engine.Floats
    rows: NDArray[np.int64]  # Positions among the data rows of their file.
    training: int
    validation: int
    read: str  # What was read, in a sentence.

    def problem(self, confirming: bool) -> engine.Problem:
        """Only confirmation sees the test rows, and it trains on all the others."""
        known = self.training + self.validation
        cut, end = (known, len(self.y)) if confirming else (self.training, known)
        return engine.Problem(
            self.name, self.x[:cut], self.y[:cut], self.x[cut:end], self.y[cut:end]
        )

    def parts(self) -> dict[str, int]:
        test = len(self.y) - self.training - self.validation
        return {"training": self.training, "validation": self.validation, "test": test}

    def definition(self) -> dict[str, Any]:
        """Equal for files that hold the same numbers, however they were saved."""
        numbers = hashlib.sha256(self.x.tobytes() + self.y.tobytes()).hexdigest()[:16]
        return {"inputs": self.inputs, "target": self.target, "rows": self.parts(), "data": numbers}


def split(name: str, table: Table, test: Table | float, seed: int) -> Dataset:
    """`test` is the test rows, or the share of `table` to set aside as such."""
    order = np.argsort(np.random.default_rng(seed).random(len(table.y)), kind="stable")
    held = 0 if isinstance(test, Table) else max(round(test * len(order)), _FEWEST)
    validation = max(round(VALIDATION_SHARE * (len(order) - held)), _FEWEST)
    training = max(len(order) - held - validation, 0)
    pieces = [(table, np.sort(rows)) for rows in np.split(order, [training, training + validation])]
    read = table.describe()
    if isinstance(test, Table):
        pieces[2] = test, np.arange(len(test.y))
        read += f" {test.describe()}"
    for part, (source, rows) in zip(("training", "validation", "test"), pieces, strict=True):
        if len(rows) < _FEWEST:
            raise InputError(f"too few {part} rows are left ({len(rows)}). Lower the test share.")
        _check_target(source.y[rows], f"{table.target!r} on the {len(rows):,} {part} rows")
    return Dataset(
        name,
        table.inputs,
        table.target,
        np.concatenate([source.x[rows] for source, rows in pieces]),
        np.concatenate([source.y[rows] for source, rows in pieces]),
        np.concatenate([source.rows[rows] for source, rows in pieces]),
        training,
        validation,
        read,
    )


def _check_target(y: engine.Floats, what: str) -> None:
    size = float(np.abs(y).max())
    if size and not 1e-100 <= size <= 1e100:
        raise InputError(f"{what} is of size {size:.0e}. Rescale it to within 1e-100 to 1e100.")
    if y.std() <= 1e-11 * abs(y.mean()):
        raise InputError(
            f"{what} is constant, to 11 digits, so no fit can be judged there. "
            "Add rows where it differs, subtract its offset, or change the seed."
        )
