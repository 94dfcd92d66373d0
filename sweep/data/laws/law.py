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


@dataclass(frozen=True)
class Classic:
    """One of the engine's benchmarks."""

    name: str

    @property
    def formula(self) -> str:
        return self._benchmark.formula

    @cached_property
    def term(self) -> Term | None:
        return None if "..." in self.formula else read_law(self.formula, self.inputs)

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("x", "y", "z")[: self._benchmark.train.inputs]

    @property
    def training_rows(self) -> int:
        return self._benchmark.train.rows

    @property
    def test_rows(self) -> int:
        return self._benchmark.test.rows

    def sample(self, seed: int) -> engine.Problem:
        return self._benchmark.sample(seed)

    def fresh_rows(self, count: int) -> Rows:
        return self._benchmark.validation(count)

    @property
    def _benchmark(self) -> engine.Benchmark:
        return engine.BENCHMARKS[self.name]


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
