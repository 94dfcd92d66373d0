"""What `symsweep fit` prints."""

import math

from rich.console import Console

import engine
from sweep.cli.terminal import print_table
from sweep.fitting import TableFit
from sweep.fitting.validation import Errors
from sweep.formula import r2_text
from sweep.text.phrases import count, printable

_SHORT = 30  # Nodes.
_CLEARLY = 1.1  # A ratio of RMS errors.


def print_fit(console: Console, fit: TableFit) -> None:
    def say(*lines: str) -> None:
        for line in lines:
            console.print(printable(line), soft_wrap=True)

    formula = fit.chosen.formula
    figures = fit.task.error_name, "unweighted R²" if fit.task.is_weighted else "R²"
    if fit.was_stopped:
        say("Interrupted. This is the best formula so far.", "")
    console.print(printable(f"{formula.target_text()} = {formula}"), style="bold", soft_wrap=True)
    say("", *_remarks(fit), "")
    print_table(console, ["", *figures], _error_rows(fit))
    if fit.chosen.constants and (not fit.chosen.is_exact or fit.task.sigma is not None):
        say("Constants in the order of the formula, with standard errors:")
        say(*(f"  {_constant_text(constant)}" for constant in fit.chosen.constants), "")
    rows = [
        ["*" if each is fit.chosen else "", str(each.size), *_cells(each.errors), str(each.formula)]
        for each in fit.front
    ]
    header = ["", "size", *figures, "formula"]
    print_table(console, header, rows, "The best formula of each size, on all rows (* is chosen):")


def _remarks(fit: TableFit) -> list[str]:
    chosen = fit.chosen
    fitted = f"It has {count(chosen.size, 'node')}, and was fitted to {len(fit.task.y):,} rows."
    if fit.task.copies:
        fitted += f" The other {fit.task.copies:,} are copies of these, and count in no figure."
    if chosen.is_exact and chosen.size <= _SHORT:
        fitted += " It is exact up to rounding."
    elif chosen.is_exact:
        fitted += " It fits up to rounding, which an approximation of this length can do too."
    remarks = [fitted]
    if not chosen.formula.used_inputs:
        remarks.append("No formula that was found explains the target by more than luck would.")
    if fit.task.sigma is not None:
        remarks.append(f"χ² for each degree of freedom is {chosen.chi_square:.3g}.")
    if fit.may_blow_up:
        remarks.append(
            "It has a pole or grows very fast between or just beyond the rows. No formula without "
            "that came close to its error."
        )
    for row in fit.outliers:
        task = fit.task
        used = chosen.formula.used_inputs or range(min(len(task.inputs), 3))
        place = ", ".join(f"{task.inputs[column]} = {task.x[row, column]:.6g}" for column in used)
        remarks.append(
            f"The row with {place} and {task.target} = {task.y[row]:.6g} is far off, and pulls at "
            "the fit. If it is a mistake, remove it and fit again."
        )
    return remarks + _doubts(fit)


def _doubts(fit: TableFit) -> list[str]:
    """What cross-validation holds against the formula."""
    if fit.validation is None or fit.chosen.is_exact:
        return []
    search, linear = fit.validation.search, fit.validation.linear
    if linear.rms is not None and (search.rms is None or search.rms > _CLEARLY * linear.rms):
        return ["On rows that they had not seen, a linear model did better than the search."]
    explains_nothing = search.r2 is None or search.r2 <= 0
    if explains_nothing and fit.chosen.formula.used_inputs and not fit.task.is_weighted:
        return ["On rows that it had not seen, the search did no better than a constant."]
    return []


def _error_rows(fit: TableFit) -> list[list[str]]:
    rows = [["this formula, on all rows", *_cells(fit.chosen.errors)]]
    if validation := fit.validation:
        folds = f"cross-validated in {validation.folds} folds"
        rows.append([f"the search, {folds}", *_cells(validation.search)])
        rows.append([f"a linear model, {folds}", *_cells(validation.linear)])
    return rows


def _cells(errors: Errors) -> list[str]:
    return ["not finite" if errors.rms is None else f"{errors.rms:.3g}", r2_text(errors.nmse)]


def _constant_text(constant: engine.Constant) -> str:
    if constant.unsnapped is None:
        return _with_error(constant.value, constant.standard_error)
    fitted = _with_error(constant.unsnapped, constant.standard_error)
    return f"{constant.value:.6g}, snapped from {fitted}"


def _with_error(value: float, error: float) -> str:
    """The error has two digits, and the value ends where the error does."""
    if not error < math.inf:
        return f"{value:.6g}, which the rows do not determine"
    if not (value and error):
        return f"{value:.6g} ± {error:.2g}"
    digits = math.floor(math.log10(value)) - math.floor(math.log10(error)) + 2
    return f"{value:#.{min(max(digits, 2), 17)}g} ± {error:#.2g}".replace(". ", " ").rstrip(".")
