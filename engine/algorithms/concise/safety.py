"""Probing how a formula behaves between its rows and just beyond them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.rows import Inputs, Rows
from engine.compiler.arrays import Floats
from engine.evaluation.least_squares import fit, new_fitter
from engine.evaluation.passes import BASE, FIRST_INPUT, SUM, VALUE
from engine.sums.parts import Formula, Kind

_PROBES_OF_A_KIND = 512
_MARGIN = 0.15  # Of an input's range, on each side.
_NEAREST_TO_ZERO = 0.7  # An input that keeps its sign comes only this much nearer to 0.
_BLOW_UP = 10  # In ranges of the target.


class Behaviour(NamedTuple):
    """What a formula does on the probes."""

    overshoot: float  # How far it leaves the target's range, in such ranges. A pole is infinite.
    turns: list[float]  # How many periods each sine and cosine goes through.

    @property
    def is_safe(self) -> bool:
        return self.overshoot < _BLOW_UP


class Probes:
    """Points between rows, around rows, and where one input of a row has any other value."""

    def __init__(self, rng: Generator, inputs: Inputs, rows: Rows, tally: Any) -> None:
        x = inputs.columns(_points(rng, rows.x[:, : inputs.count]))
        self._fitter = new_fitter(x, np.zeros(len(x)), np.zeros(len(x)), tally, block=len(x))
        self._low = float(rows.y.min())
        self._high = float(rows.y.max())

    def behaviour(self, formula: Formula) -> Behaviour:
        if fit(self._fitter, formula, 0, 0.0, 0.0) == math.inf:
            return Behaviour(math.inf, [])
        tape = self._fitter.tape
        turns = []
        for at in range(1, formula[0].length):
            part = formula[at]
            if part.kind in (Kind.SIN, Kind.COS):
                turns.append(float(np.ptp(tape[at, SUM])) / math.tau)
            if part.kind != Kind.TERM and part.number < 0:
                is_input = part.kind == Kind.INPUT
                block = self._fitter.blocks[0]
                divisor = block[FIRST_INPUT + part.variable] if is_input else tape[at, BASE]
                if divisor.min() <= 0 <= divisor.max():
                    return Behaviour(math.inf, [])
        values = tape[0, VALUE]
        beyond = max(self._low - values.min(), values.max() - self._high, 0.0)
        return Behaviour(float(beyond) / (self._high - self._low or 1.0), turns)


def _points(rng: Generator, x: Floats) -> Floats:
    count = _PROBES_OF_A_KIND
    low, high = x.min(axis=0), x.max(axis=0)
    margin = _MARGIN * (high - low)
    lowest = np.maximum(low - margin, np.where(low >= 0, _NEAREST_TO_ZERO * low, -np.inf))
    highest = np.minimum(high + margin, np.where(high <= 0, _NEAREST_TO_ZERO * high, np.inf))

    def random_rows() -> Floats:
        return np.asarray(x[(rng.random(count) * len(x)).astype(int)])

    start = random_rows()
    between = start + rng.random((count, 1)) * (random_rows() - start)

    around = random_rows()
    extremes = x[np.unique([x.argmin(axis=0), x.argmax(axis=0)])][: count // 8]
    around[: 4 * len(extremes)] = np.repeat(extremes, 4, axis=0)
    around = np.clip(around + margin * (2 * rng.random(around.shape) - 1), lowest, highest)

    moved = random_rows()
    column = np.arange(count) % x.shape[1]
    share = np.clip(1.2 * rng.random(count) - 0.1, 0, 1)  # So that the ends are among them.
    moved[np.arange(count), column] = lowest[column] + share * (highest - lowest)[column]
    return np.concatenate([between, around, moved])
