"""The model-based search: waves of trials, each proposed by a surface over the earlier ones."""

import bisect
from collections.abc import Iterator

import numpy as np
from optuna.trial import FrozenTrial

from engine import Floats
from sweep.methods.method import Settings
from sweep.spec import Entry, Sweep
from sweep.spec.effort import trials_to_go_on, wave_ends
from sweep.spec.ids import derive_seed
from sweep.surface.coordinates import Coordinates
from sweep.surface.process import Stage, Surface
from sweep.surface.thompson import thompson_points
from sweep.tuning.blocks import Block, mean_score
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
        self._final: Surface | None = None  # Over all trials, and then the race's runs too.

    def expected_costs(self, records: list[list[Block]]) -> list[float]:
        """By the surface, so that a trial's neighbours count as well as its own few runs."""
        if self._final is None:
            self._final = self._surface(len(records))
        longest = max(map(len, records))
        if longest > 1:
            last_round = [record[-1] for record in records if len(record) == longest]
            rows = self._coordinates.rows(block.configuration.varied for block in last_round)
            worth = len(last_round[0].repetitions) / self._entry.repetitions
            self._final.observe(Stage(rows, self._costs(last_round), worth))
        return list(self._final.mean(self._final.rows))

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
        rows = self._coordinates.rows(trial.configuration.varied for trial in ended)
        costs = self._costs(ended)
        # Where nothing runs, the worst score is a cliff that would drown every other slope. It is
        # enough that such a trial is as bad as any other. One failure alone may be chance.
        is_broken = np.array([trial.failed == trial.scores.size > 1 for trial in ended])
        if not is_broken.all():
            costs[is_broken] = costs[~is_broken].max()
        return Surface(rows, costs, self._coordinates.is_ordered)
