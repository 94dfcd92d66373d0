"""Finding a wave of several inputs in what a formula leaves, by a periodogram.

A wave of a + b is no more like one of a than like noise, so a walk cannot find its terms one by
one. But cos(a ± b) = cos a·cos b ∓ sin a·sin b. So one product of matrices tries all pairs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.bulk import middle_of
from engine.algorithms.concise.catalogue import Catalogue, Pieces, Product
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.heuristics import Periodogram
from engine.algorithms.concise.nested import Power, Sum, Term, scaled
from engine.algorithms.concise.slopes import Rest, nearest_product
from engine.algorithms.concise.stepwise import all_products
from engine.algorithms.concise.writing import can_write
from engine.compiler.arrays import Floats, Integers
from engine.evaluation.interpreter import apply
from engine.functions.transcendental import log_of
from engine.sums.parts import Kind

_Piece = tuple[int, float]  # Its number, and its coefficient.
_NO_TERM = 0, 0.0
_LAGS = {Kind.COS: 0.0, Kind.SIN: math.pi / 2}  # Of each wave behind the cosine.


class _Angles(NamedTuple):
    """Sums of two terms, with a row for each sum and a column for each term."""

    pieces: Integers
    coefficients: Floats


def strongest_wave(rng: Generator, catalogue: Catalogue, rest: Rest) -> Term | None:
    """c·m·cos(S), if the rest is bounded by some m, and has a wave that luck does not explain."""
    kinds = [kind for kind in _LAGS if can_write(kind, 1.0, catalogue.functions)]
    if not kinds or (bounded := _bounded(catalogue, rest)) is None:
        return None
    multiplier, target = bounded
    pieces = catalogue.inputs.joined(catalogue.angles)
    first, second = _draw_angles(rng, pieces, len(catalogue.inputs.products))
    a, b = (_cosines_and_sines(pieces, each, len(target)) for each in (first, second))
    products = all_products(a * target, b, catalogue.tally)
    (cos_cos, cos_sin), (sin_cos, sin_sin) = (np.hsplit(half, 2) for half in np.vsplit(products, 2))

    # The target's products with the cosine and the sine of a + b, and then of a - b.
    along = np.array([cos_cos - sin_sin, cos_cos + sin_sin])
    across = np.array([sin_cos + cos_sin, sin_cos - cos_sin])
    powers = along * along + across * across
    best = is_difference, i, j = np.unravel_index(powers.argmax(), powers.shape)
    by_luck = log_of(float(powers.size)) * math.fsum(np.square(target).tolist())
    if not powers[best] > Periodogram.BEYOND_LUCK * by_luck:
        return None
    phase = Term(_LAGS[kinds[0]] - float(apply("atan", across[best] / along[best])))
    added = scaled(_sum_of(pieces, second, int(j)), -1.0 if is_difference else 1.0)
    wave = Power(kinds[0], (*_sum_of(pieces, first, int(i)), *added, phase))
    amplitude = math.copysign(2 * math.sqrt(powers[best]) / len(target), along[best])
    return multiplier.times(amplitude, wave)


def _bounded(catalogue: Catalogue, rest: Rest) -> tuple[Term, Floats] | None:
    """The m that leaves the shortest tail, and the rest over it: clipped, and with the mean 0."""
    is_used = rest.weights > 0

    def quotient_by(multiplier: Product) -> Floats:
        quotient = rest.values / catalogue.values_of((Term(1.0, multiplier),))
        return np.where(is_used & np.isfinite(quotient), quotient, 0.0)

    def tail_of(quotient: Floats) -> float:
        sizes = np.sort(np.abs(quotient[is_used]))
        usual = middle_of(sizes)
        return float(sizes[int(Periodogram.TAIL * len(sizes))] / usual) if usual else math.inf

    product = nearest_product(rest.slopes)
    quotients = {each: quotient_by(each) for each in ((), product, *zip(product))}
    multiplier, quotient = min(quotients.items(), key=lambda each: tail_of(each[1]))
    if tail_of(quotient) > Periodogram.SHORT_TAIL:
        return None
    limit = Periodogram.CLIPPING * middle_of(np.abs(quotient[is_used]))
    target = (quotient[: Periodogram.ROWS] / limit).clip(-1, 1)
    return Term(limit, multiplier), target - math.fsum(target.tolist()) / len(target)


def _draw_angles(rng: Generator, pieces: Pieces, inputs: int) -> tuple[_Angles, _Angles]:
    """Those for a and for b. The inputs come first among the pieces.

    Any piece may have the coefficient 1, as it often does in a law, and a cheap one a whole one.
    The inputs and a few cheap pieces may have any frequency.
    """
    cheap = np.flatnonzero(pieces.costs <= Periodogram.CHEAP).tolist()
    drawn = (choose(rng, cheap) for _ in range(Periodogram.DRAWN_PIECES))
    steps = (Periodogram.PHASE_STEP / np.ptp(pieces.values, axis=1)).tolist()
    tuned = [at for at in sorted({*range(inputs), *drawn}) if steps[at] < math.inf]
    grid = [(at, k * steps[at]) for at in tuned for k in range(1, Periodogram.FREQUENCIES + 1)]
    wholes = [(at, float(k)) for at in cheap for k in range(1, Periodogram.WHOLES + 1)]
    plain = [(at, 1.0) for at in range(len(pieces.products))]
    units = plain[:inputs]
    first = [(term, _NO_TERM) for term in (*grid, *plain)]
    first += _draw_pairs(rng, plain, units, Periodogram.PLAIN_PAIRS)
    first += _draw_pairs(rng, grid, grid, Periodogram.PAIRS_OF_FREQUENCIES)
    second = [(term, _NO_TERM) for term in (_NO_TERM, *grid, *wholes)]
    return _as_angles(first), _as_angles(second)


def _draw_pairs(
    rng: Generator, firsts: list[_Piece], seconds: list[_Piece], count: int
) -> list[tuple[_Piece, _Piece]]:
    """Sums and differences of two terms. The second has the earlier piece, so none comes twice."""
    later, earlier = (np.array([piece for piece, _ in each]) for each in (firsts, seconds))
    places = np.argwhere(np.repeat((later[:, None] > earlier)[:, :, None], 2, axis=2))
    drawn = places[rng.random(len(places)).argsort(kind="stable")[:count]].tolist()
    return [(firsts[i], (seconds[j][0], (1, -1)[k] * seconds[j][1])) for i, j, k in drawn]


def _as_angles(sums: list[tuple[_Piece, _Piece]]) -> _Angles:
    table = np.array(sums)
    return _Angles(table[:, :, 0].astype(int), table[:, :, 1])


def _cosines_and_sines(pieces: Pieces, angles: _Angles, rows: int) -> Floats:
    terms = angles.coefficients[:, :, None] * pieces.values[angles.pieces, :rows]
    sums = terms[:, 0] + terms[:, 1]
    return np.vstack([apply("cos", sums), apply("sin", sums)])


def _sum_of(pieces: Pieces, angles: _Angles, at: int) -> Sum:
    terms = zip(angles.pieces[at].tolist(), angles.coefficients[at].tolist(), strict=True)
    return tuple(Term(number, pieces.products[piece]) for piece, number in terms if number)
