"""Telling that two formulas are one problem under other names, as m*g*z and 2*a*b*c are."""

import hashlib
from collections.abc import Callable

from sweep.formula.canonical import Call, Input, Node, Product, Sum, canonical
from sweep.formula.terms import Term, walk

Label = Callable[[int], str]  # Of an input, by its column.


def form_digest(term: Term) -> str:
    """Equal for formulas that differ only in their inputs' names or order, a factor, an offset."""
    node = canonical(term)
    columns = {int(each.value) for each in walk(term) if each.operation == "input"}
    # An input is known by the part that it plays: by the formula with that input alone marked.
    parts = {column: _unscaled(node, _marking(column)) for column in columns}
    return _unscaled(node, parts.__getitem__)


def _marking(marked: int) -> Label:
    return lambda column: str(column == marked)


def _unscaled(node: Node, label: Label) -> str:
    if isinstance(node, Product):
        (base, exponent), *others = node.factors
        if exponent == 1 and not others:
            return _unscaled(base, label)
        return _digest(node._replace(coefficient=1.0), label)
    if isinstance(node, Sum):
        if len(node.summands) == 1:
            [(summand, _)] = node.summands
            return _unscaled(summand, label)
        largest = max(abs(weight) for _, weight in node.summands)
        scaled = (
            Sum(0.0, frozenset((each, weight / unit) for each, weight in node.summands))
            for unit in (largest, -largest)
        )
        return min(_digest(each, label) for each in scaled)
    return _digest(node, label)


def _digest(node: Node, label: Label) -> str:
    if isinstance(node, float):
        return f"{node + 0.0:.9g}"
    if isinstance(node, Input):
        return label(node.column)
    if isinstance(node, Call):
        parts = [node.function, *(_digest(each, label) for each in node.arguments)]
    else:
        number, pairs = node[:2]
        inner = sorted(" ".join(_digest(each, label) for each in pair) for pair in pairs)
        parts = [type(node).__name__, _digest(number, label), *inner]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
