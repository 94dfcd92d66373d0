"""Slow, obvious versions of what the engine does quickly. Nothing here calls the engine."""

import numpy as np
from scipy.special import erf

from engine import TABLE

PROTECTED = {
    "div": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "sin": np.sin,
    "cos": np.cos,
    "exp": np.exp,
    "abs": np.abs,
    "tanh": np.tanh,
    "tan": np.tan,
    "atan": np.arctan,
    "asin": np.arcsin,
    "erf": erf,
    "min": np.minimum,
    "max": np.maximum,
    "log": lambda a: np.where(a == 0, 0.0, np.log(np.abs(a))),
    "sqrt": lambda a: np.sqrt(np.abs(a)),
}


def output(expression, x):
    inputs = {f"x{i}": column for i, column in enumerate(x.T)}
    with np.errstate(all="ignore"):
        return eval(expression, PROTECTED | inputs) + np.zeros(len(x))


def nmse(expression, x, y):
    with np.errstate(all="ignore"):
        return np.mean((output(expression, x) - y) ** 2) / np.var(y)


def r2(a, b):
    constant = any(np.std(values) <= 1e-12 * abs(np.mean(values)) for values in (a, b))
    return 0 if constant else np.corrcoef(a, b)[0, 1] ** 2


def nested(tree, at=0):
    """A flat tree as (symbol, variable, value, *children), without trusting its stored sizes."""
    symbol, children, end = int(tree[at]["symbol"]), [], at + 1
    for _ in range(0 if symbol < 2 else TABLE[symbol].arity):
        children.append(nested(tree, end))
        end += length(children[-1])
    return (symbol, int(tree[at]["variable"]), float(tree[at]["value"]), *children)


def length(node):
    return 1 + sum(map(length, node[3:]))


def depth(node):
    return 1 + max(map(depth, node[3:]), default=0)


def branches(node):
    yield node
    for child in node[3:]:
        yield from branches(child)


def replaced(node, cut, branch):
    if cut == 0:
        return branch
    children, start = [], 1
    for child in node[3:]:
        inside = start <= cut < start + length(child)
        children.append(replaced(child, cut - start, branch) if inside else child)
        start += length(child)
    return (*node[:3], *children)


def is_measured(tree):
    return all(
        (tree[at]["length"], tree[at]["depth"]) == (length(branch), depth(branch))
        for at, branch in enumerate(branches(nested(tree)))
    )
