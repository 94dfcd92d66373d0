"""What all ways of choosing an entry's trials share."""

import random
from collections.abc import Iterable, Iterator
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from sweep.methods.method import Settings
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.ids import derive_seed
from sweep.tuning.blocks import Block, mean_score, standing
from sweep.tuning.study.translation import direction, distributions, to_params

_RANDOM_PROPOSALS = 5000


class Sampler:
    """Gives each possible configuration at most once. Trial n depends only on the earlier trials.

    `known` holds the varied settings of the trials that have stored runs; those stay as they are.
    """

    def __init__(self, sweep: Sweep, entry: Entry, known: dict[int, Settings]) -> None:
        self._sweep = sweep
        self._entry = entry
        self._known = {number: entry.configure(varied) for number, varied in known.items()}
        self._seen = {configuration.id for configuration in self._known.values()}
        self._limit = entry.trials
        self._asked: list[Configuration] = []
        self._ended: list[Block] = []

    def ask(self) -> Configuration | None:
        """The next trial. There is none at the end, and none until enough others have ended."""
        number = len(self._asked)
        if number >= self._limit or len(self._ended) < self._ended_before(number):
            return None
        chosen = self._choose(self._known.get(number))
        if chosen is None:  # The space is used up.
            self._limit = number
            return None
        self._asked.append(chosen)
        self._seen.add(chosen.id)
        return chosen

    def tell(self, trial: Block) -> None:
        """Note the end of the earliest trial that is in flight."""
        self._ended.append(trial)

    def ranked(self, records: list[list[Block]], field: list[int]) -> list[int]:
        """Some trials' numbers, best first. A trial's record has its blocks of search and race."""
        return sorted(field, key=lambda n: (standing(records[n], self._sweep.objective), n))

    def _ended_before(self, number: int) -> int:
        """How many trials must have ended before this one is chosen."""
        raise NotImplementedError

    def _choose(self, known: Configuration | None) -> Configuration | None:
        raise NotImplementedError

    def _first_new(self, candidates: Iterable[Configuration]) -> Configuration | None:
        return next((candidate for candidate in candidates if candidate.id not in self._seen), None)


class GridSampler(Sampler):
    """A grid's trials do not depend on each other, so they are all in flight from the start."""

    def __init__(self, sweep: Sweep, entry: Entry, known: dict[int, Settings]) -> None:
        super().__init__(sweep, entry, known)
        self._grid = iter(entry.grid or ())

    def _ended_before(self, number: int) -> int:
        return 0

    def _choose(self, known: Configuration | None) -> Configuration | None:
        return known or self._first_new(self._grid)


class StudySampler(Sampler, BaseSampler):
    """The sampler of an Optuna study, for a space that is not enumerated."""

    def __init__(self, sweep: Sweep, entry: Entry, known: dict[int, Settings]) -> None:
        super().__init__(sweep, entry, known)
        self._distributions = distributions(entry)
        self._study = optuna.create_study(sampler=self, direction=direction(sweep))
        self._chosen: Configuration | None = None

    def tell(self, trial: Block) -> None:
        self._study.tell(len(self._ended), mean_score([trial]))
        super().tell(trial)

    def _choose(self, known: Configuration | None) -> Configuration | None:
        self._chosen = known
        self._study.ask(self._distributions)
        return self._chosen

    def _own_proposals(self, trial: FrozenTrial) -> Iterator[Settings]:
        raise NotImplementedError

    def _proposals(self, trial: FrozenTrial) -> Iterator[Settings]:
        """The baseline first, so that it can enter the race, and then the sampler's own.

        Where those are only repeats or impossible, random ones follow, and then all the rest.
        """
        if self._entry.first_proposal:
            yield self._entry.first_proposal.varied
        yield from self._own_proposals(trial)
        rng = random.Random(derive_seed(self._sweep.keys.seed, "random", trial.number))
        yield from (self._entry.space.draw(rng) for _ in range(_RANDOM_PROPOSALS))
        yield from self._entry.space.points()
        yield from (configuration.varied for configuration in self._entry.extremes)

    def _with_every_setting(self, varied: Settings, number: int) -> Settings:
        """The study wants a value for a setting that is off. A random one teaches it nothing."""
        rng = random.Random(derive_seed(self._sweep.keys.seed, "off", number))
        dimensions = self._entry.space.dimensions
        return {key: dimensions[key].draw(rng) for key in dimensions if key not in varied} | varied

    # Optuna calls these three from `study.ask`.

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return self._distributions

    def sample_relative(self, study: Any, trial: FrozenTrial, search_space: Any) -> dict[str, Any]:
        if self._chosen is None:
            self._chosen = self._first_new(self._entry.possible(self._proposals(trial)))
        varied = (self._chosen or self._entry.extremes[0]).varied
        return to_params(self._with_every_setting(varied, trial.number))

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        raise AssertionError(f"the value proposed for {param_name} is outside its range")
