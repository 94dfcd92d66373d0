"""What `symsweep fit` prints. It fits a terminal of 80 columns."""

from collections.abc import Sequence

from rich.console import Console

from sweep.cli.fit_constants import constant_lines, experiment_tables
from sweep.cli.terminal import narrowed, print_table, say, say_whole
from sweep.fitting import FrontMember, TableFit
from sweep.fitting.cautions import POLE, cautions, suggestions
from sweep.fitting.partings import Parting
from sweep.fitting.validation import Errors
from sweep.formula import r2_text
from sweep.formula.dialects import ForReading, in_lines
from sweep.text.dates import cell_text
from sweep.text.phrases import count, figure, listed, printable

_WIDTH = 80
_SHORT = 30  # Nodes.
_LONG = 20  # Nodes. Beside such a formula, a far shorter one may be shown.
_NEARLY_ALL = 0.99  # The R² that the shorter one needs.
_FIGURES = 32  # Columns that a table of formulas needs for all but those and their marks.
_CLEARLY = 1.2  # A ratio of held-out errors that is worth stating.


class _Answer:
    """Prints the parts of one answer."""

    def __init__(self, console: Console, fit: TableFit) -> None:
        self._console = narrowed(console, _WIDTH)
        self._fit = fit

    def say(self, *paragraphs: str, lead: str = "") -> None:
        say(self._console, *paragraphs, lead=lead)

    def formula(self, text: str, style: str | None = None, indent: int = 4) -> None:
        lines = in_lines(printable(text), self._console.width, indent)
        say_whole(self._console, *lines, style=style)

    def text_of(self, member: FrontMember) -> str:
        return member.formula.write(ForReading(member.formula.inputs, self._fit.task.dates))

    def errors(self) -> None:
        task = self._fit.task
        header = ["", task.error_name, "unweighted R²" if task.is_weighted else "R²"]
        print_table(self._console, header, _error_rows(self._fit), gap=False)

    def constants(self) -> None:
        fit = self._fit
        chosen, form = fit.chosen, fit.chosen.model.form
        self.say("", "Constants, with standard errors and 95% intervals:")
        notation = ForReading([*form.inputs, *form.constants], fit.task.dates)
        self.formula(f"  {chosen.formula.target_text()} = {notation.write(form.named_term())}")
        self.say(*constant_lines(fit), lead="  ")
        for header, rows in experiment_tables(fit, self._console.width):
            self.say("")
            print_table(self._console, header, rows, gap=False)
        self.say(*_notes_on_constants(fit))

    def formulas(self, members: Sequence[FrontMember], marks: Sequence[str]) -> None:
        width = max(self._console.width - _FIGURES - max(2, *map(len, marks)), 20)
        rows = [
            [
                mark,
                str(each.size),
                _rms_text(each.errors),
                _rms_text(each.held_out),
                "\n".join(in_lines(printable(self.text_of(each)), width, indent=2)),
            ]
            for each, mark in zip(members, marks, strict=True)
        ]
        print_table(self._console, ["", "size", "error", "held out", "formula"], rows, gap=False)

    def front(self) -> None:
        fit = self._fit
        self.say("", f"The best formula of each size, with its {fit.task.error_name}:")
        self.formulas(fit.front, ["*" if each is fit.chosen else "" for each in fit.front])
        self.say(_why_chosen(fit), lead="* ")

    def far_shorter(self) -> None:
        """With little noise, a long formula follows slight flaws of a law that a reader knows."""
        fit = self._fit
        if fit.chosen is not fit.preferred or fit.chosen.size < _LONG or fit.chosen.is_exact:
            return
        short = [each for each in fit.front if 2 * each.size <= fit.chosen.size]
        close = [each for each in short if (each.errors.r2 or 0) >= _NEARLY_ALL]
        if shown := next((it for it in close if it.errors.loss < 2 * close[-1].errors.loss), None):
            self.say(
                "",
                f"--pick {shown.size} takes a far shorter formula, whose {fit.task.error_name} "
                f"is {_rms_text(shown.errors)}:",
            )
            self.formula(f"  {self.text_of(shown)}")

    def rivals(self, details: bool) -> None:
        fit = self._fit
        names = [f"r{place}" for place in range(1, len(fit.rivals) + 1)]
        marks = [
            f"{name} (!)" if rival.may_blow_up else name
            for name, rival in zip(names, fit.rivals, strict=True)
        ]
        self.say("", "Rivals, which these rows cannot tell from the chosen formula:")
        if details:
            self.formulas(fit.rivals, marks)
        else:
            for mark, rival in zip(marks, fit.rivals, strict=True):
                self.formula(f"  {mark}: {self.text_of(rival)}", indent=8)
        if any(rival.may_blow_up for rival in fit.rivals):
            self.say(POLE, lead="  (!) ")
        if details:
            self.say("To tell them from it, measure where they part:")
            for name, parting in zip(names, fit.partings, strict=True):
                self.say(_parting_text(fit, parting), lead=f"  {name}: ")


def print_fit(
    console: Console, fit: TableFit, left_out_labels: Sequence[str], details: bool
) -> None:
    """The formula, how far to trust it, and its rivals. With `details`, all else too.

    `left_out_labels` are columns of text that might sort the rows into experiments.
    """
    answer = _Answer(console, fit)
    if fit.was_stopped:
        answer.say("Interrupted. This is the best formula so far.", "")
    answer.formula(f"{fit.chosen.formula.target_text()} = {answer.text_of(fit.chosen)}", "bold")
    answer.say("", *_remarks(fit), *cautions(fit), *suggestions(fit, left_out_labels))
    rivals_say_it = fit.rivals and fit.chosen is fit.preferred
    if not (details or rivals_say_it) and (doubt := _doubt_of_the_choice(fit)):
        answer.say(doubt)  # The details have it below the front.
    answer.say("")
    answer.errors()

    left_out = []
    are_asked_for = fit.knowledge.form is not None or fit.task.per is not None
    has_errors = are_asked_for or not fit.chosen.is_exact or fit.task.sigma is not None
    if fit.chosen.constants and has_errors:
        if details or are_asked_for:
            answer.constants()
        else:
            left_out.append("the constants")
    if not fit.knowledge.is_complete:
        if details:
            answer.front()
        else:
            answer.far_shorter()
        left_out.append("other sizes")
    if fit.rivals:
        answer.rivals(details)
        left_out.append("where to measure next")
    if left_out and not details:
        answer.say("", f"For {listed(left_out)}, add --details.")


def _remarks(fit: TableFit) -> list[str]:
    chosen, task = fit.chosen, fit.task
    fitted = f"It has {count(chosen.size, 'node')}, and was fitted to {len(task.y):,} rows."
    if task.copies:
        fitted += f" Another {task.copies:,} are copies of these, and count in no figure."
    if chosen.is_exact and (chosen.size <= _SHORT or fit.knowledge.is_complete):
        fitted += " It is exact up to rounding."
    elif chosen.is_exact:
        fitted += " It fits up to rounding, which an approximation of this length can do too."
    remarks = [fitted]
    if task.per:
        remarks.append(_of_experiments(chosen, task.per.name, len(task.per.levels)))
    if not (chosen.used_inputs or chosen.model.differing or chosen is not fit.preferred):
        remarks.append("No formula that was found explains the target by more than luck would.")
    if task.error_bars is not None:
        remarks.append(f"χ² for each degree of freedom is {chosen.chi_square:.3g}.")
    if fit.rivals:
        fit_too = "fits" if len(fit.rivals) == 1 else "fit"
        remarks.append(f"{count(len(fit.rivals), 'other form')} {fit_too} as well: see the rivals.")
    return remarks


def _of_experiments(chosen: FrontMember, column: str, experiments: int) -> str:
    names = chosen.model.form.constants
    differing = [name for at, name in enumerate(names) if at in chosen.model.differing]
    shared = [name for name in names if name not in differing]
    values = f"The {experiments} values of {column}"
    if not differing:
        return f"{values} share all constants: the rows show no difference between them."
    sharing = f"share {listed(shared)}, and " if shared else ""
    return f"{values} {sharing}differ in {listed(differing)}."


def _notes_on_constants(fit: TableFit) -> list[str]:
    if not fit.knowledge.is_complete:
        return ["They assume this form, with no term but those that it shows."]
    if any(each.is_widened for each in fit.chosen.constants):
        return [
            "The standard errors are those of least squares. The noise is uneven, or the rows "
            "depend on each other, so quote the intervals, which allow for that."
        ]
    return []


def _error_rows(fit: TableFit) -> list[list[str]]:
    rows = "the fitted rows" if len(fit.set_aside.y) else "all rows"
    named = {f"this formula, on {rows}": fit.chosen.errors}
    for place, errors in enumerate(fit.guesses, 1):
        named[f"your guess{f' {place}' * (len(fit.guesses) > 1)}, on {rows}"] = errors
    table = [[label, *_cells(errors)] for label, errors in named.items()]
    if (whole := fit.validation) is None:
        return table
    parts = {
        "  without the rows that are far off": whole.without_outliers,
        "  without the first and the last run": whole.without_ends,
    }
    search = "this form" if fit.knowledge.is_complete else "the search"
    for name, model in (search, "search"), ("a linear model", "linear"):
        for label, part in ({f"{name}, held out in {whole.folds} folds": whole} | parts).items():
            if part:
                table.append([label, *_cells(getattr(part, model))])
    return table


def _doubt_of_the_choice(fit: TableFit) -> str | None:
    """Why this formula was taken, unless its error decided that."""
    if fit.chosen is not fit.preferred:
        return f"You picked it. The search chose the formula of size {fit.preferred.size}."
    gain = _gain_on_smaller(fit)
    if gain is None or gain > 1 or fit.chosen.is_exact:
        return None
    smaller = (each for each in fit.front if each.size < fit.chosen.size)
    if min(each.errors.loss for each in smaller) > _CLEARLY * fit.chosen.errors.loss:
        return "A smaller one predicts held-out rows as well. This one fits all rows more closely."
    return (
        "A smaller one fits as well. This one's parts are more usual in laws, or it behaves "
        "better beyond the rows."
    )


def _gain_on_smaller(fit: TableFit) -> float | None:
    """How many times as much the best of the smaller formulas errs, if there is one."""
    chosen = fit.chosen
    smaller = min((each.held_out.loss for each in fit.front if each.size < chosen.size), default=0)
    if not smaller:
        return None
    return smaller / chosen.held_out.loss if chosen.held_out.loss else 0


def _why_chosen(fit: TableFit) -> str:
    if doubt := _doubt_of_the_choice(fit):
        return doubt
    if fit.chosen.is_exact:
        return "Chosen as the shortest that fits up to rounding."
    has_larger = fit.front[-1] is not fit.chosen
    larger = "larger ones gain too little" if has_larger else "larger ones gain nothing"
    if (gain := _gain_on_smaller(fit)) is None:
        return f"Chosen since {larger}."
    if not _CLEARLY < gain < float("inf"):
        return f"Chosen since its lower error is worth its length; {larger}."
    return f"Chosen since smaller ones err {figure(gain, 2)} times as much; {larger}."


def _parting_text(fit: TableFit, parting: Parting | None) -> str:
    task = fit.task
    if parting is None:
        return "nowhere near the rows"
    place = [task.value_text(name, value, digits=4) for name, value in parting.inputs.items()]
    place += [f"{task.per.name} = {parting.experiment}"] if task.per else []
    for digits in range(3, 17):
        theirs, ours = (
            cell_text(each, task.target in task.dates, digits)
            for each in (parting.rival, parting.chosen)
        )
        if abs(parting.rival - parting.chosen) > 10 ** (2 - digits) * abs(parting.chosen):
            break
    times = f" ({parting.measurements:,} measurements)" if parting.measurements > 1 else ""
    return f"at {', '.join(place)}, it gives {theirs} and * gives {ours}{times}"


def _cells(errors: Errors) -> list[str]:
    return [_rms_text(errors), r2_text(errors.nmse)]


def _rms_text(errors: Errors) -> str:
    return "not finite" if errors.rms is None else f"{errors.rms:.3g}"
