"""The model-based search: waves of trials, each proposed by a surface over the earlier ones."""

import bisect
from collections.abc import Iterator

import numpy as np

from engine import Floats
from sweep.analysis.scores import Scores
from sweep.analysis.verdicts import is_better
from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.spec import Entry, Sweep
from sweep.spec.effort import trials_to_go_on, wave_ends
from sweep.spec.ids import derive_seed
from sweep.surface.coordinates import Coordinates
from sweep.surface.failures import broken_trials, mostly, without_cliffs
from sweep.surface.kernel import Flags
from sweep.surface.process import Stage, Surface
from sweep.surface.thompson import thompson_points
from sweep.surface.trade_off import as_one
from sweep.tuning.blocks import Block, failed_share, mean_score, standing
from sweep.tuning.study.sampler import Past, Raced, Sampler


class SurfaceSampler(Sampler):
    """Ranks its trials by a surface, so that neighbours count as well as a trial's own runs."""

    def __init__(self, sweep: Sweep, entry: Entry, budget: Budget, past: Past) -> None:
        super().__init__(sweep, entry, budget, past)
        self._coordinates = Coordinates(entry.space)
        self._final_surfaces: dict[int, Surface] = {}  # By objective.
        self._rows: dict[str, Floats] = {}  # By configuration.

    def ranked(self, raced: Raced, field: list[int]) -> list[int]:
        """A surface is smooth, and the truth need not be.

        So the finalist that leads on the race's own runs is at least second, and first if they show
        it to be better.
        """
        costs, is_broken = self.expected_costs(raced), self.broken()
        failed = {n: failed_share([self.ended[n], *raced.get(n, [])]) for n in field}
        order = sorted(field, key=lambda n: (is_broken[n], costs[n], failed[n], n))
        if not raced:
            return order

        def race_scores(trial: int) -> Scores:
            return Scores(np.hstack([block.scores for block in raced[trial]]), self._problems)

        objective, favourite = self._sweep.objective, order[0]
        leader = min(order, key=lambda trial: standing(raced[trial], objective))
        if leader != favourite:
            overtakes = is_better(race_scores(leader), race_scores(favourite), objective)
            order.remove(leader)
            order.insert(0 if overtakes else 1, leader)
        return order

    def expected_costs(self, raced: Raced, objective: int = 0) -> Floats:
        if objective not in self._final_surfaces:
            self._final_surfaces[objective] = self._final_surface(objective)
        surface = self._final_surfaces[objective]
        for number in range(max(map(len, raced.values()), default=0)):
            blocks = [own[number] for own in raced.values() if len(own) > number]
            worth = blocks[0].scores.size / self.ended[0].scores.size
            stage = Stage(self.rows(blocks), self._costs(blocks, objective), worth)
            surface = surface.with_stage(stage)
        return surface.mean(self.rows(self.ended))

    def broken(self) -> Flags:
        """A configuration may be many trials, of which one has failed by chance."""
        return mostly(self._at_cliffs(len(self.ended)), self.rows(self.ended))

    def _at_cliffs(self, trials: int) -> Flags:
        """Of so many of the first trials, those whose failures are taken for no chance."""
        ended = self.ended[:trials]
        return broken_trials(self.rows(ended), super().broken()[:trials], ended[0].scores.size)

    def rows(self, blocks: list[Block]) -> Floats:
        configurations = (block.configuration for block in blocks)
        new = {each.id: each.varied for each in configurations if each.id not in self._rows}
        self._rows |= zip(new, self._coordinates.rows(new.values()), strict=True)
        return np.array([self._rows[block.configuration.id] for block in blocks])

    def _final_surface(self, objective: int) -> Surface:
        raise NotImplementedError

    def _costs(self, blocks: list[Block], objective: int) -> Floats:
        sign = self._sweep.scoring.objectives[objective].sign
        return np.array([sign * mean_score([block], objective) for block in blocks])


class ModelSampler(SurfaceSampler):
    """A wave's points follow from the trials before it and from the seed alone.

    So after a stop in mid-wave, the same points come again, and those that are not stored fill the
    gaps in their old order. A wave that is stored whole costs no fit.
    """

    def __init__(self, sweep: Sweep, entry: Entry, budget: Budget, past: Past) -> None:
        super().__init__(sweep, entry, budget, past)
        self._ends = wave_ends(entry.search.trials, sweep.keys.parallel_trials)
        self._waves: dict[int, Iterator[Settings]] = {}

    def _final_surface(self, objective: int) -> Surface:
        return self._surface(len(self.ended), objective)

    def _ended_before(self, number: int) -> int:
        return trials_to_go_on(self._ends, bisect.bisect_right(self._ends, number))

    def _own_proposals(self, number: int) -> Iterator[Settings]:
        wave = bisect.bisect_right(self._ends, number)
        if wave not in self._waves:
            self._waves = {wave: self._points(wave)}
        # Not `yield from`, which would close the wave's points together with this generator.
        while (point := next(self._waves[wave], None)) is not None:
            yield point

    def _points(self, wave: int) -> Iterator[Settings]:
        rng = np.random.default_rng(derive_seed(self._sweep.keys.seed, "model", wave))
        if wave == 0:
            rows = self._coordinates.latin_hypercube(self._ends[0], rng)
            return map(self._coordinates.point, self._coordinates.switched(rows))
        taken = {configuration.id for configuration in self._asked[: self._ends[wave - 1]]}

        def take(point: Settings) -> bool:
            configuration = next(self._entry.possible([point]), None)
            if configuration is None or configuration.id in taken:
                return False
            taken.add(configuration.id)
            return True

        trials = trials_to_go_on(self._ends, wave)
        surfaces = [self._surface(trials, n) for n in range(len(self._sweep.scoring.objectives))]
        return thompson_points(as_one(surfaces, surfaces[0].rows), self._coordinates, take, rng)

    def _surface(self, trials: int, objective: int) -> Surface:
        """Over so many of the first trials."""
        ended = self.ended[:trials]
        costs = without_cliffs(self._costs(ended, objective), self._at_cliffs(trials))
        return Surface(self.rows(ended), costs, self._coordinates.is_ordered)
