"""The engine's tree as ordinary mathematics, protected only where its rows need that."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import engine
from engine import Symbol
from sweep.formula.terms import Term, combine, evaluate, minus, number

_OPERATIONS = {
    Symbol.ADD: "sum",
    Symbol.MUL: "product",
    Symbol.DIV: "pdiv",
    Symbol.SIN: "sin",
    Symbol.COS: "cos",
    Symbol.EXP: "exp",
    Symbol.LOG: "plog",
    Symbol.SQRT: "sqrt",
}
_PLAIN = {"pdiv": "quotient", "plog": "log"}


def as_term(tree: engine.Tree, blocks: Iterable[engine.Floats]) -> Term:
    """The tree in its stored order of operations, to be evaluated on these blocks of rows."""
    protected = _protected(tree)
    acting: set[int] = set()

    def watch(term: Term, argument: Any) -> None:
        if term.operation in _PLAIN and np.any(argument == 0):
            acting.add(id(term))
        if term.operation == "abs" and np.any(argument < 0):
            acting.add(id(term))

    for x in blocks:
        evaluate(protected, x, watch)
    return _without_idle_protection(protected, acting)


def _protected(tree: engine.Tree) -> Term:
    """The branch at the start of `tree`, with every protection spelled out."""
    root = tree[0]
    if tree["variable"][: root.length].max() < 0:
        return number(engine.predict(tree, np.zeros((1, 1)))[0])
    if root.length == 1:
        return Term("input", value=int(root.variable))
    arguments = [_protected(tree[1:])]
    if (second := 1 + tree[1].length) < root.length:
        arguments.append(_protected(tree[second:]))
    if root.symbol == Symbol.SUB:
        return combine("sum", [arguments[0], minus(arguments[1])])
    if root.symbol in (Symbol.LOG, Symbol.SQRT):
        arguments = [combine("abs", arguments)]
    return combine(_OPERATIONS[Symbol(root.symbol)], arguments)


def _without_idle_protection(term: Term, acting: set[int]) -> Term:
    arguments = [_without_idle_protection(argument, acting) for argument in term.arguments]
    if id(term) in acting:
        return combine(term.operation, arguments)
    if term.operation == "abs":
        return arguments[0]
    return combine(_PLAIN.get(term.operation, term.operation), arguments, term.value)
