"""A formula as the tree that a textbook would write: one fraction a term, and few minus signs."""

from collections.abc import Collection

from engine.algorithms.concise.rewrites import can_pull_out, pull_out
from engine.algorithms.concise.rows import Inputs
from engine.functions.table import FACTORS
from engine.sums.normal_form import normalise
from engine.sums.objects import LinkedPart, as_objects
from engine.sums.parts import Formula, Kind, blank_formulas, copy_of
from engine.trees.notation import from_text
from engine.trees.tree import Tree

_FRACTIONS = {
    sign * above / below: (sign * above, below)
    for above, below in ((1, 2), (1, 3), (2, 3), (4, 3), (1, 4))
    for sign in (1, -1)
}
_FAMILIAR = 2  # The nodes that a form such as s/(k + s) or 1 - u may add.


class Writer:
    """Writes with the run's functions alone, and in terms of the problem's own inputs."""

    def __init__(self, inputs: Inputs, functions: Collection[str]) -> None:
        self._inputs = inputs
        self.functions = functions

    def tree(self, formula: Formula) -> Tree:
        """The numbers that were fitted stand in it as they are, apart from their signs.

        Raises ValueError for a formula that no tree can hold.
        """
        parts = as_objects(formula)
        tree = from_text(self._sum(parts[0]))
        for part in parts:
            cleared = self._without_inner_fraction(formula, part)
            if cleared is None:
                continue
            is_saturation = len(part.parent.children) == 1 and len(part.parent.parent.children) == 2
            room = _FAMILIAR if is_saturation or _leaves_the_first_constant(part) else 0
            if len(from_text(self._sum(as_objects(cleared)[0]))) <= len(tree) + room:
                return self.tree(cleared)
        return tree

    def _without_inner_fraction(self, formula: Formula, part: LinkedPart) -> Formula | None:
        """s/(k + s) for 1/(k/s + 1), if the part is such an s."""
        exponent = part.parent.parent.number
        if part.kind != Kind.INPUT or part.number > 0 or exponent > 0:
            return None
        is_positive = part.variable in self._inputs.positive
        may_leave_a_root = is_positive and _leaves_the_first_constant(part)
        if (exponent % 1 != 0 and not may_leave_a_root) or not can_pull_out(formula, part.at):
            return None
        cleared = copy_of(formula)
        pull_out(cleared, formula, part.at)
        return cleared if normalise(cleared, blank_formulas()) else None

    def _sum(self, factor: LinkedPart) -> str:
        """High powers come first and the constant last, except in brackets, as in 1/(1 + x)."""
        constant_first = factor.at > 0 and factor.kind in (Kind.BRACKET, Kind.LOG)

        def place(term: LinkedPart) -> tuple[bool, float, list[int]]:
            inputs = [each for each in term.children if each.kind == Kind.INPUT]
            is_late = (not term.children) != constant_first
            degree = sum(each.number for each in inputs)
            return is_late, -degree, sorted(each.variable for each in inputs)

        terms = sorted(factor.children, key=place)
        first = next((term for term in terms if term.number > 0), terms[0])
        terms.remove(first)
        text = self._product(first.number, first.children)
        for term in terms:
            if term.number < 0 and "-" in self.functions:
                text += " - " + self._product(-term.number, term.children)
            else:
                text += " + " + self._product(term.number, term.children)
        return text

    def _product(self, coefficient: float, factors: list[LinkedPart]) -> str:
        above = []
        below = []
        if coefficient in _FRACTIONS and factors and "/" in self.functions:
            coefficient, denominator = _FRACTIONS[coefficient]
            below.append(str(denominator))
        factors = [each for each in factors if each.number != 0]  # Fitted exponents may cancel.
        factors.sort(key=lambda each: (each.kind, each.variable))
        roots = [each for each in factors if abs(each.number) == 0.5 and each.is_fixed]
        for factor in (each for each in factors if each not in roots):
            if factor.number < 0 and factor.is_fixed:
                below.append(self._power(self._base(factor), -factor.number))
            else:
                above.append(self._power(self._base(factor), factor.number))

        # All square roots go under one sign.
        rising = [self._base(root) for root in roots if root.number > 0]
        falling = [self._base(root) for root in roots if root.number < 0]
        if rising:
            above.append(self._power(f"({_quotient(rising, falling)})", 0.5))
        elif falling:
            below.append(self._power(f"({_quotient(falling, [])})", 0.5))

        if coefficient != 1 or not above:
            above.insert(0, repr(float(coefficient)))
        return _quotient(above, below)

    def _base(self, factor: LinkedPart) -> str:
        if factor.kind == Kind.INPUT:
            return self._input(factor.variable)
        if factor.kind == Kind.EXP and len(factor.children) == 1 and "**" in self.functions:
            [term] = factor.children
            for inner in term.children:  # exp(y·log x) is x**y.
                if inner.kind == Kind.LOG and inner.number == 1:
                    others = [each for each in term.children if each is not inner]
                    return f"(({self._sum(inner)})**({self._product(term.number, others)}))"
        text = self._sum(factor)
        return f"({text})" if factor.kind == Kind.BRACKET else FACTORS[factor.kind].of_sum(text)

    def _input(self, variable: int) -> str:
        if variable < self._inputs.count:
            return f"x{variable}"
        variable, origin = self._inputs.shifted[variable - self._inputs.count]
        if origin > 0 and "-" in self.functions:
            return f"(x{variable} - {origin!r})"
        return f"(x{variable} + {-origin!r})"

    def _power(self, base: str, exponent: float) -> str:
        if exponent == 1:
            return base
        if exponent == 0.5 and "sqrt" in self.functions:
            return f"sqrt({base})"
        if "**" in self.functions:
            return f"{base}**{exponent!r}"
        return "*".join([base] * int(exponent) + [f"sqrt({base})"] * (exponent % 1 != 0))


def _quotient(above: list[str], below: list[str]) -> str:
    return f"div({'*'.join(above)}, {'*'.join(below)})" if below else "*".join(above)


def _leaves_the_first_constant(factor: LinkedPart) -> bool:
    """Whether pulling this factor out gives its bracket a 1, as in 1/a + b = (1 + a·b)/a."""
    terms = factor.parent.parent.children
    is_leading = len(factor.parent.children) == 1 and factor.parent.number > 0
    return is_leading and all(term.children for term in terms)


def keeps_to(formula: Formula, functions: Collection[str]) -> bool:
    """Whether a formula can be written with these functions."""
    factors = (part for part in as_objects(formula)[1:] if part.kind != Kind.TERM)
    return all(
        can_write(each.kind, each.number, functions) and (each.is_fixed or "**" in functions)
        for each in factors
    )


def can_write(kind: int, exponent: float, functions: Collection[str]) -> bool:
    """Whether a factor with a fixed exponent can be written with these functions."""
    if kind in FACTORS and FACTORS[kind].name not in functions:
        return False
    is_plain = exponent % 1 == 0 or (2 * exponent % 1 == 0 and "sqrt" in functions)
    return (is_plain or "**" in functions) and (exponent >= 0 or "/" in functions)
