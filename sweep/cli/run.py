"""`symsweep run`: a sweep from its start, or from where it stopped, to its report."""

import shlex
import sys
from pathlib import Path
from typing import NoReturn

import typer

import sweep
from sweep.system.streams import for_results
from sweep.system.time_limit import OutOfTime, Stage, TimeLimit

_INTERRUPTED = 130
_OUT_OF_TIME = 75  # EX_TEMPFAIL of sysexits.h: the same command may be given again.


def run_and_print(
    file: Path,
    out: Path | None,
    workers: int | None,
    address: str | None,
    max_time: str | None,
    details: bool,
) -> None:
    limit = TimeLimit(max_time)
    sys.stdout = for_results(sys.stdout)  # A plug-in may print, with --workers 0.
    try:
        results = sweep.run(file, out, workers=workers, address=address, max_time=max_time)
        has_report = not limit.is_over(Stage.REPORT)
        with limit.within(Stage.PRINTING):
            # Only now, so that a mistake in the file is told without waiting for these.
            from sweep.cli.answer import print_answer, print_places
            from sweep.cli.terminal import new_console

            print_answer(new_console(), results, details)
            if has_report:
                print_places(new_console(), results, details)
    except KeyboardInterrupt:
        _stop("Interrupted.", _INTERRUPTED)
    except OutOfTime:
        _stop(f"--max-time {max_time} left no time for the answer.", _OUT_OF_TIME)
    if max_time and not (results.is_finished and has_report):
        _stop(f"Stopped to keep within --max-time {max_time}.", _OUT_OF_TIME)


def _stop(why: str, code: int) -> NoReturn:
    again = shlex.join(["symsweep", *sys.argv[1:]])
    print(f"{why} Finished runs are saved. To go on: {again}", file=sys.stderr)
    raise typer.Exit(code) from None
