"""Following a lead: a walk on the bulk of the rows, or for the sum within one of its functions."""

import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Archive, Member
from engine.algorithms.concise.bulk import bulk_of, misses_of, values_of
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.finds import Find
from engine.algorithms.concise.heuristics import Following
from engine.algorithms.concise.leads import Family, Leads
from engine.algorithms.concise.nested import flattened
from engine.algorithms.concise.plan import follows, widest_plan
from engine.algorithms.concise.rests import Explainer
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.tidying import with_all_coefficients_free
from engine.algorithms.concise.unwrapping import (
    Wrapper,
    inner_rows,
    own_wrapper,
    with_simple_numbers,
)
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.sums.parts import Formula, Kind, copy_of

# Takes a walk from a formula on a fitter's rows, with pieces of a second formula in its pool.
# It gives the finds, the cheapest first.
WalkFrom = Callable[[Formula, Fitter, Formula], list[Find]]


class _Outing(NamedTuple):
    """What stays the same at each depth of one lead."""

    lead: Formula
    size: int  # Of the walk's sample.
    walk_from: WalkFrom


class Follower:
    """Keeps the leads of one run, and walks on from them."""

    def __init__(
        self, rng: Generator, rows: WeightedRows, functions: Collection[str], tally: Any
    ) -> None:
        self._rng = rng
        self._functions = functions
        self._tally = tally
        self._widest_plan = widest_plan(functions)
        self._rows = rows.first(Following.ROWS).normalised()
        self._leads = Leads(self._rows, tally)
        self._explainer = Explainer(rng, self._rows, functions, tally)
        self._offered: set[Member] = set()

    def is_due(self, archive: Archive) -> bool:
        """Whether the next walk should follow a lead."""
        for member in archive.members:
            if member not in self._offered:
                self._leads.offer(with_all_coefficients_free(member.formula))
        self._offered = set(archive.members)
        if self._has_long_tail and not archive.is_exact:
            return self._rng.random() < Following.CHANCE_WITH_A_TAIL
        is_noisy = archive.members[0].error >= Following.NOISY
        return self._rng.random() < (Following.CHANCE_IN_NOISE if is_noisy else Following.CHANCE)

    @property
    def _has_long_tail(self) -> bool:
        return min(self._leads.all, key=lambda lead: lead.score).has_long_tail

    def finds(self, size: int, fitter: Fitter, walk_from: WalkFrom) -> list[Find]:
        """Those of one walk on so many rows, fitted to the fitter's by plain least squares."""
        rng = self._rng
        lead = self._leads.draw(rng)
        is_snapped = rng.random() < Following.SNAPPED
        snapped = flattened(with_simple_numbers(lead.formula)) if is_snapped else None
        start = copy_of(lead.formula) if snapped is None else snapped
        outing = _Outing(lead.formula, size, walk_from)
        formulas, family = self._improved(start, self._rows, choose(rng, Following.DEPTHS), outing)
        finds = []
        for formula in formulas:
            is_defined = self._leads.offer(formula, family or lead.family).is_defined
            # Where rows lie at the very edge of a root's domain, only exact numbers reach them all.
            whole = formula if is_defined else flattened(with_simple_numbers(formula))
            if whole is not None:
                finds.append(Find(whole, fit(fitter, whole, *Following.FIT, math.inf)))
        return [find for find in finds if find.error < math.inf]

    def _improved(
        self, formula: Formula, rows: WeightedRows, depth: int, outing: _Outing
    ) -> tuple[list[Formula], Family]:
        """What a walk makes of a formula, with `depth` functions undone. A new one is named."""
        rng, fitter = self._rng, self._fitter_on(rows)
        wrapper = own_wrapper(rng, formula) if depth > 0 else None
        is_new = wrapper is None
        if is_new and self._explainer.is_of_use and rng.random() < Following.STRAIGHTENING:
            wrapper = self._explainer.explained(formula, rows, fitter)
        if wrapper is None:
            return self._walked(formula, rows, outing), None

        inner, start = inner_rows(rng, wrapper, rows, fitter), flattened(wrapper.wrap.terms)
        if inner is None or start is None:
            return [], None
        if is_new:
            insides = [copy_of(start), *self._walked(start, inner, outing)]
        else:
            insides, _ = self._improved(start, inner, depth - 1, outing)
        wholes = (self._whole(wrapper.around(inside), rows, fitter) for inside in insides)
        family = (wrapper.wrap.kind, wrapper.wrap.exponent) if is_new else None
        return [each for each in wholes if each is not None], family

    def _walked(self, start: Formula, rows: WeightedRows, outing: _Outing) -> list[Formula]:
        """The finds of a walk on the bulk of a sample."""
        sample = rows.draw(self._rng, outing.size)
        on_bulk = self._on_bulk(start, sample, self._fitter_on(sample))
        return [] if on_bulk is None else _steps(outing.walk_from(start, on_bulk, outing.lead))

    def _whole(self, wrapper: Wrapper, rows: WeightedRows, fitter: Fitter) -> Formula | None:
        """A + m·g(S), fitted to the bulk of the rows."""
        whole = wrapper.formula()
        # The normal form has a root for each factor, though only their product may be positive.
        is_split = wrapper.is_root_of_a_product and "abs" in self._functions
        if is_split and (whole is None or not np.isfinite(values_of(whole, fitter)).all()):
            whole = wrapper._replace(wrap=wrapper.wrap._replace(kind=Kind.ABS)).formula()
        if whole is None or not follows(self._widest_plan, whole):
            return None
        if (on_bulk := self._on_bulk(whole, rows, fitter)) is None:
            return None
        fit(on_bulk, whole, *Following.FIT, math.inf)
        return whole

    def _on_bulk(self, formula: Formula, rows: WeightedRows, fitter: Fitter) -> Fitter | None:
        misses = misses_of(formula, rows, fitter)
        bulk = bulk_of(rows, misses, choose(self._rng, Following.SOFTENINGS))
        return None if bulk is None else self._fitter_on(bulk)

    def _fitter_on(self, rows: WeightedRows) -> Fitter:
        return new_fitter(rows.x, rows.y, rows.weights, self._tally, len(rows.y))


def _steps(finds: list[Find]) -> list[Formula]:
    """Those that are clearly more accurate than all cheaper ones."""
    steps, lowest = [], math.inf
    for formula, error in finds:
        if error <= Following.STEP * lowest:
            steps.append(formula)
            lowest = error
    return steps
