"""A short, systematic search among the variants of good formulas."""

import math
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Archive
from engine.algorithms.concise.cost import constants_in, cost_of
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.finds import Find, Finds
from engine.algorithms.concise.heuristics import Samples, Varying
from engine.algorithms.concise.nested import flattened, nested
from engine.algorithms.concise.plan import follows, widest_plan
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.series import summed_series
from engine.algorithms.concise.variants import variants_of
from engine.algorithms.concise.walk import ROUNDING
from engine.algorithms.concise.writing import keeps_to
from engine.evaluation.least_squares import fit, new_fitter
from engine.functions.transcendental import log_of
from engine.sums.parts import Formula


class Variation:
    """Fits the variants of good formulas to one sample. It fits no structure often."""

    def __init__(
        self, rng: Generator, rows: WeightedRows, functions: Collection[str], tally: Any
    ) -> None:
        sample = rows.first(Varying.ROWS).normalised()
        self._rng = rng
        self._count = len(sample.y)
        self._fitter = new_fitter(sample.x, sample.y, sample.weights, tally, self._count)
        self._centres = [each or 1.0 for each in np.median(sample.x, axis=0).tolist()]
        self._plan = widest_plan(functions)
        self._functions = functions
        self._fits: dict[int, int] = {}  # How many each structure has had.
        self._varied: set[int] = set()
        self._turns = 0
        self._spent = 0

    def next_finds(self, archive: Archive) -> Finds | None:
        """The best variants of a formula that has not had its turn, if it is time for one."""
        self._turns += 1
        before = int(self._fitter.tally.evaluations)
        if self._turns < Varying.FIRST_WALKS or self._spent > Varying.SHARE * before:
            return None

        # On precise rows, hardly any formula is a runner-up. But a short one may begin a series.
        best, *front = archive.members
        is_precise = best.error < Samples.PRECISE
        formulas = [best.formula, *(each.formula for each in archive.runners_up.ranked)]
        formulas += [member.formula for member in front if is_precise]
        waiting = [each for each in formulas if not self._has_varied(each)]
        if not waiting:
            return None
        finds = self._best_variants(self._draw(waiting), is_precise)
        self._spent += int(self._fitter.tally.evaluations) - before
        finds.sort(key=lambda find: cost_of(find.formula))
        return Finds(finds, self._fitter, self._count)

    def _draw(self, waiting: list[Formula]) -> Formula:
        """Searches that go on from the same formulas should not all vary the same ones."""
        places = range(len(waiting))
        earlier_of_two = min(choose(self._rng, places), choose(self._rng, places))
        return waiting[0 if self._rng.random() < Varying.FIRST else earlier_of_two]

    def _has_varied(self, formula: Formula) -> bool:
        return int(formula["structure"][0]) in self._varied

    def _best_variants(self, formula: Formula, with_series: bool) -> list[Find]:
        """After one step or two: a bracket that has become an exponential may need an exponent."""
        first = sorted(self._variants(formula, with_series), key=self._score)
        sources = [each.formula for each in first if not self._has_varied(each.formula)]
        second = [each for source in sources[: Varying.FOLLOWED] for each in self._variants(source)]
        best = [*first[: Varying.MOST_FINDS], *second]
        return sorted(best, key=self._score)[: Varying.MOST_FINDS]

    def _variants(self, formula: Formula, with_series: bool = False) -> Iterator[Find]:
        self._varied.add(int(formula["structure"][0]))
        if formula["length"][0] > Varying.MOST_PARTS:
            return
        steps, tolerance = Varying.FIT
        own = nested(formula)
        series = islice(summed_series(own, self._centres), with_series * Varying.MOST_SERIES)
        for terms in chain(series, variants_of(own, self._centres)):
            variant = flattened(terms)
            if variant is None or not self._is_worth_a_fit(variant):
                continue
            error = fit(self._fitter, variant, steps, tolerance, math.inf)
            if error < math.inf and follows(self._plan, variant):
                yield Find(variant, error)

    def _is_worth_a_fit(self, variant: Formula) -> bool:
        structure = int(variant["structure"][0])
        self._fits[structure] = self._fits.get(structure, 0) + 1
        return self._fits[structure] <= Varying.STARTS and keeps_to(variant, self._functions)

    def _score(self, find: Find) -> float:
        freedom = self._count - constants_in(find.formula)
        misfit = freedom / 2 * log_of(find.error + ROUNDING)
        return float(misfit + Varying.PRICE * cost_of(find.formula))
