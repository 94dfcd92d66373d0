"""What is to be fitted: the table, the loss, and the functions that a formula may have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import engine
from sweep.data.dataset import check_target_size, group_rows
from sweep.data.labels import Labels
from sweep.errors import InputError
from sweep.forms.descent import Sample
from sweep.text.dates import cell_text

Positions = NDArray[np.int64]

FEWEST_ROWS = 5
LOSSES = "squared", "relative", "robust", "poisson"
_MOST_EXPERIMENTS = 100
_MOST_CELLS = 2_000_000  # Rows times experiments. The intervals need a matrix of about that size.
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
    per: Labels | None = None  # Each row's experiment, if these have constants of their own.
    folds_by: Labels | None = None  # Rows with one label stay in one fold.
    dates: tuple[str, ...] = ()  # The columns that count days since 1970-01-01.
    sigma_name: str | None = None  # That of the error bars' column.
    loss_weights: engine.Floats | None = None  # The robust or Poisson loss's, from some formula.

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
        if self.sigma is not None and self.loss in ("relative", "poisson"):
            raise InputError(
                f"error bars and the {self.loss} loss both weigh the rows. Choose one."
            )
        if self.loss == "poisson" and (others := self.y[(self.y < 0) | (self.y % 1 != 0)]).size:
            raise InputError(
                f"the poisson loss is for counts, but {self.target!r} holds {others[0]:g}. Give it "
                "whole numbers from 0 on, before any division, or use another loss."
            )
        self._check_labels()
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

    def _check_labels(self) -> None:
        for labels in filter(None, (self.per, self.folds_by)):
            if len(labels.levels) < 2:
                raise InputError(f"{labels.name!r} has one value in all rows, so it parts none.")
        if self.folds_by and len(self.y) - np.bincount(self.folds_by.codes).max() < FEWEST_ROWS:
            raise InputError(
                f"without the commonest value of {self.folds_by.name!r}, under {FEWEST_ROWS} rows "
                "are left to search on. Draw the folds by another column."
            )
        if self.per is None:
            return
        name, count = self.per.name, len(self.per.levels)
        if count > _MOST_EXPERIMENTS or count * len(self.y) > _MOST_CELLS:
            raise InputError(
                f"{name!r} has {count:,} values in {len(self.y):,} rows. The limit is "
                f"{_MOST_EXPERIMENTS} experiments, and {_MOST_CELLS:,} for their number times "
                "the rows. Fit some at a time, or take a sample of the rows."
            )
        if len(self.y) < 2 * count:
            raise InputError(
                f"{name!r} has {count:,} values in {len(self.y):,} rows, which leaves too few "
                "rows for each to have constants of its own."
            )
        if self.folds_by and self.folds_by.keeps_together(self.per):
            raise InputError(
                f"folds by {self.folds_by.name!r} would hold out all rows of a value of {name!r}, "
                "whose constants would then be unknown. Draw the folds by another column."
            )

    def without_copies(self) -> "Task":
        """Copies of a row are no further evidence. They count once, but their weights add up."""
        bars = np.ones(len(self.y)) if self.sigma is None else self.sigma
        x = np.column_stack([self.x, self.experiments]) if self.per else self.x
        kept = engine.distinct_rows(x, self.y, bars)
        if self.loss == "poisson":  # Equal counts are common, and each is a measurement.
            kept = np.arange(len(self.y))
        copies = len(self.y) - len(kept)
        shares = self.sample_weight
        if shares is not None:
            if copies:
                shares = np.asarray(np.bincount(group_rows(x), shares), float)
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
            per=self.per and self.per.take(rows),
            folds_by=self.folds_by and self.folds_by.take(rows),
            loss_weights=None if self.loss_weights is None else self.loss_weights[rows],
        )

    @property
    def experiments(self) -> Positions:
        """Each row's. A plain table is one experiment."""
        return self.per.codes if self.per else np.zeros(len(self.y), np.int64)

    @property
    def experiment_count(self) -> int:
        return len(self.per.levels) if self.per else 1

    @property
    def sample(self) -> Sample:
        return Sample(self.x, self.y, self.weights, self.experiments)

    @property
    def positions(self) -> Positions:
        """Where each row stood in the table."""
        return np.arange(len(self.y)) if self.origins is None else self.origins

    @property
    def is_weighted(self) -> bool:
        return self.sigma is not None or self.loss != "squared" or self.sample_weight is not None

    @cached_property
    def weights(self) -> engine.Floats:
        """What each residual is multiplied by before it is squared."""
        return self.given_weights * (1 if self.loss_weights is None else self.loss_weights)

    @property
    def given_weights(self) -> engine.Floats:
        """Those that depend on no formula."""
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
        if not self.y.all() or self.loss != "squared":
            return False
        logs = np.log(self.weights)
        return bool(np.ptp(logs + np.log(np.abs(self.y))) < _PROPORTIONAL * np.ptp(logs))

    def weights_at(self, sizes: engine.Floats) -> engine.Floats:
        """The weights, with relative errors taken as shares of these sizes."""
        with np.errstate(over="ignore"):
            return self.weights * np.abs(self.y / sizes) if self.is_relative else self.weights

    @property
    def error_bars(self) -> engine.Floats | None:
        """The noise that the target has at least. That of a count is the root of its mean."""
        is_count = self.loss == "poisson" and self.loss_weights is not None
        return 1 / self.weights if is_count else self.sigma

    @property
    def error_name(self) -> str:
        if self.loss == "robust":
            return "robust RMS error"
        if self.loss == "poisson":
            return "RMS error in √count"
        if self.sigma is not None:
            return "RMS error in error bars"
        return "RMS relative error" if self.loss == "relative" else "RMS error"

    def value_text(self, name: str, value: float, digits: int = 6) -> str:
        """Such as "T = 301.5", for an input or the target."""
        column = self.y if name == self.target else self.x[:, self.inputs.index(name)]
        return f"{name} = {cell_text(value, name in self.dates, digits, float(np.ptp(column)))}"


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
