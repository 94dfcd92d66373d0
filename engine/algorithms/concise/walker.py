"""Setting each walk up: its sample of the rows, its plan and its start."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Archive, Member
from engine.algorithms.concise.draws import choose
from engine.algorithms.concise.heuristics import Samples, Starts
from engine.algorithms.concise.judge import constants_in
from engine.algorithms.concise.linear import linear_formula
from engine.algorithms.concise.neighbourhood import Neighbourhood, new_neighbourhood
from engine.algorithms.concise.plan import draw_plan
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.tidying import with_all_coefficients_free
from engine.algorithms.concise.walk import new_walk, take_walk
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.sums.editing import copy_formula, remove
from engine.sums.normal_form import normalise
from engine.sums.objects import as_objects
from engine.sums.parts import Formula

_SAME_ERROR = 1e-20  # Exact formulas differ by less.
_NEARLY_ZERO = 1e-3  # Stands for a mean of 0, from which no product could grow.


class Walker:
    """Takes one walk after another."""

    def __init__(self, rng: Generator, rows: WeightedRows, settings: Any, tally: Any) -> None:
        self._rng = rng
        self._rows = rows
        self._settings = settings
        self._tally = tally
        self._unsigned = np.flatnonzero(rows.x.min(axis=0) >= 0)
        self._walk = new_walk()
        self._neighbourhoods: dict[int, Neighbourhood] = {}  # By the size of the sample.

    def walk(self, archive: Archive) -> Iterator[tuple[Formula, float]]:
        """Take a walk, and yield its finds that may beat the front, with their errors."""
        rng, settings = self._rng, self._settings
        sample = self._draw_sample(archive.members[0])
        count = len(sample.y)
        fitter = new_fitter(sample.x, sample.y, sample.weights, self._tally, block=count)
        plan = draw_plan(rng, settings.functions, count, settings.most_cost)
        if count not in self._neighbourhoods:
            sizes = settings.pool_size, settings.cut_points, settings.fragments
            self._neighbourhoods[count] = new_neighbourhood(plan, fitter, self._unsigned, *sizes)
        near = self._neighbourhoods[count]._replace(plan=plan, fitter=fitter)
        copy_formula(self._walk.current, self._draw_start(archive, sample, plan))
        mentor = choose(rng, archive.front)
        copy_formula(self._walk.mentor, with_all_coefficients_free(mentor.formula))
        take_walk(rng, near, self._walk, settings.cut_points, settings.patience)
        yield from self._promising_finds(fitter, archive.front, count)

    def _draw_sample(self, best: Member) -> WeightedRows:
        rng = self._rng
        sizes = Samples.PRECISE_SIZES if best.error < Samples.PRECISE else Samples.NOISY_SIZES
        sample = self._rows.window(rng, min(choose(rng, sizes), len(self._rows.y)))
        magnitudes = np.abs(sample.y)
        usual = float(np.median(magnitudes))
        if rng.random() < Samples.RELATIVE and usual > 0 and np.ptp(sample.weights) == 0:
            softening = choose(rng, Samples.SOFTENINGS) * usual
            sample = WeightedRows(sample.x, sample.y, 1 / (magnitudes + softening))
        return sample.normalised()

    def _draw_start(self, archive: Archive, sample: WeightedRows, plan: Any) -> Formula:
        """A constant, the best formula, or another of the front. The plan is made to suit it."""
        rng = self._rng
        is_polishing = archive.is_exact and rng.random() < Starts.POLISHING
        if rng.random() < self._settings.fresh_starts and not is_polishing:
            plan.starts_from_fragment = rng.random() < Starts.FRAGMENT
            return linear_formula(sample.mean or _NEARLY_ZERO / sample.weights.max())
        is_best = rng.random() < Starts.BEST or is_polishing
        member = archive.members[0] if is_best else choose(rng, archive.front)
        limit = max(self._settings.most_cost, member.cost)
        plan.most_cost = min(max(plan.most_cost, member.cost + Starts.ROOM_TO_GROW), limit)
        formula = with_all_coefficients_free(member.formula)
        terms = as_objects(formula)[0].children
        if len(terms) > 1 and rng.random() < Starts.TERM_LOST:
            remove(formula, choose(rng, terms).at)
        normalise(formula, self._walk.spare)
        return formula

    def _promising_finds(
        self, fitter: Fitter, front: list[Member], count: int
    ) -> Iterator[tuple[Formula, float]]:
        """Those that do about as well on the sample as all cheaper ones, the front's included."""
        rivals = [(member.cost, fit(fitter, member.formula, 0, 0.0, 0.0)) for member in front]
        unseen_share = 1 - count / len(self._rows.y)
        lowest = math.inf
        for level, error in enumerate(self._walk.errors.tolist()):
            if not error < lowest:
                continue
            lowest = error
            find = self._walk.finds[level]
            rival = min((each for cost, each in rivals if cost < level + 1), default=math.inf)
            # A find was fitted to this very sample, which flatters it. The rival was not.
            flattery = Samples.FLATTERY * constants_in(find) / count * unseen_share
            error_on_all_rows = error * (1 + flattery)
            rival_at_worst = rival * (1 + Samples.LUCK / count) + _SAME_ERROR
            if error_on_all_rows < rival_at_worst:
                yield find, error
