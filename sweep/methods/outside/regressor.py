"""Any scikit-learn regressor as a method."""

import inspect
import time
from typing import Any

import numpy as np

import engine
from sweep.errors import InputError
from sweep.methods.adapting import Budget, Fitted
from sweep.methods.method import Settings, refusing_as_impossible
from sweep.methods.outside.outside_method import OutsideMethod, gives_its_predictions
from sweep.methods.outside.parameters import as_arguments, settings_from
from sweep.methods.packages import version_of
from sweep.methods.source import Source

# The names under which libraries take a seed, and a number of threads.
_SEEDS = "random_state", "random_seed", "seed"
_THREADS = "n_jobs", "n_threads", "nthread", "num_threads", "thread_count"
_OURS = dict.fromkeys(_SEEDS, "each run has a seed of its own") | dict.fromkeys(
    _THREADS, "each run has one core"
)


def is_regressor(found: Any) -> bool:
    return isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "predict")


class Regressor(OutsideMethod):
    """See `Method` for what each member does. It counts no evaluations."""

    RESERVED: dict[str, str] = _OURS  # Parameters that are no settings, each with the reason.
    DEFAULTS: Settings = {}  # Spelled out, where the class has None for them.  # noqa: RUF012

    def __init__(self, source: Source, regressor: type, table: dict[str, Any]) -> None:
        modules = [base.__module__ for base in regressor.__mro__[:-1]]
        super().__init__(source, [*map(version_of, [*modules, *source.outside_imports()])])
        if any(base.__name__ == "ClassifierMixin" for base in regressor.__mro__):
            raise InputError(f"{regressor.__name__} is a classifier. Name a regressor.")
        self._regressor = regressor
        self._parameters = self._defaults() | self.DEFAULTS
        if reserved := table.keys() & self.RESERVED.keys() & self._parameters.keys():
            name = min(reserved)
            raise InputError(f"{name} cannot be set, since {self.RESERVED[name]}. Remove it.")
        free = {key: value for key, value in self._parameters.items() if key not in self.RESERVED}
        constraints = getattr(regressor, "_parameter_constraints", {})
        self.settings = settings_from(free, table, constraints)

    def complete(self, given: Settings) -> Settings:
        with refusing_as_impossible(self.describe):
            self.validate(self.build(given, 0))
        return {
            key: setting.stored(given.get(key, setting.default))
            for key, setting in self.settings.items()
            if setting.has_column
        }

    def validate(self, model: Any) -> None:
        """Raise a ValueError for settings that `fit` would refuse."""
        if hasattr(model, "_parameter_constraints"):
            model._validate_params()

    def build(self, given: Settings, seed: int, **more: Any) -> Any:
        seeds = [name for name in _SEEDS if name in self._parameters]
        threads = {name: 1 for name in _THREADS if name in self._parameters}
        arguments = as_arguments(given) | dict.fromkeys(seeds[:1], seed) | threads | more
        return self._regressor(**arguments)

    def run(
        self, given: Settings, x: engine.Floats, y: engine.Floats, budget: Budget, seed: int
    ) -> Fitted:
        model = self.build(given, seed)
        if budget.seconds and {"warm_start", "n_estimators"} <= self._parameters.keys():
            is_whole = _grow_ensemble(model, x, y, budget.seconds)
            return Fitted(model.predict, stop_reason="ended" if is_whole else "seconds")
        rows = x[:1000].copy(), y[:1000].copy()  # `fit` may change them.
        model.fit(x, y)
        return Fitted(model.predict, _linear_formula(model, *rows), stop_reason="ended")

    def _defaults(self) -> Settings:
        declared = inspect.signature(self._regressor).parameters.values()
        named = [p for p in declared if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        if required := [each.name for each in named if each.default is each.empty]:
            raise InputError(
                f"{self._regressor.__name__} needs the argument {required[0]}. Give it a default "
                "in a subclass, or write an adapter."
            )
        defaults = {each.name: each.default for each in named}
        if len(named) < len(declared) and hasattr(self._regressor, "get_params"):
            defaults |= self._regressor().get_params(deep=False)  # Those behind **kwargs.
        return defaults


def _grow_ensemble(model: Any, x: engine.Floats, y: engine.Floats, seconds: float) -> bool:
    """Add members while the time lasts, and say whether it has all that were asked for."""
    began = time.process_time()
    wanted = model.n_estimators
    members = 0
    more = 1
    while more > 0:
        members += more
        model.set_params(warm_start=True, n_estimators=members).fit(x, y)
        spent = max(time.process_time() - began, 1e-6)
        affordable = (seconds - spent) / spent * members
        more = min(wanted - members, round(0.7 * affordable), 10 * members)
    return bool(members == wanted)


def _linear_formula(model: Any, x: engine.Floats, y: engine.Floats) -> str | None:
    """A linear model's. Some with coefficients are none, as those with a link function."""
    weights, offset = (np.ravel(getattr(model, name, ())) for name in ("coef_", "intercept_"))
    if len(weights) != x.shape[1] or len(offset) != 1:
        return None
    summands = [f"{float(w)!r}*x{column}" for column, w in enumerate(weights) if w]
    formula = " + ".join([*summands, repr(float(offset[0]))])
    return formula if gives_its_predictions(formula, model.predict, x, y) else None
