"""Reading `when`: the conditions under which an entry's settings are on."""

import math
from graphlib import CycleError, TopologicalSorter
from typing import Any

import engine
from sweep.errors import InputError
from sweep.methods.settings import Setting
from sweep.spec.dimensions import Choices, Dimension, Range, dimension
from sweep.spec.space import Condition
from sweep.text.phrases import listed, value_text


def switching_values(setting: Setting, written: Any, varies: Dimension | Any) -> Dimension | None:
    """The values of a switch that turn a setting on, or None where it always does.

    `varies` is the switch's dimension, or its value where the entry does not vary it.
    """
    if isinstance(written, dict) and "when" in written:
        raise InputError("a condition has no `when` of its own.")
    values = dimension(setting, written) or Choices((setting.convert(written),))
    if not isinstance(varies, Choices | Range):
        if values.member(varies) is None:
            raise InputError(
                f"this never holds, since it is always {value_text(varies)}. "
                "Vary it, or remove the setting that depends on it."
            )
        return None
    if isinstance(values, Choices):
        if math.isinf(varies.size):
            raise InputError("it would hardly ever have just that value. Give low and high.")
        for value in values.values:
            if varies.member(value) is None:
                raise InputError(f"it is never {value_text(value)}. {_hint(value, varies)}")
    elif not _overlap(values, varies):
        raise InputError(f"it is never between {values.low:g} and {values.high:g}.")
    return values


def check_no_circle(conditions: dict[str, Condition]) -> None:
    try:
        TopologicalSorter(conditions).prepare()
    except CycleError as error:
        circle = sorted(set(error.args[1]))
        raise InputError(f"the `when` of {listed(circle)} goes round in a circle.") from None


def _overlap(values: Range, varies: Dimension) -> bool:
    if isinstance(varies, Choices):
        return any(values.member(choice) is not None for choice in varies.values)
    ends = max(values.low, varies.low), min(values.high, varies.high)
    nearest = [varies.nearest(value) for value in (*ends, sum(ends) / 2)]
    return ends[0] <= ends[1] and any(values.member(value) is not None for value in nearest)


def _hint(value: Any, varies: Dimension) -> str:
    if isinstance(varies, Choices):
        return engine.suggestion(value_text(value), map(value_text, varies.values))
    return f"It goes from {varies.low:g} to {varies.high:g}."
