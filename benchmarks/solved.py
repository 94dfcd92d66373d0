"""SRBench's test of whether a formula is the true one (La Cava et al., 2021), in SymPy.

It takes the steps of SRBench's `assess_symbolic_model.py`, but gives SymPy only a few seconds.
"""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import sympy

from sweep.data.laws import Law

Verdict = Literal["solved", "not solved", "no answer"]

_LEAST_R2 = 0.5
_SMALLEST_NUMBER = 1e-4
_DECIMALS = _DIGITS = 3
_PLAIN = {"div": lambda a, b: a / b, "chop": lambda a: a, "ln": sympy.log}
_PLAIN |= {"maximum": sympy.Max, "minimum": sympy.Min, "pi": sympy.Float(3.1415926535)}


class _OutOfTime(BaseException):
    """SymPy catches `Exception` in many places."""


def verdict(expression: str | None, test_r2: float | None, law: Law, seconds: float) -> Verdict:
    """Of a run's stored formula. Without an answer in these CPU seconds, it is not solved."""
    if expression is None or test_r2 is None or test_r2 <= _LEAST_R2 or law.term is None:
        return "not solved"
    try:
        with _time_limit(seconds):
            is_solved = _is_solved(as_sympy(expression), _truth(law))
    except (_OutOfTime, ValueError):  # SymPy tries inputs of 0, and cannot order 0/0 in a maximum.
        return "no answer"
    return "solved" if is_solved else "not solved"


def as_sympy(expression: str) -> Any:
    """With plain operators in place of protected ones, as SRBench reads them."""
    # Only formulas that our own reader has accepted come here, since this runs them as code.
    return sympy.parse_expr(re.sub(r"(log|sqrt)\(abs\(", r"\1((", expression), dict(_PLAIN))


def _truth(law: Law) -> Any:
    names = {name: sympy.Symbol(f"x{column}") for column, name in enumerate(law.inputs)}
    return sympy.parse_expr(law.formula, _PLAIN | names)


def _is_solved(found: Any, truth: Any) -> bool:
    found = sympy.simplify(_rounded(found), ratio=1)
    truth = _rounded(truth)
    if found.is_number:  # The ratio of 0 to any truth is constant.
        return False
    difference = _rounded(truth - found)
    if _rounded(found / truth).is_constant() or difference.is_constant():
        return True
    return bool(_rounded(sympy.simplify(difference, ratio=1)).is_constant())


def _rounded(expression: Any) -> Any:
    """Each float to three decimals, and then to three significant digits."""

    def rounded(number: Any) -> Any:
        if abs(number) < _SMALLEST_NUMBER:
            return sympy.Integer(0)
        return sympy.Float(round(number, _DECIMALS), _DIGITS)

    return expression.xreplace({each: rounded(each) for each in expression.atoms(sympy.Float)})


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
