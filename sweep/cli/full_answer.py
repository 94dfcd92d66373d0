"""A sweep's answer under `--details`: every statement in full, and the tables."""

from rich.console import Console

from sweep.analysis import sentences
from sweep.analysis.answer import Answer
from sweep.analysis.asked_pairs import asked_pairs
from sweep.analysis.explanation.sentences import ablation_sentences, remarks, setting_sentences
from sweep.analysis.findings import Findings
from sweep.analysis.summary import mean_scores
from sweep.cli.answer_parts import (
    at_its_budget,
    how_to_go_on,
    print_failures,
    print_formulas,
    recommendation,
)
from sweep.cli.terminal import print_table, say, say_whole
from sweep.report.rank_tables import standings_table
from sweep.text.phrases import settings_text


def print_full_answer(console: Console, findings: Findings) -> None:
    answer = findings.conclusions
    answers = [view.conclusions for view in findings.at_each_budget]
    for each in answers:
        _print_verdicts(console, each)
    if answer.ranking:
        standings = standings_table(findings)
        console.print()
        title = "The entries side by side:"
        print_table(console, standings.headings, standings.as_text(), title, gap=False)
    for name in answer.entries:
        _print_explanation(console, findings, name)
    print_formulas(console, findings)
    for each in answers:
        advice = list(filter(None, map(recommendation, each.entries.values())))
        _print_section(console, f"Recommended{at_its_budget(each)}:", advice)
    for line in how_to_go_on(findings):
        say_whole(console, "", line)
    print_failures(console, findings)


def _print_section(console: Console, heading: str, lines: list[str]) -> None:
    if lines:
        say(console, "", heading, style="bold")
        say(console, *lines, lead="  ", hang=2)


def _print_verdicts(console: Console, answer: Answer) -> None:
    _print_answer_table(console, answer)
    say(console, *sentences.headline(answer), hang=2)
    leader = [pair.first for pair in sentences.leading_comparisons(answer)[:1]]
    further = [pair for pair in asked_pairs(answer) if pair.first is not leader[0]]
    lines = [sentences.comparison_sentence(answer, pair) for pair in further]
    _print_section(console, "Further pairs, on these problems:", lines)
    labels = " and ".join(objective.label for objective in answer.objectives)
    for name, entry in answer.entries.items():
        if entry.is_tuned:
            heading = f"The front of {name} in {labels}, on fresh seeds:"
            _print_section(console, heading, sentences.front_sentences(answer, entry))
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
    subject = name + at_its_budget(findings.conclusions)
    confirmed = ablation_sentences(findings.conclusions.entries[name])
    _print_section(console, f"What matters in {subject}, on fresh seeds:", confirmed)
    if exploration := findings.explorations.get(name):
        space = findings.manifest.sweep["algorithms"][name]["space"]
        lines = [*setting_sentences(exploration, space), *remarks(exploration)]
        _print_section(console, f"What the search of {subject} suggests (exploratory):", lines)
