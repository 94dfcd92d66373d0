"""Drawing from the lists and spans of `heuristics`."""

from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.functions.transcendental import exp_of, log_of
from engine.rng import below

Option = TypeVar("Option")


def choose(rng: Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.random() * len(options))]


@inline
def draw_from(rng: Generator, numbers: Floats) -> float:
    """`choose`, for kernels."""
    return float(numbers[below(rng, len(numbers))])


@kernel
def log_uniform(rng: Generator, span: tuple[float, float]) -> float:
    low, high = span
    return low * exp_of(rng.random() * log_of(high / low))


@inline
def draw_sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0
