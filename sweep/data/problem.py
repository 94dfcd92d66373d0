"""What a sweep asks of a problem, and the built-in problems in those terms."""

from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict

import engine

Rows = tuple[engine.Floats, engine.Floats]  # x and y.


class DataDefinition(TypedDict):
    """What decides the rows of a problem from a file."""

    inputs: list[str]
    target: str
    rows: dict[str, int]  # How many, by part.
    data: str  # A digest of the numbers, in the order of the split.


ProblemDefinition = DataDefinition | Literal["built in"]


class Problem(Protocol):
    """A source of rows. The seed stands for the repetition, and all configurations share it."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """What x0, x1, ... are called."""

    @property
    def target(self) -> str: ...

    @property
    def most_training_rows(self) -> int: ...

    def sample(self, confirming: bool, seed: int) -> engine.Problem:
        """The rows on which one run trains, and those on which it is scored."""

    def rows_of_run(self, confirming: bool, seed: int) -> dict[str, Rows]:
        """All rows by the part that they play for one run: training, validation or test."""

    def definition(self) -> ProblemDefinition:
        """Equal for two problems of one name only if they give the same rows."""


@dataclass(frozen=True)
class BuiltIn:
    """One of the engine's benchmarks. Each seed draws its own rows, in every phase alike."""

    name: str
    target = "f"

    @property
    def benchmark(self) -> engine.Benchmark:
        return engine.BENCHMARKS[self.name]

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("x", "y", "z")[: self.benchmark.train.inputs]

    @property
    def most_training_rows(self) -> int:
        return self.benchmark.train.rows

    def sample(self, confirming: bool, seed: int) -> engine.Problem:
        return self.benchmark.sample(seed)

    def rows_of_run(self, confirming: bool, seed: int) -> dict[str, Rows]:
        run = self.sample(confirming, seed)
        return {"training": (run.train_x, run.train_y), "test": (run.test_x, run.test_y)}

    def definition(self) -> ProblemDefinition:
        return "built in"
