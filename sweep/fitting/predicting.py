"""A finished fit's predictions for new rows, with their intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import engine
from sweep.data.labels import Labels
from sweep.errors import InputError
from sweep.fitting.band import Band
from sweep.fitting.outcome import TableFit
from sweep.fitting.task import Positions
from sweep.formula import portable
from sweep.formula.reading import read_plain
from sweep.formula.terms import used_inputs
from sweep.text.dates import cell_text
from sweep.text.phrases import listed

_MOST_NAMED = 20  # Experiments in one sentence.


class Predictions(NamedTuple):
    """They are NaN where an input is missing, or the formula is not defined."""

    values: engine.Floats
    low: engine.Floats
    high: engine.Floats
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Predictor:
    """All that predicting needs, which is also what fit.json holds."""

    expression: str  # Over the inputs, and then the constants that differ between experiments.
    inputs: tuple[str, ...]
    dates: tuple[str, ...]
    per: str | None  # The column that names each row's experiment.
    experiments: tuple[str, ...]
    differing: engine.Floats  # By experiment and constant.
    band: Band
    sigma: str | None  # The column of the error bars.

    @classmethod
    def of(cls, fit: TableFit) -> "Predictor":
        task, chosen = fit.task, fit.chosen
        per, levels = (task.per.name, task.per.levels) if task.per else (None, ())
        expression = chosen.formula.expression
        return cls(
            expression,
            task.inputs,
            task.dates,
            per,
            levels,
            chosen.differing,
            fit.band,
            task.sigma_name,
        )

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Predictor":
        if "intervals" not in record:
            raise InputError("this fit is from an older symsweep, and has no intervals. Fit again.")
        try:
            inputs = tuple(record["inputs"])
            per = record["per"] or {"column": None, "experiments": (), "differing": {}}
            by_constant = np.array(list(per["differing"].values()), float)
            return cls(
                expression=record["expression"],
                inputs=inputs,
                dates=tuple(record["dates"]),
                per=per["column"],
                experiments=tuple(per["experiments"]),
                differing=by_constant.reshape(len(by_constant), len(per["experiments"]) or 1).T,
                band=Band.from_record(record["intervals"], inputs),
                sigma=record["sigma"],
            )
        except (KeyError, TypeError, ValueError, IndexError):
            raise InputError("this fit.json is damaged. Fit again.") from None

    @property
    def used_inputs(self) -> list[int]:
        term = read_plain(self.expression, len(self.inputs) + self.differing.shape[1])
        used = {*used_inputs(term), *self.band.model.form.used_inputs}
        return sorted(column for column in used if column < len(self.inputs))

    @property
    def needs_labels(self) -> bool:
        """Whether the experiments differ, in a constant or in their noise."""
        return self.differing.size > 0 or len({*self.band.noise.by_experiment}) > 1

    def experiments_of(self, labels: Labels) -> Positions:
        """Each row's position among those that were fitted, or -1 if it names none."""
        if new := [repr(level) for level in labels.levels if level not in self.experiments]:
            fitted = listed([repr(each) for each in self.experiments[:_MOST_NAMED]])
            raise InputError(
                f"the fit has no constants for {labels.name} {new[0]}, only for {fitted}"
                f"{' and others' * (len(self.experiments) > _MOST_NAMED)}. Fit again with its rows."
            )
        return labels.codes_among(self.experiments)

    def values(self, x: engine.Floats, experiments: Positions) -> engine.Floats:
        columns = np.hstack([x, self.differing[experiments]])
        return portable.values(read_plain(self.expression, columns.shape[1]), columns)

    def predict(
        self, x: engine.Floats, experiments: Positions, bars: engine.Floats | None = None
    ) -> Predictions:
        """`bars` are the error bars that the new measurements will have."""
        is_complete = ~np.isnan(x[:, self.used_inputs]).any(axis=1) & (experiments >= 0)
        values = self.values(x, experiments)
        is_undefined = is_complete & ~np.isfinite(values)
        values[is_undefined | ~is_complete] = np.nan
        low, high, outside, is_new, is_open = self.band.at(values, x, experiments, bars)
        is_open &= np.isfinite(values)
        values[is_open] = np.nan
        lacks_a_bar = np.full(len(x), True) if bars is None else ~(bars > 0)

        def rows(chosen: Any) -> str:
            return f"{np.count_nonzero(chosen):,} of {len(x):,} rows"

        warnings = [
            f"In {rows(outside[:, at])}, {name} is beyond the fitted rows, which go from "
            f"{self._range(at)}. The formula may not hold there, and no interval covers that."
            for at, name in enumerate(self.inputs)
            if outside[:, at].any()
        ]
        others = {
            "the inputs are mixed as in no fitted row. The formula may not hold there": is_new,
            "the formula is not defined, so there is no prediction": is_undefined,
            "an input is missing, so there is no prediction": ~is_complete,
            "the fitted rows do not determine the value, so there is no prediction": is_open,
            f"no error bar is given{f' in {self.sigma!r}' if self.sigma else ''}, so the interval "
            "is for one like those of the fitted rows": lacks_a_bar & bool(self.band.per_bar),
        }
        warnings += [
            f"In {rows(chosen)}, {what}." for what, chosen in others.items() if chosen.any()
        ]
        return Predictions(values, low, high, warnings)

    def _range(self, column: int) -> str:
        low, high = self.band.lows[column], self.band.highs[column]
        is_date = self.inputs[column] in self.dates
        return " to ".join(cell_text(end, is_date, span=high - low) for end in (low, high))
