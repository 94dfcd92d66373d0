"""Trials from Optuna's tree-structured Parzen estimator."""

import random
from collections.abc import Iterator
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial

from sweep.methods.adapting import Budget
from sweep.methods.method import Settings
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.effort import STARTUP_TRIALS
from sweep.spec.ids import derive_seed
from sweep.tuning.blocks import Block, mean_score
from sweep.tuning.study.sampler import Past, Sampler
from sweep.tuning.study.translation import directions, distributions, from_params, to_params

_PROPOSALS = 4


class TpeSampler(Sampler, BaseSampler):
    """The sampler of an Optuna study, which keeps `parallel_trials` in flight."""

    def __init__(self, sweep: Sweep, entry: Entry, budget: Budget, past: Past) -> None:
        super().__init__(sweep, entry, budget, past)
        self._distributions = distributions(entry)
        self._study = optuna.create_study(sampler=self, directions=directions(sweep))
        self._trial: FrozenTrial  # The one that is being chosen.
        self._chosen: Configuration | None = None

    def tell(self, trial: Block) -> None:
        values = [mean_score([trial], objective) for objective in range(len(trial.by_objective))]
        self._study.tell(len(self.ended), values)
        super().tell(trial)

    def _ended_before(self, number: int) -> int:
        return number + 1 - self._sweep.keys.parallel_trials

    def _choose(self, number: int) -> Configuration | None:
        self._study.ask(self._distributions)
        return self._chosen

    def _own_proposals(self, number: int) -> Iterator[Settings]:
        space = {key: d for key, d in self._distributions.items() if not d.single()}
        for turn in range(_PROPOSALS):
            seed = derive_seed(self._sweep.keys.seed, "tpe", number, turn) % 2**32
            tpe = TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS)
            if params := tpe.sample_relative(self._study, self._trial, space):
                yield from_params(self._entry, params)

    def _with_every_setting(self, varied: Settings, number: int) -> Settings:
        """The study wants a value for a setting that is off. A random one teaches it nothing."""
        rng = random.Random(derive_seed(self._sweep.keys.seed, "off", number))
        dimensions = self._entry.space.dimensions
        return {key: dimensions[key].draw(rng) for key in dimensions if key not in varied} | varied

    # Optuna calls these three from `study.ask`.

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return self._distributions

    def sample_relative(self, study: Any, trial: FrozenTrial, search_space: Any) -> dict[str, Any]:
        self._trial = trial
        self._chosen = super()._choose(trial.number)
        varied = (self._chosen or self._entry.extremes[0]).varied
        return to_params(self._with_every_setting(varied, trial.number))

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        raise AssertionError(f"the value proposed for {param_name} is outside its range")
