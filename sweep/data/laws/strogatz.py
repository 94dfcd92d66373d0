"""The 14 right-hand sides of Strogatz's systems, from La Cava, Danai and Spector (2016)."""

import csv
import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import engine
from sweep.data.laws.law import Law, Rows

_STEP = 0.01  # The share of the way from one state to another at which a fresh row lies.
_RATES_OF_CHANGE = {  # Of x, and of y.
    "bacres": ("20 - x - x*y/(1 + 0.5*x**2)", "10 - x*y/(1 + 0.5*x**2)"),
    "barmag": ("0.5*sin(x - y) - sin(x)", "0.5*sin(y - x) - sin(y)"),
    "glider": ("-0.05*x**2 - sin(y)", "x - cos(y)/x"),
    "lv": ("3*x - 2*x*y - x**2", "2*y - x*y - y**2"),
    "predprey": ("x*(4 - x - y/(1 + x))", "y*(x/(1 + x) - 0.075*y)"),
    "shearflow": ("cot(y)*cos(x)", "(cos(y)**2 + 0.1*sin(y)**2)*sin(x)"),
    "vdp": ("10*(y - 1/3*(x**3 - x))", "-1/10*x"),
}


@dataclass(frozen=True)
class Strogatz(Law):
    """A rate of change at a system's 400 recorded states. Each seed splits them anew."""

    system: str
    formula: str
    inputs = "x", "y"
    training_rows = 300
    test_rows = 100

    def sample(self, seed: int) -> engine.Problem:
        states = _states(self.system)
        order = np.random.default_rng((seed, 0)).random(len(states)).argsort()
        return self._problem_at(states[order])

    def fresh_rows(self, count: int) -> Rows:
        """Each lies a small step from one state towards another."""
        states = _states(self.system)
        draws = np.random.default_rng((0, 2)).random((2, count))
        start, towards = states[(draws * len(states)).astype(int)]
        return self._rows_at(start + _STEP * (towards - start))


def strogatz_laws() -> dict[str, Strogatz]:
    return {
        f"strogatz-{system}{number}": Strogatz(system, formula)
        for system, formulas in _RATES_OF_CHANGE.items()
        for number, formula in enumerate(formulas, start=1)
    }


@functools.cache
def _states(system: str) -> engine.Floats:
    lines = Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()
    return np.array([row[1:] for row in csv.reader(lines) if row[0] == system], float)
