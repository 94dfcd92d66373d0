"""`symsweep run`: a sweep from its start, or from where it stopped, to its report."""

import shlex
import sys
from pathlib import Path

import typer

import sweep
from sweep.system.streams import for_results


def run_and_print(file: Path, out: Path | None, workers: int | None, address: str | None) -> None:
    sys.stdout = for_results(sys.stdout)  # A plug-in may print, with --workers 0.
    try:
        results = sweep.run(file, out, workers=workers, address=address)
    except KeyboardInterrupt:
        again = shlex.join(["symsweep", *sys.argv[1:]])
        print(f"Interrupted. Finished runs are saved. To go on: {again}", file=sys.stderr)
        raise typer.Exit(130) from None

    # Only now, so that a mistake in the file is told without waiting for these.
    from sweep.cli.answer import print_answer, print_places
    from sweep.cli.terminal import new_console

    print_answer(new_console(), results)
    print_places(new_console(), results)
