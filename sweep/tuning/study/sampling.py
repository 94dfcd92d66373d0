"""The trials of one entry: its grid, or TPE's proposals."""

import random
from collections.abc import Iterator
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial

from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.ids import derive_seed
from sweep.spec.startup import STARTUP_TRIALS
from sweep.tuning.study.translation import direction, distributions, from_params, to_params

_TPE_PROPOSALS = 4
_RANDOM_PROPOSALS = 5000


class Sampler(BaseSampler):
    """Gives each possible configuration at most once. Trial n depends only on the earlier trials.

    `known` holds the varied settings of the trials that have stored runs; those stay as they are.
    """

    def __init__(self, sweep: Sweep, entry: Entry, known: dict[int, dict[str, Any]]) -> None:
        self._entry = entry
        self._seed = sweep.keys.seed
        self._known = {number: entry.configure(varied) for number, varied in known.items()}
        self._seen = {configuration.id for configuration in self._known.values()}
        self._grid = iter(entry.grid or ())
        self._distributions = distributions(entry)
        self._study = optuna.create_study(sampler=self, direction=direction(sweep))
        self._asked = 0
        self._limit = entry.trials
        self._chosen: Configuration | None = None

    def ask(self) -> Configuration | None:
        if self._asked >= self._limit:
            return None
        self._chosen = self._known.get(self._asked)
        if self._entry.grid is None:
            self._study.ask(self._distributions)
        elif self._chosen is None:
            self._chosen = self._first_new(self._grid)
        if self._chosen is None:  # The space is used up.
            self._limit = self._asked
            return None
        self._asked += 1
        self._seen.add(self._chosen.id)
        return self._chosen

    def tell(self, number: int, score: float) -> None:
        if self._entry.grid is None:
            self._study.tell(number, score)

    def _first_new(self, candidates: Iterator[Configuration]) -> Configuration | None:
        return next((candidate for candidate in candidates if candidate.id not in self._seen), None)

    def _proposals(self, trial: FrozenTrial) -> Iterator[dict[str, Any]]:
        """The baseline first, so that it can enter the race, and then TPE's.

        Where TPE only repeats itself or the impossible, random ones follow, and then all the rest.
        """
        if self._entry.first_proposal:
            yield self._entry.first_proposal.varied
        space = {key: d for key, d in self._distributions.items() if not d.single()}
        for turn in range(_TPE_PROPOSALS):
            seed = derive_seed(self._seed, "tpe", trial.number, turn) % 2**32
            tpe = TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS)
            if params := tpe.sample_relative(self._study, trial, space):
                yield from_params(self._entry, params)
        rng = random.Random(derive_seed(self._seed, "random", trial.number))
        yield from (self._entry.space.draw(rng) for _ in range(_RANDOM_PROPOSALS))
        yield from self._entry.space.points()
        yield from (configuration.varied for configuration in self._entry.extremes)

    # Optuna calls these three from `study.ask`.

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return self._distributions

    def sample_relative(self, study: Any, trial: FrozenTrial, search_space: Any) -> dict[str, Any]:
        if self._chosen is None:
            self._chosen = self._first_new(self._entry.possible(self._proposals(trial)))
        return to_params((self._chosen or self._entry.extremes[0]).varied)

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        raise AssertionError(f"the value proposed for {param_name} is outside its range")
