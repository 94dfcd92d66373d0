"""`symsweep report`: the answer so far, in the terminal and as a page."""

import sys
from pathlib import Path

from sweep.cli.answer import print_answer, print_places
from sweep.cli.terminal import new_console
from sweep.errors import SweepError
from sweep.results import Results
from sweep.system.streams import for_results


def report_and_print(folder: Path, details: bool) -> None:
    sys.stdout = for_results(sys.stdout)  # The report is written even under `| head`.
    results = Results(folder)
    print_answer(new_console(), results, details)
    try:
        results.report()
    except OSError as error:
        raise SweepError(
            f"the report cannot be written in {folder}: {error.strerror}. "
            "For its page, tables and figures, copy the folder to a place that can be written."
        ) from error
    print_places(new_console(), results, details)
