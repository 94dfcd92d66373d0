"""Whether a formula that was found on noisy rows has the form of the law.

It must fit the law without noise once its numbers are fitted again. Whole exponents are part of the
form, and stay. A formula that merely contains the law fails: none of its pieces may then be idle,
and it may have only one number more than the law.
"""

import ast
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from benchmarks.law_files import FileLaw, columns_of, compiled

_ROWS = 200
_DRAW = 1000  # No search has these rows.
_EXACT = 1e-15  # Of the law's variance.
_IDLE = 1e-5  # A piece is idle if it changes its sum, or varies, by less than this share.
_SMALL_ROWS = 0.05  # On these, a sum may be passing through 0, and so counts as no smaller.
_SPARE_NUMBERS = 1  # Such as a fitted coefficient where the law has none.
_MOST_STEPS = 60


class _Numbers(ast.NodeTransformer):
    """Puts the names c0, c1, ... in the place of a formula's numbers, and lists their values."""

    def __init__(self) -> None:
        self.values: list[float] = []

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        node.left = self.visit(node.left)
        if not (isinstance(node.op, ast.Pow) and _is_whole(node.right)):
            node.right = self.visit(node.right)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        self.values.append(float(ast.literal_eval(node)))
        return ast.Name(f"c{len(self.values) - 1}", ast.Load())


def has_right_form(expression: str, law: FileLaw) -> bool:
    """`expression` is in the engine's notation."""
    x, y = law.rows(_ROWS, _DRAW)
    numbers = _Numbers()
    formula = numbers.visit(ast.parse(expression, mode="eval").body)
    function, columns = compiled(formula), columns_of(x)
    start = np.array(numbers.values)

    def names(shares: Any) -> dict[str, Any]:
        return columns | {f"c{at}": value for at, value in enumerate(shares * start)}

    def residuals(shares: Any) -> Any:
        return np.nan_to_num((function(names(shares)) - y) / y.std(), nan=1e6).clip(-1e6, 1e6)

    shares = np.ones(len(start))
    if len(start):
        stops = {"xtol": 1e-14, "ftol": 1e-10, "max_nfev": _MOST_STEPS * (len(start) + 1)}
        shares = least_squares(residuals, shares, method="lm", x_scale="jac", **stops).x
    if np.mean(residuals(shares) ** 2) > _EXACT or _has_idle_piece(formula, names(shares)):
        return False
    return _fitted_numbers(numbers.values) <= _numbers_in(law) + _SPARE_NUMBERS


def _is_whole(node: ast.expr) -> bool:
    try:
        return bool(ast.literal_eval(node) % 1 == 0)
    except ValueError:
        return False


def _fitted_numbers(values: list[float]) -> int:
    """The 1 of 1 + x, and the like, was not fitted."""
    return sum(2 * value % 1 != 0 for value in values)


def _numbers_in(law: FileLaw) -> int:
    nodes = ast.walk(ast.parse(law.formula, mode="eval"))
    return sum(isinstance(node, ast.Constant) for node in nodes)


def _has_idle_piece(formula: ast.expr, names: dict[str, Any]) -> bool:
    """Whether a term has come to 0, or a piece with an input in it to a constant."""
    for node in ast.walk(formula):
        if not isinstance(node, ast.BinOp | ast.Call):
            continue
        values = compiled(node)(names)
        sizes = np.maximum(np.abs(values), np.quantile(np.abs(values), _SMALL_ROWS))
        if np.ndim(values) and np.ptp(values) <= _IDLE * sizes.max():
            return True
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            terms = (compiled(term)(names) for term in (node.left, node.right))
            if any(np.all(np.abs(term) <= _IDLE * sizes) for term in terms):
                return True
    return False
