"""The problems of a sweep file that come from a known law: by name, or by a formula."""

import fnmatch
import math
import re
from typing import Any

import numpy as np

import engine
from sweep.data.datafile.sheet import check_size
from sweep.data.dataset import check_target
from sweep.data.laws import UniformLaw, built_in_laws
from sweep.data.problem import LawDefinition
from sweep.errors import InputError
from sweep.spec.document import BuiltInKeys, FormulaKeys, at
from sweep.text.numbers import number

_CHECKED_ROWS = 20_000
_FAMILIES = "keijzer-*, nguyen-*, koza-*, pagie-1, abcp-*, feynman-* and strogatz-*"


def built_in_problems(keys: BuiltInKeys) -> list[LawDefinition]:
    found: list[LawDefinition] = []
    for name in matching(keys.name):
        law = built_in_laws()[name]
        rows = None if keys.rows == law.training_rows else keys.rows
        if rows is not None and not isinstance(law, UniformLaw):
            raise InputError(
                f"{name} has its {law.training_rows:,} training rows by definition. "
                "Only Feynman's problems and formulas take `rows`."
            )
        found.append({"law": name, "ranges": [], "rows": rows, "noise": float(keys.noise)})
    return found


def matching(pattern: str) -> list[str]:
    """The names of the built-in problems that fit. PMLB's own, such as feynman_I_6_2a, do too."""
    written = pattern.strip().lower().replace("_", "-")
    if names := fnmatch.filter(built_in_laws(), written):
        return names
    if "." in pattern and not written.startswith("feynman"):
        raise InputError(f'write a data file as {{ file = "{pattern}", target = "..." }}.')
    hint = engine.suggestion(written, built_in_laws())
    hint = hint if hint.endswith("?") else f"The built-in ones are {_FAMILIES}."
    raise InputError(f"unknown problem {pattern!r}. {hint}")


def formula_problem(keys: FormulaKeys) -> LawDefinition:
    with at(keys.name):
        ranges = [(name, *_ends(name, ends)) for name, ends in keys.ranges.items()]
        check_size("it", keys.rows, len(ranges))
        formula = _right_hand_side(keys.formula)
        inputs, lows, highs = zip(*ranges, strict=True)
        _check_values(UniformLaw(formula, inputs, lows, highs, keys.rows))
    return {"law": formula, "ranges": ranges, "rows": keys.rows, "noise": float(keys.noise)}


def _right_hand_side(formula: str) -> str:
    """People write v = 2*s, f(s) = 2*s or ds/dt = 2*s as readily as 2*s."""
    found = re.fullmatch(r"\s*(\w+'?(\([\w\s,]*\))?|d\w+\s*/\s*d\w+)\s*=(.+)", formula, re.DOTALL)
    return (found[3] if found else formula).strip()


def _ends(name: str, written: Any) -> tuple[float, float]:
    if isinstance(written, dict) and written.keys() == {"low", "high"}:
        written = [written["low"], written["high"]]
    ends = list(map(number, written)) if isinstance(written, list) else []
    if len(ends) != 2 or any(isinstance(e, bool) or not isinstance(e, int | float) for e in ends):
        raise InputError(f"give the range of {name} as two numbers, as in: {name} = [0.1, 20]")
    low, high = map(float, ends)
    if not 0 < high - low < math.inf:
        raise InputError(f"the range of {name} must go from a number up to a higher one.")
    return low, high


def _check_values(law: UniformLaw) -> None:
    x, y = law.fresh_rows(_CHECKED_ROWS)
    if not np.isfinite(y).all():
        point = zip(law.inputs, x[np.isfinite(y).argmin()], strict=True)
        place = ", ".join(f"{name} = {value:.4g}" for name, value in point)
        raise InputError(f"the formula has no finite value at {place}. Narrow the ranges.")
    if np.ptp(y) == 0:
        raise InputError("the formula is constant within its ranges, so there is nothing to find.")
    check_target(y, "the formula's value")
