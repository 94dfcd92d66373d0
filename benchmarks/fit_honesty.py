"""Whether `symsweep fit` says what is true: its intervals, and its alarms about rows.

Every draw goes through `fit_table`, at a small budget.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

import engine
from benchmarks.fit_tables import (
    DEPENDENT,
    FORMS,
    INDEPENDENT,
    WITH_AN_ODD_ROW,
    WITHOUT_AN_ODD_ROW,
    Draw,
    Form,
    Table,
)
from benchmarks.printing import markdown, put_in_docs
from sweep.fitting import Effort, Searches, TableFit, Task, fit_table
from sweep.fitting.cautions import cautions

# The rules were set on lower seeds.
_INTERVAL_SEEDS = range(30_000, 30_200)
_ALARM_SEEDS = range(40_000, 40_025)
_FAR_OFF_SEEDS = range(50_000, 50_050)
_INTERVAL_BUDGET = 4_000
_SHORT_FORMULAS = engine.Concise(max_length=15, pool_size=100)  # Long ones take most of the time.
_ALARM_BUDGET = 30_000
_FAR_OFF_BUDGET = 100_000
_SAME = 1e-5  # The share by which two numbers may differ and be one constant.
_NEAR_THE_LAW = 0.1  # An RMS distance, as a share of the law's standard deviation.


def fitted(
    draw: Draw, seed: int, settings: engine.Concise, budget: int, loss: str = "squared"
) -> TableFit:
    x, y = draw(np.random.default_rng(seed))
    x = x.reshape(len(y), -1)
    task = Task(x, y, tuple(f"x{column}" for column in range(x.shape[1])), "y", loss)
    searches = Searches(task, settings, Effort(budget, threads=1), seed)
    searches.width = 1  # As in a timed fit on one core. A small budget cannot feed more searches.
    return fit_table(searches)


def intervals_that_hold(form: Form, seeds: Sequence[int]) -> list[list[bool]]:
    """For each draw that gave the right form, whether each constant's interval held the truth."""
    fits = (fitted(form.draw, seed, _SHORT_FORMULAS, _INTERVAL_BUDGET, form.loss) for seed in seeds)
    return [held for fit in fits if (held := _held(form, fit)) is not None]


def _held(form: Form, fit: TableFit) -> list[bool] | None:
    """None for another form. A constant that was snapped, also to 0, and is not listed misses."""
    values = fit.chosen.formula.predict(form.x[:, None])
    nearest = least_squares(lambda own: form.law(form.x, *own) - values, form.constants, gtol=1e-14)
    listed = fit.chosen.constants
    matches = [[e for e in listed if np.isclose(e.value, own, _SAME, _SAME)] for own in nearest.x]
    if form.rewritten and not any(matches):
        return _held(form.rewritten, fit)
    is_in_the_family = np.abs(nearest.fun).max() < 1e-7 * np.ptp(values)
    has_other_constants = any(
        not (each.is_snapped or any(each in some for some in matches)) for each in listed
    )
    if not is_in_the_family or has_other_constants:
        return None
    return [
        any(each.low <= true <= each.high for each in some)
        for some, true in zip(matches, form.constants, strict=True)
    ]


class Answers(NamedTuple):
    """How many draws of a kind of table had each answer."""

    alarm: int  # That rows depend on each other.
    right: int  # The law, or a constant where there is none.
    wrong_without_alarm: int
    rows_called_far_off: int


def answers(table: Table, seeds: Sequence[int], budget: int = _ALARM_BUDGET) -> Answers:
    draws = []
    for seed in seeds:
        fit = fitted(table.draw, seed, engine.Concise(), budget)
        alarm = any(each.startswith("The rows are not independent") for each in cautions(fit))
        right = _is_right(table, fit)
        names_rows = len(fit.set_aside.y) + len(fit.pulling.y) > 0
        draws.append([alarm, right, not (alarm or right), names_rows])
    return Answers(*np.sum(draws, axis=0).tolist())


def _is_right(table: Table, fit: TableFit) -> bool:
    if table.law is None:
        return not fit.chosen.formula.used_inputs
    law = table.law(fit.task.x)
    distance = np.sqrt(np.mean(np.square(fit.chosen.formula.predict(fit.task.x) - law)))
    return bool(distance < _NEAR_THE_LAW * law.std())


def measure_intervals() -> None:
    rows = []
    for name, form in FORMS.items():
        held = intervals_that_hold(form, _INTERVAL_SEEDS)
        shares = ", ".join(f"{np.mean(each):.1%}" for each in zip(*held, strict=True))
        rows.append([name, f"{len(held)} of {len(_INTERVAL_SEEDS)}", shares or "not measured"])
    header = ["law", "right form", "each constant's interval held the truth"]
    put_in_docs("fit-accuracy.md", "intervals", markdown(header, rows))


def measure_alarms() -> None:
    rows = [
        [kind, name, *answers(table, _ALARM_SEEDS)]
        for kind, tables in (("dependent", DEPENDENT), ("independent", INDEPENDENT))
        for name, table in tables.items()
    ]
    header = ["rows", "table", "alarm", "right answer", "neither", "a row called far off"]
    put_in_docs("fit-accuracy.md", "alarms", markdown(header, rows))


def measure_far_rows() -> None:
    rows = []
    for kind, tables in ("one", WITH_AN_ODD_ROW), ("none", WITHOUT_AN_ODD_ROW):
        for name, table in tables.items():
            found = answers(table, _FAR_OFF_SEEDS, _FAR_OFF_BUDGET)
            rows.append([kind, name, found.rows_called_far_off, found.right])
    header = ["odd rows", "table", "a row called far off", "right answer"]
    put_in_docs("fit-accuracy.md", "far-off", markdown(header, rows))


if __name__ == "__main__":
    measure_intervals()
    measure_alarms()
    measure_far_rows()
