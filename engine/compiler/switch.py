"""Choosing among kernels by a number, so that compiled code can take its branches from a table."""

from collections.abc import Callable, Mapping
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


def switch(cases: Mapping[int, Callable[..., Any]]) -> Callable[..., Any]:
    """What a kernel calls as `choose(number, *arguments)` to run `cases[number](*arguments)`.

    The cases have one signature. A number that has no case raises KeyError.
    """

    def choose(number: int, *arguments: Any) -> Any:
        return cases[number](*arguments)

    def typed(typing: Any, case: Any, arguments: Any) -> tuple[Any, Any]:
        callee = typing.resolve_value_type(case)
        return callee, callee.get_call_type(typing, arguments, {})

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = choose

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            [signature] = {typed(self.context, case, arguments[1:])[1] for case in cases.values()}
            return signature.return_type(types.int64, *signature.args)

    @lower_builtin(choose, types.int64, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        missing = builder.append_basic_block()
        done = builder.append_basic_block()
        jump = builder.switch(values[0], missing)
        for number, case in cases.items():
            builder.position_at_end(builder.append_basic_block())
            jump.add_case(int(number), builder.block)
            call = context.get_function(*typed(context.typing_context, case, signature.args[1:]))
            builder.store(call(builder, values[1:]), result)
            builder.branch(done)
        builder.position_at_end(missing)
        context.call_conv.return_user_exc(builder, KeyError, ("no function has this number",))
        builder.position_at_end(done)
        return builder.load(result)

    infer_global(choose, types.Function(Template))
    return choose
