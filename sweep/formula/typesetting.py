"""A term as LaTeX and as MathML.

A name that could be misread stands in a box. A protected operator has a name of its own, and its
definition follows the formula.
"""

import html
import math
import re
from abc import abstractmethod
from collections.abc import Sequence

from sweep.formula.notation import ATOM, POWER, PRODUCT, Notation, decimal_parts, is_plain_name
from sweep.formula.terms import ONE, ZERO, Term, walk
from sweep.text.export import latex_text

_A = Term("input", value=0)
_B = Term("input", value=1)

# For each protected operator: its arguments, its value where the last is 0, and that elsewhere.
_DEFINITIONS = {
    "pdiv": ((_A, _B), ONE, Term("quotient", (_A, _B))),
    "plog": ((_A,), ZERO, Term("log", (_A,))),
}


def _is_letter(name: str) -> bool:
    return re.fullmatch("[A-Za-z]", name) is not None and is_plain_name(name)


class Typeset(Notation):
    """What LaTeX and MathML have in common."""

    DOT: str
    INVISIBLE_TIMES: str
    WHERE: str
    AND: str

    def formula(self, term: Term) -> str:
        """The term, and the definitions of the protected operators in it."""
        used = {inner.operation for inner in walk(term)}
        general = type(self)(("a", "b"))
        definitions = [
            general.definition(
                general.call(function, arguments),
                *map(general.write, (at_zero, arguments[-1], elsewhere)),
            )
            for function, (arguments, at_zero, elsewhere) in _DEFINITIONS.items()
            if function in used
        ]
        return self.write(term) + (self.WHERE + self.AND.join(definitions) if definitions else "")

    def binding(self, term: Term) -> int:
        if term.operation == "quotient":
            return POWER  # The fraction bar holds it together.
        if term.operation == "number" and math.isfinite(term.value):
            return PRODUCT if decimal_parts(term.value)[1] else ATOM
        return super().binding(term)

    def times(self, factor: Term) -> str:
        """An input needs no sign before it, as long as all names are single letters."""
        base = factor.arguments[0] if factor.operation == "power" else factor
        if base.operation == "input" and all(map(_is_letter, self.inputs)):
            return self.INVISIBLE_TIMES
        return self.DOT

    def base(self, term: Term) -> str:
        """What is raised to a power. Without brackets, sin(x)² could mean sin(x²)."""
        written = self.write(term)
        return written if term.operation in ("input", "abs") else self.brackets(written)

    @abstractmethod
    def definition(self, call: str, at_zero: str, tested: str, elsewhere: str) -> str: ...


class Latex(Typeset):
    """For math mode, with the package amsmath."""

    PLUS = " + "
    MINUS = " - "
    NEGATIVE = "-"
    DOT = r" \cdot "
    INVISIBLE_TIMES = r" \, "
    WHERE = r" \quad \text{where} \quad "
    AND = r" \quad \text{and} \quad "

    def number(self, value: float) -> str:
        if not math.isfinite(value):
            return r"\infty" if math.isinf(value) else r"\mathrm{NaN}"
        digits, exponent = decimal_parts(value)
        return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits

    def name(self, name: str) -> str:
        if _is_letter(name):
            return name
        text = rf"\text{{{latex_text(name)}}}"
        return text if is_plain_name(name) else rf"\boxed{{{text}}}"

    def brackets(self, inside: str) -> str:
        return rf"\left({inside}\right)"

    def quotient(self, above: Term, below: Term) -> str:
        return rf"\frac{{{self.write(above)}}}{{{self.write(below)}}}"

    def power(self, base: Term, exponent: int) -> str:
        return f"{self.base(base)}^{{{exponent}}}"

    def call(self, function: str, arguments: Sequence[Term]) -> str:
        inside = ", ".join(map(self.write, arguments))
        if function == "abs":
            return rf"\left|{inside}\right|"
        if function == "sqrt":
            return rf"\sqrt{{{inside}}}"
        if function in _DEFINITIONS:
            return rf"\operatorname{{{function}}}{self.brackets(inside)}"
        return rf"\{'ln' if function == 'log' else function}{self.brackets(inside)}"

    def definition(self, call: str, at_zero: str, tested: str, elsewhere: str) -> str:
        cases = rf"{at_zero} & \text{{if }} {tested} = 0 \\ {elsewhere} & \text{{otherwise}}"
        return rf"{call} = \begin{{cases}} {cases} \end{{cases}}"


class Mathml(Typeset):
    """The content of a `math` element, in MathML Core."""

    PLUS = "<mo>+</mo>"
    MINUS = "<mo>−</mo>"
    NEGATIVE = '<mo form="prefix">−</mo>'
    DOT = "<mo>·</mo>"
    INVISIBLE_TIMES = '<mo rspace="0.17em">&#x2062;</mo>'
    WHERE = '<mspace width="1em"></mspace><mtext>where</mtext><mspace width="1em"></mspace>'
    AND = WHERE.replace("where", "and")
    _BOX = "border: 1px solid; border-radius: 0.2em; padding: 0.15em 0.25em; margin: 0.1em"

    def formula(self, term: Term) -> str:
        return _row(super().formula(term))

    def number(self, value: float) -> str:
        if not math.isfinite(value):
            return "<mn>∞</mn>" if math.isinf(value) else "<mn>NaN</mn>"
        digits, exponent = decimal_parts(value)
        if not exponent:
            return f"<mn>{digits}</mn>"
        power = f"<msup><mn>10</mn><mn>{exponent}</mn></msup>".replace("-", "−")
        return _row(f"<mn>{digits}</mn><mo>×</mo>{power}")

    def name(self, name: str) -> str:
        if is_plain_name(name):
            return f"<mi>{html.escape(name)}</mi>"
        return f'<mi mathvariant="normal" style="{self._BOX}">{html.escape(name)}</mi>'

    def brackets(self, inside: str) -> str:
        return _row(f"<mo>(</mo>{inside}<mo>)</mo>")

    def quotient(self, above: Term, below: Term) -> str:
        return f"<mfrac>{_row(self.write(above))}{_row(self.write(below))}</mfrac>"

    def power(self, base: Term, exponent: int) -> str:
        return f"<msup>{self.base(base)}<mn>{exponent}</mn></msup>"

    def call(self, function: str, arguments: Sequence[Term]) -> str:
        inside = "<mo>,</mo>".join(map(self.write, arguments))
        if function == "abs":
            return _row(f"<mo>|</mo>{_row(inside)}<mo>|</mo>")
        if function == "sqrt":
            return f"<msqrt>{inside}</msqrt>"
        name = "ln" if function == "log" else function
        return _row(f"<mi>{name}</mi><mo>&#x2061;</mo>{self.brackets(inside)}")

    def definition(self, call: str, at_zero: str, tested: str, elsewhere: str) -> str:
        condition = f"<mtext>if&#xA0;</mtext>{tested}<mo>=</mo><mn>0</mn>"
        cases = (
            f"<mtr><mtd>{at_zero}</mtd><mtd>{condition}</mtd></mtr>"
            f"<mtr><mtd>{elsewhere}</mtd><mtd><mtext>otherwise</mtext></mtd></mtr>"
        )
        return _row(f"{call}<mo>=</mo>" + _row(f"<mo>{{</mo><mtable>{cases}</mtable>"))


def _row(inside: str) -> str:
    return f"<mrow>{inside}</mrow>"
