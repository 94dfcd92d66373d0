"""What a sweep relies on in an algorithm."""

import dataclasses
from pathlib import Path
from typing import Any

import engine
from sweep.errors import InputError
from sweep.methods.script.writing import NoSource
from sweep.methods.settings import settings_of
from sweep.methods.source import Source, with_shared_settings
from sweep.spec.classes import use_of
from sweep.spec.files import Files

_BUDGET = 300
NOT_REPEATABLE = (
    "is not repeatable: the same seed gave two different runs. Draw every random number from the "
    "`rng` that search() is given, keep nothing between runs, and do not depend on the clock, on "
    "hash() or on the order of a set."
)


def check_contract(algorithm: Any) -> None:
    """The algorithm's own exceptions pass through; a breach of the contract is an `InputError`."""
    if isinstance(algorithm, type):
        algorithm = algorithm()
    if not (source := _as_a_sweep_has_it(type(algorithm))):
        return _check(algorithm)
    given = [field.name for field in dataclasses.fields(algorithm) if field.init]
    with source.running():
        return _check(source.load()(**{name: getattr(algorithm, name) for name in given}))


def _as_a_sweep_has_it(made: type) -> Source | None:
    """A script's class is checked as the copy that a sweep would run."""
    if made.__module__ != "__main__" or not dataclasses.is_dataclass(made):
        return None
    files = Files(Path(), {}, {})
    try:
        return files.source(use_of(made, files), {})
    except NoSource:  # It was typed at a prompt, and may yet be put in a file.
        return None


def _check(algorithm: Any) -> None:
    name = type(algorithm).__name__
    settings = settings_of(with_shared_settings(type(algorithm)))
    for key, setting in settings.items():
        setting.stored(getattr(algorithm, key, None))
    for problem in ("keijzer-1", "keijzer-12"):
        first, longer, again = (engine.run(algorithm, problem, n * _BUDGET, 1) for n in (1, 2, 1))
        if _essence(first) != _essence(again):
            raise InputError(f"{name} {NOT_REPEATABLE}")
        if longer.trace[longer.trace["evaluations"] <= _BUDGET].tolist() != first.trace.tolist():
            raise InputError(
                f"a run of {name} is not the start of the same run with twice the budget. "
                "Do not read the budget: curves against evaluations rely on that."
            )


def _essence(result: engine.Result) -> tuple[Any, ...]:
    return result.expression, result.evaluations, result.iterations, result.trace.tolist()
