"""Finding the m and g with which what a formula leaves is m·g(S), for a plain sum S.

A person tries 1/y, y² and ln y until the plot is straight. Here each way gets a few steps of a
regression on the whole catalogue, and the ways that fit the bulk of the rows best get more.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.bulk import bulk_error, by_size
from engine.algorithms.concise.catalogue import Catalogue, Pieces, Product
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.heuristics import Straightening
from engine.algorithms.concise.nested import Power, Sum, Term
from engine.algorithms.concise.slopes import (
    Rest,
    clear_product,
    draw_common_factor,
    nearest_product,
    slopes_within,
)
from engine.algorithms.concise.stepwise import Stepwise
from engine.algorithms.concise.unwrapping import Wrapper, applied, undone
from engine.algorithms.concise.writing import can_write
from engine.compiler.arrays import Floats
from engine.evaluation.interpreter import apply
from engine.sums.parts import Kind


class _Way(NamedTuple):
    """m·g(p·S), where p is what all terms within g share."""

    multiplier: Term
    wrap: Power
    common: Product = ()


def straightened(
    rng: Generator, catalogue: Catalogue, rest: Rest, further: Pieces
) -> Wrapper | None:
    """The best m·g(S), with nothing added to it. The terms of S may use `further` pieces too."""
    left, right = catalogue.monomials, catalogue.multipliers.joined(further)
    costs = left.costs[:, None] + right.costs
    handicaps = apply("exp", Straightening.HANDICAP * costs)
    softening = choose(rng, Straightening.SOFTENINGS)
    most_terms = len(rest.values) // Straightening.ROWS_FOR_A_TERM

    trials = []
    for way in dict.fromkeys(_draw_ways(rng, catalogue, rest)):
        factors = way.wrap, *way.multiplier.factors, *way.common
        if not all(can_write(each.kind, each.exponent, catalogue.functions) for each in factors):
            continue
        multiplier = catalogue.values_of((way.multiplier,))
        common = catalogue.values_of((Term(1.0, way.common),))
        target = undone(way.wrap, rest.values / multiplier) / common
        if (weighted := by_size(np.where(rest.weights > 0, target, np.nan), softening)) is None:
            continue
        regression = Stepwise(
            left.values, right.values, *weighted, catalogue.tally, most_terms, handicaps
        )
        trials.append(_Trial(way, multiplier, common, regression))

    for steps, survivors in Straightening.ROUNDS:
        for trial in trials:
            trial.regression.advance(steps)
        trials = sorted(trials, key=lambda trial: trial.score(rest, costs))[:survivors]
    if not trials:
        return None
    way, _, _, regression = trials[0]
    inner: Sum = tuple(
        Term(coefficient, (*way.common, *left.products[i], *right.products[j]))
        for coefficient, i, j in regression.terms(choose(rng, Straightening.GAINS_OF_A_TERM))
    )
    return Wrapper((), way.multiplier, way.wrap._replace(terms=inner)) if inner else None


class _Trial(NamedTuple):
    """A way, with the values of its m and p, and the regression for its S."""

    way: _Way
    multiplier: Floats
    common: Floats
    regression: Stepwise

    def score(self, rest: Rest, costs: Floats) -> float:
        """Like a lead's. A row that S does not yet reach counts as if it had the wrong sign."""
        wrapped = applied(self.way.wrap, self.common * self.regression.values)
        sizes = np.abs(rest.values)
        misses = np.fmin(np.abs(rest.values - self.multiplier * wrapped), 2 * sizes)
        misses = rest.weights * (misses + Straightening.LAST_DIGITS * sizes)
        cost = sum(costs[i, j] for i, j in self.regression.pairs.tolist())
        cost += len(self.way.multiplier.factors) + len(self.way.common)
        return float(bulk_error(misses[rest.weights > 0]) + Straightening.PRICE * cost)


def _draw_ways(rng: Generator, catalogue: Catalogue, rest: Rest) -> Iterator[_Way]:
    """The simplest come first, so that they win a tie."""
    slopes = rest.slopes
    drawn = (draw_common_factor(rng, slopes) for _ in range(Straightening.COMMON_FACTORS))
    for factors in (), *drawn, nearest_product(slopes):
        for exponent in 1.0, -1.0:
            yield _Way(Term(1.0, factors), Power(Kind.BRACKET, exponent=exponent))

    # Roots and exponentials are positive, so m must have the signs.
    if signs := _with_the_signs(catalogue, rest):
        for exponent in 0.5, -0.5, choose(rng, Straightening.RARE_EXPONENTS):
            within = slopes_within(slopes, signs.factors, exponent)
            for common in (), draw_common_factor(rng, within):
                yield _Way(signs, Power(Kind.BRACKET, exponent=exponent), common)
        yield _Way(signs, Power(Kind.EXP))

    # A logarithm's coefficient cannot go into S. The fit of the whole formula will correct it.
    for factors in (), clear_product(slopes):
        for sign in 1.0, -1.0:
            yield _Way(Term(sign, factors), Power(Kind.LOG))


def _with_the_signs(catalogue: Catalogue, rest: Rest) -> Term | None:
    """The first of a few products that has the rest's sign on about as many rows as any has."""
    products = (), clear_product(rest.slopes), *catalogue.inputs.products
    options = [Term(1.0, each) for each in (*products, nearest_product(rest.slopes))]
    signs = np.sign(rest.values) * (rest.weights > 0)
    agreements = [
        (np.count_nonzero(each > 0) - np.count_nonzero(each < 0)) / np.count_nonzero(signs)
        for each in (signs * catalogue.values_of((option,)) for option in options)
    ]
    least = max(
        max(map(abs, agreements)) - Straightening.SAME_AGREEMENT, Straightening.LEAST_AGREEMENT
    )
    for option, share in zip(options, agreements, strict=True):
        if abs(share) > least:
            return option.times(1.0 if share > 0 else -1.0)
    return None
