"""A regressor's parameters as settings.

Its class declares few types, and one parameter may take several, as `max_features` takes "sqrt", 3
and 0.5. So a setting has the type of the values that its entry gives it, and only such a setting
has a column. Values of several types are held as text. Where the library's default is of another
type, it stands as None, and is not passed.
"""

import json
import math
import numbers
import re
from dataclasses import dataclass
from typing import Any

import engine
from sweep.errors import InputError
from sweep.methods.settings import Setting

_SCALARS = bool, int, float, str
_NOT_TEXT = re.compile(r"true|false|None|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class Parameter:
    """All that a class says of one of its parameters."""

    name: str
    default: Any
    annotation: Any = None
    constraints: tuple[Any, ...] = ()  # In scikit-learn's own terms.

    def as_setting(self, table: dict[str, Any]) -> Setting:
        """For the entry with this table."""
        baseline = table.get("baseline")
        tables = table, baseline if isinstance(baseline, dict) else {}
        written = [each[self.name] for each in tables if self.name in each]
        values = [value for each in written for value in _values(each)]
        items = [item for value in values for item in _items(value)]
        if any(_kind(item) is None for item in items):
            raise InputError(
                f"{self.name}: a regressor's setting is a number, a text, a boolean or a list of "
                "these. For anything else, write an adapter."
            )
        is_list = any(isinstance(each, tuple | list) for each in (self.default, *values))
        has_range = any(isinstance(each, dict) and "low" in each for each in written)
        item = self._item_type(items, has_range)
        default = "None" if self.default is None and "None" in values else self.default
        fits = all(self._fits(each, item) for each in _items(default))
        if not fits or is_list != isinstance(default, tuple | list):
            default = None
        field = engine.setting(_frozen(default), **self._limits)
        field.name = self.name
        has_column = bool(written) or self.name in _switches(table)
        return Setting(field, item or str, is_list, (), False, has_column, takes_any=item is None)

    def argument(self, value: Any) -> Any:
        """What to pass for a setting's value. Text such as "0.5" or "None" becomes what it says."""
        if not _reads_as_other(value) or _reads_as_other(self.default):
            return value
        return None if value == "None" else json.loads(value)

    def meaning(self, argument: Any) -> str:
        """Equal for two arguments only if they do the same."""
        if _kind(argument) is int and not self._tells_int_from_float:
            argument = float(argument)
        return repr(_frozen(argument))

    @property
    def _number_kinds(self) -> set[type]:
        """Which of int and float it is declared to take."""
        kinds = [getattr(each, "type", each) for each in self.constraints]
        declared = [k for k in kinds if isinstance(k, type) and issubclass(k, numbers.Real)]
        found: set[type] = {
            int if issubclass(kind, numbers.Integral) else float for kind in declared
        }
        annotated = re.findall(r"\w+", str(self.annotation))
        return found or {kind for kind in (int, float) if kind.__name__ in annotated}

    @property
    def _tells_int_from_float(self) -> bool:
        """Whether 1 and 1.0 may mean different things, as one feature and all of them."""
        return len(self._number_kinds) == 2

    @property
    def _limits(self) -> dict[str, Any]:
        """Where it has one interval and takes no other number."""
        numeric = [each for each in self.constraints if getattr(each, "type", str) is not str]
        if len(numeric) != 1 or not hasattr(numeric[0], "closed"):
            return {}
        ends = {"low": numeric[0].left, "high": numeric[0].right}
        return {key: end for key, end in ends.items() if end is not None and math.isfinite(end)}

    def _item_type(self, items: list[Any], has_range: bool) -> type | None:
        """None where the items are of several types."""
        usual = {_kind(each) for each in _items(self.default)}
        kinds = {_kind(item) for item in items} or usual
        if not kinds <= {int, float}:
            return kinds.pop() if len(kinds) == 1 else None
        if self._tells_int_from_float:
            if len(kinds) == 1:
                return kinds.pop()
            return float if has_range else None
        if self._number_kinds:
            return self._number_kinds.pop()
        return int if float not in usual and all(map(_is_written_whole, items)) else float

    def _fits(self, value: Any, item: type | None) -> bool:
        if isinstance(value, int | float) and not abs(value) < 2**53:
            return False
        if item is None:
            return _kind(value) is not None
        is_widened = _kind(value) is int and item is float and not self._tells_int_from_float
        return _kind(value) is item or is_widened


def _switches(table: dict[str, Any]) -> set[str]:
    whens = (value.get("when") for value in table.values() if isinstance(value, dict))
    return {name for when in whens if isinstance(when, dict) for name in when}


def _values(written: Any) -> list[Any]:
    """The choices, the ends of the range, or the one value."""
    if isinstance(written, dict) and "choices" in written:
        return _values(written["choices"])
    if isinstance(written, dict) and written.keys() & {"low", "high", "when"}:
        return [written[key] for key in ("low", "high", "step") if key in written]
    return written if isinstance(written, list) else [written]


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, tuple | list) else [value]


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _kind(value: Any) -> type | None:
    return next((kind for kind in _SCALARS if isinstance(value, kind)), None)


def _is_written_whole(number: float) -> bool:
    """1000 and 1e3 are, and 1.0 is not."""
    return number % 1 == 0 and "." not in getattr(number, "text", repr(number))


def _reads_as_other(value: Any) -> bool:
    return isinstance(value, str) and _NOT_TEXT.fullmatch(value) is not None
