"""A formula as a tree of ordinary operations, which every notation writes out in the same order.

The constructors rewrite only what is exact in float64: they move minus signs outwards, and drop a
factor of 1 or a summand of 0.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

import engine
from sweep.formula.functions import FUNCTIONS


class Term(NamedTuple):
    """An operation with its arguments. Sums and products are worked out from left to right."""

    operation: str  # "number", "input", or a key of OPERATIONS.
    arguments: tuple["Term", ...] = ()
    value: float = 0  # A number's size, an input's column, or the whole exponent of a "power".


ZERO = Term("number", value=0.0)
ONE = Term("number", value=1.0)

CHOPPED = 0.001  # gplearn takes a divisor, or a logarithm's argument, of up to this size for 0.

# What a reader does for each operation.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "sum": operator.add,
    "product": operator.mul,
    "quotient": operator.truediv,
    "minus": operator.neg,
    "power": operator.pow,
    "pow": np.power,
    **{name: function.in_numpy for name, function in FUNCTIONS.items()},
    # The protections. "pabs" is the one within a logarithm or a root.
    "pabs": np.abs,
    "chop": lambda a: np.where(np.abs(a) <= CHOPPED, 0.0, a),
    "pdiv": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "plog": lambda a: np.where(a == 0, 0.0, np.log(a)),
}


class Guard(NamedTuple):
    """A protected operator: what it gives while `tested` is at most `limit`, and what otherwise."""

    arguments: tuple[Term, ...]
    tested: Term
    limit: Term
    protected: Term
    otherwise: Term


_A = Term("input", value=0)
_B = Term("input", value=1)
GUARDS = {
    "pdiv": Guard((_A, _B), _B, ZERO, ONE, Term("quotient", (_A, _B))),
    "plog": Guard((_A,), _A, ZERO, ZERO, Term("log", (_A,))),
    "chop": Guard((_A,), Term("abs", (_A,)), Term("number", value=CHOPPED), ZERO, _A),
}


def number(value: float) -> Term:
    size = Term("number", value=abs(float(value)))
    return minus(size) if value < 0 else size


def minus(term: Term) -> Term:
    return term.arguments[0] if term.operation == "minus" else Term("minus", (term,))


def unsigned(term: Term) -> Term:
    return term.arguments[0] if term.operation == "minus" else term


def combine(operation: str, arguments: Iterable[Term], value: float = 0) -> Term:
    """The term that applies an operation to arguments."""
    arguments = tuple(arguments)
    if operation == "minus":
        return minus(*arguments)
    if operation == "sum":
        return _chain("sum", arguments, ZERO)
    if operation not in ("product", "quotient"):
        return Term(operation, arguments, value)
    sizes = tuple(map(unsigned, arguments))
    if operation == "product":
        size = _chain("product", sizes, ONE)
    else:
        size = sizes[0] if sizes[1] == ONE else Term("quotient", sizes)
    signs = sum(argument.operation == "minus" for argument in arguments)
    return minus(size) if signs % 2 else size


def _chain(operation: str, arguments: tuple[Term, ...], neutral: Term) -> Term:
    kept = [argument for argument in arguments if unsigned(argument) != neutral]
    if len(kept) < 2:
        return kept[0] if kept else neutral
    if kept[0].operation == operation:
        kept[:1] = kept[0].arguments
    return Term(operation, tuple(kept))


def walk(term: Term) -> Iterator[Term]:
    """The term and all terms inside it."""
    waiting = [term]
    while waiting:
        term = waiting.pop()
        waiting.extend(reversed(term.arguments))
        yield term


def used_inputs(term: Term) -> list[int]:
    return sorted({int(each.value) for each in walk(term) if each.operation == "input"})


def size(term: Term) -> int:
    return sum(1 for _ in walk(term))


def with_numbers(term: Term, numbers: Mapping[float, float]) -> Term:
    """The term with some of its numbers replaced."""
    if term.operation == "number":
        return number(numbers.get(term.value, term.value))
    arguments = [with_numbers(argument, numbers) for argument in term.arguments]
    return combine(term.operation, arguments, term.value)


def evaluate(
    term: Term,
    x: engine.Floats,
    watch: Callable[[Term, Any], None] | None = None,
    operations: Mapping[str, Callable[..., Any]] = OPERATIONS,
) -> Any:
    """The term's value in NumPy's arithmetic. `watch` sees each operation's last argument."""

    def value(term: Term) -> Any:
        if term.operation == "number":
            return np.float64(term.value)
        if term.operation == "input":
            return x[:, int(term.value)]
        if term.operation in ("sum", "product"):
            return reduce(operations[term.operation], map(value, term.arguments))
        arguments = [value(argument) for argument in term.arguments]
        if term.operation == "power":
            return operations["power"](arguments[0], int(term.value))
        if watch:
            watch(term, arguments[-1])
        return operations[term.operation](*arguments)

    with np.errstate(all="ignore"):
        return value(term)
