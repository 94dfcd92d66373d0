"""A tree as a sum of products, from which `concise` can go on."""

import math

from engine.functions.table import FACTORS, TABLE
from engine.sums.editing import add_function, add_input, add_term, remove, restart
from engine.sums.normal_form import normalise
from engine.sums.parts import MOST_PARTS, Formula, Kind, NumberRole, blank_formulas
from engine.trees.symbols import Symbol
from engine.trees.tree import Tree

_KINDS = {Symbol[function.name.upper()]: kind for kind, function in FACTORS.items()}


def as_sum_of_products(tree: Tree) -> Formula | None:
    """None if it is too long. Functions of plain numbers must have been worked out."""
    writer = _Writer(tree)
    writer.add_terms(0, 0, 1.0)
    formula = writer.formula
    is_whole = normalise(formula, blank_formulas()) and formula[0].length <= MOST_PARTS
    return formula if is_whole else None


class _Writer:
    """Each method takes the position of a node of the tree first."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.formula = blank_formulas()
        restart(self.formula, 0.0)
        remove(self.formula, 1)

    def add_terms(self, at: int, holder: int, sign: float) -> None:
        symbol = self._tree[at]["symbol"]
        if symbol in (Symbol.ADD, Symbol.SUB):
            self.add_terms(at + 1, holder, sign)
            self.add_terms(self._second(at), holder, sign if symbol == Symbol.ADD else -sign)
        elif symbol != Symbol.CONSTANT or self._tree[at]["value"] != 0:
            self._multiply(at, add_term(self.formula, holder, sign), 1.0)

    def _multiply(self, at: int, term: int, exponent: float) -> None:
        """Multiply a term by a power of a node."""
        node, formula = self._tree[at], self.formula
        symbol = Symbol(node["symbol"])
        if symbol == Symbol.CONSTANT and exponent % 1 == 0:
            formula["number"][term] *= node["value"] ** int(exponent)
        elif symbol == Symbol.VARIABLE:
            self._free(add_input(formula, term, int(node["variable"]), exponent))
        elif symbol in (Symbol.MUL, Symbol.DIV) and exponent % 1 == 0:
            self._multiply(at + 1, term, exponent)
            self._multiply(self._second(at), term, exponent if symbol == Symbol.MUL else -exponent)
        elif symbol == Symbol.SQRT and exponent % 1 == 0:
            self._multiply(at + 1, term, exponent / 2)
        elif symbol == Symbol.POW and exponent % 1 == 0:
            self._raise(at, term, exponent)
        elif symbol not in _KINDS:
            self.add_terms(at, self._free(add_function(formula, term, Kind.BRACKET, exponent)), 1.0)
        elif TABLE[symbol].arity == 1:
            function = self._free(add_function(formula, term, _KINDS[symbol], exponent))
            self.add_terms(at + 1, function, 1.0)
        else:  # max(a, b) is b + max(a - b, 0).
            bracket = self._free(add_function(formula, term, Kind.BRACKET, exponent))
            self.add_terms(self._second(at), bracket, 1.0)
            corner = add_function(formula, add_term(formula, bracket, 1.0), _KINDS[symbol], 1.0)
            self.add_terms(at + 1, corner, 1.0)
            self.add_terms(self._second(at), corner, -1.0)

    def _raise(self, at: int, term: int, exponent: float) -> None:
        """Unless the exponent is a number, aᵇ is exp(b·log a)."""
        base, power = self._tree[at + 1], self._tree[self._second(at)]
        if power["symbol"] == Symbol.CONSTANT:
            self._multiply(at + 1, term, exponent * float(power["value"]))
            return
        inner = add_term(self.formula, add_function(self.formula, term, Kind.EXP, 1.0), exponent)
        self._multiply(self._second(at), inner, 1.0)
        if base["symbol"] == Symbol.CONSTANT and base["value"] > 0:
            self.formula["number"][inner] *= math.log(base["value"])
        else:
            self.add_terms(at + 1, add_function(self.formula, inner, Kind.LOG, 1.0), 1.0)

    def _free(self, factor: int) -> int:
        """An exponent that is no whole or half number is one to fit."""
        if 2 * self.formula["number"][factor] % 1 != 0:
            self.formula["role"][factor] = NumberRole.FITTED.value
        return factor

    def _second(self, at: int) -> int:
        return at + 1 + int(self._tree[at + 1]["length"])
