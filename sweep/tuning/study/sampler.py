"""What all ways of choosing an entry's trials share."""

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from engine import Floats
from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.ids import derive_seed
from sweep.surface.kernel import Flags
from sweep.tuning.blocks import Block, mean_score, standing

Raced = dict[int, list[Block]]  # By trial, its block in each round of the race so far.

_RANDOM_PROPOSALS = 5000


class StoredTrial(NamedTuple):
    varied: Settings
    problem: str  # Of one of its runs, as is the repetition.
    repetition: int


class Past(NamedTuple):
    """What a folder holds of a search at one budget. Its trials stay as they are."""

    trials: dict[int, StoredTrial]
    head_start: int = 0


class Leader(NamedTuple):
    configuration: Configuration
    score: float


class Sampler:
    """Chooses the trials at one budget. Trial n depends only on the earlier trials.

    Unless a subclass says otherwise, a trial runs on every problem, and no configuration twice.
    """

    def __init__(self, sweep: Sweep, entry: Entry, budget: Budget, past: Past) -> None:
        self.budget = budget
        self.ended: list[Block] = []
        self.leader: Leader | None = None  # So far, for the progress display.
        self._sweep = sweep
        self._entry = entry
        self._problems = sweep.problems_of("search")
        self._known = {number: entry.configure(each.varied) for number, each in past.trials.items()}
        self._seen = {configuration.id for configuration in self._known.values()}
        self._limit = entry.search.trials
        self._asked: list[Configuration] = []

    def ask(self) -> Block | None:
        """The next trial. There is none at the end, and none until enough others have ended."""
        number = len(self._asked)
        if number >= self._limit or len(self.ended) < self._ended_before(number):
            return None
        chosen = self._choose(number)
        if chosen is None:  # The space is used up.
            self._limit = number
            return None
        self._asked.append(chosen)
        self._seen.add(chosen.id)
        repetitions = range(self._entry.search.repetitions)
        trial = Block(chosen, self.budget, "search", self._problems, repetitions, number)
        # On shared seeds, a surface would learn one draw of the data.
        trial.has_own_seeds = self._entry.search.sampler == "model"
        return trial

    def tell(self, trial: Block) -> None:
        """Note the end of the earliest trial that is in flight."""
        self.ended.append(trial)
        score, rank = mean_score([trial]), self._sweep.objective.rank
        if self.leader is None or rank(score) < rank(self.leader.score):
            self.leader = Leader(trial.configuration, score)

    def ranked(self, raced: Raced, field: list[int]) -> list[int]:
        """Some trials' numbers, best first."""
        records = {n: [self.ended[n], *raced.get(n, [])] for n in field}
        return sorted(field, key=lambda n: (standing(records[n], self._sweep.objective), n))

    def expected_costs(self, raced: Raced, objective: int = 0) -> Floats:
        """Of each trial, given the search and the race so far. The lower, the better."""
        records = ([trial, *raced.get(n, [])] for n, trial in enumerate(self.ended))
        sign = self._sweep.scoring.objectives[objective].sign
        return np.array([sign * mean_score(record, objective) for record in records])

    def broken(self) -> Flags:
        """For each trial, whether its settings do not run."""
        return np.array([trial.failed == trial.scores.size for trial in self.ended])

    def _ended_before(self, number: int) -> int:
        """How many trials must have ended before this one is chosen."""
        raise NotImplementedError

    def _own_proposals(self, number: int) -> Iterator[Settings]:
        raise NotImplementedError

    def _choose(self, number: int) -> Configuration | None:
        known = self._known.get(number)
        return known or self._first_new(self._entry.possible(self._proposals(number)))

    def _proposals(self, number: int) -> Iterator[Settings]:
        """The baseline first, so that it can enter the race, and then the sampler's own.

        Where those are only repeats or impossible, random ones follow, and then all the rest.
        """
        yield from (
            each.varied for each in self._entry.first_proposals if each.id not in self._seen
        )
        yield from self._own_proposals(number)
        rng = random.Random(derive_seed(self._sweep.keys.seed, "random", number))
        yield from (self._entry.space.draw(rng) for _ in range(_RANDOM_PROPOSALS))
        yield from self._entry.space.points()
        yield from (configuration.varied for configuration in self._entry.extremes)

    def _first_new(self, candidates: Iterable[Configuration]) -> Configuration | None:
        return next((candidate for candidate in candidates if candidate.id not in self._seen), None)


class GridSampler(Sampler):
    """A grid's trials do not depend on each other, so they are all in flight from the start."""

    def _ended_before(self, number: int) -> int:
        return 0

    def _choose(self, number: int) -> Configuration | None:
        assert self._entry.grid is not None
        return self._entry.grid[number]
