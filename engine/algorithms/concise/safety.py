"""Probing how a formula behaves between its rows, just beyond them, and on future rows."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.rows import Inputs, Rows
from engine.compiler.arrays import Floats
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.evaluation.passes import BASE, FIRST_INPUT, SUM, VALUE
from engine.sums.objects import Part, as_objects
from engine.sums.parts import Formula, Kind

_PROBES_OF_A_KIND = 512
_AIMED = 32  # Further probes, which are aimed anew for each formula,
_PAIRS = 4  # so many for each factor.
_AIMING_ROUNDS = 2
_MARGIN = 0.15  # Of an input's range, on each side.
_NEAREST_TO_ZERO = 0.7  # An input that keeps its sign comes only this much nearer to 0.
_FAR_MARGIN = 0.5  # For new records in a small table.
_FAR_ROWS = 100  # In a larger one, it is this number over the rows.
_CANCELLED = 3e-4
_BLOW_UP = 10  # In ranges of the target.


class Behaviour(NamedTuple):
    """What a formula does on the probes.

    An overshoot is how far it leaves the target's range, in such ranges. A pole's is infinite.
    """

    near_overshoot: float
    far_overshoot: float
    cancellation: float  # The ranges of its terms together, over its own.
    turns: list[float]  # The largest angle of each sine and cosine, in turns, times its exponent.

    @property
    def is_safe(self) -> bool:
        return self.near_overshoot < _BLOW_UP


_WILD = Behaviour(math.inf, math.inf, 1.0, [])


class Probes:
    """Points at which no target is known, and at which a formula should still be sensible."""

    def __init__(self, rng: Generator, inputs: Inputs, rows: Rows, tally: Any) -> None:
        def fitter_on(points: Floats) -> Fitter:
            nothing = np.zeros(len(points))
            return new_fitter(inputs.columns(points), nothing, nothing, tally, block=len(points))

        x = rows.x[:, : inputs.count]
        self._near = fitter_on(_near_points(rng, x))
        self._far = fitter_on(_far_points(rng, x))
        self._rows = len(rows.y)
        self._low = float(rows.y.min())
        self._high = float(rows.y.max())

    @np.errstate(all="ignore")
    def behaviour(self, formula: Formula) -> Behaviour:
        parts = as_objects(formula)
        block = self._near.blocks[0]
        block[:, -_AIMED:] = block[:, :_AIMED]
        near = self._overshoot(self._near, formula)
        can_spike = any(part.kind == Kind.LOG or _is_divisor(part) for part in parts)
        for _ in range(_AIMING_ROUNDS):
            if can_spike and near < math.inf and self._aim_at_zeros(parts):
                near = max(near, self._overshoot(self._near, formula))
        if near == math.inf or any(map(self._reaches_zero, filter(_is_divisor, parts))):
            return _WILD

        tape = self._near.tape
        waves = [part for part in parts if part.kind in (Kind.SIN, Kind.COS)]
        if any(np.ptp(tape[wave.at, SUM]) > math.pi * self._rows for wave in waves):
            return _WILD  # With under two rows a period, nothing is known between the rows.
        turns = [float(np.abs(w.number * tape[w.at, SUM]).max()) / math.tau for w in waves]

        ranges = np.ptp(tape[: len(parts), VALUE], axis=1).tolist()
        terms = float(np.sum([abs(t.number) * ranges[t.at] for t in parts[0].children]))
        cancellation = terms / ranges[0] if ranges[0] > 0 else 1.0
        return Behaviour(near, self._overshoot(self._far, formula), cancellation, turns)

    def _reaches_zero(self, divisor: Part) -> bool:
        """Whether it takes both signs, or its terms all but cancel, as in 1 + sin(x)."""
        base = self._base(divisor)
        if base.min() <= 0 <= base.max():
            return True
        if divisor.kind != Kind.BRACKET:
            return False
        sizes = sum(np.abs(t.number * self._near.tape[t.at, VALUE]) for t in divisor.children)
        return bool((np.abs(base) < _CANCELLED * sizes).any())

    def _aim_at_zeros(self, parts: list[Part]) -> bool:
        """Move the last probes to where a squared factor is 0, and say whether there is one.

        1/((x - m)² - ε) has its poles in a gap that random points would miss. Each call is one
        step of the secant method.
        """
        factors = (part for part in parts if part.kind != Kind.TERM)
        block = self._near.blocks[0]
        aimed = []
        for part in (each for each in factors if each.kind == Kind.ABS or each.number % 2 == 0):
            values = self._near.tape[part.at, SUM] if part.kind == Kind.ABS else self._base(part)
            order = values.argsort(kind="stable")
            first = int(np.searchsorted(values[order], 0))
            below, above = order[:first][::-1][:_PAIRS], order[first:][:_PAIRS]
            if len(below) == len(above) == _PAIRS:
                share = values[below] / (values[below] - values[above])
                aimed.append(block[:, below] + share * (block[:, above] - block[:, below]))
        if aimed:
            points = np.concatenate(aimed, axis=1)[:, :_AIMED]
            block[:, -points.shape[1] :] = points
        return bool(aimed)

    def _base(self, factor: Part) -> Floats:
        """On the near probes, before its exponent."""
        if factor.kind == Kind.INPUT:
            return np.asarray(self._near.blocks[0, FIRST_INPUT + factor.variable])
        return np.asarray(self._near.tape[factor.at, BASE])

    def _overshoot(self, points: Fitter, formula: Formula) -> float:
        if fit(points, formula, 0, 0.0, 0.0) == math.inf:
            return math.inf
        values = points.tape[0, VALUE]
        beyond = max(self._low - float(values.min()), float(values.max()) - self._high, 0.0)
        return beyond / (self._high - self._low or 1.0)


def _is_divisor(part: Part) -> bool:
    return part.kind != Kind.TERM and part.number < 0


def _near_points(rng: Generator, x: Floats) -> Floats:
    """Between two rows, around a row, and where one input of a row has any other value."""
    count = _PROBES_OF_A_KIND
    margin = _MARGIN * np.ptp(x, axis=0)
    lowest, highest = _widened(x, margin, margin)

    start = _random_rows(rng, x)
    between = start + rng.random((count, 1)) * (_random_rows(rng, x) - start)

    around = _random_rows(rng, x)
    extremes = x[np.unique([x.argmin(axis=0), x.argmax(axis=0)])][: count // 8]
    around[: 4 * len(extremes)] = np.repeat(extremes, 4, axis=0)
    around = np.clip(around + margin * (2 * rng.random(around.shape) - 1), lowest, highest)

    moved = _random_rows(rng, x)
    column = np.arange(count) % x.shape[1]
    share = np.clip(1.2 * rng.random(count) - 0.1, 0, 1)  # So that the ends are among them.
    moved[np.arange(count), column] = lowest[column] + share * (highest - lowest)[column]
    return np.concatenate([between, around, moved, between[:_AIMED]])


def _far_points(rng: Generator, x: Floats) -> Floats:
    """Rows with some inputs from other rows, and some at a new record.

    A record is likely to be beaten by about as much as it lies beyond the values before it. With
    few rows, it may also be beaten by far more.
    """
    ordered = np.sort(x, axis=0)
    runner_up = min(3, len(x) // 4)
    gaps = ordered[runner_up] - ordered[0], ordered[-1] - ordered[-1 - runner_up]
    least = np.ptp(x, axis=0) * min(_FAR_ROWS / len(x), _FAR_MARGIN)
    lowest, highest = _widened(x, *(np.maximum(1.5 * gap, least) for gap in gaps))
    rows = _random_rows(rng, x)
    luck = rng.random(rows.shape)
    return np.select([luck < 0.1, luck < 0.2, luck < 0.6], [lowest, highest, rows[::-1]], rows)


def _widened(x: Floats, below: Floats, above: Floats) -> tuple[Floats, Floats]:
    low, high = x.min(axis=0), x.max(axis=0)
    lowest = np.maximum(low - below, np.where(low >= 0, _NEAREST_TO_ZERO * low, -np.inf))
    highest = np.minimum(high + above, np.where(high <= 0, _NEAREST_TO_ZERO * high, np.inf))
    return lowest, highest


def _random_rows(rng: Generator, x: Floats) -> Floats:
    return np.asarray(x[(rng.random(_PROBES_OF_A_KIND) * len(x)).astype(int)])
