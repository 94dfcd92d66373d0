"""The parts that a sweep's short answer and its full one have in common."""

import shlex

from rich.console import Console

from sweep.analysis.answer import Answer, EntryAnswer
from sweep.analysis.failure_sentences import why_recommended
from sweep.analysis.fairness import budget_text
from sweep.analysis.findings import Findings
from sweep.cli.terminal import say, say_whole
from sweep.report.fits import offered_fits
from sweep.store.layout import is_put_away
from sweep.text.phrases import count, listed, settings_text

_MOST_FAILURES = 5
_MOST_FORMULAS = 5


def at_its_budget(answer: Answer) -> str:
    return f" at {budget_text(answer.budget)}" if answer.budgets > 1 else ""


def recommendation(entry: EntryAnswer) -> str | None:
    """Only an entry that is tuned and confirmed has one."""
    if not (entry.is_confirmed and entry.is_tuned):
        return None
    side = entry.recommended
    if side is None:
        return f"{entry.name}: {why_recommended(entry)}"
    if entry.passed_over or side.reliability.failed:
        return f"{entry.name}: {settings_text(side.varied)}. {why_recommended(entry)}"
    return f"{entry.name}: {settings_text(side.varied)} (the {side.role})"


def how_to_go_on(findings: Findings) -> list[str]:
    if findings.conclusions.finished or is_put_away(findings.folder):
        return []
    folder = shlex.quote(str(findings.folder))
    return [f"Unless it is still running, go on with: symsweep run {folder}"]


def print_formulas(console: Console, findings: Findings) -> None:
    """The formula that is offered for each data file, as the report has it."""
    files = list(findings.manifest.data)
    for fit in offered_fits(findings, files[:_MOST_FORMULAS]):
        formula = fit.formula
        figures = [f"{formula.r2_text(part)} on the {part} rows" for part in fit.parts]
        linear = f"A linear model has {fit.linear_r2} on the {fit.held_out} rows."
        say(console, "", f"The formula for {fit.problem}:", style="bold")
        say_whole(console, f"  {formula.target_text()} = {formula}")
        say(console, f"R² is {listed(figures)}.", linear, lead="  ")
    if len(files) > _MOST_FORMULAS:
        say(console, "", f"The report has the formulas for all {len(files):,} files.")


def print_failures(console: Console, findings: Findings) -> None:
    folder = shlex.quote(str(findings.folder))
    for answer in (view.conclusions for view in findings.at_each_budget):
        if answer.failed_runs:
            failed = f"{count(answer.failed_runs, 'run')}{at_its_budget(answer)}"
            say(console, "", f"{failed} failed and took the worst score:", style="bold")
        for group in answer.failures[:_MOST_FAILURES]:
            say(console, f"{group.runs:,} of {group.algorithm}: {group.failure}", lead="  ", hang=2)
            say_whole(console, f"    symsweep replay {folder} {group.run_id}")
