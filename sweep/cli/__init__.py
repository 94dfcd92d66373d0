"""The `symsweep` command. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import sweep
from sweep.system.platforms import require_supported_system
from sweep.system.streams import for_progress

app = typer.Typer(
    help="At this evaluation budget, which settings are best, and how sure can I be?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
File = Annotated[Path, typer.Argument(metavar="FILE", help="A sweep file, or a results folder.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class FitFormat(StrEnum):
    table = "table"
    json = "json"


class Loss(StrEnum):
    squared = "squared"
    relative = "relative"
    robust = "robust"
    poisson = "poisson"


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


Header = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="The line of the names, or 0 for none.")
]
Details = Annotated[bool, typer.Option("--details", help="Print the whole answer.")]
SheetName = Annotated[str | None, _option("NAME", "A workbook's sheet.")]
Separator = Annotated[str | None, _option("C", "One of , ; | or a space, or tab.")]


def _skip_garbage_collection_at_exit() -> None:
    """It takes most of a second. A plug-in that ran in this process needs it to close its files."""
    atexit.register(gc.freeze)


@app.callback()
def before_any_command() -> None:
    require_supported_system()


@app.command("fit")
def fit_command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table: text, Excel or Parquet.")],
    target: Annotated[str | None, _option("NAME", "Or a position. Default: the last.")] = None,
    inputs: Annotated[
        list[str] | None, _option("NAME", "Once for each. Default: all other numbers.")
    ] = None,
    sigma: Annotated[str | None, _option("NAME", "The target's error bars.")] = None,
    form: Annotated[
        str | None, _option("TEXT", "The formula, or its known part, such as a*f(x)*exp(-k*t).")
    ] = None,
    guess: Annotated[
        list[str] | None, _option("TEXT", "A formula or a fit.json to start from. May be repeated.")
    ] = None,
    define: Annotated[
        list[str] | None, _option("TEXT", "A function of your own, as g(u) = u/(1 + u).")
    ] = None,
    per: Annotated[
        str | None, _option("COLUMN", "Constants may differ between its values.")
    ] = None,
    folds_by: Annotated[str | None, _option("COLUMN", "Each value's rows share a fold.")] = None,
    loss: Annotated[Loss, typer.Option(help="What the constants minimise.")] = Loss.squared,
    functions: Annotated[
        str | None, _option("LIST", "Such as sin,exp,atan. Default: those of concise.")
    ] = None,
    budget: Annotated[int | None, _option("N", "Evaluations. Default: 4000000.")] = None,
    seconds: Annotated[float | None, _option("S", "Search so long. The answer may vary.")] = None,
    seed: Annotated[int, _option("N", "Another seed is another search.")] = 0,
    pick: Annotated[
        str | None, _option("SIZE", "Take that formula, or a rival such as r2.")
    ] = None,
    out: Annotated[
        Path | None, _option("DIR", "For predict, and for pictures, LaTeX, NumPy, C and Excel.")
    ] = None,
    shown_as: Annotated[FitFormat, typer.Option("--format")] = FitFormat.table,
    details: Details = False,
    header: Header = None,
    sheet: SheetName = None,
    separator: Separator = None,
) -> None:
    """Find a short formula for one table, or fit a given one. It needs no sweep file."""
    from sweep.cli.fit import fit_and_print
    from sweep.cli.fit_reading import Layout, Question
    from sweep.fitting import Effort

    layout = Layout(header, sheet, separator)
    question = Question(
        target, inputs or [], sigma, per, folds_by, loss.value, form, define or [], guess or []
    )
    effort = Effort(budget, seconds)
    is_json = shown_as == "json"
    fit_and_print(file, layout, question, functions, effort, seed, pick, out, is_json, details)


@app.command("predict")
def predict_command(
    fit: Annotated[Path, typer.Argument(metavar="FIT", help="The folder that fit --out wrote.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of new rows.")],
    header: Header = None,
    sheet: SheetName = None,
    separator: Separator = None,
) -> None:
    """Print a table as CSV, with a fit's prediction and its 95% interval for each row."""
    from sweep.cli.fit_reading import Layout
    from sweep.cli.predict import print_predictions

    print_predictions(fit, file, Layout(header, sheet, separator))


@app.command()
def init(example: Annotated[str, typer.Argument(metavar="[EXAMPLE]")] = "quickstart") -> None:
    """Write an example sweep file, and what it needs, into this folder."""
    from sweep.cli.catalogue import needs_setting_up, write_example

    files = write_example(example, Path())
    first = (
        f"do what {files[0]} says at its top. Then: " if needs_setting_up(Path(files[0])) else ""
    )
    print(f"Wrote {', '.join(files)}. Next: {first}symsweep run {files[0]}")


@app.command("list")
def list_all(pattern: Annotated[str | None, typer.Argument(metavar="[PROBLEMS]")] = None) -> None:
    """Show the problems, the algorithms and the examples; or only such problems as 'feynman-*'."""
    from sweep.cli.catalogue import print_catalogue, print_problems
    from sweep.cli.terminal import new_console

    if pattern is None:
        print_catalogue(new_console())
    else:
        print_problems(new_console(), pattern)


@app.command("check")
def check_command(file: File) -> None:
    """Validate a sweep file, and estimate its time and its precision from a short pilot."""
    from sweep.store.inputs import open_sweep, refuse_stored_code

    refuse_stored_code(file)
    plan = open_sweep(file)

    from sweep.cli.check import print_check
    from sweep.cli.terminal import new_console
    from sweep.store.method_outputs import without_outputs
    from sweep.tuning.progress import Progress

    check = partial(print_check, new_console())
    without_outputs(check, plan, partial(open_sweep, file), Progress().say)


@app.command("run")
def run_command(
    file: File,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: results/<the file's stem>.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Default: every core. 0: in this process.")
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="ADDR", help="A Ray cluster, such as auto.")
    ] = None,
    max_time: Annotated[
        str | None, _option("TIME", "End within, say, 2h. Exit code 75 if there is more to do.")
    ] = None,
    details: Details = False,
) -> None:
    """Run or resume a sweep, then write its report."""
    from sweep.cli.run import run_and_print

    if workers != 0:
        _skip_garbage_collection_at_exit()
    run_and_print(file, out, workers, address, max_time, details)


@app.command("merge")
def merge_command(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    out: Annotated[Path, _option("DIR", "A new folder.")],
) -> None:
    """Join results folders that differ only in their entries, problems or progress, and report."""
    sweep.merge(folders, out, report=False)

    from sweep.cli.report import report_and_print

    _skip_garbage_collection_at_exit()
    report_and_print(out, details=False)


@app.command("report")
def report_command(folder: Folder, details: Details = False) -> None:
    """Print the answer and write DIR/report/. The sweep may still be running."""
    from sweep.cli.report import report_and_print

    _skip_garbage_collection_at_exit()
    report_and_print(folder, details)


@app.command("query")
def query_command(
    folder: Folder,
    sql: Annotated[str, typer.Argument(metavar="SQL")],
    form: Annotated[Format, typer.Option("--format")] = Format.table,
) -> None:
    """Run DuckDB SQL over the views runs, traces, trials, summary, metrics and series."""
    from sweep.cli.query import print_query

    _skip_garbage_collection_at_exit()
    print_query(sweep.load(folder), sql, form)


@app.command("export")
def export_command(
    folder: Folder, ioh: Annotated[Path, _option("OUT", "A new folder, for IOHanalyzer.")]
) -> None:
    """Write the progress of each winner and baseline in IOHprofiler's format."""
    from sweep.text.phrases import listed, printable

    _skip_garbage_collection_at_exit()
    print(printable(f"Wrote {listed(sweep.load(folder).export_ioh(ioh))} into {ioh}."))


@app.command()
def dashboard(
    folder: Folder,
    port: Annotated[
        int, typer.Option(metavar="P", min=0, max=65535, help="0: any free one.")
    ] = 8080,
) -> None:
    """Serve Optuna Dashboard, read-only and on this machine only."""
    from sweep.tuning.study.dashboard import serve

    serve(folder, port)


@app.command("replay")
def replay_command(
    folder: Folder, run_id: Annotated[str, typer.Argument(metavar="RUN_ID")]
) -> None:
    """Repeat one run here, and say whether it matches its row. Runs the folder's plug-ins."""
    from sweep.cli.replay import print_replay
    from sweep.cli.terminal import new_console
    from sweep.system.environment import one_thread_by_default

    results = sweep.load(folder)
    with one_thread_by_default():
        matches = print_replay(new_console(), results, run_id)
    raise typer.Exit(0 if matches else 1)


def main() -> None:
    # The libraries bring many lasting objects, which Python would search again and again.
    gc.set_threshold(10_000)
    # Idle BLAS threads spin, and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A path need not be valid text.
    sys.stderr = for_progress(sys.stderr)
    try:
        app(prog_name="symsweep")
    except MemoryError:
        sys.exit("Error: memory ran out. Give the command more, then run it again.")
    except (sweep.SweepError, OSError) as error:
        from sweep.text.phrases import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, sweep.InputError) else 1)
