"""How often two methods get a verdict on a fresh table, if they are equal and if one is better.

Each table has inputs of two kinds. Both entries are the same method, and each sees one kind. So
they are exactly equal where the kinds say as much of the target. The split, the jackknife and the
verdict are the product's own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.printing import markdown, put_in_docs
from engine import Floats
from sweep.analysis import verdicts
from sweep.analysis.scores import Scores, TableRuns, row_luck
from sweep.data.datafile import Table
from sweep.data.dataset import Dataset
from sweep.data.jackknife import errors_without
from sweep.data.splitting import split
from sweep.spec.objectives import OBJECTIVES, log_errors

# From training inputs, their target and test inputs, to a prediction for each seed and test row.
Method = Callable[[Generator, Floats, Floats, Floats], Floats]

_SEEDS = 20
_INPUTS = 3  # Of each kind. Only the first bears on the target.
_NOISE = 0.5  # Its standard deviation.
_SIZES = 40, 200, 1000


def _line(rng: Generator, x: Floats, y: Floats, test: Floats) -> Floats:
    x, test = (np.column_stack([each, np.ones(len(each))]) for each in (x, test))
    return np.tile(test @ np.linalg.lstsq(x, y)[0], (_SEEDS, 1))


def _neighbours(rng: Generator, x: Floats, y: Floats, test: Floats) -> Floats:
    distances = (x**2).sum(axis=1) - 2 * test @ x.T
    return np.tile(y[np.argpartition(distances, 3)[:, :3]].mean(axis=1), (_SEEDS, 1))


def _network(rng: Generator, x: Floats, y: Floats, test: Floats) -> Floats:
    """A ridge regression on eight random features, which each seed draws anew."""
    weights = rng.normal(0, 0.5, (_SEEDS, x.shape[1], 8))
    features, test_features = np.tanh(x @ weights), np.tanh(test @ weights)
    gram = features.mT @ features + 0.1 * np.eye(8)
    fitted = np.linalg.solve(gram, features.mT @ (y - y.mean())[:, None])
    return np.asarray((test_features @ fitted)[..., 0] + y.mean())


def _polynomial(rng: Generator, x: Floats, y: Floats, test: Floats) -> Floats:
    """Of degree 7 in the first input. Like many formulas, it is wild beyond its rows."""
    return np.tile(np.polynomial.Polynomial.fit(x[:, 0], y, 7)(test[:, 0]), (_SEEDS, 1))


@dataclass(frozen=True)
class Scenario:
    method: Method
    # Whether both kinds have the same first input. Equal entries then differ by their decoys alone.
    shares_an_input: bool = False
    has_outliers: bool = False
    is_sorted: bool = False


SCENARIOS = {
    "a line": Scenario(_line),
    "a line, with the same input and other decoys": Scenario(_line, shares_an_input=True),
    "a line, with heavy-tailed noise": Scenario(_line, has_outliers=True),
    "a line, on rows sorted by the target": Scenario(_line, is_sorted=True),
    "a polynomial that is wild at the edges": Scenario(_polynomial),
    "nearest neighbours": Scenario(_neighbours),
    "a random network": Scenario(_network),
    "a random network, with the same input": Scenario(_network, shares_an_input=True),
}


def _table(scenario: Scenario, rows: int, is_equal: bool, rng: Generator) -> Dataset:
    """Where they are not equal, the first kind leaves half as much unexplained as the second."""
    x = rng.normal(size=(rows, 2 * _INPUTS))
    noise = rng.standard_t(3, rows) / 3**0.5 if scenario.has_outliers else rng.normal(size=rows)
    y = _NOISE * noise + x[:, 0]
    if scenario.shares_an_input:
        # Noise of a third of the variance hides a quarter of it, which is as much as the target's.
        x[:, _INPUTS] = x[:, 0] + (0 if is_equal else 3**-0.5) * x[:, _INPUTS]
    else:
        y += x[:, _INPUTS] * (1 if is_equal else ((1 - _NOISE**2) / 2) ** 0.5)
    order = y.argsort() if scenario.is_sorted else np.arange(rows)
    table = Table(tuple("abcdef"), "y", x[order], y[order], np.arange(rows))
    return split("table", table, 0.25, int(rng.integers(2**32)))


def _scores(method: Method, data: Dataset, kind: int, rng: Generator) -> Scores:
    rows = data.sample(confirming=True, seed=0)
    own = slice(kind * _INPUTS, (kind + 1) * _INPUTS)
    predictions = method(rng, rows.train_x[:, own], rows.train_y, rows.test_x[:, own])
    errors = ((predictions - rows.test_y) ** 2).mean(axis=1) / rows.test_y.var()
    without = [errors_without(data.test_blocks, each, rows.test_y) for each in predictions]
    table = TableRuns.of("table", data.parts(), list(np.column_stack([errors, without])), _SEEDS)
    return Scores(log_errors(errors)[None], ["table"], row_luck([table]))


def share_with_a_verdict(scenario: Scenario, rows: int, is_equal: bool, tables: int) -> float:
    """Either verdict among equals, and else the right one."""
    rng = np.random.default_rng((rows, is_equal))
    counted = ("better", "worse") if is_equal else ("better",)
    found = 0
    for _ in range(tables):
        data = _table(scenario, rows, is_equal, rng)
        first, second = (_scores(scenario.method, data, kind, rng) for kind in (0, 1))
        found += verdicts.judge(first - second, OBJECTIVES["test_error"]).verdict in counted
    return found / tables


def main() -> None:
    lines = [
        [name]
        + [f"{share_with_a_verdict(each, rows, True, 2000):.1%}" for rows in _SIZES]
        + [f"{share_with_a_verdict(each, rows, False, 500):.0%}" for rows in _SIZES]
        for name, each in SCENARIOS.items()
    ]
    header = [f"{kind}, {rows:,} rows" for kind in ("equal", "better") for rows in _SIZES]
    put_in_docs("calibration.md", "tables", markdown(["method", *header], lines))


if __name__ == "__main__":
    main()
