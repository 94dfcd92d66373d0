"""What is to be fitted: the table, the loss, and the functions that a formula may have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import engine
from sweep.data.dataset import check_target_size, group_rows
from sweep.errors import InputError

Positions = NDArray[np.int64]

FEWEST_ROWS = 5
LOSSES = "squared", "relative"
_WIDEST_WEIGHTS = 1e100
_PROPORTIONAL = 0.05  # The share of the weights' spread that rounded error bars leave unexplained.
_ARITHMETIC = {"+", "-", "*", "/"}
_OTHER_NAMES = {"^": "**", "ln": "log"} | {  # Such as "mul" for *, and "arctan" for atan.
    each.names.numpy if each.names else each.name: each.sign or each.name
    for each in engine.TABLE.values()
}


@dataclass(frozen=True, eq=False)
class Task:
    """A table with its loss."""

    x: engine.Floats
    y: engine.Floats
    inputs: tuple[str, ...]
    target: str
    loss: str = "squared"
    sigma: engine.Floats | None = None  # The target's error bars.
    sample_weight: engine.Floats | None = None  # What each squared error is multiplied by.
    copies: int = 0  # How many further rows the table had, which were copies of these.
    origins: Positions | None = None  # Of these rows in the table, if they are only some of it.

    def __post_init__(self) -> None:
        if self.origins is not None:  # The whole table has been checked.
            return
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
        """Copies of a row are no further evidence. They count once, but their weights add up."""
        bars = np.ones(len(self.y)) if self.sigma is None else self.sigma
        kept = engine.distinct_rows(self.x, self.y, bars)
        copies = len(self.y) - len(kept)
        shares = self.sample_weight
        if shares is not None:
            if copies:
                shares = np.asarray(np.bincount(group_rows(self.x), shares), float)
            shares = shares / shares.mean() if np.ptp(shares) else None
        return replace(self.take(kept), sample_weight=shares, copies=copies)

    def take(self, rows: Positions) -> "Task":
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            sigma=None if self.sigma is None else self.sigma[rows],
            sample_weight=None if self.sample_weight is None else self.sample_weight[rows],
            origins=self.positions[rows],
        )

    @property
    def positions(self) -> Positions:
        """Where each row stood in the table."""
        return np.arange(len(self.y)) if self.origins is None else self.origins

    @property
    def is_weighted(self) -> bool:
        return self.sigma is not None or self.loss == "relative" or self.sample_weight is not None

    @cached_property
    def weights(self) -> engine.Floats:
        """What each residual is multiplied by before it is squared."""
        weights = np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight**0.5
        with np.errstate(over="ignore"):
            if self.sigma is not None:
                return weights / self.sigma
            return weights / np.abs(self.y) if self.loss == "relative" else weights

    @cached_property
    def is_relative(self) -> bool:
        """Whether errors count as shares of the target, as under error bars of 10% of it too."""
        if self.loss == "relative":
            return True
        if not self.y.all():
            return False
        logs = np.log(self.weights)
        return bool(np.ptp(logs + np.log(np.abs(self.y))) < _PROPORTIONAL * np.ptp(logs))

    def weights_at(self, sizes: engine.Floats) -> engine.Floats:
        """The weights, with relative errors taken as shares of these sizes."""
        with np.errstate(over="ignore"):
            return self.weights * np.abs(self.y / sizes) if self.is_relative else self.weights

    @property
    def error_name(self) -> str:
        if self.sigma is not None:
            return "RMS error in error bars"
        return "RMS relative error" if self.loss == "relative" else "RMS error"


def judged_rows(rows: Positions) -> Positions:
    """A sample of as many as a search's scores rest on, in their order."""
    return np.sort(np.random.default_rng(0).permutation(rows)[: engine.Discovery.JUDGED_ROWS])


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
