"""Setting each walk up: its sample of the rows, its plan and its start."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Archive, Member
from engine.algorithms.concise.judge import constants_in
from engine.algorithms.concise.linear import linear_formula
from engine.algorithms.concise.neighbourhood import Neighbourhood, new_neighbourhood
from engine.algorithms.concise.plan import draw_plan
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.tidying import with_all_coefficients_free
from engine.algorithms.concise.walk import new_walk, take_walk
from engine.evaluation.least_squares import Fitter, fit, new_fitter
from engine.sums.normal_form import normalise
from engine.sums.objects import as_objects
from engine.sums.parts import (
    Formula,
    copy_formula,
    remove,
)

# Sizes of a sample. Few rows show an exact law, and it takes many to see through noise.
_PRECISE_SAMPLES = 32, 48, 48, 64
_NOISY_SAMPLES = 48, 64, 64, 96, 128, 256, 512
LARGEST_SAMPLE = max(_NOISY_SAMPLES)
_PRECISE = 1e-4  # An error.


@dataclass(frozen=True)
class WalkSettings:
    """See `Concise`."""

    functions: Collection[str]
    most_cost: float
    cut_points: int
    fragments: int
    pool_size: int
    patience: int
    fresh_starts: float


class Walker:
    """Takes one walk after another."""

    def __init__(
        self, rng: Generator, rows: WeightedRows, settings: WalkSettings, tally: Any
    ) -> None:
        self._rng = rng
        self._rows = rows
        self._settings = settings
        self._tally = tally
        self._unsigned = np.flatnonzero(rows.x.min(axis=0) >= 0)
        self._walk = new_walk()
        self._neighbourhoods: dict[int, Neighbourhood] = {}  # By the size of the sample.

    def walk(self, archive: Archive) -> Iterator[tuple[Formula, float]]:
        """Take a walk, and yield its finds that may beat the front, with their errors."""
        settings = self._settings
        assert archive.best is not None
        sample = self._draw_sample(archive.best)
        count = len(sample.y)
        fitter = new_fitter(sample.x, sample.y, sample.weights, self._tally, block=count)
        if count not in self._neighbourhoods:
            self._neighbourhoods[count] = new_neighbourhood(
                fitter, self._unsigned, settings.pool_size, settings.cut_points, settings.fragments
            )
        plan = draw_plan(self._rng, settings.functions, count, settings.most_cost)
        self._draw_start(archive, sample, plan)
        mentor = self._choose(archive.front)
        copy_formula(self._walk.mentor, with_all_coefficients_free(mentor.formula))
        near = self._neighbourhoods[count]
        take_walk(self._rng, plan, fitter, near, self._walk, settings.cut_points, settings.patience)
        yield from self._promising_finds(fitter, archive.front, count)

    def _draw_sample(self, best: Member) -> WeightedRows:
        """Half of the samples weigh small targets more, which shows the structure of a product."""
        sizes = _PRECISE_SAMPLES if best.error < _PRECISE else _NOISY_SAMPLES
        sample = self._rows.window(self._rng, min(self._choose(sizes), len(self._rows.y)))
        magnitudes = np.abs(sample.y)
        usual = float(np.median(magnitudes))
        if self._rng.random() < 0.5 and usual > 0 and np.ptp(sample.weights) == 0:
            sample = WeightedRows(
                sample.x, sample.y, 1 / (magnitudes + self._choose((0.1, 0.3, 1)) * usual)
            )
        return sample.normalised()

    def _draw_start(self, archive: Archive, sample: WeightedRows, plan: Any) -> None:
        """Start from a constant, a random fragment, the best formula, or another of the front."""
        rng = self._rng
        start = self._walk.current
        is_polishing = archive.is_exact and rng.random() < 0.6
        if rng.random() < self._settings.fresh_starts and not is_polishing:
            copy_formula(start, linear_formula(sample.mean or 1e-3 / sample.weights.max()))
            plan.starts_from_fragment = rng.random() < 0.4
            return
        member = (
            archive.best if rng.random() < 0.35 or is_polishing else self._choose(archive.front)
        )
        assert member is not None
        limit = max(self._settings.most_cost, member.cost)
        plan.most_cost = min(max(plan.most_cost, member.cost + 4), limit)
        formula = with_all_coefficients_free(member.formula)
        terms = [term.at for term in as_objects(formula)[0].children]
        if len(terms) > 1 and rng.random() < 0.4:
            remove(formula, self._choose(terms))
        normalise(formula, self._walk.spare)
        copy_formula(start, formula)

    def _promising_finds(
        self, fitter: Fitter, front: list[Member], count: int
    ) -> Iterator[tuple[Formula, float]]:
        """Those that do about as well on the sample as all cheaper ones, the front's included."""
        rivals = [(member.cost, fit(fitter, member.formula, 0, 0.0, 0.0)) for member in front]
        lowest = math.inf
        for level, error in enumerate(self._walk.errors.tolist()):
            if not error < lowest:
                continue
            lowest = error
            find = self._walk.finds[level]
            rival = min((each for cost, each in rivals if cost < level + 1), default=math.inf)
            # A find was fitted to this very sample, which flatters it, unless that is all the rows.
            flattery = 2 * constants_in(find) / count * (1 - count / len(self._rows.y))
            if error * (1 + flattery) < rival * (1 + 4 / count) + 1e-20:
                yield find, error

    def _choose(self, options: Any) -> Any:
        return options[int(self._rng.random() * len(options))]
