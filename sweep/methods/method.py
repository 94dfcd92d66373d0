"""What a sweep asks of anything that it can run."""

from typing import Any, Protocol

import engine
from sweep.errors import InputError
from sweep.methods.settings import Setting

Settings = dict[str, Any]  # Values by the setting's name.


class Impossible(InputError):
    """Settings that the method refuses in this combination."""


class Method(Protocol):
    """A way to fit training rows within a budget. It never sees the test rows.

    `given` holds the settings that a sweep gives. The others keep their defaults.
    """

    @property
    def settings(self) -> dict[str, Setting]:
        """What can be set, with types and defaults."""

    @property
    def digest(self) -> str | None:
        """Of the method's code, where that is not part of symsweep."""

    def revisions(self, given: Settings) -> dict[str, int]:
        """The revisions of symsweep's own code that decide this configuration's rows."""

    def complete(self, given: Settings) -> Settings:
        """Every setting, with defaults and derived values. Raises `Impossible`."""

    def memory(self, given: Settings, rows: int, inputs: int) -> int:
        """About the most bytes that a run takes."""

    def needs_compiling(self, given: Settings) -> bool:
        """Whether `warm_up` will take long."""

    def warm_up(self, given: Settings) -> None:
        """Prepare this process for such a configuration, so that no run pays for that."""

    def fit(
        self,
        given: Settings,
        training: tuple[engine.Floats, engine.Floats],
        budget: int,
        seed: int,
        tolerance: float,
    ) -> engine.Fit:
        """Make one run on these x and y."""

    def describe(self, error: BaseException) -> str:
        """An exception of a run, as its row's `failure`."""
