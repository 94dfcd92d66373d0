"""Numbers as people type them in a sweep file."""

import re
from typing import Any, Self

from sweep.errors import InputError

DIGIT_LIMIT = 100
TOO_MANY_DIGITS = f"a number has more than {DIGIT_LIMIT} digits. Shorten it."


class TypedFloat(float):
    """A float that remembers how it was typed."""

    text: str

    def __new__(cls, text: str) -> Self:
        value = super().__new__(cls, text)
        value.text = text
        return value


def number(value: Any) -> Any:
    """Quotes around a number do no harm where only a number can stand."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+(_\d+)*(\.\d+)?([eE][-+]?\d+)?", value):
        if len(value) > DIGIT_LIMIT:
            raise InputError(TOO_MANY_DIGITS)
        return TypedFloat(value) if re.search("[.eE]", value) else int(value)
    return value


def whole(value: Any) -> Any:
    """1e5 is a whole number too."""
    value = number(value)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", getattr(value, "text", "")):
        plain = value.text.replace(".", "_")
        raise InputError(f"{value.text} is ambiguous. Write {plain} or {round(value)}.")
    return int(value) if isinstance(value, float) and value.is_integer() else value
