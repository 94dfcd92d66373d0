"""What `symsweep fit` prints."""

import math

from rich.console import Console

from sweep.cli.terminal import print_table
from sweep.fitting import TableFit
from sweep.fitting.cautions import cautions
from sweep.fitting.intervals import Estimate
from sweep.fitting.validation import Errors
from sweep.formula import r2_text
from sweep.text.phrases import count, listed, printable

_SHORT = 30  # Nodes.
_OF_THE_FORM = "They assume this form, with no term but those that are shown or listed."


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
        say("Constants, with standard errors and 95% intervals from a fit with nothing snapped:")
        say(*(f"  {_constant_text(constant)}" for constant in fit.chosen.constants))
        say(*([_OF_THE_FORM] if formula.used_inputs else []), "")
    rows = [
        ["*" if each is fit.chosen else "", str(each.size), *_cells(each.errors), str(each.formula)]
        for each in fit.front
    ]
    header = ["", "size", *figures, "formula"]
    title = f"The best formula of each size, on {_fitted_rows(fit)} (* is chosen):"
    print_table(console, header, rows, title)


def _remarks(fit: TableFit) -> list[str]:
    chosen = fit.chosen
    fitted = f"It has {count(chosen.size, 'node')}, and was fitted to {len(fit.task.y):,} rows."
    if fit.task.copies:
        fitted += f" Another {fit.task.copies:,} are copies of these, and count in no figure."
    if chosen.is_exact and chosen.size <= _SHORT:
        fitted += " It is exact up to rounding."
    elif chosen.is_exact:
        fitted += " It fits up to rounding, which an approximation of this length can do too."
    remarks = [fitted]
    if not chosen.formula.used_inputs:
        remarks.append("No formula that was found explains the target by more than luck would.")
    if fit.task.sigma is not None:
        remarks.append(f"χ² for each degree of freedom is {chosen.chi_square:.3g}.")
    return remarks + cautions(fit)


def _error_rows(fit: TableFit) -> list[list[str]]:
    rows = [[f"this formula, on {_fitted_rows(fit)}", *_cells(fit.chosen.errors)]]
    if (whole := fit.validation) is None:
        return rows
    parts = {
        "  without the rows that are far off": whole.without_outliers,
        "  without the first and the last run": whole.without_ends,
    }
    for name, model in ("the search", "search"), ("a linear model", "linear"):
        for label, part in (
            {f"{name}, cross-validated in {whole.folds} folds": whole} | parts
        ).items():
            if part:
                rows.append([label, *_cells(getattr(part, model))])
    return rows


def _fitted_rows(fit: TableFit) -> str:
    return "the fitted rows" if len(fit.set_aside.y) else "all rows"


def _cells(errors: Errors) -> list[str]:
    return ["not finite" if errors.rms is None else f"{errors.rms:.3g}", r2_text(errors.nmse)]


def _constant_text(constant: Estimate) -> str:
    error = constant.standard_error
    shown = f"{_label(constant)}{constant.value:.6g}"
    if not error < math.inf:
        return f"{shown}, which the rows do not determine"
    free = constant.value if constant.unsnapped is None else constant.unsnapped
    middle, low, high = (_up_to(each, error) for each in (free, constant.low, constant.high))
    fitted = f"{middle} ± {_up_to(error, error)} ({low} to {high})"
    if constant.is_snapped:
        return f"{shown}, snapped from {fitted}"
    value = _up_to(constant.value, error)
    return _label(constant) + (fitted if value == middle else f"{value}, which moves to {fitted}")


def _label(constant: Estimate) -> str:
    """For numbers that a reader would not find in the formula by their value."""
    inputs = listed(list(constant.inputs)) if constant.inputs else ""
    if constant.is_exponent:
        return f"the exponent on {inputs}: "
    if constant.value == 0:
        return f"a phase for {inputs}: " if inputs else "an offset: "
    return f"the factor on {inputs}: " if constant.value == 1 and inputs else ""


def _up_to(value: float, error: float) -> str:
    """The value, ending at the second digit of its error."""
    if not (value and error and math.isfinite(value)):
        return f"{value:.6g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return f"{value:#.{min(max(digits, 2), 17)}g}".rstrip(".")
