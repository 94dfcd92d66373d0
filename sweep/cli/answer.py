"""What `symsweep run` and `symsweep report` print."""

import shlex

from rich.console import Console

from sweep.analysis import sentences
from sweep.analysis.answer import Answer
from sweep.analysis.explanation.sentences import ablation_sentences, remarks, setting_sentences
from sweep.analysis.failure_sentences import why_recommended
from sweep.analysis.fairness import budget_text
from sweep.analysis.findings import Findings
from sweep.analysis.summary import mean_scores
from sweep.cli.terminal import print_table
from sweep.report.fits import offered_fits
from sweep.report.rank_tables import standings_table
from sweep.store.layout import is_put_away
from sweep.text.phrases import count, listed, printable, settings_text

_MOST_FAILURES = 5
_MOST_FORMULAS = 5


def print_answer(console: Console, findings: Findings) -> None:
    answer = findings.conclusions
    folder = shlex.quote(str(findings.folder))
    answers = [view.conclusions for view in findings.at_each_budget]
    for each in answers:
        _print_verdicts(console, each)
    if answer.ranking:
        standings = standings_table(findings)
        console.print()
        print_table(console, standings.headings, standings.as_text(), "The entries side by side:")
    for name in answer.entries:
        _print_explanation(console, findings, name)
    for line in _formulas(findings):
        console.print(printable(line), soft_wrap=True)
    lines = [line for each in answers for line in _recommendations(each)]
    if not (answer.finished or is_put_away(findings.folder)):
        lines += ["", f"Unless it is still running, go on with: symsweep run {folder}"]
    for each in answers:
        if each.failed_runs:
            failed = f"{count(each.failed_runs, 'run')}{_at_its_budget(each)}"
            lines += ["", f"{failed} failed and took the worst score:"]
        for group in each.failures[:_MOST_FAILURES]:
            lines.append(f"  {group.runs:,} of {group.algorithm}: {group.failure}")
            lines.append(f"    symsweep replay {folder} {group.run_id}")
    for line in lines:
        console.print(printable(line))


def print_places(console: Console, findings: Findings) -> None:
    """Say where the report, the runs and the trials are."""
    folder = findings.folder
    for line in (
        "",
        f"Report: {folder / 'report' / 'index.html'}",
        f"Runs:   {folder / 'runs'} ({count(findings.conclusions.runs, 'row')})",
        f"Trials: symsweep dashboard {shlex.quote(str(folder))}",
    ):
        console.print(printable(line), soft_wrap=True)


def _at_its_budget(answer: Answer) -> str:
    return f" at {budget_text(answer.budget)}" if answer.budgets > 1 else ""


def _print_verdicts(console: Console, answer: Answer) -> None:
    _print_answer_table(console, answer)
    for line in sentences.headline(answer):
        console.print(printable(line))
    labels = " and ".join(objective.label for objective in answer.objectives)
    for name, entry in answer.entries.items():
        if entry.front and entry.is_tuned:
            console.print(
                printable(f"\nThe front of {name} in {labels}, on fresh seeds:"), style="bold"
            )
            for line in sentences.front_sentences(answer, entry):
                console.print(printable(f"  {line}"))
    if answer.budgets > 1:
        console.print()


def _print_answer_table(console: Console, answer: Answer) -> None:
    rows = []
    for entry in answer.entries.values():
        scores = mean_scores(entry)
        winner = settings_text(entry.winner.varied) if entry.winner else "–"
        shown = ["–" if score is None else answer.objective.show(score) for score in scores]
        for at, side in enumerate(entry.both, start=1):
            if side and side.spending.all_failed:
                shown[at] = "failed"
        rows.append([entry.name, winner, *shown, sentences.verdict_text(entry)])
    header = ["entry", "winner", "in search", "confirmed", "baseline", "verdict"]
    print_table(console, header, rows, f"{sentences.scope(answer)}: {answer.objective.label}")


def _print_explanation(console: Console, findings: Findings, name: str) -> None:
    def print_indented(lines: list[str]) -> None:
        for line in lines:
            console.print(printable(f"  {line}"))

    subject = name + _at_its_budget(findings.conclusions)
    if confirmed := ablation_sentences(findings.conclusions.entries[name]):
        console.print(printable(f"\nWhat matters in {subject}, on fresh seeds:"), style="bold")
        print_indented(confirmed)
    if exploration := findings.explorations.get(name):
        space = findings.manifest.sweep["algorithms"][name]["space"]
        console.print(
            printable(f"\nWhat the search of {subject} suggests (exploratory):"), style="bold"
        )
        print_indented([*setting_sentences(exploration, space), *remarks(exploration)])


def _formulas(findings: Findings) -> list[str]:
    """The formula that is offered for each data file, as the report has it."""
    files = list(findings.manifest.data)
    lines = []
    for fit in offered_fits(findings, files[:_MOST_FORMULAS]):
        formula = fit.formula
        figures = [f"{formula.r2_text(part)} on the {part} rows" for part in fit.parts]
        lines += [
            "",
            f"The formula for {fit.problem}:",
            f"  {formula.target_text()} = {formula}",
            f"  R² is {listed(figures)}.",
            f"  A linear model has {fit.linear_r2} on the {fit.held_out} rows.",
        ]
    if len(files) > _MOST_FORMULAS:
        lines += ["", f"The report has the formulas for all {len(files):,} files."]
    return lines


def _recommendations(answer: Answer) -> list[str]:
    lines = []
    for name, entry in answer.entries.items():
        if not (entry.is_confirmed and entry.is_tuned):
            continue
        side = entry.recommended
        if side is None:
            lines.append(f"  {name}: {why_recommended(entry)}")
        elif entry.passed_over or side.reliability.failed:
            lines.append(f"  {name}: {settings_text(side.varied)}. {why_recommended(entry)}")
        else:
            lines.append(f"  {name}: {settings_text(side.varied)} (the {side.role})")
    return ["", f"Recommended{_at_its_budget(answer)}:", *lines] if lines else []
