"""A term as a SymPy expression, in full precision.

The symbols carry no assumptions, so that they equal `sympy.Symbol(name)`. The functions defined
here carry their own definitions for `subs`, `evalf`, `diff` and `lambdify` (which reads `_imp_`).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import sympy

from sweep.formula.functions import FUNCTIONS
from sweep.formula.scores import ScoredRows
from sweep.formula.shortening import is_safe_rearrangement
from sweep.formula.terms import GUARDS, OPERATIONS, Term, size

_LARGEST_REARRANGED = 600  # Operations. SymPy takes seconds to sort and print more.
_DEEPEST_REARRANGED = 6  # Calls within calls. With some, SymPy's time multiplies at each level.
_BEYOND_NUMPY = {f.names.sympy: f.in_numpy for f in FUNCTIONS.values() if f.names.module != "numpy"}


class _Defined(sympy.Function):  # type: ignore[misc]
    """A function that gives way to its definition once its arguments are numbers."""

    definition: ClassVar[Any]

    @classmethod
    def eval(cls, *arguments: Any) -> Any:
        if all(argument.is_number for argument in arguments):
            return cls.definition(*arguments)
        return None

    def _eval_evalf(self, precision: int) -> Any:
        return self.definition(*self.args)._eval_evalf(precision) if self.is_number else None

    def _eval_derivative(self, symbol: Any) -> Any:
        return self.definition(*self.args).diff(symbol)

    def _eval_rewrite_as_Piecewise(self, *arguments: Any, **_: Any) -> Any:
        return self.definition(*arguments)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        name = type(self).__name__.replace("_", r"\_")
        inside = ", ".join(map(printer._print, self.args))
        return rf"\operatorname{{{name}}}\left({inside}\right)" + (f"^{{{exp}}}" if exp else "")


class _Guarded(_Defined):
    """One of the protected operators.

    A Piecewise would hold an argument twice, doubling with each level of nesting. Lambdified, it
    would also raise ZeroDivisionError for a plain 0.
    """

    operation: str

    @classmethod
    def definition(cls, *arguments: Any) -> Any:
        _, *terms = GUARDS[cls.operation]
        tested, limit, protected, otherwise = (_free(term, arguments) for term in terms)
        condition = sympy.Eq(tested, 0) if limit == 0 else tested <= limit
        return sympy.Piecewise((protected, condition), (otherwise, True))

    @classmethod
    def _imp_(cls, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return OPERATIONS[cls.operation](*arguments)[()]


class div_or_1(_Guarded):
    """a/b, and 1 where b is 0."""

    operation = "pdiv"


class log_or_0(_Guarded):
    """log(a), and 0 where a is 0."""

    operation = "plog"


class chop(_Guarded):
    """a, and 0 where it is as small as gplearn takes for that."""

    operation = "chop"


class real_cbrt(_Defined):
    """The cube root that has its argument's sign. Written out, it would hold the argument twice."""

    definition = staticmethod(lambda a: sympy.sign(a) * sympy.cbrt(sympy.Abs(a, evaluate=False)))
    _imp_ = np.cbrt


class brackets(_Defined):
    """Its argument, which SymPy may not merge with what surrounds it. `doit` removes it."""

    definition = _imp_ = staticmethod(lambda a: a)

    def doit(self, **hints: Any) -> Any:
        return self.args[0].doit(**hints)

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\left({printer._print(self.args[0])}\right)" + (f"^{{{exp}}}" if exp else "")


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": sympy.Add,
    "product": sympy.Mul,
    "quotient": lambda a, b: a / b,
    "minus": lambda a: -a,
    "pow": sympy.Pow,
    **{name: getattr(sympy, function.names.sympy) for name, function in FUNCTIONS.items()},
    # Evaluating it would split the argument into real and imaginary parts.
    "abs": lambda a: sympy.Abs(a, evaluate=False),
    # Evaluating these would refuse a NaN.
    "minimum": partial(sympy.Min, evaluate=False),
    "maximum": partial(sympy.Max, evaluate=False),
    "cbrt": lambda a: real_cbrt(a, evaluate=False),
    **{each.operation: partial(each, evaluate=False) for each in (div_or_1, log_or_0, chop)},
}


def to_sympy(
    stored: Term, rearranged: Term | None, inputs: Sequence[str], parts: Sequence[ScoredRows]
) -> Any:
    """As SymPy would arrange it, if that gives the same output; else in the stored order."""
    symbols = [sympy.Symbol(name) for name in inputs]
    if rearranged and _survives_sympy(rearranged, inputs, parts):
        return _free(rearranged, symbols)
    return _in_order(stored, symbols)


def _survives_sympy(term: Term, inputs: Sequence[str], parts: Sequence[ScoredRows]) -> bool:
    """Whether the term keeps its output once SymPy has arranged and lambdified it.

    SymPy sorts by name. Where names are no identifiers, `lambdify` replaces them, and so sorts and
    simplifies again. Both ways are tried, over stand-ins, as a column may be named like a function.
    """
    if size(term) > _LARGEST_REARRANGED or _nested_calls(term) > _DEEPEST_REARRANGED:
        return False
    ranks = {name: rank for rank, name in enumerate(sorted(inputs))}

    def survives(names: list[str]) -> bool:
        symbols = [sympy.Symbol(name) for name in names]
        expression = _free(term, symbols)
        if expression.has(sympy.re, sympy.im, sympy.I, sympy.zoo):
            return False
        function = sympy.lambdify(symbols, expression, [_BEYOND_NUMPY, "numpy"], docstring_limit=0)
        with np.errstate(all="ignore"):
            is_real = not any(np.iscomplexobj(function(*part.x[:1].T)) for part in parts)
        return is_real and is_safe_rearrangement(lambda x: function(*x.T), parts)

    same_order = [f"x{ranks[name]:06}" for name in inputs]
    reverse_order = [f"x {len(inputs) - ranks[name]:06}" for name in inputs]
    return survives(same_order) and survives(reverse_order)


def _nested_calls(term: Term) -> int:
    """The longest chain of functions that take each other's values."""
    return (term.operation in FUNCTIONS) + max(map(_nested_calls, term.arguments), default=0)


def _number(value: float) -> Any:
    """With as many digits as it takes for `lambdify`, which prints it, to get the same float."""
    if not math.isfinite(value):
        return brackets(sympy.Float(value), evaluate=False)
    if value.is_integer() and value < 1000:
        return sympy.Integer(int(value))
    return sympy.Float(value, 15 if float(f"{value:.15g}") == value else 17)


def _free(term: Term, symbols: Sequence[Any]) -> Any:
    """The term, for SymPy to arrange."""
    if term.operation == "number":
        return _number(term.value)
    if term.operation == "input":
        return symbols[int(term.value)]
    arguments = [_free(argument, symbols) for argument in term.arguments]
    if term.operation == "power":
        return arguments[0] ** int(term.value)
    return _FUNCTIONS[term.operation](*arguments)


def _in_order(term: Term, symbols: Sequence[Any]) -> Any:
    """The term one operation at a time. `evaluate=False` alone would not outlast `lambdify`."""
    if not term.arguments:
        return _free(term, symbols)
    arguments = [_enclosed(_in_order(argument, symbols)) for argument in term.arguments]
    if term.operation == "quotient" and (arguments[1].is_number or arguments[0] == arguments[1]):
        return _FUNCTIONS["pdiv"](*arguments)  # SymPy would use a rounded reciprocal, or cancel.
    if term.operation == "power":
        return arguments[0] ** int(term.value)
    if term.operation not in ("sum", "product"):
        return _FUNCTIONS[term.operation](*arguments)
    result = arguments[0]
    for argument in arguments[1:]:
        result = _FUNCTIONS[term.operation](_enclosed(result), argument)
    return result


def _enclosed(expression: Any) -> Any:
    """The expression as something that SymPy leaves alone. A bare 0 would swallow its factors."""
    is_inert = expression.is_Atom or isinstance(expression, _Defined | sympy.sin | sympy.cos)
    return expression if is_inert and expression != 0 else brackets(expression, evaluate=False)
