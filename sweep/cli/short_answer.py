"""A sweep's answer on one screen: what to use, how sure that is, and what matters.

Each statement says whether it is a verdict, a caution or a detail. Only details are left out.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.console import Console

from sweep.analysis import sentences
from sweep.analysis.answer import Answer, EntryAnswer
from sweep.analysis.asked_pairs import asked_pairs, order_statements, overviews
from sweep.analysis.explanation.in_short import confirmed_settings, suggested_settings
from sweep.analysis.fairness import budget_text
from sweep.analysis.findings import Findings
from sweep.analysis.statements import Kind, Statement, cautions, in_short, verdicts
from sweep.cli.answer_parts import (
    at_its_budget,
    how_to_go_on,
    print_failures,
    print_formulas,
    recommendation,
)
from sweep.cli.terminal import say, say_whole
from sweep.text.phrases import listed

_MOST_EFFECTS = 4  # So many settings have their figures. Each entry has at least one.
_BELOW = 4  # The indent of what belongs to the line above.


class _Point(NamedTuple):
    """Statements on one matter. Its verdicts make one paragraph, and its cautions another."""

    statements: Sequence[Statement]
    indent: int = 2


def print_short_answer(console: Console, findings: Findings) -> None:
    answers = [view.conclusions for view in reversed(findings.at_each_budget)]
    if unfinished := sentences.unfinished(findings.conclusions):
        say(console, *unfinished, style="bold")
        say_whole(console, *how_to_go_on(findings), "")
    for answer in answers:
        _print_section(console, _heading(answer), _what_to_use(answer))
        if len(answers) > 1:
            console.print()
    _print_point(console, _Point(_grounds(answers), indent=0))
    print_formulas(console, findings)
    if matters := _what_matters(findings):
        console.print()
    for name, points in matters.items():
        heading = f"What matters in {name}{at_its_budget(findings.conclusions)}:"
        _print_section(console, heading, points)
    print_failures(console, findings)


def _print_section(console: Console, heading: str, points: Iterable[_Point]) -> None:
    say(console, heading, style="bold")
    for point in points:
        _print_point(console, point)


def _print_point(console: Console, point: _Point) -> None:
    lead = " " * point.indent
    if found := in_short(point.statements, Kind.VERDICT):
        say(console, " ".join(found), lead=lead, hang=2)
        lead = " " * min(point.indent + 2, _BELOW)
    if doubts := in_short(point.statements, Kind.CAUTION):
        say(console, " ".join(doubts), lead=f"{lead}! ", style="yellow")


def _heading(answer: Answer) -> str:
    has_advice = any(map(recommendation, answer.entries.values()))
    return f"{'Recommended at' if has_advice else 'At'} {budget_text(answer.budget)}:"


def _what_to_use(answer: Answer) -> list[_Point]:
    """The settings, then the entries against each other, and last the doubts of other entries."""
    points = []
    only_doubted = defaultdict(list)
    for name, entry in answer.entries.items():
        found = sentences.entry_statements(answer, entry)
        if entry.is_tuned or in_short(found, Kind.VERDICT):
            state = "not tuned" if entry.is_confirmed else "not confirmed"
            title = recommendation(entry) or f"{name}: {state}"
            points += [_Point(verdicts([title])), _Point(found, _BELOW), *_front(answer, entry)]
        elif doubts := " ".join(in_short(found, Kind.CAUTION)):
            only_doubted[doubts].append(name)
    doubted = [f"{listed(names)}: {doubts}" for doubts, names in only_doubted.items()]
    return points + _pairs(answer) + [_Point(cautions([text])) for text in doubted]


def _front(answer: Answer, entry: EntryAnswer) -> list[_Point]:
    if not (entry.is_tuned and entry.front):
        return []
    labels = " against ".join(objective.label for objective in answer.objectives)
    members = [
        _Point(verdicts([line]), _BELOW) for line in sentences.front_sentences(answer, entry)
    ]
    return [_Point(verdicts([f"The front of {entry.name}, to trade {labels}:"])), *members]


def _pairs(answer: Answer) -> list[_Point]:
    asked = [sentences.comparison_statements(answer, pair) for pair in asked_pairs(answer)]
    if answer.comparisons and not asked:
        when = "until all are confirmed" if answer.confirm else "with confirm = 0"
        return [_Point(verdicts([f"The entries are not compared {when}."]))]
    return [_Point(each) for each in (*overviews(answer), *asked, *order_statements(answer))]


def _grounds(answers: list[Answer]) -> list[Statement]:
    """What the verdicts are about, and what bears on all of them alike."""
    generalises = any(answer.ranking and answer.ranking.generalises for answer in answers)
    opening = "Measured on" if generalises else "These claims are only about"
    doubts = [text for answer in answers for text in sentences.caveats(answer)]
    return verdicts([f"{opening} {sentences.grounds(*answers)}."]) + cautions(dict.fromkeys(doubts))


def _what_matters(findings: Findings) -> dict[str, list[_Point]]:
    """By entry, of those with anything to say."""
    tuned = {name: each for name, each in findings.conclusions.entries.items() if each.is_tuned}
    points = {}
    for name, entry in tuned.items():
        found = confirmed_settings(entry, max(_MOST_EFFECTS // len(tuned), 1))
        if exploration := findings.explorations.get(name):
            found.append(suggested_settings(entry, exploration))
        if any(found):
            points[name] = [_Point(each) for each in found]
    return points
