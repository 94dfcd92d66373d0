"""Least squares for any algorithm's trees, which are translated into sums of products for it."""

import math
from typing import Any

import numpy as np

from engine.compiler.arrays import Floats
from engine.evaluation.least_squares import fit, new_fitter
from engine.functions.record import Function, Protection
from engine.functions.table import TABLE
from engine.sums.parts import PART, Kind, NumberRole
from engine.trees.symbols import Symbol
from engine.trees.tree import Tree

LONGEST = 500  # The normal equations grow with the square of this.
_TOLERANCE = 1e-6


def fit_tree(tree: Tree, x: Floats, y: Floats, tally: Any, steps: int, weighted: bool) -> Tree:
    """A copy of a measured tree with its constants fitted, and its weights too if `weighted`.

    Under the fitness R², a slope and an offset around the tree are fitted too, and not kept. The
    copy is unchanged where the fit cannot start, as when a protection acts on some row.
    """
    if len(tree) > LONGEST:
        raise ValueError(f"constants are fitted only in trees of up to {LONGEST} nodes")
    translation = _Translation(tree, weighted, bool(tally.scaled))
    formula = np.array([tuple(part) for part in translation.parts], PART)
    fitter = new_fitter(x, y, np.ones(len(y)), tally, parts=len(formula))
    fit(fitter, formula, steps, _TOLERANCE, math.inf)
    fitted = tree.copy()
    for leaf, part in translation.leaves.items():
        fitted[leaf].value = formula[part].number
    return fitted


class _Translation:
    """A tree's parts, node for node. `leaves` says which part holds each leaf's number."""

    def __init__(self, tree: Tree, weighted: bool, scaled: bool) -> None:
        self._tree = tree
        self._weighted = weighted
        self.parts: list[Any] = []
        self.leaves: dict[int, int] = {}
        self._role = NumberRole.HELD if scaled else NumberRole.FITTED
        self._factor(-1, Kind.BRACKET, 1.0, (1.0, 0))
        if scaled:
            slope, offset = 1, self._open(0, Kind.TERM, 0.0)
            self.parts[slope].role = self.parts[offset].role = NumberRole.FITTED
            self._close(0)

    def _factor(self, parent: int, kind: int, exponent: float, *terms: tuple[float, int]) -> None:
        """A bracket or a function, of a sum of branches with their signs."""
        at = self._open(parent, kind, exponent)
        for sign, node in terms:
            term = self._open(at, Kind.TERM, sign)
            self._branch(term, node)
            self._close(term)
        self._close(at)

    def _branch(self, term: int, at: int) -> None:
        """Multiply a term, which is still 1 or -1, by the branch at `at`."""
        symbol = self._tree[at].symbol
        if symbol <= Symbol.VARIABLE:
            self._leaf(term, at)
            return
        first = 1.0, at + 1
        second = at + 1 + int(self._tree[at + 1].length)
        if symbol in (Symbol.ADD, Symbol.SUB):
            sign = 1.0 if symbol == Symbol.ADD else -1.0
            self._factor(term, Kind.BRACKET, 1.0, first, (sign, second))
        elif symbol in (Symbol.MUL, Symbol.DIV):
            self._factor(term, Kind.BRACKET, 1.0, first)
            self._factor(term, Kind.BRACKET, 1.0 if symbol == Symbol.MUL else -1.0, (1.0, second))
        elif symbol == Symbol.POW:
            self._power(term, at + 1, second)
        elif symbol == Symbol.SQRT:
            self._factor(term, Kind.ABS, 0.5, first)
        else:
            self._call(term, TABLE[symbol], at + 1)

    def _leaf(self, parent: int, at: int) -> None:
        """A leaf gets a bracket of its own, so that its number is not mixed with a sign."""
        node = self._tree[at]
        is_input = node.symbol == Symbol.VARIABLE
        bracket = self._open(parent, Kind.BRACKET, 1.0)
        term = self._open(bracket, Kind.TERM, node.value)
        if self._weighted or not is_input:
            self._fit(at, term)
        if is_input:
            self.parts[self._open(term, Kind.INPUT, 1.0)].variable = node.variable
        self._close(term, bracket)

    def _power(self, parent: int, base: int, exponent: int) -> None:
        """A whole exponent stays as it is, since its base may be negative."""
        node = self._tree[exponent]
        if node.symbol == Symbol.CONSTANT:
            at = len(self.parts)
            self._factor(parent, Kind.BRACKET, node.value, (1.0, base))
            if node.value % 1:
                self._fit(exponent, at)
            return
        exponential = self._open(parent, Kind.EXP, 1.0)  # aᵇ = exp(b·ln a)
        term = self._open(exponential, Kind.TERM, 1.0)
        self._factor(term, Kind.BRACKET, 1.0, (1.0, exponent))
        self._factor(term, Kind.LOG, 1.0, (1.0, base))
        self._close(term, exponential)

    def _call(self, parent: int, function: Function, argument: int) -> None:
        if function.arity != 1 or function.factor is None:
            raise ValueError(f"constants cannot be fitted in a tree that holds {function.name}")
        if function.protection == Protection.NONE:
            self._factor(parent, function.factor.kind, 1.0, (1.0, argument))
            return
        call = self._open(parent, function.factor.kind, 1.0)
        term = self._open(call, Kind.TERM, 1.0)
        self._factor(term, Kind.ABS, 1.0, (1.0, argument))
        self._close(term, call)

    def _fit(self, leaf: int, part: int) -> None:
        self.leaves[leaf] = part
        self.parts[part].role = self._role

    def _open(self, parent: int, kind: int, number: float) -> int:
        part = np.zeros(1, PART)[0]
        part.parent = parent
        part.kind = kind
        part.number = number
        part.length = 1
        self.parts.append(part)
        return len(self.parts) - 1

    def _close(self, *positions: int) -> None:
        for at in positions:
            self.parts[at].length = len(self.parts) - at
