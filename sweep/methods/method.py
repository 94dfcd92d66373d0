"""What a sweep asks of anything that it can run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import engine
from sweep.errors import InputError
from sweep.methods.adapting import Budget
from sweep.methods.settings import Setting

Settings = dict[str, Any]  # Values by the setting's name.

NO_COUNT = -1  # In a trace, the evaluations of a method that counts none.


class Impossible(InputError):
    """Settings that the method refuses in this combination."""


@contextmanager
def refusing_as_impossible(describe: Callable[[BaseException], str]) -> Iterator[None]:
    """Around building a configuration. An error other than a refusal is a mistake in the class."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, AssertionError) as error:
        raise Impossible(str(error) or describe(error)) from error
    except Exception as error:
        raise InputError(describe(error)) from error


@dataclass
class MethodFit:
    """A run's model before any test row has met it: an `engine.Fit`, with gaps."""

    predict: Callable[[engine.Floats], engine.Floats]
    expression: str | None
    train_nmse: float | None
    success: bool
    evaluations_to_success: int | None
    evaluations: int | None
    iterations: int | None
    stop_reason: str
    trace: Any  # An array of `engine.TRACE`.
    trace_seconds: engine.Floats | None
    cpu_seconds: float  # It grows if a later call of `predict` does more than predict.
    front: tuple[str, ...] | None = None
    formula_length: int | None = None
    formula_depth: int | None = None
    formula_fault: str | None = None  # Why the formula that the method gave is not the expression.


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

    @property
    def is_outside(self) -> bool:
        """Whether it runs on something else than our engine."""

    @property
    def has_fixed_names(self) -> bool:
        """Whether its settings are named by a library, so that the user cannot rename one."""

    @property
    def version(self) -> str | None:
        """Of the packages that an outside method comes from."""

    def revisions(self, given: Settings) -> dict[str, int]:
        """The revisions of symsweep's own code that decide this configuration's rows."""

    def complete(self, given: Settings) -> Settings:
        """Each setting with a column, with defaults and derived values. Raises `Impossible`."""

    def identity(self, settings: Settings) -> Settings:
        """What tells the configuration with all these settings from every other."""

    def memory(self, given: Settings, rows: int, inputs: int) -> int:
        """About the most bytes that a run takes."""

    def fit(
        self,
        given: Settings,
        training: tuple[engine.Floats, engine.Floats],
        budget: Budget,
        seed: int,
        tolerance: float,
    ) -> MethodFit:
        """Make one run on these x and y."""

    def describe(self, error: BaseException) -> str:
        """An exception of a run, as its row's `failure`."""
