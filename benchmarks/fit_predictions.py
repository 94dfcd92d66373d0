"""How often the prediction intervals of `symsweep predict` hold a new measurement.

python -m benchmarks.fit_predictions

Each draw is a whole fit, at a small budget. Every draw counts, whatever form it found.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.printing import markdown, put_in_docs
from sweep import SymbolicRegressor

_SEEDS = range(50_000, 50_040)  # The rules were set on lower ones.
_NEW_ROWS = 500
_BUDGET = 60_000


class Case(NamedTuple):
    """A law with its noise, and how it is fitted."""

    rows: int
    ranges: Sequence[tuple[float, float]]
    measure: Callable[..., Any]  # From a generator and each input.
    options: dict[str, Any] = {}  # noqa: RUF012

    def draw(self, rng: Generator, rows: int) -> tuple[Any, Any]:
        x = np.column_stack([rng.uniform(*ends, rows) for ends in self.ranges])
        if "per" in self.options:
            x[:, self.options["per"]] = np.arange(rows) % 4
        return x, self.measure(rng, *x.T)


def _normal(rng: Generator, like: Any) -> Any:
    return rng.normal(size=len(like))


CASES = {
    "a line, 12 rows": Case(12, [(0, 10)], lambda g, x: 2.3 * x + 4 + _normal(g, x)),
    "a saturation, 30 rows": Case(
        30, [(0.2, 20)], lambda g, s: 8.3 * s / (2.4 + s) + 0.1 * _normal(g, s)
    ),
    "a product of three inputs, 60 rows": Case(
        60, [(1, 4)] * 3, lambda g, a, b, c: 1.7 * a * b / c + 0.2 * _normal(g, a)
    ),
    "a power law with noise of 5%, 50 rows": Case(
        50, [(1, 30)], lambda g, x: 0.7 * x**1.7 * (1 + 0.05 * _normal(g, x))
    ),
    "the same, `--loss relative`": Case(
        50, [(1, 30)], lambda g, x: 0.7 * x**1.7 * (1 + 0.05 * _normal(g, x)), {"loss": "relative"}
    ),
    "a sigmoid, 15 rows, `--form`": Case(
        15,
        [(0, 15)],
        lambda g, t: 120 / (1 + np.exp(3.5 - 0.6 * t)) + 3 * _normal(g, t),
        {"form": "top/(1 + exp(b - rate*x0))"},
    ),
    "four decays, 60 rows, `--per`": Case(
        60,
        [(0, 8), (0, 3)],
        lambda g, t, run: (3 + run) * np.exp(-0.4 * t) + 0.05 * _normal(g, t),
        {"per": 1},
    ),
    "counts from 400 to 20, 50 rows, `--loss poisson`": Case(
        50, [(0, 10)], lambda g, t: g.poisson(400 * np.exp(-0.3 * t)), {"loss": "poisson"}
    ),
    "a line with heavy tails, 100 rows, `--loss robust`": Case(
        100, [(0, 10)], lambda g, x: 2.3 * x + 4 + g.standard_t(2, len(x)), {"loss": "robust"}
    ),
}


def share_held(case: Case, seeds: Sequence[int], budget: int = _BUDGET) -> list[float]:
    """For each draw."""
    shares = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        x, y = case.draw(rng, _NEW_ROWS)
        with warnings.catch_warnings(action="ignore"):
            model = SymbolicRegressor(budget=budget, **case.options).fit(*case.draw(rng, case.rows))
            low, high = model.predict_interval(x).T
        shares.append(float(np.mean((low <= y) & (y <= high))))
    return shares


if __name__ == "__main__":
    rows = []
    for name, case in CASES.items():
        shares = share_held(case, _SEEDS)
        error = np.std(shares, ddof=1) / len(shares) ** 0.5
        rows.append([name, f"{np.mean(shares):.1%} ± {100 * error:.1f}"])
    put_in_docs("fit-accuracy.md", "predictions", markdown(["table", "new rows held"], rows))
