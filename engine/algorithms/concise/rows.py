"""The rows as the search sees them: weighted, and with shifted copies of some inputs."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.heuristics import Reading
from engine.algorithms.concise.precision import Precision, truncation_errors
from engine.compiler.arrays import Floats, Integers


@dataclass(frozen=True)
class Inputs:
    """The columns of a formula: the problem's inputs, and then copies such as year - 1990.

    Powers of an input with a large offset are so alike that least squares cannot tell them apart.
    """

    count: int
    shifted: tuple[tuple[int, float], ...]  # Each copy's input and origin.
    positive: frozenset[int]  # The inputs that are above 0 on all rows.

    @classmethod
    def of(cls, x: Floats) -> Self:
        shifted = []
        for variable, (low, high) in enumerate(zip(x.min(axis=0), x.max(axis=0), strict=True)):
            if 0 < Reading.LARGE_OFFSET * (high - low) < min(abs(low), abs(high)):
                digit = Decimal((high - low) / 2).adjusted()
                shifted.append((variable, round(float(low + high) / 2, -digit)))
        positive = np.flatnonzero(x.min(axis=0) > 0).tolist()
        return cls(x.shape[1], tuple(shifted), frozenset(positive))

    def columns(self, x: Floats) -> Floats:
        copies = [x[:, variable] - origin for variable, origin in self.shifted]
        return np.column_stack([x, *copies]) if copies else x


@dataclass(frozen=True)
class WeightedRows:
    """A formula's columns and the target, with the weights of the loss."""

    x: Floats
    y: Floats
    weights: Floats
    inputs: Inputs
    precision: Precision
    truncation: Floats | None  # Each target's error, if it is a finite difference.
    may_be_wrong: bool = True  # Whether a score may leave out a few rows that miss by far.

    @classmethod
    def of_table(cls, x: Floats, y: Floats, weights: Floats) -> Self:
        """With what the whole table, in its own order, shows of its inputs and its errors."""
        inputs = Inputs.of(x)
        precision = Precision.of(x, y, [variable for variable, _ in inputs.shifted])
        return cls(inputs.columns(x), y, weights, inputs, precision, truncation_errors(x, y))

    def take(self, index: Integers) -> Self:
        truncation = None if self.truncation is None else self.truncation[index]
        x, y, weights = self.x[index], self.y[index], self.weights[index]
        return replace(self, x=x, y=y, weights=weights, truncation=truncation)

    def first(self, count: int) -> Self:
        """So many rows, or all if there are fewer."""
        return self.take(np.arange(min(len(self.y), count)))

    def draw(self, rng: Generator, count: int) -> Self:
        """A run of so many rows, or of all. If they are shuffled, that is a random sample."""
        rows = len(self.y)
        return self.take((choose(rng, range(rows)) + np.arange(min(count, rows))) % rows)

    @property
    def given_x(self) -> Floats:
        """Without the shifted copies."""
        return self.x[:, : self.inputs.count]

    @property
    def mean(self) -> float:
        """The constant with the lowest error."""
        squares = np.square(self.weights / self.weights.max())
        return math.fsum((squares * self.y).tolist()) / math.fsum(squares.tolist())

    @property
    def rounding_error(self) -> float:
        """The error of the true formula, if the target was rounded to the decimals it has."""
        if len(np.unique(self.y)) <= Reading.FEW_LEVELS:
            return 0.0
        for decimals in range(Reading.MOST_DECIMALS + 1):
            if np.array_equal(np.round(self.y, decimals), self.y):
                norm = math.hypot(*self.weights.tolist()) / float(10**decimals)
                return norm * norm / 12  # The variance of a uniform error.
        return 0.0

    def normalised(self) -> Self:
        """With the weights scaled so that the best constant has the error 1."""
        norm = math.hypot(*(self.weights * (self.y - self.mean)).tolist())
        return replace(self, weights=self.weights / (norm or 1.0))


def distinct_rows(x: Floats, y: Floats, weights: Floats) -> Integers:
    """The first of each row, if rows with equal inputs always have equal targets and weights.

    Copies are no further evidence. True replicates differ, and then all rows stay.
    """
    every = np.arange(len(y))
    if len(np.unique(y)) == len(y):
        return every
    _, first, group = np.unique(x, axis=0, return_index=True, return_inverse=True)
    original = first[group.ravel()]
    are_copies = all(np.array_equal(each, each[original]) for each in (y, weights))
    return np.sort(first) if are_copies and len(first) >= Reading.FEWEST_DISTINCT_ROWS else every
