"""Choosing among kernels by a number, so that compiled code can take its branches from a table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from engine.compiler.subroutines import check_call


def switch(cases: Mapping[int, Callable[..., Any]]) -> Callable[..., Any]:
    """What a kernel calls as `choose(number, *arguments)` to run `cases[number](*arguments)`.

    The cases have one signature. A number that has no case raises KeyError.
    """

    def choose(number: int, *arguments: Any) -> Any:
        return cases[number](*arguments)

    def typed(typing: Any, arguments: Any) -> dict[int, tuple[Any, Any]]:
        callees = {number: typing.resolve_value_type(case) for number, case in cases.items()}
        return {n: (each, each.get_call_type(typing, arguments, {})) for n, each in callees.items()}

    def signature_for(typing: Any, arguments: Any) -> Any:
        [signature] = {signature for _, signature in typed(typing, arguments[1:]).values()}
        return signature.return_type(types.int64, *signature.args)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callees = typed(context.typing_context, signature.args[1:])
        return lower_switch(context, builder, values[0], callees, values[1:], signature.return_type)

    infer_global(choose, function_type(choose, signature_for, lower))
    return choose


def function_type(
    function: object, signature_for: Callable[[Any, Any], Any], lower: Callable[..., Any]
) -> Any:
    """The Numba type of a function whose calls are typed and written by these two."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            check_call(function, arguments, keywords)
            return signature_for(self.context, arguments)

    lower_builtin(function, types.VarArg(types.Any))(partial(lower))  # It sets attributes on that.
    return types.Function(Template)


def lower_switch(
    context: Any,
    builder: Any,
    number: Any,
    cases: Mapping[int, tuple[Any, Any]],
    values: Any,
    result_type: Any,
) -> Any:
    """Write the code that calls one of the cases. Each is a Numba type with its signature."""
    result = cgutils.alloca_once(builder, context.get_value_type(result_type), zfill=True)
    missing = builder.append_basic_block()
    done = builder.append_basic_block()
    jump = builder.switch(number, missing)
    for case, (callee, signature) in cases.items():
        builder.position_at_end(builder.append_basic_block())
        jump.add_case(int(case), builder.block)
        returned = context.get_function(callee, signature)(builder, values)
        if result_type != types.none:
            builder.store(
                context.cast(builder, returned, signature.return_type, result_type), result
            )
        builder.branch(done)
    builder.position_at_end(missing)
    context.call_conv.return_user_exc(builder, KeyError, ("no function has this number",))
    builder.position_at_end(done)
    return builder.load(result)
