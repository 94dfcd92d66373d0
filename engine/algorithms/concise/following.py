"""Following a lead: a walk on the bulk of the rows, or for the sum within one of its functions."""

import math
from collections.abc import Callable, Collection
from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.archive import Archive, Member
from engine.algorithms.concise.bulk import bulk_of, misses_of
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.finds import Find
from engine.algorithms.concise.heuristics import Following
from engine.algorithms.concise.leads import Family, Leads
from engine.algorithms.concise.linear import constant_start, power_law
from engine.algorithms.concise.nested import flattened
from engine.algorithms.concise.plan import follows, widest_plan
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.tidying import with_all_coefficients_free
from engine.algorithms.concise.unwrapping import (
    inner_task,
    new_wrapper,
    own_wrapper,
    sure_terms,
    with_simple_numbers,
)
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.sums.parts import Formula, copy_of

# Takes a walk from a formula on a fitter's rows, and gives its finds, the cheapest first.
WalkFrom = Callable[[Formula, Fitter], list[Find]]


class Follower:
    """Keeps the leads of one run, and walks on from them."""

    def __init__(
        self, rng: Generator, rows: WeightedRows, functions: Collection[str], tally: Any
    ) -> None:
        self._rng = rng
        self._functions = functions
        self._tally = tally
        self._widest_plan = widest_plan(functions)
        self._leads = Leads(rows.first(Following.ROWS).normalised(), tally)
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
        return not is_noisy and self._rng.random() < Following.CHANCE

    @property
    def _has_long_tail(self) -> bool:
        return min(self._leads.all, key=lambda lead: lead.score).has_long_tail

    def finds(self, sample: WeightedRows, fitter: Fitter, walk_from: WalkFrom) -> list[Find]:
        """Those of one walk, fitted to the sample by plain least squares."""
        lead = self._leads.draw(self._rng)
        depths = Following.DEPTHS_WITH_A_TAIL if self._has_long_tail else Following.DEPTHS
        depth = choose(self._rng, depths)
        formulas, family = self._improved(copy_of(lead.formula), sample, depth, walk_from)
        finds = []
        for formula in formulas:
            is_defined = self._leads.offer(formula, family or lead.family).is_defined
            # Where rows lie at the very edge of a root's domain, only exact numbers reach them all.
            start = formula if is_defined else flattened(with_simple_numbers(formula))
            if start is not None:
                finds.append(Find(start, fit(fitter, start, *Following.FIT, math.inf)))
        return [find for find in finds if find.error < math.inf]

    def _improved(
        self, formula: Formula, rows: WeightedRows, depth: int, walk_from: WalkFrom
    ) -> tuple[list[Formula], Family]:
        """What a walk makes of a formula, with `depth` functions undone. A new one is named."""
        rng, fitter = self._rng, self._fitter_on(rows)
        misses = misses_of(formula, rows, fitter)
        if (bulk := bulk_of(rows, misses, choose(rng, Following.SOFTENINGS))) is None:
            return [], None
        on_bulk = self._fitter_on(bulk)
        if depth == 0:
            return _steps(walk_from(formula, on_bulk)), None

        is_own = depth > 1 or rng.random() < Following.OWN
        wrapper = own_wrapper(rng, formula) if is_own else None
        is_new = wrapper is None
        if is_new:
            added = sure_terms(rng, formula, rows, fitter, misses)
            wrapper = new_wrapper(rng, formula, added, self._functions)
        if wrapper is None or (task := inner_task(rng, wrapper, rows, fitter)) is None:
            return [], None
        wrapper, inner = task

        own = flattened(wrapper.wrap.terms)
        if own is not None and (depth > 1 or rng.random() < Following.GOING_ON):
            insides, _ = self._improved(own, inner, depth - 1, walk_from)
        else:
            insides = _steps(walk_from(self._fresh_start(inner), self._fitter_on(inner)))
        wholes = (wrapper.around(inside).formula() for inside in insides)
        allowed = [each for each in wholes if each is not None and follows(self._widest_plan, each)]
        for whole in allowed:
            fit(on_bulk, whole, *Following.FIT, math.inf)
        return allowed, (wrapper.wrap.kind, wrapper.wrap.exponent) if is_new else None

    def _fresh_start(self, inner: WeightedRows) -> Formula:
        """The power law nearest to the target, or a constant."""
        start = power_law(inner, self._tally) if self._rng.random() < Following.POWER_LAW else None
        is_allowed = start is not None and follows(self._widest_plan, start)
        return start if start is not None and is_allowed else constant_start(inner)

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
