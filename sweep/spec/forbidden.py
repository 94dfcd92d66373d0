"""`forbidden`: rules such as "cut_points * fragments > 200". They are parsed, never executed."""

import ast
import math
import operator
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import engine
from sweep.errors import InputError
from sweep.methods.method import Settings

_Value = Callable[[Settings], Any]

_LONGEST = 500  # Characters, which also bounds the depth.
_TRUTHS = {"true": True, "false": False}  # As TOML writes them.
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_GRAMMAR = (
    "A rule compares settings, numbers and 'quoted text', with + - * / **, < <= > >= == !=, "
    "in, and, or and not."
)


class Rule:
    """True of the configurations that must not run."""

    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text = text
        self.names: set[str] = set()
        self.texts: set[tuple[str, str]] = set()  # Each with the setting that it is compared to.
        self._known = known
        if len(text) > _LONGEST:
            raise InputError(f"a rule has more than {_LONGEST} characters. Split it.")
        try:
            tree = ast.parse(text.strip().replace("^", "**"), mode="eval").body
        except (SyntaxError, ValueError):
            raise InputError(f"{text!r} cannot be read. {_GRAMMAR}") from None
        if isinstance(tree, ast.BinOp | ast.Constant):
            raise InputError(f"{text!r} compares nothing. {_GRAMMAR}")
        self._value = self._read(tree)

    def forbids(self, settings: Settings) -> bool:
        try:
            with np.errstate(all="ignore"):
                return _is_true(self._value(settings))
        except (TypeError, ValueError, OverflowError):
            values = ", ".join(f"{name} = {settings.get(name)!r}" for name in sorted(self.names))
            raise InputError(f"the rule {self.text!r} makes no sense with {values}.") from None

    def _read(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(bool() | int() | float() | str() as value):
                return lambda _: value
            case ast.Name(name):
                return self._named(name)
            case ast.List(items) | ast.Tuple(items):
                values = list(map(self._read, items))
                return lambda settings: tuple(value(settings) for value in values)
            case ast.UnaryOp(ast.USub(), operand):
                return self._read(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._read(operand)
                return lambda settings: not inner(settings)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                a, b, apply = self._read(left), self._read(right), _ARITHMETIC[type(sign)]
                return lambda settings: apply(float(a(settings)), float(b(settings)))
            case ast.BoolOp(word, items):
                values, join = list(map(self._read, items)), all if type(word) is ast.And else any
                return lambda settings: join(_is_true(value(settings)) for value in values)
            case ast.Compare(left, signs, others) if all(type(s) in _COMPARISONS for s in signs):
                self._note_texts([left, *others])
                return _chain(list(map(self._read, [left, *others])), signs)
        raise InputError(f"{ast.unparse(node)!r} has no place in a rule. {_GRAMMAR}")

    def _note_texts(self, sides: list[ast.expr]) -> None:
        names = [side.id for side in sides if isinstance(side, ast.Name)]
        nodes = (node for side in sides for node in ast.walk(side))
        values = [node.value for node in nodes if isinstance(node, ast.Constant)]
        self.texts |= {(name, each) for name in names for each in values if isinstance(each, str)}

    def _named(self, name: str) -> _Value:
        if name not in self._known:
            if name in _TRUTHS:
                return lambda _: _TRUTHS[name]
            hint = engine.suggestion(name, self._known)
            raise InputError(f"unknown setting {name!r}. {hint} Put text in 'quotes'.")
        self.names.add(name)
        return lambda settings: math.nan if settings[name] is None else settings[name]


def _is_off(value: Any) -> bool:
    """NaN stands for a setting that is off, or is left to its method, and for a sum with one."""
    return isinstance(value, float) and math.isnan(value)


def _is_true(value: Any) -> bool:
    return bool(value) and not _is_off(value)


def _chain(sides: list[_Value], signs: list[ast.cmpop]) -> _Value:
    """As in 1 < k < 5. No comparison holds of a setting that is off."""

    def holds(settings: Settings) -> bool:
        values = [side(settings) for side in sides]
        if any(map(_is_off, values)):
            return False
        return all(_COMPARISONS[type(s)](*values[n : n + 2]) for n, s in enumerate(signs))

    return holds
