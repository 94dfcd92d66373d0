"""Stepwise regression, whose candidates are all products of one column from each of two lists.

A hundred columns in each list give ten thousand candidates, of which none is ever stored. A step
takes the one that lowers the error most, once all coefficients are fitted again. That is the
orthogonal least squares of Chen, Billings and Luo (1989), and costs one product of matrices.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import padded
from engine.evaluation.budget import pay
from engine.evaluation.linear_algebra import (
    dot,
    project_out,
    set_multiple,
    set_product,
    twelve_dots,
)

_LEFT_AT_ONCE, _RIGHT_AT_ONCE = 4, 3  # As `twelve_dots` takes them.
_NUMBERS_FOR_AN_EVALUATION = 25_000  # So many are multiplied in about the time of one.
_DEPENDENT = 1e-9  # A candidate adds nothing with a smaller share of its square outside the axes.
_ALL_EXPLAINED = 1e-6  # Of the error. Candidates that leave less are ranked by their handicap.
_EXACT = 1e-22  # Of the target's square.
_LOST_IN_SQUARING = 1e-13  # The same, for an error that is worked out from the normal equations.


class Chosen(NamedTuple):
    """One term of the regression."""

    coefficient: float
    left: int
    right: int


class _State(NamedTuple):
    left: Floats  # Weighted.
    right: Floats
    handicaps: Floats  # This and the next four have a number for each candidate.
    least: Floats  # What `outside` must exceed.
    outside: Floats  # Its square outside the axes.
    slopes: Floats  # Its product with the residual.
    along: Floats  # Its product with the last axis.
    scratch: Floats  # Like `left`.
    axes: Floats  # Orthonormal, one for each chosen term.
    residual: Floats  # Weighted.
    pairs: Integers  # The columns of each chosen term.


class Stepwise:
    """One regression. Its error is Σ (weight·residual)²."""

    def __init__(
        self,
        left: Floats,
        right: Floats,
        target: Floats,
        weights: Floats,
        tally: Any,
        most_terms: int,
        handicaps: Floats | None = None,
    ) -> None:
        """A list has a column in each row. A handicap multiplies the error that a term leaves."""
        self._tally = tally
        self._count = 0
        self._weights = weights
        self._target = target
        weighted, self._left_sizes = _without_units(left * weights, _LEFT_AT_ONCE)
        others, self._right_sizes = _without_units(right, _RIGHT_AT_ONCE)
        [residual] = _in_blocks((target * weights)[None], 1)
        squares = all_products(weighted * weighted, others * others, tally)
        all_handicaps = np.ones_like(squares)
        all_handicaps[: len(left), : len(right)] = 1 if handicaps is None else handicaps
        self._state = _State(
            left=weighted,
            right=others,
            handicaps=all_handicaps,
            least=_DEPENDENT * squares,
            outside=squares,
            slopes=all_products(weighted * residual, others, tally),
            along=np.empty_like(squares),
            scratch=np.empty_like(weighted),
            axes=np.empty((most_terms, len(residual))),
            residual=residual,
            pairs=np.full((most_terms, 2), -1),
        )
        self._exact = _EXACT * math.fsum(np.square(residual).tolist())

    def include(self, left: int, right: int) -> None:
        """Take this term, unless it adds nothing."""
        if self._state.outside[left, right] > self._state.least[left, right]:
            self._state.pairs[self._count] = left, right
            self.advance(1)

    def advance(self, steps: int, least_gain: float = 0.0) -> None:
        """Take further terms, while each removes this share of the error."""
        end = min(self._count + steps, len(self._state.pairs))
        self._count = _advance(self._state, self._tally, self._count, end, least_gain, self._exact)

    @property
    def pairs(self) -> Integers:
        return self._state.pairs[: self._count]

    @property
    def values(self) -> Floats:
        """Of the regression. They are NaN on a row without weight."""
        return self._target - self._state.residual[: len(self._target)] / self._weights

    def terms(self, least_gain: float = 0.0) -> list[Chosen]:
        """Without those that later ones have made idle: the error grows by less without them."""
        state, pairs = self._state, self.pairs
        [target] = _in_blocks((self._target * self._weights)[None], 1)
        columns = np.vstack([state.left[pairs[:, 0]] * state.right[pairs[:, 1]], target])
        table = all_products(columns, columns, self._tally)
        floor = _LOST_IN_SQUARING * table[-1, -1]
        kept = list(range(len(pairs)))
        for at in kept:
            _sweep(table, at)
        while len(kept) > 1:
            loss, weakest = min((table[at, -1] ** 2 / abs(table[at, at]), at) for at in kept)
            if loss > least_gain * max(table[-1, -1], 0.0) + floor:
                break
            _sweep(table, weakest)
            kept.remove(weakest)
        coefficients = table[:-1, -1] / self._left_sizes[pairs[:, 0]]
        coefficients /= self._right_sizes[pairs[:, 1]]
        return [Chosen(float(coefficients[at]), *pairs[at].tolist()) for at in kept]


def all_products(left: Floats, right: Floats, tally: Any) -> Floats:
    """left @ right.T, with the same bits on every CPU."""
    blocks = _in_blocks(left, _LEFT_AT_ONCE), _in_blocks(right, _RIGHT_AT_ONCE)
    products = np.empty((len(blocks[0]), len(blocks[1])))
    _multiply(products, *blocks, tally)
    return products[: len(left), : len(right)].copy()


def _without_units(columns: Floats, block: int) -> tuple[Floats, Floats]:
    """Each over its largest size, so that no product overflows, and in blocks. Also those sizes."""
    sizes = np.maximum(np.abs(columns).max(axis=1), np.finfo(float).tiny)
    return _in_blocks(columns / sizes[:, None], block), sizes


def _in_blocks(columns: Floats, size: int) -> Floats:
    """Filled up with zeros, to whole vectors and to whole blocks of columns."""
    count, rows = columns.shape
    filled = np.zeros((-(-count // size) * size, padded(rows)))
    filled[:count, :rows] = columns
    return filled


def _sweep(table: Floats, at: int) -> None:
    """Put a term into the normal equations' solution, or take it out: Goodnight's sweep (1979).

    The last column then has the coefficients, and its last entry the error.
    """
    pivot = table[at, at]
    row, column = table[at] / pivot, table[:, at].copy()
    table -= column[:, None] * row
    table[at], table[:, at], table[at, at] = row, -column / pivot, 1 / pivot


@kernel
def _multiply(out: Floats, left: Floats, right: Floats, tally: Any) -> None:
    pay(tally, 1 + out.size * left.shape[1] // _NUMBERS_FOR_AN_EVALUATION)
    for i in range(0, len(left), _LEFT_AT_ONCE):
        for j in range(0, len(right), _RIGHT_AT_ONCE):
            a, b, c = twelve_dots(left[i : i + 4], right[j], right[j + 1], right[j + 2])
            for k in range(_LEFT_AT_ONCE):
                out[i + k, j], out[i + k, j + 1], out[i + k, j + 2] = a[k], b[k], c[k]


@kernel
def _advance(state: _State, tally: Any, count: int, end: int, gain: float, exact: float) -> int:
    """Take terms until there are `end`, and return how many there are.

    A term whose columns are already written is taken as it is. The others are chosen.
    """
    for at in range(count, end):
        error = dot(state.residual, state.residual)
        if state.pairs[at, 0] < 0 and not (error > exact and _choose(state, at, error, gain)):
            return at
        axis = state.axes[at]
        set_product(axis, 1.0, state.left[state.pairs[at, 0]], state.right[state.pairs[at, 1]])
        for k in range(2 * at):  # Twice, since once leaves errors where columns are alike.
            project_out(axis, state.axes[k % at])
        set_multiple(axis, 1 / math.sqrt(dot(axis, axis)), axis)
        explained = project_out(state.residual, axis)

        for i in range(len(state.left)):
            set_product(state.scratch[i], 1.0, state.left[i], axis)
        _multiply(state.along, state.scratch, state.right, tally)
        for i in range(len(state.left)):
            for j in range(len(state.right)):
                state.slopes[i, j] -= explained * state.along[i, j]
                state.outside[i, j] -= state.along[i, j] * state.along[i, j]
    return end


@inline
def _choose(state: _State, at: int, error: float, gain: float) -> bool:
    """Write the best candidate's columns, if there is one that gains this share."""
    lowest = (1 - gain) * error if gain > 0 else math.inf
    for i in range(len(state.left)):
        for j in range(len(state.right)):
            removed = state.slopes[i, j] * state.slopes[i, j] / state.outside[i, j]
            rank = max(error - removed, _ALL_EXPLAINED * error) * state.handicaps[i, j]
            if rank < lowest and state.outside[i, j] > state.least[i, j]:
                lowest = rank
                state.pairs[at, 0], state.pairs[at, 1] = i, j
    return bool(state.pairs[at, 0] >= 0)
