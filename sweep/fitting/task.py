"""What is to be fitted: the table, the loss, and the functions that a formula may have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import engine
from sweep.data.dataset import check_target_size
from sweep.errors import InputError

FEWEST_ROWS = 5
LOSSES = "squared", "relative"
_WIDEST_WEIGHTS = 1e100
_ARITHMETIC = {"+", "-", "*", "/"}
_OTHER_NAMES = {"^": "**", "pow": "**", "ln": "log", "add": "+", "sub": "-", "mul": "*", "div": "/"}


@dataclass(frozen=True, eq=False)
class Task:
    """A table with its loss."""

    x: engine.Floats
    y: engine.Floats
    inputs: tuple[str, ...]
    target: str
    loss: str = "squared"
    sigma: engine.Floats | None = None  # The target's error bars.
    copies: int = 0  # How many further rows the table had, which were copies of these.

    def __post_init__(self) -> None:
        if self.loss not in LOSSES:
            hint = engine.suggestion(self.loss, LOSSES)
            raise InputError(f"the loss cannot be {self.loss!r}. {hint}")
        check_target_size(self.y, repr(self.target))
        for name, largest in zip(self.inputs, np.abs(self.x).max(axis=0), strict=True):
            if largest > 1e100:
                raise InputError(f"{name!r} is of size {largest:.0e}. Rescale it to below 1e100.")
        if self.sigma is not None and self.loss == "relative":
            raise InputError("error bars and the relative loss both weigh the rows. Choose one.")
        if self.sigma is not None and (bad := np.count_nonzero(~(self.sigma > 0))):
            raise InputError(
                f"error bars must be above 0, and {bad:,} of {len(self.y):,} are not. "
                "Give those rows their true uncertainty, or remove them."
            )
        if self.loss == "relative" and (zeros := np.count_nonzero(self.y == 0)):
            raise InputError(
                f"{self.target!r} is 0 in {zeros:,} of {len(self.y):,} rows, where no relative "
                "error exists. Use the squared loss, or error bars."
            )
        if not 0 < self.weights.max() <= _WIDEST_WEIGHTS * self.weights.min() < np.inf:
            raise InputError(
                "some rows would weigh over 1e100 times as much as others. Remove them."
            )

    def without_copies(self) -> "Task":
        kept = engine.distinct_rows(self.x, self.y, self.weights)
        if len(kept) == len(self.y):
            return self
        sigma = None if self.sigma is None else self.sigma[kept]
        copies = len(self.y) - len(kept)
        return replace(self, x=self.x[kept], y=self.y[kept], sigma=sigma, copies=copies)

    @property
    def is_weighted(self) -> bool:
        return self.sigma is not None or self.loss == "relative"

    @cached_property
    def weights(self) -> engine.Floats:
        """What each residual is multiplied by before it is squared."""
        with np.errstate(over="ignore"):
            if self.sigma is not None:
                return 1 / self.sigma
            return 1 / np.abs(self.y) if self.loss == "relative" else np.ones(len(self.y))

    @property
    def error_name(self) -> str:
        if self.sigma is not None:
            return "RMS error in error bars"
        return "RMS relative error" if self.loss == "relative" else "RMS error"


def settings_with(functions: str | Sequence[str] | None) -> engine.Concise:
    """From a function set as people type it. One that names no operator has + - * / too."""
    if functions is None:
        return engine.Concise()
    typed = (
        re.findall(r"\*\*|\w+|[^\s,;'\"\[\]]", functions)
        if isinstance(functions, str)
        else functions
    )
    names = {_OTHER_NAMES.get(str(name).lower(), str(name).lower()) for name in typed}
    if not names & _ARITHMETIC:
        names |= _ARITHMETIC
    try:
        return engine.Concise(functions=tuple(sorted(names)))
    except engine.SettingError as error:
        raise InputError(f"{error} The functions are {' '.join(engine.FUNCTIONS)}.") from None
