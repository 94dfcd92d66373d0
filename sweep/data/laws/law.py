"""What a law is, and its two simplest kinds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

import engine
from sweep.formula import portable
from sweep.formula.reading import read_law
from sweep.formula.terms import Term

Rows = tuple[engine.Floats, engine.Floats]  # x and y.

_TEST_ROWS = range(1000, 10_001)


class Law(Protocol):
    """A known function, and where its rows lie. They are the same on every CPU."""

    @property
    def formula(self) -> str:
        """For people to read."""

    @property
    def term(self) -> Term | None:
        """None where the function has no closed form."""

    @property
    def inputs(self) -> tuple[str, ...]: ...

    @property
    def training_rows(self) -> int: ...

    @property
    def test_rows(self) -> int: ...

    def sample(self, seed: int) -> engine.Problem: ...

    def fresh_rows(self, count: int) -> Rows:
        """Always the same points of the training region, which no run has."""


class Classic:
    """One of the engine's benchmarks."""

    def __init__(self, name: str) -> None:
        benchmark = engine.BENCHMARKS[name]
        self._name = name
        self.formula = benchmark.formula
        self.inputs = ("x", "y", "z")[: benchmark.train.inputs]
        self.training_rows = benchmark.train.rows
        self.test_rows = benchmark.test.rows

    @cached_property
    def term(self) -> Term | None:
        return None if "..." in self.formula else read_law(self.formula, self.inputs)

    def sample(self, seed: int) -> engine.Problem:
        return engine.BENCHMARKS[self._name].sample(seed)

    def fresh_rows(self, count: int) -> Rows:
        return engine.BENCHMARKS[self._name].validation(count)


@dataclass(frozen=True)
class UniformLaw:
    """A formula whose inputs are drawn uniformly, each from its own range."""

    formula: str
    inputs: tuple[str, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    training_rows: int

    @cached_property
    def term(self) -> Term:
        return read_law(self.formula, self.inputs)

    @property
    def test_rows(self) -> int:
        """A quarter of all rows, within limits."""
        return min(max(self.training_rows // 3, _TEST_ROWS[0]), _TEST_ROWS[-1])

    def sample(self, seed: int) -> engine.Problem:
        x, y = self._draw(self.training_rows + self.test_rows, np.random.default_rng((seed, 0)))
        cut = self.training_rows
        return engine.Problem(self.formula, x[:cut], y[:cut], x[cut:], y[cut:])

    def fresh_rows(self, count: int) -> Rows:
        return self._draw(count, np.random.default_rng((0, 2)))

    def _draw(self, count: int, rng: np.random.Generator) -> Rows:
        x = self.lows + np.subtract(self.highs, self.lows) * rng.random((count, len(self.inputs)))
        return x, portable.values(self.term, x)
