"""A regressor's parameters as settings.

Its class declares no types, and one parameter may take several, as `max_features` takes "sqrt", 3
and 0.5. So a setting has the type of the values that its entry gives it, and only such a setting
has a column. Where the library's default is of another type, it stands as None, and is not passed.
"""

import dataclasses
import json
import numbers
import re
from typing import Any

from sweep.errors import InputError
from sweep.methods.method import Settings
from sweep.methods.settings import Setting

_SCALARS = bool, int, float, str
_NOT_TEXT = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?")


def settings_from(
    defaults: Settings, table: dict[str, Any], constraints: dict[str, Any]
) -> dict[str, Setting]:
    """`constraints` are scikit-learn's own, where the class has them."""
    baseline = table.get("baseline")
    tables = table, baseline if isinstance(baseline, dict) else {}
    switches = _switches(table)
    found = {}
    for name, default in defaults.items():
        written = [each[name] for each in tables if name in each]
        tells_apart = _tells_int_from_float(constraints.get(name))
        setting = _setting(name, default, written, tells_apart)
        found[name] = dataclasses.replace(setting, has_column=bool(written) or name in switches)
    return found


def as_arguments(given: Settings) -> dict[str, Any]:
    """What to pass to the class. Text that reads as a number, a boolean or None becomes that."""

    def argument(value: Any) -> Any:
        if value == "None":
            return None
        return json.loads(value) if isinstance(value, str) and _NOT_TEXT.fullmatch(value) else value

    return {name: argument(value) for name, value in given.items() if value is not None}


def _switches(table: dict[str, Any]) -> set[str]:
    whens = (value.get("when") for value in table.values() if isinstance(value, dict))
    return {name for when in whens if isinstance(when, dict) for name in when}


def _tells_int_from_float(constraints: Any) -> bool:
    """Whether 1 and 1.0 may mean different things, as one feature and all of them."""
    kinds = [getattr(each, "type", each) for each in constraints or ()]
    is_real = (isinstance(k, type) and k is not numbers.Integral for k in kinds)
    return any(kind is numbers.Integral for kind in kinds) and any(is_real)


def _setting(name: str, default: Any, written: list[Any], tells_apart: bool) -> Setting:
    values = [value for each in written for value in _values(each)]
    is_list = isinstance(default, tuple | list) or any(isinstance(v, list) for v in values)
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if any(not isinstance(item, _SCALARS) for item in items):
        raise InputError(
            f"{name}: a regressor's setting is a number, a text, a boolean or a list of these. "
            "For anything else, write an adapter."
        )
    usual = list(default) if isinstance(default, tuple | list) else [default]
    has_range = any(isinstance(each, dict) and "low" in each for each in written)
    item = _item_type(items, usual, tells_apart, has_range)
    if default is None and "None" in values:
        default = usual[0] = "None"
    fits = is_list == isinstance(default, tuple | list) and all(
        _fits(each, item, tells_apart) for each in usual
    )
    field = dataclasses.field(default=(tuple(usual) if is_list else default) if fits else None)
    assert isinstance(field, dataclasses.Field)
    field.name = name
    return Setting(field, item or str, is_list, (), default_is_implied=True, takes_any=item is None)


def _values(written: Any) -> list[Any]:
    """The choices, the ends of the range, or the one value."""
    if isinstance(written, dict) and "choices" in written:
        return _values(written["choices"])
    if isinstance(written, dict) and written.keys() & {"low", "high", "when"}:
        return [written[key] for key in ("low", "high", "step") if key in written]
    return written if isinstance(written, list) else [written]


def _item_type(items: list[Any], usual: list[Any], tells_apart: bool, has_range: bool) -> Any:
    """None where the items are of several types."""
    kinds = {_kind(item) for item in items or usual}
    usual_kinds = {_kind(each) for each in usual}
    if kinds <= {int, float} and not tells_apart:
        if usual_kinds == {int} and all(item % 1 == 0 for item in items):
            return int
        return float if float in kinds | usual_kinds else int
    if kinds == {int, float} and has_range:
        return float
    return kinds.pop() if len(kinds) == 1 else None


def _kind(value: Any) -> type | None:
    return next((kind for kind in _SCALARS if isinstance(value, kind)), None)


def _fits(value: Any, item: type | None, tells_apart: bool) -> bool:
    if isinstance(value, int | float) and not abs(value) < 2**53:
        return False
    if item is None:
        return _kind(value) is not None
    return _kind(value) is item or (_kind(value) is int and item is float and not tells_apart)
