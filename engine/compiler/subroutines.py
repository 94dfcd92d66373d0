"""How kernels are called, by each other and by Python. This rests on details of Numba.

Numba would make each callee a finished program, optimised and turned into machine code together
with all that it calls, at every level of the call graph. Here a callee stays intermediate code, and
that work is done once, for the kernel that Python calls. It cuts compilation to about a third.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

from engine.compiler.generators import CapsuleReader


class _IntermediateCode(JITCodeLibrary):  # type: ignore[misc]
    """Holds a callee's code, and leaves optimising it to the kernel that links it in."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class EntryCompiler(compiler.Compiler):  # type: ignore[misc]
    """Compiles a kernel that counts no references, with glue for Python that does.

    That glue takes a reference to every array that it is given, and otherwise never lets go.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        counting = self.state.targetctx.subtarget(enable_nrt=True)
        vars(counting).pop("nrt", None)
        counting.get_python_api = partial(CapsuleReader, counting)
        self.state.targetctx.create_cpython_wrapper = counting.create_cpython_wrapper


def _widened(argument: Any) -> Any:
    """Give all whole numbers one type, or each literal and each width would be compiled anew."""
    if isinstance(argument, types.Integer | types.IntEnumMember):
        return types.int64
    return types.unliteral(argument)


def check_call(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Kernels take all their arguments, by position."""
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind == each.VAR_POSITIONAL for each in parameters.values())
    if keywords or not (takes_any or len(arguments) == len(parameters)):
        raise TypingError(f"{function.__name__} takes ({', '.join(parameters)}), by position")


def subroutine_type(
    function: Callable[..., Any],
    options: dict[str, Any],
    pipeline: type = compiler.Compiler,
    is_apart: bool = False,
) -> Any:
    """The Numba type under which compiled code can call `function`."""
    signatures: dict[tuple[Any, ...], Any] = {}

    def compile_for(arguments: tuple[Any, ...]) -> Any:
        typing = cpu_target.typing_context
        target = cpu_target.target_context
        flags = compiler.Flags()
        cpu_target.options.parse_as_flags(flags, options | {"no_cpython_wrapper": True})
        flags.no_compile = True
        library = _IntermediateCode(target.codegen(), function.__qualname__)
        result = compiler.compile_extra(
            typing, target, function, arguments, None, flags, {}, library, pipeline
        )
        if is_apart:
            library.get_function(result.fndesc.llvm_func_name).add_function_attribute("noinline")
        target.insert_user_function((function, arguments), result.fndesc, [library])
        return result.signature

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            arguments = tuple(map(_widened, arguments))
            if keywords or arguments not in signatures:
                check_call(function, arguments, keywords)
                signatures[arguments] = compile_for(arguments)
            return signatures[arguments]

        def get_impl_key(self, signature: Any) -> Any:
            return function, tuple(signature.args)

    return types.Function(Template)
