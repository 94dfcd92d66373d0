"""Setting out on a walk: its sample, its plan, its target and its start."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Archive
from engine.algorithms.concise.bulk import by_size
from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.finds import Find, Finds
from engine.algorithms.concise.following import Follower
from engine.algorithms.concise.heuristics import Following, Samples, Starts
from engine.algorithms.concise.linear import constant_start
from engine.algorithms.concise.neighbourhood import Neighbourhood, new_neighbourhood
from engine.algorithms.concise.plan import draw_plan
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.tidying import with_all_coefficients_free
from engine.algorithms.concise.walk import new_walk, take_walk
from engine.evaluation.least_squares import Fitter, new_fitter
from engine.sums.editing import remove
from engine.sums.normal_form import normalise
from engine.sums.objects import as_objects
from engine.sums.parts import Formula


class Walker:
    """Takes the walks of one run. They begin from what its archive holds, or afresh."""

    def __init__(
        self, rng: Generator, rows: WeightedRows, archive: Archive, settings: Any, tally: Any
    ) -> None:
        """The rows are shuffled."""
        self._rng = rng
        self._rows = rows
        self._archive = archive
        self._settings = settings
        self._tally = tally
        self._unsigned = np.flatnonzero(rows.x.min(axis=0) >= 0)
        self._walk = new_walk()
        self._neighbourhoods: dict[int, Neighbourhood] = {}  # By the width of the sample's block.
        self._follower = Follower(rng, rows, settings.functions, tally)

    def walk(self) -> Finds:
        """Take one walk."""
        rng, settings, best = self._rng, self._settings, self._archive.members[0]
        is_following = self._follower.is_due(self._archive)
        sizes = Samples.PRECISE_SIZES if best.error < Samples.PRECISE else Samples.NOISY_SIZES
        sample = self._draw_sample(Following.SIZES if is_following else sizes)
        fitter = new_fitter(sample.x, sample.y, sample.weights, self._tally, len(sample.y))
        plan = draw_plan(rng, settings.functions, len(sample.y), settings.most_cost)
        plan.poles |= not best.is_safe  # The rows have demanded one.

        def walk_on(start: Formula, fitter: Fitter, mentor: Formula) -> list[Find]:
            self._make_room(plan, cost_of(start))
            plan.poles |= rng.random() < Following.POLES
            return self._walk_from(start, fitter, plan, mentor)

        if is_following:
            finds = self._follower.finds(len(sample.y), fitter, walk_on)
        else:
            start = self._draw_start(sample, plan)
            mentor = with_all_coefficients_free(choose(rng, self._archive.front).formula)
            finds = self._walk_from(start, fitter, plan, mentor)
        return Finds(finds, fitter, len(sample.y))

    def _draw_sample(self, sizes: Sequence[int]) -> WeightedRows:
        rng = self._rng
        sample = self._rows.draw(rng, choose(rng, sizes))
        is_relative = rng.random() < Samples.RELATIVE and np.ptp(sample.weights) == 0
        if is_relative and (weighted := by_size(sample.y, choose(rng, Samples.SOFTENINGS))):
            sample = replace(sample, weights=weighted[1])
        return sample.normalised()

    def _draw_start(self, sample: WeightedRows, plan: Any) -> Formula:
        """A constant, the best formula, or another of the front. The plan is made to suit it."""
        rng, archive = self._rng, self._archive
        is_polishing = archive.is_exact and rng.random() < Starts.POLISHING
        if rng.random() < self._settings.fresh_starts and not is_polishing:
            plan.starts_from_fragment = rng.random() < Starts.FRAGMENT
            return constant_start(sample)
        is_best = rng.random() < Starts.BEST or is_polishing
        member = archive.members[0] if is_best else choose(rng, archive.front)
        self._make_room(plan, member.cost)
        formula = with_all_coefficients_free(member.formula)
        terms = as_objects(formula)[0].children
        if len(terms) > 1 and rng.random() < Starts.TERM_LOST:
            remove(formula, choose(rng, terms).at)
        normalise(formula, self._walk.spare)
        return formula

    def _walk_from(self, start: Formula, fitter: Fitter, plan: Any, mentor: Formula) -> list[Find]:
        """The walk's best formula at each cost, with its error."""
        rng, settings = self._rng, self._settings
        width = fitter.blocks.shape[2]
        if width not in self._neighbourhoods:
            sizes = settings.pool_size, settings.cut_points, settings.fragments
            self._neighbourhoods[width] = new_neighbourhood(plan, fitter, self._unsigned, *sizes)
        near = self._neighbourhoods[width]._replace(plan=plan, fitter=fitter)
        walk = self._walk._replace(current=start, mentor=mentor)
        take_walk(rng, near, walk, settings.cut_points, settings.patience)
        errors = enumerate(walk.errors.tolist())
        return [Find(walk.finds[level], error) for level, error in errors if error < math.inf]

    def _make_room(self, plan: Any, cost: float) -> None:
        """For a start of this cost to grow."""
        limit = max(self._settings.most_cost, cost)
        plan.most_cost = min(max(plan.most_cost, cost + Starts.ROOM_TO_GROW), limit)
