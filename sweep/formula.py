"""A stored formula, for predicting and for typesetting."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy.printing.mathml import mathml

import engine
from sweep.errors import InputError
from sweep.export import latex_text


def _size(a: Any) -> Any:
    return sympy.Abs(a, evaluate=False)  # Working out the sign of a long formula is slow.


_OPERATIONS: dict[engine.Symbol, Callable[..., Any]] = {
    engine.Symbol.ADD: lambda a, b: a + b,
    engine.Symbol.SUB: lambda a, b: a - b,
    engine.Symbol.MUL: lambda a, b: a * b,
    engine.Symbol.DIV: lambda a, b: sympy.S.One if b.is_Number and b.is_zero else a / b,
    engine.Symbol.SIN: sympy.sin,
    engine.Symbol.COS: sympy.cos,
    engine.Symbol.EXP: sympy.exp,
    engine.Symbol.LOG: lambda a: sympy.log(_size(a)),
    engine.Symbol.SQRT: lambda a: sympy.sqrt(_size(a)),
}


@dataclass(frozen=True)
class Formula:
    expression: str  # Over x0, x1, ..., as stored.
    inputs: tuple[str, ...]  # What x0, x1, ... are called.
    target: str
    # The rows that score it, as x and y: "training", and "validation" or "test" or both.
    parts: dict[str, tuple[engine.Floats, engine.Floats]]

    def __str__(self) -> str:
        names = [name if name.isidentifier() else f"`{name}`" for name in self.inputs]
        return re.sub(r"\bx(\d+)", lambda found: names[int(found[1])], self.expression)

    def _repr_latex_(self) -> str:
        return f"${self.to_latex()}$"

    def predict(self, data: Any) -> engine.Floats:
        """On a data frame, Arrow table or dictionary, by name; on an array, by position.

        A row with a missing input gives NaN.
        """
        tree = engine.from_text(self.expression)
        used = sorted(set(tree["variable"].tolist()) - {-1})
        x = self._matrix(data, used or [0])
        return np.where(np.isnan(x[:, used]).any(axis=1), np.nan, engine.predict(tree, x))

    def _matrix(self, data: Any, used: list[int]) -> engine.Floats:
        labels = getattr(data, "column_names", getattr(data, "columns", None))
        labels = data if isinstance(data, dict) else labels
        if labels is None:
            x = np.asarray(data, float)
            x = x[:, None] if x.ndim == 1 and len(self.inputs) == 1 else x
            if x.ndim != 2 or x.shape[1] != len(self.inputs):
                raise InputError(f"expected a column for each of {self.inputs}, not {x.shape}.")
            return x
        exact = {str(label): label for label in labels}
        known = {" ".join(name.split()): label for name, label in exact.items()} | exact
        columns = {}
        for index in used:
            if (name := self.inputs[index]) not in known:
                raise InputError(
                    f"the data has no column {name!r}. {engine.suggestion(name, known)}"
                )
            columns[index] = np.asarray(data[known[name]], float)
        x = np.zeros((len(columns[used[0]]), len(self.inputs)))
        x[:, used] = np.column_stack(list(columns.values()))
        return x

    def to_sympy(self) -> Any:
        """With plain division and logarithm, so it differs where they meet an exact 0."""
        return self._build([sympy.Symbol(name) for name in self.inputs])

    def to_latex(self, digits: int = 4) -> str:
        expression, symbols = self._for_display(digits)
        names = [
            name if re.fullmatch("[A-Za-z]", name) else rf"\text{{{latex_text(name)}}}"
            for name in self.inputs
        ]
        spelled = dict(zip(symbols, names, strict=True))
        return str(sympy.latex(expression, symbol_names=spelled, mul_symbol=self._times))

    @property
    def _times(self) -> str | None:
        """Names of several letters would run together without a sign between them."""
        return "dot" if max(map(len, self.inputs)) > 1 else None

    def to_mathml(self, digits: int = 4) -> str:
        markup = mathml(
            self._for_display(digits)[0], printer="presentation", mul_symbol=self._times
        )
        markup = markup.replace("<mo>-</mo>", "<mo>−</mo>").replace("<mn>-", "<mn>−")
        return re.sub(r"input(\d+)x", lambda found: html.escape(self.inputs[int(found[1])]), markup)

    def _for_display(self, digits: int) -> tuple[Any, list[Any]]:
        """Over stand-ins for the names, which SymPy's printers would take for markup."""
        symbols = [sympy.Symbol(f"input{index}x") for index in range(len(self.inputs))]
        exact = self._build(symbols)
        rounded = {number: sympy.Float(number, digits) for number in exact.atoms(sympy.Float)}
        return exact.xreplace(rounded), symbols

    def _build(self, symbols: list[Any]) -> Any:
        tree, stack = engine.from_text(self.expression), []
        for at in reversed(range(len(tree))):
            node = tree[at]
            if node.length == 1:
                constant = sympy.Float(float(node.value))
                stack.append(constant if node.variable < 0 else symbols[node.variable])
                continue
            binary = tree[at + 1].length < node.length - 1
            arguments = [stack.pop() for _ in range(1 + binary)]
            if all(argument.is_Number for argument in arguments):
                # The engine's arithmetic overflows where SymPy's would go on for hours.
                step = engine.from_text("x0 + x1" if binary else "sin(x0)")
                step[0].symbol = node.symbol
                value = engine.predict(step, np.array([arguments], float))[0]
                stack.append(sympy.Float(float(value)))
            else:
                stack.append(_OPERATIONS[engine.Symbol(node.symbol)](*arguments))
        return stack[0]
