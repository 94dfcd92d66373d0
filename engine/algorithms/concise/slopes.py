"""Reading a product off its values. On logarithmic scales it is a sum, whatever the signs are."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.catalogue import Catalogue, Pieces, Product
from engine.algorithms.concise.heuristics import Straightening, Walks
from engine.algorithms.concise.nested import Power
from engine.algorithms.concise.stepwise import Stepwise
from engine.compiler.arrays import Floats
from engine.evaluation.interpreter import apply
from engine.sums.parts import Kind


class Slope(NamedTuple):
    """The exponent with which a factor's size follows the target's."""

    factor: Power
    exponent: float
    is_positive: bool  # Whether the factor is, on all rows.


class Rest(NamedTuple):
    """What a formula's sure terms leave of the target."""

    values: Floats
    weights: Floats  # They are 0 where it has no value.
    slopes: list[Slope]


def slopes_of(catalogue: Catalogue, target: Floats, used: Floats, others: Pieces) -> list[Slope]:
    """Of all inputs, and of the few further factors that explain much. `used` is 1 or 0."""
    inputs = catalogue.inputs
    pieces = inputs.joined(catalogue.factors).joined(others)
    ones = np.ones((1, len(target)))
    columns = np.vstack([ones, apply("log", pieces.values)])
    most = 1 + len(inputs.products) + Straightening.MOST_FACTORS
    regression = Stepwise(ones, columns, apply("log", target), used, catalogue.tally, most)
    for column in range(1 + len(inputs.products)):
        regression.include(0, column)
    regression.advance(Straightening.MOST_FACTORS, Straightening.GAIN_OF_A_FACTOR)
    return [
        Slope(pieces.products[column - 1][0], slope, pieces.values[column - 1].min() >= 0)
        for slope, _, column in regression.terms()
        if column > 0 and abs(slope) < Walks.LARGEST_EXPONENT
    ]


def nearest_product(slopes: list[Slope]) -> Product:
    return _rounded(slopes, 0.5)


def clear_product(slopes: list[Slope]) -> Product:
    """Of the factors whose slopes are nearly whole."""
    clear = (each for each in slopes if _is_near(each.exponent, round(each.exponent)))
    return nearest_product(list(clear))


def draw_common_factor(rng: Generator, slopes: list[Slope]) -> Product:
    """What all terms of a sum with these slopes may share.

    An input that only some of them have gets a broken slope, so that is mostly rounded towards 0.
    And a bracket may merely stand for the sum itself.
    """
    least, most = Straightening.ROUNDING
    kept = [
        each
        for each in slopes
        if each.factor.kind != Kind.BRACKET or rng.random() < Straightening.BRACKET_KEPT
    ]
    rounded = (_rounded([each], least + (most - least) * rng.random()) for each in kept)
    return tuple(chain.from_iterable(rounded))


def slopes_within(slopes: list[Slope], multiplier: Product, exponent: float) -> list[Slope]:
    """Those of S, if the target is the multiplier times S to this exponent."""
    outside = {each._replace(exponent=1.0): each.exponent for each in multiplier}
    return [
        each._replace(exponent=(each.exponent - outside.get(each.factor, 0.0)) / exponent)
        for each in slopes
    ]


def _rounded(slopes: list[Slope], upwards: float) -> Product:
    """A slope's size is rounded down once `upwards` is added. A positive factor may have a root."""
    factors = []
    for factor, slope, is_positive in slopes:
        half = math.floor(slope) + 0.5
        whole = math.copysign(math.floor(abs(slope) + upwards), slope)
        if exponent := half if is_positive and _is_near(slope, half) else whole:
            factors.append(factor._replace(exponent=exponent))
    return tuple(factors)


def _is_near(slope: float, exponent: float) -> bool:
    return abs(slope - exponent) < Straightening.NEAR
