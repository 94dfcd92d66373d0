"""The rows as the search sees them: shuffled, weighted, and with shifted copies of some inputs."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.precision import (
    Rounding,
    fine_rounding,
    input_rounding,
    shifted_rounding,
    truncation_errors,
)
from engine.compiler.arrays import Floats, Integers
from engine.evaluation.interpreter import apply

JUDGED_ROWS = 10_000  # Further rows would hardly change which formula is chosen.
_MOST_DECIMALS = 10
_FEW_LEVELS = 4
_FEWEST = 5  # Distinct rows. From fewer, no formula could be told from luck.
_OFFSET = 5  # An input gets a shifted copy if it is this many times its range away from 0.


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
            if 0 < _OFFSET * (high - low) < min(abs(low), abs(high)):
                digit = Decimal((high - low) / 2).adjusted()
                shifted.append((variable, round(float(low + high) / 2, -digit)))
        return cls(
            x.shape[1], tuple(shifted), frozenset(np.flatnonzero(x.min(axis=0) > 0).tolist())
        )

    def columns(self, x: Floats) -> Floats:
        return np.column_stack([x, *(x[:, variable] - origin for variable, origin in self.shifted)])


@dataclass(frozen=True)
class Precision:
    """How the target and each of a formula's columns were rounded, where that was finely."""

    target: Rounding | None = None
    inputs: tuple[Rounding | None, ...] = ()

    @classmethod
    def of(cls, x: Floats, y: Floats, inputs: Inputs) -> Self:
        target = fine_rounding(y)
        if target is None:
            return cls()
        roundings = [input_rounding(column, target) for column in x.T]
        for variable, _ in inputs.shifted:
            original = roundings[variable]
            roundings.append(original and shifted_rounding(original, x[:, variable]))
        return cls(target, tuple(roundings))


@dataclass(frozen=True)
class WeightedRows:
    """Inputs and target, with the weights of the loss."""

    x: Floats
    y: Floats
    weights: Floats
    precision: Precision = Precision()
    truncation: Floats | None = None  # Each target's error, if it is a finite difference.

    @classmethod
    def of_table(cls, x: Floats, y: Floats, weights: Floats) -> Self:
        """With what the whole table, in its own order, shows of its errors."""
        return cls(x, y, weights, Precision.of(x, y, Inputs.of(x)), truncation_errors(x, y))

    def take(self, which: object) -> "WeightedRows":
        index = np.asarray(which)
        truncation = None if self.truncation is None else self.truncation[index]
        return WeightedRows(
            self.x[index], self.y[index], self.weights[index], self.precision, truncation
        )

    def without_copies(self) -> "WeightedRows":
        return self.take(distinct_rows(self.x, self.y, self.weights))

    def shuffled(self, rng: Generator, most: int) -> "WeightedRows":
        return self.take(rng.random(len(self.y)).argsort(kind="stable")[:most])

    def window(self, rng: Generator, count: int) -> "WeightedRows":
        """A run of the rows from a random place on, which is a random sample once shuffled."""
        return self.take((int(rng.random() * len(self.y)) + np.arange(count)) % len(self.y))

    @property
    def mean(self) -> float:
        """The constant with the lowest error."""
        squares = np.square(self.weights / self.weights.max())
        return math.fsum(squares * self.y) / math.fsum(squares)

    @property
    def rounding_error(self) -> float:
        """The error of the true formula, if the target was rounded to the decimals that it has.

        A target with only a few levels, such as 0 and 1, was not rounded from anything.
        """
        if len(np.unique(self.y)) <= _FEW_LEVELS:
            return 0.0
        for decimals in range(_MOST_DECIMALS + 1):
            if np.array_equal(np.round(self.y, decimals), self.y):
                norm = math.hypot(*self.weights.tolist()) / float(10**decimals)
                return norm * norm / 12
        return 0.0

    def relative(self) -> "WeightedRows":
        """With each error as a share of its target."""
        return replace(self, weights=1 / np.abs(self.y))

    def normalised(self) -> "WeightedRows":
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
    return np.sort(first) if are_copies and len(first) >= _FEWEST else every


def log_sum(values: Floats) -> float:
    """Σ ln|value|, with the same bits on every CPU."""
    return math.fsum(apply("log", values))


Rows = WeightedRows
