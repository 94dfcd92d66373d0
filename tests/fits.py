"""`symsweep fit` and `symsweep predict` in this process."""

import csv
import io
import json

from typer.testing import CliRunner

from sweep.cli import app

from harness import write


def saved(folder, name="table.csv", /, **columns):
    text = io.StringIO()
    csv.writer(text).writerows(
        [columns, *(map(str, row) for row in zip(*columns.values(), strict=True))]
    )
    return write(folder, text.getvalue(), name)


def invoked(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def printed(*arguments):
    return invoked("fit", *arguments).stdout


def said(*arguments):
    """What is printed, without its line breaks."""
    return " ".join(printed(*arguments).split())


def as_json(*arguments):
    return json.loads(printed(*arguments, "--format", "json"))


def predicted(*arguments, separator=","):
    """The rows, and the warnings."""
    done = invoked("predict", *arguments)
    return list(csv.DictReader(io.StringIO(done.stdout), delimiter=separator)), done.stderr
