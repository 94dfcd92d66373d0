"""A run's formula as ordinary mathematics, protected only where its rows need that."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import engine
from sweep.formula import portable
from sweep.formula.terms import CHOPPED, Term, combine, evaluate, number, unsigned

_PLAIN = {"pdiv": "quotient", "plog": "log"}


def as_shown(stored: Term, blocks: Iterable[engine.Floats]) -> Term:
    """The term in its stored order of operations, to be evaluated on these blocks of rows."""
    protected = _with_constants_worked_out(stored)
    acting: set[int] = set()

    def watch(term: Term, argument: Any) -> None:
        if _protection_acts(term.operation, argument):
            acting.add(id(term))

    for x in blocks:
        evaluate(protected, x, watch)
    return _without_idle_protection(protected, acting)


def _protection_acts(operation: str, argument: Any) -> bool:
    if operation in _PLAIN:
        return bool(np.any(argument == 0))
    if operation == "chop":
        return bool(np.any((argument != 0) & (np.abs(argument) <= CHOPPED)))
    return operation == "pabs" and bool(np.any(argument < 0))


def _with_constants_worked_out(term: Term) -> Term:
    if not term.arguments:
        return term
    arguments = [_with_constants_worked_out(argument) for argument in term.arguments]
    result = combine(term.operation, arguments, term.value)
    if all(unsigned(each).operation == "number" for each in arguments):
        return number(portable.values(result, np.zeros((1, 0)))[0])
    return result


def _without_idle_protection(term: Term, acting: set[int]) -> Term:
    arguments = [_without_idle_protection(argument, acting) for argument in term.arguments]
    if id(term) in acting:
        return combine("abs" if term.operation == "pabs" else term.operation, arguments)
    if term.operation in ("pabs", "chop"):
        return arguments[0]
    return combine(_PLAIN.get(term.operation, term.operation), arguments, term.value)
