"""Explaining what a lead's sure terms leave of the target: as a wave, or as m·g(S)."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.catalogue import Catalogue, Product
from engine.algorithms.concise.heuristics import Following, Straightening
from engine.algorithms.concise.nested import ONE, Power, Sum, nested
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.slopes import Rest, slopes_of
from engine.algorithms.concise.straightening import straightened
from engine.algorithms.concise.unwrapping import Wrapper, sure_terms
from engine.algorithms.concise.waves import strongest_wave
from engine.evaluation.least_squares import Fitter
from engine.sums.objects import as_objects
from engine.sums.parts import Formula, Kind


class Explainer:
    """Keeps the catalogue of one run. Its rows stay the same, apart from their target."""

    def __init__(
        self, rng: Generator, rows: WeightedRows, functions: Collection[str], tally: Any
    ) -> None:
        self._rng = rng
        self._rows = rows
        self._catalogue = Catalogue(rows, [], functions, tally)

    @property
    def is_of_use(self) -> bool:
        """In one input, a regression gives long approximations, which distract the search."""
        return len(self._rows.y) >= Straightening.FEWEST_ROWS and self._rows.inputs.count > 1

    @np.errstate(all="ignore")
    def explained(self, formula: Formula, rows: WeightedRows, fitter: Fitter) -> Wrapper | None:
        """Some of the formula's terms, and a new piece in the place of the others."""
        rng = self._rng
        added = sure_terms(rng, formula, rows, fitter)
        catalogue = self._catalogue_for(formula)
        values = rows.y - catalogue.values_of(added)
        has_value = (rows.weights > 0) & (values != 0) & (np.abs(values) < Following.LARGEST)
        if has_value.mean() < Following.LEAST_ROWS or not catalogue.inputs.products:
            return None
        values = np.where(has_value, values, 0.0)
        own = list(dict.fromkeys(_functions_in(nested(formula))))
        pieces = catalogue.pieces(own[: Straightening.MOST_OWN])
        slopes = slopes_of(catalogue, values, has_value.astype(float), pieces)
        rest = Rest(values, has_value * rows.weights, slopes)

        if rng.random() < Following.WAVE and (wave := strongest_wave(rng, catalogue, rest)):
            return Wrapper((), ONE, Power(Kind.BRACKET, (*added, wave)))
        wrapper = straightened(rng, catalogue, rest, pieces.joined(catalogue.draw_factors(rng)))
        return wrapper and wrapper._replace(added=added)

    def _catalogue_for(self, formula: Formula) -> Catalogue:
        """Of all inputs. If they are too many, of the formula's and of some others."""
        count, old = self._rows.inputs.count, self._catalogue
        variables = list(range(count))
        if count > Straightening.MOST_INPUTS:
            used = {part.variable for part in as_objects(formula) if part.kind == Kind.INPUT}
            ranks = self._rng.random(count) - [each in used for each in variables]
            variables = sorted(ranks.argsort(kind="stable")[: Straightening.MOST_INPUTS].tolist())
        if variables != old.variables:
            self._catalogue = Catalogue(self._rows, variables, old.functions, old.tally)
        return self._catalogue


def _functions_in(terms: Sum) -> Iterator[Product]:
    """Its brackets and functions at any depth, without their whole exponents."""
    for term in terms:
        for factor in term.factors:
            if factor.kind != Kind.INPUT:
                yield (factor._replace(exponent=1.0, is_fitted=False),)
                if factor.kind == Kind.BRACKET:
                    yield (factor._replace(kind=Kind.LOG, exponent=1.0, is_fitted=False),)
                    if factor.exponent % 1:
                        yield (factor,)
                yield from _functions_in(factor.terms)
