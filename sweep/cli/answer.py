"""What `symsweep run` and `symsweep report` print. It fits a terminal of 100 columns."""

import shlex

from rich.console import Console

from sweep.analysis.findings import Findings
from sweep.cli.full_answer import print_full_answer
from sweep.cli.short_answer import print_short_answer
from sweep.cli.terminal import narrowed, say_whole
from sweep.text.phrases import count

_WIDTH = 100


def print_answer(console: Console, findings: Findings, details: bool) -> None:
    (print_full_answer if details else print_short_answer)(narrowed(console, _WIDTH), findings)


def print_places(console: Console, findings: Findings, details: bool) -> None:
    """Say where the report and the rest are."""
    folder = findings.folder
    quoted = shlex.quote(str(folder))
    say_whole(console, "", f"Report: {folder / 'report' / 'index.html'}")
    if details:
        runs = f"Runs:   {folder / 'runs'} ({count(findings.conclusions.runs, 'row')})"
        say_whole(console, runs, f"Trials: symsweep dashboard {quoted}")
    else:
        say_whole(console, f"More:   symsweep report {quoted} --details")
