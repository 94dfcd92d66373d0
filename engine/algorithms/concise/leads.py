"""The formulas that are worth another walk, though the archive may not have them.

The archive goes by the squared error. Leads go by the error on the bulk of the rows.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.bulk import bulk_error, middle_of, misses_of
from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.draws import choose, log_uniform
from engine.algorithms.concise.heuristics import Following
from engine.algorithms.concise.rows import WeightedRows
from engine.evaluation.least_squares import new_fitter
from engine.functions.transcendental import log_of
from engine.sums.objects import as_objects
from engine.sums.parts import Formula, copy_of

# The kind and the exponent of the function that was last put around a lead's sum, if any was.
Family = tuple[int, float] | None


class Lead(NamedTuple):
    """A formula, with its figures on the rows that rank the leads."""

    formula: Formula
    family: Family
    error: float  # On the bulk of them.
    cost: float
    has_long_tail: bool  # Whether a few rows miss by far more than most.
    is_defined: bool  # On all of them.

    @property
    def score(self) -> float:
        return self.error + Following.PRICE * self.cost

    @property
    def structure(self) -> int:
        return int(self.formula["structure"][0])


class Leads:
    """A front for each family. One family could otherwise crowd out all others."""

    def __init__(self, sample: WeightedRows, tally: Any) -> None:
        self._sample = sample
        self._fitter = new_fitter(sample.x, sample.y, sample.weights, tally, len(sample.y))
        self._by_family: dict[Family, list[Lead]] = {}
        self._walks: Counter[int] = Counter()  # By structure.

    @property
    def all(self) -> list[Lead]:
        return [lead for ranked in self._by_family.values() for lead in ranked]

    def draw(self, rng: Generator) -> Lead:
        """Any, or the most promising. A lead promises less with each walk that it has had."""
        price = log_uniform(rng, Following.PRICES)

        def promise(lead: Lead) -> float:
            walks = self._walks[lead.structure]
            return float(lead.error + price * lead.cost + Following.PATIENCE * log_of(1.0 + walks))

        is_greedy = rng.random() < Following.BEST
        lead = min(self.all, key=promise) if is_greedy else choose(rng, self.all)
        self._walks[lead.structure] += 1
        return lead

    def offer(self, formula: Formula, family: Family = None) -> Lead:
        """Keep a copy, unless its family has a better one that is hardly costlier."""
        misses = np.sort(misses_of(formula, self._sample, self._fitter))
        tail = misses[int(Following.TAIL * len(misses))]
        has_long_tail = tail > Following.LONG_TAIL * middle_of(misses)
        family = family if family in _outermost_functions(formula) else None
        is_defined = misses[-1] < Following.LARGEST
        new = Lead(
            copy_of(formula),
            family,
            bulk_error(misses),
            cost_of(formula),
            has_long_tail,
            is_defined,
        )
        ranked = self._by_family.setdefault(family, [])
        kept: list[Lead] = []
        for lead in sorted([*ranked, new], key=lambda each: each.score):
            if not kept or lead.cost <= kept[-1].cost - Following.SAME_COST:
                kept.append(lead)
        ranked[:] = kept
        return new


def _outermost_functions(formula: Formula) -> list[Family]:
    terms = as_objects(formula)[0].children
    return [(factor.kind, factor.number) for term in terms for factor in term.children]
