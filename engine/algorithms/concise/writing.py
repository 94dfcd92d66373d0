"""A formula as the tree that a textbook would write: one fraction a term, and few minus signs."""

from collections.abc import Collection
from fractions import Fraction

from engine.algorithms.concise.rewrites import can_pull_out, pull_out
from engine.algorithms.concise.rows import Inputs
from engine.sums.normal_form import normalise
from engine.sums.parts import Formula, Kind, Role, blank_formulas, children, copy_of
from engine.trees.notation import from_text
from engine.trees.tree import Tree


class Writer:
    """Writes with the run's functions alone, and in terms of the problem's own inputs."""

    def __init__(self, inputs: Inputs, functions: Collection[str]) -> None:
        self._inputs = inputs
        self._functions = functions

    def tree(self, formula: Formula) -> Tree:
        """Raises ValueError for one that is too deep to be a tree."""
        tree = from_text(self._sum(formula, 0))
        for at in range(1, formula[0].length):
            if (cleared := _without_inner_fraction(formula, at)) is not None:
                if len(from_text(self._sum(cleared, 0))) <= len(tree):
                    return self.tree(cleared)
        return tree

    def _sum(self, formula: Formula, at: int) -> str:
        constant_first = at > 0 and formula[at].kind in (Kind.BRACKET, Kind.LOG)

        def place(term: int) -> tuple[bool, float, list[int]]:
            factors = formula[children(formula, term)]
            inputs = factors[factors["kind"] == Kind.INPUT]
            is_late = (len(factors) == 0) != constant_first
            return is_late, -float(inputs["number"].sum()), sorted(inputs["variable"].tolist())

        terms = sorted(children(formula, at), key=place)
        first = next((term for term in terms if formula[term].number > 0), terms[0])
        text = self._term(formula, first, formula[first].number)
        for term in terms:
            coefficient = formula[term].number
            if term == first:
                continue
            if coefficient < 0 and "-" in self._functions:
                text += " - " + self._term(formula, term, -coefficient)
            else:
                text += " + " + self._term(formula, term, coefficient)
        return text

    def _term(self, formula: Formula, at: int, coefficient: float, without: int = 0) -> str:
        above = []
        below = []
        fraction = Fraction(coefficient).limit_denominator(3)
        if fraction.denominator == 3 and float(fraction) == coefficient and "/" in self._functions:
            coefficient = fraction.numerator
            below.append("3")
        factors = [factor for factor in children(formula, at) if factor != without]
        for factor in sorted(factors, key=lambda f: (formula[f].kind, formula[f].variable)):
            exponent = float(formula[factor].number)
            if exponent < 0 and formula[factor].role == Role.FIXED:
                below.append(self._power(self._base(formula, factor), -exponent))
            else:
                above.append(self._power(self._base(formula, factor), exponent))
        if coefficient != 1 or not above:
            above.insert(0, repr(float(coefficient)))
        return f"div({'*'.join(above)}, {'*'.join(below)})" if below else "*".join(above)

    def _base(self, formula: Formula, at: int) -> str:
        kind = Kind(formula[at].kind)
        if kind == Kind.INPUT:
            return self._input(int(formula[at].variable))
        if kind == Kind.EXP and formula[at].children == 1 and "**" in self._functions:
            for factor in children(formula, at + 1):  # exp(y·log x) is x**y.
                if formula[factor].kind == Kind.LOG and formula[factor].number == 1:
                    exponent = self._term(formula, at + 1, formula[at + 1].number, without=factor)
                    return f"(({self._sum(formula, factor)})**({exponent}))"
        name = "" if kind == Kind.BRACKET else kind.name.lower()
        return f"{name}({self._sum(formula, at)})"

    def _input(self, variable: int) -> str:
        if variable < self._inputs.count:
            return f"x{variable}"
        variable, origin = self._inputs.shifted[variable - self._inputs.count]
        if origin > 0 and "-" in self._functions:
            return f"(x{variable} - {origin!r})"
        return f"(x{variable} + {-origin!r})"

    def _power(self, base: str, exponent: float) -> str:
        if exponent == 1:
            return base
        if exponent == 0.5 and "sqrt" in self._functions:
            return f"sqrt({base})"
        if "**" in self._functions:
            return f"{base}**{exponent!r}"
        return "*".join([base] * int(exponent) + [f"sqrt({base})"] * (exponent % 1 != 0))


def _without_inner_fraction(formula: Formula, at: int) -> Formula | None:
    """s/(k + s) for 1/(k/s + 1), if the part at `at` is such an s."""
    if formula[at].kind != Kind.INPUT or formula[at].number > 0 or not can_pull_out(formula, at):
        return None
    exponent = formula[formula[formula[at].parent].parent].number
    if exponent > 0 or exponent % 1 != 0:
        return None
    cleared = copy_of(formula)
    pull_out(cleared, formula, at)
    return cleared if normalise(cleared, blank_formulas()) else None
