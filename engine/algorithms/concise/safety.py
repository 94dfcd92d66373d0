"""Probing how a formula behaves between its rows, just beyond them, and on future rows."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise import probe_points
from engine.algorithms.concise.heuristics import Probing
from engine.algorithms.concise.probe_points import AIMED, Orders
from engine.algorithms.concise.rows import WeightedRows
from engine.compiler.arrays import Floats
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.evaluation.passes import BASE, FIRST_INPUT, SUM, VALUE, has_pole
from engine.functions.table import FACTORS
from engine.functions.transcendental import log_of, power_of
from engine.sums.objects import LinkedPart, as_objects
from engine.sums.parts import CORNERS, POSITIVE, WAVES, Formula, Kind

_PAIRS = 4  # Of probes, between which others are aimed at one factor's zero.


class Behaviour(NamedTuple):
    """What a formula does on the probes.

    An overshoot is how far it leaves the target's range, in such ranges. A pole's is infinite.
    """

    near_overshoot: float
    far_overshoot: float
    cancellation: float  # The ranges of its terms together, over its own.
    turns: list[float]  # The largest angle of each wave, in turns, times its exponent.
    unseen_waves: int = 0  # Those that invent peaks: see `_is_unseen_wave`.

    @property
    def is_safe(self) -> bool:
        return self.near_overshoot < Probing.BLOW_UP


_WILD = Behaviour(math.inf, math.inf, 1.0, [])


class _Scale:
    """The scale on which overshoots are measured.

    A power law over many decades passes its largest row by decades once its inputs are mixed, and
    is right to. So where errors grow with the target over some decades, a root makes one of them.
    """

    def __init__(self, y: Floats, decades: float) -> None:
        self._root = max(decades, 1.0)
        self._low, self._high = self._ends(y)

    def overshoot(self, values: Floats) -> float:
        low, high = self._ends(values)
        return max(self._low - low, high - self._high, 0.0) / (self._high - self._low or 1.0)

    def _ends(self, values: Floats) -> list[float]:
        ends = [float(values.min()), float(values.max())]
        if self._root == 1:
            return ends
        return [end and math.copysign(power_of(abs(end), 1 / self._root), end) for end in ends]


def _decades(small: float, large: float) -> float:
    return float(log_of(large) - log_of(small)) / log_of(10.0) if small > 0 else math.inf


class Probes:
    """Points at which no target is known, and at which a formula should still be sensible."""

    def __init__(self, rng: Generator, rows: WeightedRows, tally: Any) -> None:
        self._inputs = rows.inputs
        self._tally = tally
        self._x = rows.given_x
        orders = Orders(self._x)
        self._near = self._fitter_on(probe_points.near_points(rng, self._x, orders))
        self._far = self._fitter_on(probe_points.far_points(rng, self._x, orders))

        sizes = np.abs(rows.y)
        of_target = _decades(sizes.min(), sizes.max())
        of_noise = _decades(rows.weights[sizes.argmax()], rows.weights[sizes.argmin()])
        self._scale = self._relative_scale = _Scale(rows.y, min(of_noise, of_target))
        if Probing.MANY_DECADES < of_target < math.inf:
            self._relative_scale = _Scale(rows.y, of_target)

    def behaviour(self, formula: Formula, is_relative: bool = False) -> Behaviour:
        """`is_relative` says that its errors go with the target's size, whatever the loss."""
        return self._behaviour(self._near, formula, is_relative)

    def behaviour_among_rows(self, formula: Formula, is_relative: bool = False) -> Behaviour:
        """Of an unsafe formula. It is safe here if its pole or its end lies beyond the rows."""
        return self._behaviour(self._inner, formula, is_relative)._replace(far_overshoot=0.0)

    @cached_property
    def _inner(self) -> Fitter:
        return self._fitter_on(probe_points.inner_points(self._x))

    @np.errstate(all="ignore")
    def _behaviour(self, points: Fitter, formula: Formula, is_relative: bool) -> Behaviour:
        scale = self._relative_scale if is_relative else self._scale
        parts = as_objects(formula)
        block = points.blocks[0]
        block[:, -AIMED:] = block[:, :AIMED]
        near = _overshoot(points, formula, scale)
        can_spike = any(part.kind in POSITIVE or _is_divisor(part) for part in parts)
        for _ in range(Probing.AIMING_ROUNDS):
            if can_spike and near < math.inf and _aim_at_zeros(points, parts):
                near = max(near, _overshoot(points, formula, scale))
        divisors = filter(_is_divisor, parts)
        if near == math.inf or any(_reaches_zero(points, each) for each in divisors):
            return _WILD

        tape = points.tape
        has_poles = any(FACTORS[part.kind].has_poles for part in parts if part.kind in FACTORS)
        if has_poles and has_pole(formula, block, tape):
            return _WILD
        waves = [part for part in parts if part.kind in WAVES]
        if any(np.ptp(tape[wave.at, SUM]) > math.pi * len(self._x) for wave in waves):
            return _WILD  # With under two rows a period, nothing is known between the rows.
        turns = [float(np.abs(w.number * tape[w.at, SUM]).max()) / math.tau for w in waves]

        ranges = np.ptp(tape[: len(parts), VALUE], axis=1).tolist()
        terms = float(np.sum([abs(t.number) * ranges[t.at] for t in parts[0].children]))
        cancellation = terms / ranges[0] if ranges[0] > 0 else 1.0
        unseen = sum(_is_unseen_wave(points, wave) for wave in waves)
        return Behaviour(near, _overshoot(self._far, formula, scale), cancellation, turns, unseen)

    def _fitter_on(self, points: Floats) -> Fitter:
        nothing = np.zeros(len(points))
        return new_fitter(self._inputs.columns(points), nothing, nothing, self._tally, len(points))


def _is_unseen_wave(points: Fitter, wave: LinkedPart) -> bool:
    """Whether it stands in a divisor, and is past its first turn but does not repeat on the probes.

    It can mimic one narrow peak, and then has further peaks of which the rows know nothing.
    """
    holder = wave.parent.parent
    while holder.at and not _is_divisor(holder):
        holder = holder.parent.parent
    angles = points.tape[wave.at, SUM]
    is_in_a_divisor = holder.at > 0 or _is_divisor(wave)
    return is_in_a_divisor and bool(np.ptp(angles) < math.tau < np.abs(angles).max())


def _reaches_zero(points: Fitter, divisor: LinkedPart) -> bool:
    """Whether it takes both signs, or its terms all but cancel, as in 1 + sin(x)."""
    base = _base(points, divisor)
    if base.min() <= 0 <= base.max():
        return True
    if divisor.kind != Kind.BRACKET:
        return False
    sizes = sum(np.abs(t.number * points.tape[t.at, VALUE]) for t in divisor.children)
    return bool((np.abs(base) < Probing.CANCELLED * sizes).any())


def _aim_at_zeros(points: Fitter, parts: list[LinkedPart]) -> bool:
    """Move the last probes to where a squared factor is 0, and say whether there is one.

    1/((x - m)² - ε) has its poles in a gap that random points would miss. Each call is one
    step of the secant method.
    """
    block = points.blocks[0]
    aimed = []
    for part in parts:
        is_square = part.kind != Kind.TERM and part.number % 2 == 0
        if not (is_square or part.kind in CORNERS):
            continue
        values = points.tape[part.at, SUM] if part.kind in CORNERS else _base(points, part)
        order = values.argsort(kind="stable")
        first = int(np.searchsorted(values[order], 0))
        below, above = order[:first][::-1][:_PAIRS], order[first:][:_PAIRS]
        if len(below) == len(above) == _PAIRS:
            share = values[below] / (values[below] - values[above])
            aimed.append(block[:, below] + share * (block[:, above] - block[:, below]))
    if aimed:
        moved = np.concatenate(aimed, axis=1)[:, :AIMED]
        block[:, -moved.shape[1] :] = moved
    return bool(aimed)


def _base(points: Fitter, factor: LinkedPart) -> Floats:
    """Before its exponent."""
    if factor.kind == Kind.INPUT:
        return np.asarray(points.blocks[0, FIRST_INPUT + factor.variable])
    return np.asarray(points.tape[factor.at, BASE])


def _overshoot(points: Fitter, formula: Formula, scale: _Scale) -> float:
    if fit(points, formula, 0, 0.0, 0.0) == math.inf:
        return math.inf
    return scale.overshoot(points.tape[0, VALUE])


def _is_divisor(part: LinkedPart) -> bool:
    return part.kind != Kind.TERM and part.number < 0
