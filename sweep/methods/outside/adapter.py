"""A user's adapter: a frozen dataclass of settings with `fit(x, y, budget, seed)`."""

import dataclasses
import inspect
from typing import Any

import engine
from sweep.errors import InputError
from sweep.methods.adapting import Budget, Fitted
from sweep.methods.method import Settings, refusing_as_impossible
from sweep.methods.outside.outside_method import OutsideMethod
from sweep.methods.packages import version_of
from sweep.methods.settings import settings_of
from sweep.methods.source import Source, check_frozen_dataclass


def is_adapter(found: Any) -> bool:
    if not callable(getattr(found, "fit", None)):
        return False
    is_plain_dataclass = dataclasses.is_dataclass(found) and not hasattr(found, "predict")
    return is_plain_dataclass or "budget" in inspect.signature(found.fit).parameters


class Adapter(OutsideMethod):
    """See `Method` for what each member does."""

    has_fixed_names = False

    def __init__(self, source: Source, adapter: type) -> None:
        check_frozen_dataclass(adapter)
        try:
            inspect.signature(adapter.fit).bind(*range(5))  # type: ignore[attr-defined]
        except TypeError:
            raise InputError(f"{adapter.__name__} needs fit(self, x, y, budget, seed).") from None
        super().__init__(source, [version_of(name) for name in source.outside_imports()])
        self._adapter = adapter
        self.settings = settings_of(adapter)

    def complete(self, given: Settings) -> Settings:
        with refusing_as_impossible(self.describe):
            configured = self._adapter(**given)
        return {key: each.stored(getattr(configured, key)) for key, each in self.settings.items()}

    def identity(self, settings: Settings) -> Settings:
        return settings

    def run(
        self, given: Settings, x: engine.Floats, y: engine.Floats, budget: Budget, seed: int
    ) -> Fitted:
        fitted = self._adapter(**given).fit(x, y, budget, seed)
        if not isinstance(fitted, Fitted):
            raise InputError("fit must return sweep.Fitted(predict, formula)")
        return fitted
