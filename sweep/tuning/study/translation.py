"""An entry's space in Optuna's terms."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from sweep.spec import Entry, Sweep
from sweep.spec.dimensions import Choices, Dimension


@contextmanager
def quiet() -> Iterator[None]:
    usual = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(usual)


def directions(sweep: Sweep) -> list[Literal["maximize", "minimize"]]:
    return ["maximize" if each.is_maximised else "minimize" for each in sweep.scoring.objectives]


def _label(value: Any) -> Any:
    """Optuna's choices cannot be lists."""
    return json.dumps(value) if isinstance(value, tuple) else value


def _distribution(varies: Dimension) -> BaseDistribution:
    if isinstance(varies, Choices):
        return CategoricalDistribution([_label(value) for value in varies.values])
    low, high = varies.extremes()
    if isinstance(low, int):
        return IntDistribution(low, int(high), varies.log, int(varies.step or 1))
    return FloatDistribution(low, high, varies.log, varies.step)


def distributions(entry: Entry) -> dict[str, BaseDistribution]:
    return {key: _distribution(varies) for key, varies in entry.space.dimensions.items()}


def to_params(varied: dict[str, Any]) -> dict[str, Any]:
    return {key: _label(value) for key, value in varied.items()}


def from_params(entry: Entry, params: dict[str, Any]) -> dict[str, Any]:
    """A setting that Optuna leaves out has only one value."""
    varied = {}
    for key, varies in entry.space.dimensions.items():
        if key not in params:
            varied[key] = varies.extremes()[0]
        elif isinstance(varies, Choices):
            varied[key] = next(value for value in varies.values if _label(value) == params[key])
        else:
            varied[key] = varies.nearest(params[key])
    return varied
