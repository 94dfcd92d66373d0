"""The text of a sweep file, and the keys that it may have."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

import engine
from sweep.errors import InputError
from sweep.text import decode

FILE_LIMIT = 2**20
TRIAL_LIMIT = 100_000
REPETITION_LIMIT = 1_000_000


class _Decimal(float):
    """A float that remembers how it was typed."""

    text: str

    def __new__(cls, text: str) -> Self:
        value = super().__new__(cls, text)
        value.text = text
        return value


def number(value: Any) -> Any:
    """Quotes around a number do no harm where only a number can stand."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+(_\d+)*(\.\d+)?([eE][-+]?\d+)?", value):
        return _Decimal(value) if re.search("[.eE]", value) else int(value)
    return value


def whole(value: Any) -> Any:
    """1e5 is a whole number too."""
    value = number(value)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", getattr(value, "text", "")):
        plain = value.text.replace(".", "_")
        raise InputError(f"{value.text} is ambiguous. Write {plain} or {round(value)}.")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


Whole = Annotated[int, BeforeValidator(whole)]
Number = Annotated[float, BeforeValidator(number)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class SweepKeys(Keys):
    budget: Whole = Field(ge=1, le=engine.BUDGET_LIMIT)
    problems: Annotated[list[Any], BeforeValidator(_listed)] = Field(min_length=1)
    algorithms: dict[str, dict[str, Any]] = Field(min_length=1)
    seed: Whole = Field(0, ge=0, lt=2**63)
    objective: str = "test_error"
    tolerance: Number = Field(0.01, ge=0)
    trials: Whole | None = Field(None, ge=1, le=TRIAL_LIMIT)
    parallel_trials: Whole = Field(8, ge=1)
    repetitions: Whole = Field(10, ge=1, le=REPETITION_LIMIT)
    finalists: Whole = Field(8, ge=1, le=1024)
    confirm: Whole = Field(50, ge=0, le=REPETITION_LIMIT)
    timeout: Number | None = Field(None, gt=0, le=1e8)


class DataKeys(Keys):
    file: str
    target: str | int
    name: str | None = Field(None, min_length=1)
    inputs: Annotated[list[str | int], BeforeValidator(_listed)] | None = None
    test: Number | None = Field(None, gt=0, lt=1)
    test_file: str | None = None


class RangeKeys(Keys):
    low: Any
    high: Any
    log: bool = False
    step: Any = None


_EXAMPLES = {
    "budget": "budget = 10_000",
    "problems": 'problems = ["nguyen-1"]',
    "algorithms": "[algorithms.tabu]",
    "file": 'file = "data.csv"',
    "target": 'target = "y"',
    "low": "low = 1",
    "high": "high = 100",
}
Model = TypeVar("Model", bound=Keys)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where the mistakes that are found within this block stand."""
    try:
        yield
    except (InputError, engine.SettingError) as error:
        raise InputError(f"{place}: {error}") from error


def validated(model: type[Model], values: dict[str, Any]) -> Model:
    for key in values:
        if key not in model.model_fields:
            raise InputError(f"unknown key {key!r}. {engine.suggestion(key, model.model_fields)}")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if first["type"] in ("missing", "too_short") and key in _EXAMPLES:
            raise InputError(f"{key} is missing. Add it, as in: {_EXAMPLES[key]}") from None
        if key == "algorithms":
            raise InputError(f"algorithms: give each a table, as in: {_EXAMPLES[key]}") from None
        if first["type"] == "value_error":
            raise InputError(f"{key}: {first['ctx']['error']}") from None
        raise InputError(
            f"{key} {first['msg'].partition(' ')[2]}, not {first['input']!r}."
        ) from None


def _as_typed(line: str) -> str:
    """Without what copying from a web page brings along: code fences and no-break spaces."""
    if line.startswith("```"):
        return ""
    return re.sub(r"""("(?:\\.|[^"])*"|'[^']*')|\xa0""", lambda found: found[1] or " ", line)


def parse(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > FILE_LIMIT:
        raise InputError(f"{name} is over {FILE_LIMIT >> 20} MB, too large for a sweep file.")
    lines = [_as_typed(line) for line in re.split(r"\r\n|\r|\n", decode(content, name))]
    try:
        return tomllib.loads("\n".join(lines), parse_float=_Decimal)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1].strip()[:200] if place else ""
        raise InputError(
            f"{name} is not valid TOML: {error}{line and ': '}{line}\n"
            'Write text in "straight quotes" (paths with /), numbers as 100_000 or 0.01, '
            "true and false in lower case, and each key once."
        ) from None
