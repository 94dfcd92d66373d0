"""The search under `effort`: each trial is one run on one problem.

The problems take turns, and the surface learns each one's level. So a trial costs the same however
many problems there are. A configuration may run again, as often as it looks likely to be the best.
In a long search each point has a streak of a few trials, whose mean shows a narrow optimum better.

A wave's points follow from the trials before it and from the seed alone. So after a stop the same
points come again, and those that are not stored fill the gaps.
"""

import bisect
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine import Floats
from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.effort import trials_to_go_on, wave_ends
from sweep.spec.ids import derive_seed
from sweep.surface.budgets import AtBudget, at_budget, budget_coordinates
from sweep.surface.coordinates import Coordinates
from sweep.surface.failures import within_reach, without_cliffs
from sweep.surface.process import Detail, Surface
from sweep.surface.thompson import repeating_points
from sweep.surface.trade_off import as_one
from sweep.tuning.blocks import Block
from sweep.tuning.study.model import SurfaceSampler
from sweep.tuning.study.sampler import Leader, Past, Raced

_MOST_HYPERCUBES = 100  # For an opening, where most points are impossible.
_FEWEST_POINTS = 400  # Streaks grow only once the search has so many.
_LONGEST_STREAK = 4


def _streak(trials: int) -> int:
    """How many trials in a row go to one point, each on another problem.

    Runs at one point are pooled, so the kernel is fitted to that many times as many runs.
    """
    return min(max(trials // _FEWEST_POINTS, 1), _LONGEST_STREAK)


def _detail(effort: int) -> Detail:
    """The more runs there are, the more time a fit may take beside them."""
    return Detail(min(max(effort // 5, 200), 500), min(max(effort // 5, 250), 750), warps=True)


class _Observations(NamedTuple):
    """Of single runs, by one objective."""

    rows: Floats
    costs: Floats
    groups: list[str]  # Those of one problem and budget share a level.


class FrugalSearch:
    """An entry's samplers, one for each budget, and the surface that they share."""

    def __init__(self, sweep: Sweep, entry: Entry, pasts: list[Past]) -> None:
        self.ends = wave_ends(entry.search.trials, sweep.keys.parallel_trials)
        self.places = budget_coordinates(entry.budgets)
        self.samplers = [
            FrugalSampler(sweep, entry, budget, past, self)
            for budget, past in zip(entry.budgets, pasts, strict=True)
        ]
        has_order = np.ones(len(self.places[entry.budget]), bool)
        self._is_ordered = np.append(Coordinates(entry.space).is_ordered, has_order)
        self._detail = _detail(entry.search.effort or 0)
        self._latest: dict[int, tuple[int, Surface]] = {}  # By objective, with its wave.

    def can_propose(self, wave: int) -> bool:
        return all(len(each.ended) >= self._trials_for(wave, each) for each in self.samplers)

    def surface(self, wave: int, objective: int) -> Surface:
        """From which a wave is proposed. The one after the last has all trials.

        Each kernel is fitted from the one before, so those of stored waves are fitted too.
        """
        reached, surface = self._latest.get(objective, (0, None))
        for number in range(reached + 1, wave + 1):
            observed = [
                part
                for each in self.samplers
                for part in each.observations(self._trials_for(number, each), objective)
            ]
            rows, costs, groups = map(np.concatenate, zip(*observed, strict=True))
            surface = Surface(
                rows,
                costs,
                self._is_ordered,
                detail=self._detail,
                groups=np.unique(groups, return_inverse=True)[1],
                start=surface.kernel if surface else None,
            )
            self._latest[objective] = number, surface
        assert surface is not None
        return surface

    def _trials_for(self, wave: int, sampler: "FrugalSampler") -> int:
        if wave == len(self.ends):
            return len(sampler.ended)
        return sampler.head_start + trials_to_go_on(self.ends, wave) if wave else 0


class FrugalSampler(SurfaceSampler):
    def __init__(
        self, sweep: Sweep, entry: Entry, budget: Budget, past: Past, search: FrugalSearch
    ) -> None:
        super().__init__(sweep, entry, budget, past)
        self.head_start = past.head_start
        self._search = search
        self._past = past.trials
        self._taken = {(self._known[n].id, *each[1:]) for n, each in past.trials.items()}
        self._streak = _streak(self._limit)
        self._streaks_of_a_round = math.ceil(len(self._problems) / self._streak)
        self._next = 0
        self._wave = -1
        self._points: list[Configuration] = []  # Of that wave.
        self._round = -1
        self._order: list[str] = []  # Of the problems, in that round of their turns.
        self._configurations: dict[str, Configuration | None] = {}  # By the text of a point.

    def ask(self) -> Block | None:
        number = self._next
        turn = number - self.head_start
        wave = bisect.bisect_right(self._search.ends, turn)
        if turn >= self._limit or not self._search.can_propose(wave):
            return None
        if number in self._past:
            chosen, (_, problem, repetition) = self._known[number], self._past[number]
        else:
            chosen, problem = self._point(wave, turn), self._problem(turn)
            is_free = ((chosen.id, problem, n) not in self._taken for n in itertools.count())
            repetition = next(itertools.compress(itertools.count(), is_free))
            self._taken.add((chosen.id, problem, repetition))
        self._next += 1
        runs = [problem], range(repetition, repetition + 1)
        return Block(chosen, self.budget, "search", *runs, number, has_own_seeds=True)

    def tell(self, trial: Block) -> None:
        self.ended.append(trial)

    def expected_costs(self, raced: Raced, objective: int = 0) -> Floats:
        expected = super().expected_costs(raced, objective)
        return expected + self._offset(expected, objective)

    def rows(self, blocks: list[Block]) -> Floats:
        return at_budget(super().rows(blocks), self._search.places[self.budget])

    def observations(self, trials: int, objective: int) -> Iterator[_Observations]:
        """The first so many trials, and what their traces say of each smaller budget."""
        ended = self.ended[:trials]
        rows, broken = SurfaceSampler.rows(self, ended), self._at_cliffs(trials)
        sign = self._sweep.scoring.objectives[objective].sign
        costs = {self.budget: self._costs(ended, objective)}
        for budget in ended[0].sooner:
            costs[budget] = sign * np.array([trial.sooner[budget][objective] for trial in ended])
        for budget, own in costs.items():
            groups = [f"{budget.evaluations} {trial.problems[0]}" for trial in ended]
            placed = at_budget(rows, self._search.places[budget])
            yield _Observations(placed, without_cliffs(own, broken), groups)

    def _final_surface(self, objective: int) -> Surface:
        return self._search.surface(len(self._search.ends), objective)

    def _offset(self, expected: Floats, objective: int) -> float:
        """What takes the trials' `expected` costs to the problems' mean level at this budget."""
        ended = self.ended[: len(expected)]
        problems = np.unique([trial.problems[0] for trial in ended], return_inverse=True)[1]
        residuals = within_reach(self._costs(ended, objective)) - expected
        return float(np.mean(np.bincount(problems, residuals) / np.bincount(problems)))

    def _problem(self, turn: int) -> str:
        """Each has its turn before any has another, in an order that changes every time.

        It stays while `try_first` runs, so that each of those meets every problem.
        """
        round, position = divmod(turn, len(self._problems))
        first_turns = len(self._entry.try_first) * self._streaks_of_a_round * self._streak
        round = 0 if 0 <= round * len(self._problems) < first_turns else round
        if round != self._round:
            seed = self._sweep.keys.seed
            self._order = sorted(self._problems, key=lambda name: derive_seed(seed, round, name))
            self._round = round
        return self._order[position]

    def _point(self, wave: int, turn: int) -> Configuration:
        first = (self._search.ends[wave - 1] if wave else 0) // self._streak
        if wave != self._wave:
            count = math.ceil(self._search.ends[wave] / self._streak) - first
            place = self._search.places[self.budget]
            rng = np.random.default_rng(derive_seed(self._sweep.keys.seed, "frugal", wave, place))
            points = self._proposed(wave, count, rng) if wave else self._opening(count, rng)
            possible = filter(None, map(self._configuration, points))
            self._points, self._wave = list(itertools.islice(possible, count)), wave
        # A trial that was lost from the head start has a turn below 0.
        return self._points[(turn // self._streak - first) % len(self._points)]

    def _opening(self, count: int, rng: Generator) -> Iterator[Settings]:
        """`try_first` on every problem, within half of it. Then the baseline, and all the space."""
        entry, coordinates = self._entry, self._coordinates
        for each in entry.try_first:
            streaks = min(self._streaks_of_a_round, count // (2 * len(entry.try_first)))
            yield from [each.varied] * max(streaks, 1)
        yield from (each.varied for each in entry.first_proposals if each not in entry.try_first)
        for _ in range(_MOST_HYPERCUBES):
            rows = coordinates.switched(coordinates.latin_hypercube(count, rng))
            yield from map(coordinates.point, rows)
        yield from itertools.cycle(each.varied for each in entry.extremes)

    def _proposed(self, wave: int, count: int, rng: Generator) -> Iterator[Settings]:
        surfaces = [
            AtBudget(self._search.surface(wave, objective), self._search.places[self.budget])
            for objective in range(len(self._sweep.scoring.objectives))
        ]
        self._note_leader(surfaces[0])

        def is_possible(point: Settings) -> bool:
            return self._configuration(point) is not None

        surface = as_one(surfaces, surfaces[0].rows)
        return repeating_points(surface, self._coordinates, is_possible, count, rng)

    def _note_leader(self, surface: AtBudget) -> None:
        expected = surface.mean(SurfaceSampler.rows(self, self.ended))
        cost = float(expected.min()) + self._offset(expected, 0)
        best = self.ended[int(expected.argmin())]
        self.leader = Leader(best.configuration, self._sweep.objective.sign * cost)

    def _configuration(self, point: Settings) -> Configuration | None:
        """None if it is impossible."""
        if (text := repr(point)) not in self._configurations:
            self._configurations[text] = next(self._entry.possible([point]), None)
        return self._configurations[text]
