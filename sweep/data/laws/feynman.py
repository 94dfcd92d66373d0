"""The 116 formulas of physics that SRBench takes from Udrescu and Tegmark (2020)."""

import csv
from pathlib import Path

from sweep.data.laws.law import UniformLaw

_TRAINING_ROWS = 10_000  # As in SRBench.


def feynman_laws() -> dict[str, UniformLaw]:
    lines = Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()
    return {
        row["name"]: UniformLaw(
            row["formula"],
            tuple(row["inputs"].split()),
            tuple(map(float, row["lows"].split())),
            tuple(map(float, row["highs"].split())),
            _TRAINING_ROWS,
        )
        for row in csv.DictReader(lines)
    }
