"""Any scikit-learn regressor as a method."""

import inspect
from typing import Any

import numpy as np

import engine
from sweep.errors import InputError
from sweep.methods.adapting import Budget, Fitted
from sweep.methods.method import Settings, refusing_as_impossible
from sweep.methods.outside import ensembles
from sweep.methods.outside.outside_method import OutsideMethod, gives_its_predictions
from sweep.methods.outside.parameters import Parameter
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

    has_fixed_names = True
    RESERVED: dict[str, str] = _OURS  # Parameters that are no settings, each with the reason.
    DEFAULTS: Settings = {}  # Spelled out, where the class has None for them.  # noqa: RUF012

    def __init__(self, source: Source, regressor: type, table: dict[str, Any]) -> None:
        modules = [base.__module__ for base in regressor.__mro__[:-1]]
        super().__init__(source, [*map(version_of, [*modules, *source.outside_imports()])])
        if any(base.__name__ in ("ClassifierMixin", "ClusterMixin") for base in regressor.__mro__):
            raise InputError(f"{regressor.__name__} is a classifier or clusters. Name a regressor.")
        self._regressor = regressor
        self._parameters = self._read_parameters()
        if reserved := table.keys() & self.RESERVED.keys() & self._parameters.keys():
            name = min(reserved)
            raise InputError(f"{name} cannot be set, since {self.RESERVED[name]}. Remove it.")
        self.settings = {
            name: parameter.as_setting(table)
            for name, parameter in self._parameters.items()
            if name not in self.RESERVED
        }

    def identity(self, settings: Settings) -> Settings:
        """The arguments that differ from the defaults, since an entry may name those or not."""
        found = {}
        for name, argument in self._arguments(settings).items():
            parameter = self._parameters[name]
            if parameter.meaning(argument) != parameter.meaning(parameter.default):
                found[name] = parameter.meaning(argument)
        return found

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
        arguments = self._arguments(given) | dict.fromkeys(seeds[:1], seed) | threads | more
        return self._regressor(**arguments)

    def run(
        self, given: Settings, x: engine.Floats, y: engine.Floats, budget: Budget, seed: int
    ) -> Fitted:
        model = self.build(given, seed)
        if budget.seconds and (parameter := ensembles.size_parameter(model)):
            return ensembles.grow(model, parameter, x, y, budget.seconds)
        rows = x[:1000].copy(), y[:1000].copy()  # `fit` may change them.
        model.fit(x, y)
        return Fitted(model.predict, _linear_formula(model, *rows), stop_reason="ended")

    def _arguments(self, given: Settings) -> dict[str, Any]:
        passed = {name: value for name, value in given.items() if value is not None}
        return {name: self._parameters[name].argument(value) for name, value in passed.items()}

    def _read_parameters(self) -> dict[str, Parameter]:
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
        annotations = {each.name: each.annotation for each in named}
        constraints = getattr(self._regressor, "_parameter_constraints", {})
        return {
            name: Parameter(name, default, annotations.get(name), tuple(constraints.get(name, ())))
            for name, default in (defaults | self.DEFAULTS).items()
        }


def _linear_formula(model: Any, x: engine.Floats, y: engine.Floats) -> str | None:
    """A linear model's. Some with coefficients are none, as those with a link function."""
    weights, offset = (np.ravel(getattr(model, name, ())) for name in ("coef_", "intercept_"))
    if len(weights) != x.shape[1] or len(offset) != 1:
        return None
    summands = [f"{float(w)!r}*x{column}" for column, w in enumerate(weights) if w]
    formula = " + ".join([*summands, repr(float(offset[0]))])
    return formula if gives_its_predictions(formula, model.predict, x, y) else None
