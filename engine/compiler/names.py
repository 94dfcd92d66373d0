"""Names in compiled code. A kernel holds no text, so a name becomes four whole numbers."""

import functools
import struct
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.errors import TypingError
from numba.core.typing.templates import infer_global

from engine.compiler.switch import function_type

_PACKED = struct.Struct("4q")
Name = tuple[int, int, int, int]


def as_name(text: str) -> Name:
    is_text = isinstance(text, str) and text.isprintable()
    if not (is_text and 0 < len(text.encode()) <= _PACKED.size):
        raise ValueError(f"a name is a text of 1 to {_PACKED.size} bytes, and not {text!r:.60}")
    return _PACKED.unpack(text.encode().ljust(_PACKED.size, b"\0"))


def as_text(name: Name) -> str:
    return _PACKED.pack(*name).rstrip(b"\0").decode()


def taking_text(function: Callable[[Any, Name, float], None]) -> Callable[[Any, str, float], None]:
    """The kernel, with a text in quotes in place of its second argument."""

    @functools.wraps(function, updated=())
    def call(first: Any, text: str, value: float) -> None:
        function(first, as_name(text), float(value))

    name_type = types.UniTuple(types.int64, 4)

    def signature_for(typing: Any, arguments: Any) -> Any:
        match arguments:
            case first, types.StringLiteral() as text, types.Number() | types.Boolean():
                as_name(text.literal_value)
                return types.none(first, text, types.float64)
        raise TypingError(f"{function.__name__} takes (evaluator, a name in quotes, a number)")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, text, number = signature.args
        name = context.get_constant_generic(builder, name_type, as_name(text.literal_value))
        callee = context.typing_context.resolve_value_type(function)
        typed = callee.get_call_type(context.typing_context, (first, name_type, number), {})
        return context.get_function(callee, typed)(builder, [values[0], name, values[2]])

    infer_global(call, function_type(call, signature_for, lower))
    return call
