"""`symsweep fit --form` on NIST's reference data for nonlinear regression, beside SciPy.

python -m benchmarks.nist FOLDER

FOLDER holds the .dat files of the Statistical Reference Datasets. Neither method gets NIST's
starting values: `curve_fit` starts from 1, as it does by default.
"""

import json
import math
import re
import resource
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import curve_fit

from benchmarks.printing import markdown, put_in_docs
from benchmarks.waiting import COMMAND
from sweep.forms.descent import Sample
from sweep.forms.model import Model
from sweep.forms.reading import read_form
from sweep.forms.symmetries import plainest

_ENOUGH = 4  # Digits.
_CERTIFIED = 11
_FIRST_ROW = 60


class Reference(NamedTuple):
    """One file."""

    form: str
    constants: dict[str, tuple[float, float]]  # Each one's value and standard error.
    x: Any
    y: Any

    @classmethod
    def read(cls, file: Path) -> "Reference":
        text = file.read_text()
        [form] = re.findall(r"\n\s+y\s+=(.*?)\+\s+e\s*\n", text, re.DOTALL)
        lines = re.findall(r"^\s+(b\d) =\s+\S+\s+\S+\s+(\S+)\s+(\S+)", text, re.MULTILINE)
        constants = {name: (float(value), float(error)) for name, value, error in lines}
        y, x = np.loadtxt(file, skiprows=_FIRST_ROW).T
        return cls(" ".join(form.split()), constants, x, y)

    def digits(self, found: dict[str, tuple[float, float]]) -> list[float]:
        """The fewest that agree, of any constant and of any standard error."""
        if not found:
            return [0.0, 0.0]
        ratios = np.array([np.divide(found[name], own) for name, own in self.constants.items()])
        misses = np.nan_to_num(np.abs(ratios - 1), nan=1).max(axis=0)
        return [min(max(-math.log10(miss or 1e-99), 0), _CERTIFIED) for miss in misses]


def by_symsweep(reference: Reference) -> tuple[dict[str, tuple[float, float]], float]:
    """Through the shell. It also gives the CPU seconds of the whole command."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        rows = zip(reference.x.tolist(), reference.y.tolist(), strict=True)
        print("x,y", *(f"{x!r},{y!r}" for x, y in rows), sep="\n", file=file, flush=True)
        command = [COMMAND, "fit", file.name, "--form", reference.form, "--format", "json"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        answer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    constants = answer["constants"]
    return {c["name"]: (c["value"], c["standard_error"] or math.inf) for c in constants}, seconds


def by_scipy(reference: Reference) -> dict[str, tuple[float, float]]:
    """It may take as many steps as it needs. Its signs and like parts are put in our order."""
    form = read_form(reference.form, ["x"])

    def curve(x: Any, *values: float) -> Any:
        return Model(form, np.array([values])).predict(x[:, None], np.zeros(len(x), np.int64))

    start = np.ones(len(form.constants))
    rows = len(reference.y)
    sample = Sample(reference.x[:, None], reference.y, np.ones(rows), np.zeros(rows, np.int64))
    with warnings.catch_warnings(action="ignore"):
        try:
            values, covariance = curve_fit(curve, reference.x, reference.y, start, maxfev=100_000)
            plain = plainest(Model(form, values[None]), sample, values[None])
            if not np.allclose(plain, values, 1e-3, 0):
                values, covariance = curve_fit(curve, reference.x, reference.y, plain)
        except RuntimeError:
            return {}
        errors = np.sqrt(np.diag(covariance))
    return dict(zip(form.constants, zip(values, errors, strict=True), strict=True))


def main(folder: Path) -> None:
    references = {file.stem: Reference.read(file) for file in sorted(folder.glob("*.dat"))}
    ours, theirs, times = {}, {}, []
    for name, reference in references.items():
        found, seconds = by_symsweep(reference)
        ours[name], theirs[name] = reference.digits(found), reference.digits(by_scipy(reference))
        times.append(seconds)
        print(name, *(f"{each:.1f}" for each in (*ours[name], *theirs[name], seconds)), flush=True)

    def row(method: str, digits: dict[str, list[float]]) -> list[str]:
        constants = sum(each[0] >= _ENOUGH for each in digits.values())
        both = sum(min(each) >= _ENOUGH for each in digits.values())
        return [method, f"{constants} of {len(digits)}", f"{both} of {len(digits)}"]

    header = ["method", "constants right to four digits", "their standard errors too"]
    rows = [row("`symsweep fit --form`", ours), row("SciPy's `curve_fit`, from 1", theirs)]
    timing = f"The whole command took {min(times):.1f} to {max(times):.1f} CPU seconds."
    put_in_docs("fit-accuracy.md", "nist", f"{markdown(header, rows)}\n\n{timing}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
