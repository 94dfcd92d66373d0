"""An algorithm on our engine, built in or a plug-in, as a method."""

from functools import cached_property

import engine
from sweep.errors import InputError
from sweep.methods.method import Impossible, Method, Settings
from sweep.methods.settings import Setting, settings_of
from sweep.methods.source import Source


def load_method(source: Source) -> Method:
    """The method that an entry's `use` names. This runs a plug-in's module."""
    return EngineMethod(source)


class EngineMethod:
    """See `Method` for what each member does."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.algorithm = source.load()
        self.digest = source.digest()  # Now, since a package can be edited in mid-sweep.

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return settings_of(self.algorithm)

    def revisions(self, given: Settings) -> dict[str, int]:
        return engine.revisions_of(self.algorithm(**given))

    def complete(self, given: Settings) -> Settings:
        try:
            configured = self.algorithm(**given)
        except (ValueError, AssertionError) as error:
            raise Impossible(str(error) or self.describe(error)) from error
        except Exception as error:
            raise InputError(self.describe(error)) from error
        return {key: self.settings[key].stored(v) for key, v in configured.settings().items()}

    def memory(self, given: Settings, rows: int, inputs: int) -> int:
        return engine.memory_needed(self.algorithm(**given), rows, inputs)

    def needs_compiling(self, given: Settings) -> bool:
        return self._source.built_in and not engine.is_compiled(self.algorithm(**given))

    def warm_up(self, given: Settings) -> None:
        if self._source.built_in:
            engine.warm_up(self.algorithm(**given))

    def fit(
        self,
        given: Settings,
        training: tuple[engine.Floats, engine.Floats],
        budget: int,
        seed: int,
        tolerance: float,
    ) -> engine.Fit:
        return engine.fit(self.algorithm(**given), *training, budget, seed, tolerance)

    def describe(self, error: BaseException) -> str:
        return self._source.describe(error)
