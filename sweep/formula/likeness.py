"""Telling that two formulas are one problem under other names, as m*g*z and 2*a*b*c are."""

import hashlib
from collections.abc import Callable

from sweep.formula.canonical import Call, Input, Node, Product, Sum, canonical, with_numbers
from sweep.formula.terms import Term, used_inputs

Label = Callable[[int], str]  # Of an input, by its column.


def form_digest(term: Term) -> str:
    """Equal for formulas that differ only in their inputs' names or order, a factor, an offset."""
    node = canonical(term)
    # An input is known by the part that it plays: by the formula with that input alone marked.
    parts = {column: _unscaled(node, _marking(column)) for column in used_inputs(term)}
    return _unscaled(node, parts.__getitem__)


def _marking(marked: int) -> Label:
    return lambda column: str(column == marked)


def _unscaled(node: Node, label: Label) -> str:
    """A digest without the formula's offset and its factor."""
    if isinstance(node, Sum):
        node = with_numbers(node._replace(constant=0.0), float)  # One summand is no sum any more.
    if isinstance(node, Product):
        (base, exponent), *others = node.factors
        if exponent == 1 and not others:
            return _unscaled(base, label)
    if isinstance(node, Call) and node.function == "log":
        return f"log {_without_factor(node.arguments[0], label)}"
    return _without_factor(node, label)


def _without_factor(node: Node, label: Label) -> str:
    """A factor may stand before a product, or have been multiplied into any of its sums."""
    if isinstance(node, Sum):
        largest = max(abs(weight) for _, weight in node.summands)
        scaled = (
            Sum(node.constant / unit, frozenset((each, w / unit) for each, w in node.summands))
            for unit in (largest, -largest)
        )
        return min(_digest(each, label) for each in scaled)
    factors = node.factors if isinstance(node, Product) else [(node, 1.0)]
    parts = []
    for base, exponent in factors:
        may_hold_one = isinstance(base, Sum) and isinstance(exponent, float)
        inner = _without_factor(base, label) if may_hold_one else _digest(base, label)
        parts.append(f"{inner} {_digest(exponent, label)}")
    return _hashed(sorted(parts))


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
    return _hashed(parts)


def _hashed(parts: list[str]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
