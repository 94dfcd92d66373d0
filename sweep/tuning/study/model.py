"""The model-based search: waves of trials, each proposed by a surface over the earlier ones."""

import bisect
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from optuna.trial import FrozenTrial

from engine import Floats
from sweep.analysis.scores import Scores
from sweep.analysis.verdicts import is_better
from sweep.methods.method import Settings
from sweep.spec import Entry, Sweep
from sweep.spec.effort import trials_to_go_on, wave_ends
from sweep.spec.ids import derive_seed
from sweep.surface.coordinates import Coordinates
from sweep.surface.failures import broken_trials, without_cliffs
from sweep.surface.kernel import Flags
from sweep.surface.process import Stage, Surface
from sweep.surface.thompson import thompson_points
from sweep.tuning.blocks import Block, failed_share, mean_score, standing
from sweep.tuning.study.sampler import StudySampler


class ModelSampler(StudySampler):
    """A wave's points follow from the trials before it and from the seed alone.

    So after a stop in mid-wave, the same points come again, and those that are not stored fill the
    gaps in their old order. A wave that is stored whole costs no fit.
    """

    def __init__(self, sweep: Sweep, entry: Entry, known: dict[int, Settings]) -> None:
        super().__init__(sweep, entry, known)
        self._coordinates = Coordinates(entry.space)
        self._ends = wave_ends(entry.trials, sweep.keys.parallel_trials)
        self._waves: dict[int, Iterator[Settings]] = {}

    def ranked(self, records: list[list[Block]], field: list[int]) -> list[int]:
        """By the surface, so that a trial's neighbours count as well as its own few runs.

        But a surface is smooth, and the truth need not be. So the finalist that leads on the race's
        own runs is at least second, and first if they show it to be better.
        """
        costs = self._expected_costs(records)
        is_broken = self._broken(self._ended)
        order = sorted(field, key=lambda n: (is_broken[n], costs[n], failed_share(records[n]), n))
        raced = {trial: records[trial][1:] for trial in order}
        favourite = order[0]
        if not raced[favourite]:
            return order

        def race_scores(trial: int) -> Scores:
            runs = np.hstack([block.scores for block in raced[trial]])
            return Scores(runs, self._sweep.problems_of("race"))

        objective = self._sweep.objective
        leader = min(order, key=lambda trial: standing(raced[trial], objective))
        if leader != favourite:
            overtakes = is_better(race_scores(leader), race_scores(favourite), objective)
            order.remove(leader)
            order.insert(0 if overtakes else 1, leader)
        return order

    def _expected_costs(self, records: list[list[Block]]) -> Floats:
        """Of each trial, given the whole search and the rounds of the race so far."""
        surface = self._final_surface
        for number in range(1, max(map(len, records))):
            blocks = [record[number] for record in records if len(record) > number]
            worth = len(blocks[0].repetitions) / self._entry.repetitions
            surface = surface.with_stage(Stage(self._rows(blocks), self._costs(blocks), worth))
        return surface.mean(surface.rows)

    @cached_property
    def _final_surface(self) -> Surface:
        return self._surface(len(self._ended))

    def _ended_before(self, number: int) -> int:
        return trials_to_go_on(self._ends, bisect.bisect_right(self._ends, number))

    def _own_proposals(self, trial: FrozenTrial) -> Iterator[Settings]:
        wave = bisect.bisect_right(self._ends, trial.number)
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

        surface = self._surface(trials_to_go_on(self._ends, wave))
        return thompson_points(surface, self._coordinates, take, rng)

    def _costs(self, blocks: list[Block]) -> Floats:
        return np.array([self._sweep.objective.sign * mean_score([block]) for block in blocks])

    def _surface(self, trials: int) -> Surface:
        """Over so many of the first trials."""
        ended = self._ended[:trials]
        costs = without_cliffs(self._costs(ended), self._broken(ended))
        return Surface(self._rows(ended), costs, self._coordinates.is_ordered)

    def _rows(self, blocks: list[Block]) -> Floats:
        return self._coordinates.rows(block.configuration.varied for block in blocks)

    def _broken(self, trials: list[Block]) -> Flags:
        runs = trials[0].scores.size
        all_failed = np.array([trial.failed == runs for trial in trials])
        return broken_trials(self._rows(trials), all_failed, runs)
