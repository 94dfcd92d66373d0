"""Results on standard output."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sweep.analysis.verdicts import recommended
from sweep.spec.objectives import OBJECTIVES
from sweep.text.phrases import count, printable, scope, settings_text

if TYPE_CHECKING:
    from sweep.results import Results


def new_console() -> Console:
    """It takes no text for markup, and folds no line that goes to a file."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000
    return console


def print_table(
    console: Console, header: Sequence[str], rows: Sequence[Sequence[str]], title: str = ""
) -> None:
    if title:
        console.print(printable(title), style="bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(table)
    console.print()


def answer_table(answer: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    objective = OBJECTIVES[answer["objective"]]

    def shown(score: dict[str, float] | None) -> str:
        return objective.show(score["value"]) if score else "–"

    rows = [
        [
            name,
            settings_text(entry["winner_varied"]) if entry["winner"] else "–",
            objective.show(entry["search_score"]) if entry["winner"] else "–",
            shown(entry["confirmed_score"]),
            shown(entry["baseline_score"]),
            entry["verdict"],
        ]
        for name, entry in answer["algorithms"].items()
    ]
    return ["entry", "winner", "in search", "confirmed", "baseline", "verdict"], rows


def print_answer(console: Console, results: "Results") -> None:
    answer, folder = results.answer, shlex.quote(str(results.folder))
    print_table(console, *answer_table(answer), f"{scope(answer)}: {results.objective.label}")
    lines = list(answer["headline"])
    entries = answer["algorithms"]
    if tuned := [name for name, entry in entries.items() if entry["recommended_varied"]]:
        lines += ["", "Recommended:"]
        for name in tuned:
            settings, role = (
                entries[name]["recommended_varied"],
                recommended(entries[name]["verdict"]),
            )
            lines.append(f"  {name}: {settings_text(settings)} (the {role})")
    if not answer["finished"]:
        lines += ["", f"Unless it is still running, go on with: symsweep run {folder}"]
    if answer["failed_runs"]:
        lines += ["", f"{count(answer['failed_runs'], 'run')} failed and took the worst score:"]
        for group in answer["failures"][:5]:
            lines.append(f"  {group['runs']:,} of {group['algorithm']}: {group['failure']}")
            lines.append(f"    symsweep replay {folder} {group['run_id']}")
    for line in lines:
        console.print(printable(line))


def print_places(console: Console, results: "Results") -> None:
    """Say where the report, the runs and the trials are."""
    answer, folder = results.answer, shlex.quote(str(results.folder))
    for line in (
        "",
        f"Report: {results.folder / 'report' / 'index.html'}",
        f"Runs:   {results.folder / 'runs'} ({count(answer['runs'], 'row')})",
        f"Trials: symsweep dashboard {folder}",
    ):
        console.print(printable(line), soft_wrap=True)
