"""What a built-in problem is: a known function, and where its training and test rows lie."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from engine.compiler.arrays import Floats
from engine.problem import Problem


@dataclass(frozen=True)
class Grid:
    """Evenly spaced rows: low, low + step, ..., high in each input, in every combination."""

    low: float
    high: float
    step: float
    inputs: int = 1
    continuous: bool = True  # Whether the target has values between the points.

    @property
    def points(self) -> int:
        return round((self.high - self.low) / self.step) + 1

    @property
    def rows(self) -> int:
        return int(self.points**self.inputs)

    def draw(self, rng: Generator) -> Floats:
        axis = self.low + np.arange(self.points, dtype=np.float64) * self.step
        columns = np.meshgrid(*[axis] * self.inputs, indexing="ij")
        return np.stack([column.ravel() for column in columns], axis=1)

    def region(self, rows: int) -> "Grid | Uniform":
        """Other points in the same region, if there are any."""
        return Uniform(self.low, self.high, rows, self.inputs) if self.continuous else self


@dataclass(frozen=True)
class Uniform:
    """Random rows. `low` and `high` are one number, or one per input."""

    low: float | tuple[float, ...]
    high: float | tuple[float, ...]
    rows: int
    inputs: int = 1

    def draw(self, rng: Generator) -> Floats:
        width = np.subtract(self.high, self.low)
        return np.asarray(self.low + width * rng.random((self.rows, self.inputs)))

    def region(self, rows: int) -> "Grid | Uniform":
        """Other points in the same region."""
        return Uniform(self.low, self.high, rows, self.inputs)


@dataclass(frozen=True)
class Benchmark:
    """A known function, from which each seed draws its own `Problem`."""

    name: str
    formula: str  # For people to read.
    function: Callable[..., Floats]
    train: Grid | Uniform
    test: Grid | Uniform

    def sample(self, seed: int) -> Problem:
        rng = np.random.default_rng((seed, 0))
        return Problem(self.name, *self._draw(self.train, rng), *self._draw(self.test, rng))

    def validation(self, rows: int) -> tuple[Floats, Floats]:
        """Rows for choosing among formulas: from the training region, and no run's own."""
        return self._draw(self.train.region(rows), np.random.default_rng((0, 2)))

    def _draw(self, design: Grid | Uniform, rng: Generator) -> tuple[Floats, Floats]:
        if (self.function, design) in _grids:
            x, y = _grids[self.function, design]
            return x.copy(), y.copy()
        x = design.draw(rng)
        y = self.function(*x.T)
        if isinstance(design, Grid):
            _grids[self.function, design] = x.copy(), y.copy()
        return x, y


# A grid's rows are the same for every seed, so they are computed once.
_grids: dict[tuple[object, Grid | Uniform], tuple[Floats, Floats]] = {}
