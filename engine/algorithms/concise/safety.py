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
from engine.algorithms.concise.zeros import PAIRS, aim_at_zeros, can_spike, divides_by_zero, extent
from engine.compiler.arrays import Floats
from engine.compiler.jit import kernel
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.evaluation.passes import SUM, VALUE, WITH_POLES, has_pole
from engine.functions.transcendental import log_of, power_of
from engine.sums.objects import LinkedPart, as_objects
from engine.sums.parts import WAVES, Formula, children


class Behaviour(NamedTuple):
    """What a formula does on the probes.

    An overshoot is how far it leaves the target's range, in such ranges. A pole's is infinite.
    """

    near_overshoot: float
    far_overshoot: float
    cancellation: float  # The ranges of its terms together, over its own.
    turns: list[float]  # The largest angle of each wave, in turns, times its exponent.
    unseen_waves: int = 0  # Those that invent peaks: see `_Wave.is_unseen`.

    @property
    def is_safe(self) -> bool:
        return self.near_overshoot < Probing.BLOW_UP


_WILD = Behaviour(math.inf, math.inf, 1.0, [])


class _Wave(NamedTuple):
    """A sine or a cosine, with the ends of its angle on the probes."""

    part: LinkedPart
    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def largest(self) -> float:
        return max(-self.low, self.high)

    @property
    def is_unseen(self) -> bool:
        """Whether it stands in a divisor, and is past its first turn but does not repeat.

        It can mimic one narrow peak, and then has further peaks of which the rows know nothing.
        """
        factor = self.part
        while factor.at and factor.number >= 0:
            factor = factor.parent.parent
        is_in_a_divisor = factor.at > 0
        return is_in_a_divisor and self.span < math.tau < self.largest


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
        ends = list(extent(values))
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
        self._nearest = np.empty((2, PAIRS), np.int64)
        self._aimed = np.empty((self._near.blocks.shape[1], AIMED))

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

    def _behaviour(self, points: Fitter, formula: Formula, is_relative: bool) -> Behaviour:
        scale = self._relative_scale if is_relative else self._scale
        block, tape = points.blocks[0], points.tape
        near = self._near_overshoot(points, formula, scale)
        if near == math.inf or divides_by_zero(formula, block, tape):
            return _WILD

        kinds = set(formula["kind"][: formula[0].length].tolist())
        if not kinds.isdisjoint(WITH_POLES) and has_pole(formula, block, tape):
            return _WILD
        parts = [] if kinds.isdisjoint(WAVES) else as_objects(formula)
        waves = [_Wave(part, *extent(tape[part.at, SUM])) for part in parts if part.kind in WAVES]
        if any(wave.span > math.pi * len(self._x) for wave in waves):
            return _WILD  # With under two rows a period, nothing is known between the rows.
        turns = [abs(wave.part.number) * wave.largest / math.tau for wave in waves]
        unseen = sum(wave.is_unseen for wave in waves)
        far = _overshoot(self._far, formula, scale)
        return Behaviour(near, far, _cancellation(formula, tape), turns, unseen)

    def _near_overshoot(self, points: Fitter, formula: Formula, scale: _Scale) -> float:
        """The last probes are moved, round by round, to where a spike could hide."""
        block = points.blocks[0]
        block[:, -AIMED:] = block[:, :AIMED]
        worst = _overshoot(points, formula, scale)
        for _ in range(Probing.AIMING_ROUNDS if can_spike(formula) else 0):
            if worst == math.inf:
                break
            if not (count := aim_at_zeros(formula, block, points.tape, self._nearest, self._aimed)):
                break
            block[:, -count:] = self._aimed[:, :count]
            worst = max(worst, _overshoot(points, formula, scale))
        return worst

    def _fitter_on(self, points: Floats) -> Fitter:
        nothing = np.zeros(len(points))
        return new_fitter(self._inputs.columns(points), nothing, nothing, self._tally, len(points))


def _overshoot(points: Fitter, formula: Formula, scale: _Scale) -> float:
    if fit(points, formula, 0, 0.0, 0.0) == math.inf:
        return math.inf
    return scale.overshoot(points.tape[0, VALUE])


@kernel
def _cancellation(formula: Formula, tape: Floats) -> float:
    of_terms = 0.0
    for term in children(formula, 0):
        low, high = extent(tape[term, VALUE])
        of_terms += abs(formula[term].number) * (high - low)
    low, high = extent(tape[0, VALUE])
    return of_terms / (high - low) if high > low else 1.0
