"""All the simplest pieces of formulas, with their values on some rows.

A walk's pool is drawn at random, and so seldom has a given product of three among seven inputs.
Nor can a walk build it a factor at a time: if inputs take both signs, x·y tells nothing of x·y·z.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, combinations_with_replacement, groupby, permutations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.bulk import values_of
from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.heuristics import Following, Straightening
from engine.algorithms.concise.nested import Power, Sum, Term, flattened, raised
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.writing import keeps_to
from engine.compiler.arrays import Floats
from engine.evaluation.least_squares import new_fitter
from engine.sums.parts import WAVES, Kind

Product = tuple[Power, ...]


class Pieces(NamedTuple):
    """Products, each with its values on the rows and its cost."""

    products: list[Product]
    values: Floats
    costs: Floats

    def joined(self, other: Pieces) -> Pieces:
        values, costs = np.vstack([self.values, other.values]), np.hstack([self.costs, other.costs])
        return Pieces(self.products + other.products, values, costs)


class Catalogue:
    """Lists of pieces in a few of the inputs. A list is worked out when it is first needed."""

    def __init__(
        self, rows: WeightedRows, variables: Sequence[int], functions: Collection[str], tally: Any
    ) -> None:
        self.variables = variables
        self.functions = functions
        self.tally = tally
        self._count = len(rows.y)
        self._fitter = new_fitter(rows.x, rows.y, rows.weights, tally, self._count)
        self._inputs = [Power(Kind.INPUT, variable=each) for each in variables]

    def values_of(self, terms: Sum) -> Floats:
        return values_of(flattened(terms), self._fitter)[: self._count]

    def pieces(self, products: Iterable[Product]) -> Pieces:
        """Those that the function set can write, and that have a usable value on every row."""
        kept, columns, costs = [], [], []
        for factors in products:
            formula = flattened((Term(1.0, factors),))
            if formula is None or not keeps_to(formula, self.functions):
                continue
            values = values_of(formula, self._fitter)[: self._count]
            if 1 / Following.LARGEST < np.abs(values).max() < Following.LARGEST:
                kept.append(factors)
                columns.append(values)
                costs.append(cost_of(formula))
        return Pieces(kept, np.reshape(columns, (-1, self._count)), np.array(costs))

    @cached_property
    def inputs(self) -> Pieces:
        return self.pieces(self._monomials(1))

    @cached_property
    def monomials(self) -> Pieces:
        """1, and products of whole powers, up to the highest degree for which there is room."""
        listed: list[Product] = []
        for degree in range(Straightening.MOST_DEGREE + 1):
            further = list(self._monomials(degree, signs=(1, -1)))
            if len(listed) + len(further) > Straightening.MOST_MONOMIALS:
                break
            listed += further
        return self.pieces(listed)

    @cached_property
    def multipliers(self) -> Pieces:
        """What a monomial may be multiplied by: 1, one or two inputs, or a function of one."""
        simplest = (), *self._monomials(1, signs=(1, -1)), *self._monomials(2)
        roots = (raised((each,), exponent) for each in self._inputs for exponent in (0.5, -0.5))
        decays = ((_function(Kind.EXP, (each,), -1.0),) for each in self._inputs)
        return self.pieces([*simplest, *roots, *self._functions_of_inputs(), *decays])

    @cached_property
    def factors(self) -> Pieces:
        """Those that a product may have beside its inputs: x ± y, functions, and plain waves."""
        sums = [
            (Term(1.0, (first,)), Term(sign, (second,)))
            for first, second in combinations(self._inputs, 2)
            for sign in (1.0, -1.0)
        ]
        angles = [
            *sums,
            *((Term(2.0, (each,)),) for each in self._inputs),
            *((Term(1.0, each),) for each in (*self._monomials(2), *self._roots_and_logarithms())),
        ]
        brackets = ((Power(Kind.BRACKET, each),) for each in sums)
        waves = ((Power(kind, each),) for each in angles for kind in WAVES)
        return self.pieces([*self._functions_of_inputs(), *brackets, *waves])

    @cached_property
    def angles(self) -> Pieces:
        """The terms that a wave's sum may have, beside the inputs themselves."""
        ratios = ((top, *raised((bottom,), -1.0)) for top, bottom in permutations(self._inputs, 2))
        products = *self._monomials(2), *self._monomials(3)
        bent = self.pieces(self._roots_and_logarithms()).products
        mixed = ((each, *other) for each in self._inputs for other in bent)
        return self.pieces([*products, *ratios, *bent, *mixed])

    def draw_factors(self, rng: Generator) -> Pieces:
        """A few of them, or their powers. To multiply each monomial by all would take too long."""
        listed = self.factors.products
        drawn = (choose(rng, listed) for _ in range(Straightening.DRAWN_FACTORS * bool(listed)))
        powers = (raised(each, choose(rng, Straightening.DRAWN_EXPONENTS)) for each in drawn)
        return self.pieces(dict.fromkeys(powers))

    def _monomials(self, degree: int, signs: Sequence[int] = (1,)) -> Iterator[Product]:
        for inputs in combinations_with_replacement(self._inputs, degree):
            powers = [(each, len(list(copies))) for each, copies in groupby(inputs)]
            yield from product(
                *([each._replace(exponent=float(sign * n)) for sign in signs] for each, n in powers)
            )

    def _functions_of_inputs(self) -> Iterator[Product]:
        kinds = *WAVES, Kind.EXP, Kind.LOG
        return ((_function(kind, (each,)),) for each in self._inputs for kind in kinds)

    def _roots_and_logarithms(self) -> Iterator[Product]:
        for each in self._inputs:
            yield raised((each,), 0.5)
            yield (_function(Kind.LOG, (each,)),)


def _function(kind: int, argument: Product, coefficient: float = 1.0) -> Power:
    return Power(kind, (Term(coefficient, argument),))
