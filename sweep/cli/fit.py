"""`symsweep fit`: from a data file to a formula."""

import sys
from pathlib import Path

import typer

import engine
from sweep.cli.fit_answer import print_fit
from sweep.cli.fit_reading import Layout, Question, read_question
from sweep.cli.terminal import new_console
from sweep.fitting import Effort, Pick, Searches, Task, fit_table
from sweep.fitting.task import settings_with
from sweep.formula import Formula
from sweep.report.fit_files import prepare_folder, write_fit
from sweep.report.fit_record import as_json
from sweep.spec.files import output_folder
from sweep.system.compilers import compiling_beside
from sweep.system.interruption import stop_requests
from sweep.system.platforms import granted_cores
from sweep.system.streams import for_results
from sweep.text.phrases import shortened
from sweep.tuning.progress import Progress

_PLAIN_SECONDS = 2.0


def fit_and_print(
    file: Path,
    layout: Layout,
    question: Question,
    functions: str | None,
    effort: Effort,
    seed: int,
    pick: str | None,
    out: Path | None,
    is_json: bool,
    details: bool,
) -> None:
    sys.stdout = for_results(sys.stdout)
    settings = settings_with(functions)
    picked = None if pick is None else Pick.read(pick)
    table, task, knowledge = read_question(file, layout, question)
    if out is not None:
        prepare_folder(output_folder(out))

    with Progress(plain_seconds=_PLAIN_SECONDS) as progress:
        progress.say(table.describe())
        if not knowledge.is_complete:
            if not engine.is_compiled(settings):
                progress.say("compiling")
            with compiling_beside([settings], (effort.threads or granted_cores()) - 1):
                engine.warm_up(settings)

        def report(share: float, best: str | None) -> None:
            if stops:
                searches.stop()
            if progress.due:
                progress.show_share(share, [_best_so_far(task, best)] if best else [])

        searches = Searches(task, settings, effort, seed, report, knowledge, progress.say)
        with stop_requests() as stops:
            fit = fit_table(searches, picked)

    if is_json:
        print(as_json(fit, table.left_out_labels))
    else:
        print_fit(new_console(), fit, table.left_out_labels, details)
    if out is not None:
        write_fit(fit, output_folder(out), table)
        Progress().say(f"Wrote fit.json, the pictures and the formula's files to {out}.")
    if fit.was_stopped:
        raise typer.Exit(130)


def _best_so_far(task: Task, expression: str) -> str:
    formula = Formula(expression, task.inputs, task.target, {}, is_tidy=True)
    return f"best so far: {shortened(formula.to_text(4), 60)}"
