"""Trials from Optuna's tree-structured Parzen estimator."""

from collections.abc import Iterator

from optuna.samplers import TPESampler
from optuna.trial import FrozenTrial

from sweep.methods.method import Settings
from sweep.spec.effort import STARTUP_TRIALS
from sweep.spec.ids import derive_seed
from sweep.tuning.study.sampler import StudySampler
from sweep.tuning.study.translation import from_params

_PROPOSALS = 4


class TpeSampler(StudySampler):
    """Keeps `parallel_trials` in flight."""

    def _ended_before(self, number: int) -> int:
        return number + 1 - self._sweep.keys.parallel_trials

    def _own_proposals(self, trial: FrozenTrial) -> Iterator[Settings]:
        space = {key: d for key, d in self._distributions.items() if not d.single()}
        for turn in range(_PROPOSALS):
            seed = derive_seed(self._sweep.keys.seed, "tpe", trial.number, turn) % 2**32
            tpe = TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS)
            if params := tpe.sample_relative(self._study, trial, space):
                yield from_params(self._entry, params)
