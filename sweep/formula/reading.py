"""A formula's text as a term. It is parsed, and never executed."""

import ast
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import engine
from sweep.errors import InputError
from sweep.formula.functions import FUNCTIONS
from sweep.formula.terms import ONE, Term, combine, minus, number, size

_MOST_LEVELS = 150  # Of nesting. Every later step recurses, and Python's stack has an end.
_LARGEST_POWER = 64  # A whole exponent up to this size is worked out by multiplying.
_LARGEST_REPEATED = 50  # Nodes. To repeat any argument would double a term at each level.
_BINARY = "add", "sub", "mul", "div", "pow"  # Of the functions that are written in terms of others.
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e, "E": math.e}
_NOT_FINITE = {"inf": math.inf, "oo": math.inf, "nan": math.nan, "zoo": math.nan}
_AS_TYPED = str.maketrans({"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"})
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_OTHER_NAMES = {
    "ln": "log",
    **{function.names.sympy.lower(): name for name, function in FUNCTIONS.items()},
    **{each.name: each.names.numpy for each in engine.TABLE.values() if each.names},
}

_Builders = dict[str, Callable[..., Term]]  # What makes the term of a call, by name.
_Call = Callable[[str, list[Term]], Term]


class TooDeep(InputError):
    """A formula that is nested beyond the limit."""

    def __init__(self) -> None:
        super().__init__(f"the formula is nested more than {_MOST_LEVELS} deep.")


def read_expression(text: str, inputs: int) -> Term:
    """A run's formula, over x0, x1, ... Its `div`, `log` and `sqrt` are the protected ones."""
    return _Reader(partial(_by_position, inputs), _PROTECTED).read(text, typed=text)


@lru_cache(1024)
def _by_position(inputs: int, name: str) -> Term:
    if re.fullmatch(r"x\d{1,9}", name) and int(name[1:]) < inputs:
        return Term("input", (), int(name[1:]))
    if name in _CONSTANTS or name in _NOT_FINITE:
        return number((_CONSTANTS | _NOT_FINITE)[name])
    raise InputError(f"the formula holds {name!r}, but the inputs are x0 to x{inputs - 1}.")


def read_law(text: str, inputs: Sequence[str]) -> Term:
    """Plain mathematics over these names, as people type it."""
    # Python's parser brings names into this form, in which the micro sign is a mu.
    columns = {unicodedata.normalize("NFKC", name): at for at, name in enumerate(inputs)}

    def look_up(name: str) -> Term:
        if name in columns:
            return Term("input", (), columns[name])
        if name in _CONSTANTS:
            return number(_CONSTANTS[name])
        if name in FUNCTIONS:
            raise InputError(f"{name} needs its brackets first, as in {name}(x) or {name}(x)**2.")
        raise InputError(f"{name!r} has no range. Give it one, or write a number in its place.")

    if multiplied := [name for name in inputs if re.search(rf"\b{re.escape(name)}\s*\(", text)]:
        name = multiplied[0]
        if name not in FUNCTIONS:
            raise InputError(
                f"{name} is an input, and no function. For a product write {name}*(...)."
            )
    return read_typed(text, text, look_up)


def read_typed(
    text: str, typed: str, look_up: Callable[[str], Term], call_other: _Call | None = None
) -> Term:
    """Plain mathematics, whose names and further functions the caller gives their meaning.

    A refusal quotes `typed`.
    """
    plain = re.sub("⁻?[⁰¹²³⁴-⁹]+", lambda found: f"**({found[0].translate(_RAISED)})", text)
    return _Reader(look_up, _DERIVED, call_other).read(plain.translate(_AS_TYPED), typed)


def read_plain(text: str, inputs: int) -> Term:
    """A formula over x0, x1, ... without any protection, so undefined where mathematics is."""
    return _Reader(partial(_by_position, inputs), _UNPROTECTED).read(text, typed=text)


class _Reader:
    def __init__(
        self, look_up: Callable[[str], Term], derived: _Builders, call_other: _Call | None = None
    ) -> None:
        self._look_up = look_up
        self._derived = derived
        self._call_other = call_other

    def read(self, text: str, typed: str) -> Term:
        try:
            if "#" in text:  # Python would drop the rest.
                raise SyntaxError
            return self._term(engine.parse(" ".join(text.split())), 0)
        except (RecursionError, MemoryError):  # The latter is how the parser's stack overflows.
            raise TooDeep from None
        except (SyntaxError, OverflowError) as error:
            if "too many nested" in str(error):
                raise TooDeep from None
            raise InputError(
                f"{typed[:80]!r} is not a formula. Write each product with *, and each function by "
                "name, as in 2*sqrt(x)/abs(3 + x). No name can be a word of Python, such as lambda."
            ) from None

    def _term(self, node: ast.expr, level: int) -> Term:
        if level > _MOST_LEVELS:
            raise TooDeep
        if isinstance(node, ast.BinOp):
            return self._chain(node, level + 1)
        match node:
            case ast.Name(name):
                return self._look_up(name)
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                return number(value)
            case ast.UnaryOp(ast.USub(), operand):
                return minus(self._term(operand, level + 1))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._term(operand, level + 1)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, [self._term(each, level + 1) for each in arguments])
        raise _foreign(node)

    def _chain(self, node: ast.BinOp, level: int) -> Term:
        """An operator. A long sum counts as one level."""
        if isinstance(node.op, ast.Add | ast.Sub):
            summands = []
            rest: ast.expr = node
            while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.Add | ast.Sub):
                summand = self._term(rest.right, level)
                summands.append(minus(summand) if isinstance(rest.op, ast.Sub) else summand)
                rest = rest.left
            return combine("sum", [self._term(rest, level), *reversed(summands)])
        left, right = self._term(node.left, level), self._term(node.right, level)
        match node.op:
            case ast.Mult():
                return combine("product", (left, right))
            case ast.Div():
                return combine("quotient", (left, right))
            case ast.Pow():
                return _power(left, right)
        raise _foreign(node)

    def _call(self, written: str, arguments: list[Term]) -> Term:
        name = _OTHER_NAMES.get(written.lower(), written.lower())
        derived = self._derived
        if name not in FUNCTIONS and name not in derived:
            if self._call_other:
                return self._call_other(written, arguments)
            hint = engine.suggestion(name, sorted({*FUNCTIONS, *derived}))
            raise InputError(f"the formula calls the unknown function {written!r}. {hint}")
        wanted = FUNCTIONS[name].arity if name in FUNCTIONS else 2 if name in _BINARY else 1
        if len(arguments) != wanted:
            raise InputError(f"{written} takes {wanted} in its brackets, not {len(arguments)}.")
        return derived[name](*arguments) if name in derived else Term(name, tuple(arguments))


def _foreign(node: ast.expr) -> InputError:
    return InputError(
        f"a formula cannot hold {ast.unparse(node)[:80]!r}. "
        "Use numbers with a decimal point, names, + - * / ** and functions such as sin(x)."
    )


def _power(base: Term, exponent: Term) -> Term:
    if base == number(math.e):
        return Term("exp", (exponent,))
    if exponent.operation == "minus" and _is_small_whole(exponent.arguments[0]):
        return combine("quotient", (ONE, _power(base, exponent.arguments[0])))
    if _is_small_whole(exponent):
        return Term("power", (base,), int(exponent.value))
    return Term("pow", (base, exponent))


def _is_small_whole(term: Term) -> bool:
    return term.operation == "number" and term.value in range(1, _LARGEST_POWER + 1)


def _cotangent(angle: Term) -> Term:
    """As cos/sin, which is how methods find it and how other problems have it."""
    if size(angle) > _LARGEST_REPEATED:
        return combine("quotient", (ONE, Term("tan", (angle,))))
    return combine("quotient", (Term("cos", (angle,)), Term("sin", (angle,))))


def _logarithm(base: float) -> Callable[[Term], Term]:
    return lambda a: combine("quotient", (Term("log", (a,)), number(math.log(base))))


def _protected(name: str, protection: engine.Protection, argument: Term) -> Term:
    """Operon writes log(abs(x)) for the engine's log(x), and must not be the larger for it."""
    magnitude = Term("pabs", argument.arguments if argument.operation == "abs" else (argument,))
    return Term(name if protection == engine.Protection.MAGNITUDE else f"p{name}", (magnitude,))


# Functions that are written in terms of others.
_DERIVED: _Builders = {
    "pow": _power,
    "square": lambda a: Term("power", (a,), 2),
    "cot": _cotangent,
    "log1p": lambda a: Term("log", (combine("sum", (ONE, a)),)),
    "log2": _logarithm(2),
    "log10": _logarithm(10),
}
FUNCTION_NAMES = sorted({*FUNCTIONS, *_DERIVED, *_OTHER_NAMES})  # All that a person may type.
_UNPROTECTED: _Builders = {**_DERIVED, "div": lambda a, b: combine("quotient", (a, b))}
_PROTECTED: _Builders = {
    **_DERIVED,
    **{
        each.names.numpy: partial(_protected, each.names.numpy, each.protection)
        for each in engine.TABLE.values()
        if each.names and each.protection != engine.Protection.NONE
    },
    "add": lambda a, b: combine("sum", (a, b)),
    "sub": lambda a, b: combine("sum", (a, minus(b))),
    "mul": lambda a, b: combine("product", (a, b)),
    "neg": minus,
    "div": lambda a, b: Term("pdiv", (a, b)),
    "chop": lambda a: Term("chop", (a,)),
}
