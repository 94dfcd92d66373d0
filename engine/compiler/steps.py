"""Steps: kernels of an algorithm that a user's kernels, its parts, can replace.

A step's first argument is `own`, a named tuple with what the parts keep. The tuple's class says
which parts there are, so a loop is compiled once for each such class, with its parts built in.
A part gets `own` without its own layer. So where it calls its step, it reaches what it replaced.
"""

import collections
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, cast

from numba import types
from numba.core.errors import TypingError
from numba.core.typeconv import Conversion
from numba.extending import as_numba_type

from engine.compiler.fingerprints import fingerprint, is_the_engines
from engine.compiler.jit import Kernel, inline
from engine.compiler.mistakes import KernelError, place
from engine.compiler.switch import function_type, lower_switch

Function = TypeVar("Function", bound=Callable[..., Any])
Own = Any


class Layer(NamedTuple):
    """The kernels that stand in for one step."""

    step: Any
    parts: tuple[Any, ...]
    # Where `own.chosen_parts` says which runs: 0 for what lies beneath, and from 1 a part.
    # With None there is one part, and it always runs.
    choice: int | None = None


def new_own(layers: tuple[Layer, ...], chosen: tuple[int, ...], kept: Mapping[str, Any]) -> Own:
    """The last layer lies on top."""
    can_change = not all(is_the_engines(part) for layer in layers for part in layer.parts)
    own_class = (_own_class if can_change else _lasting_class)(("chosen_parts", *kept), layers)
    return own_class(chosen, *kept.values())


@inline
def has_parts(own: Own) -> bool:
    """Whether a user's class offers any. The compiler knows, so a built-in pays for no check."""
    return len(own.chosen_parts) > 0


@inline
def check_index(own: Own, index: int, count: int) -> None:
    """For a step that a part may call. The engine's kernels check no index by themselves."""
    if has_parts(own) and not 0 <= index < count:
        raise IndexError("a step was given a source, a member, a cut or a fragment that is none")


def _own_class(fields: tuple[str, ...], layers: tuple[Layer, ...]) -> Any:
    """Numba tells such classes apart by their names, and a cached kernel finds its own here."""
    name = f"Own_{fingerprint(fields, layers).digest}"
    if name not in globals():
        made = collections.namedtuple(name, fields, module=__name__)  # type: ignore[misc]
        own_class: Any = made
        own_class.layers = layers
        own_class.part_kernels = [part for layer in layers for part in layer.parts]
        globals().setdefault(name, own_class)
    return globals()[name]


_lasting_class = functools.cache(_own_class)  # A fingerprint takes as long as 100 evaluations.


class Step(Kernel):
    """The built-in kernel, unless the class of `own` has a layer for it."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function, inline)
        self._built_in = Kernel(function, inline)
        self.for_kernels = function_type(self, self._signature, self._lower)

    def __call__(self, own: Own, *arguments: Any) -> Any:
        choice, beneath, cases = self._cases(type(own))
        return cases[0 if choice is None else own.chosen_parts[choice]](beneath(*own), *arguments)

    def _cases(self, own_class: Any) -> tuple[int | None, Any, list[Any]]:
        """Where the choice is, the class of `own` that the cases get, and the cases."""
        layers = own_class.layers
        for position in reversed(range(len(layers))):
            step, parts, choice = layers[position]
            if step is self:
                beneath = _own_class(own_class._fields, layers[:position] + layers[position + 1 :])
                return choice, beneath, [*parts] if choice is None else [self, *parts]
        return None, own_class, [self._built_in]

    def _typed(self, typing: Any, arguments: Any) -> tuple[int | None, list[tuple[Any, Any]]]:
        """Where the choice is, and each case's type and signature."""
        own, *others = arguments
        if not hasattr(getattr(own, "instance_class", None), "layers"):
            raise TypingError(f"{self.__name__} takes (own, ...), with own first")
        choice, beneath, cases = self._cases(own.instance_class)
        arguments = types.BaseTuple.from_types(own.types, beneath), *others
        typed = []
        for case in cases:
            signature = case.for_kernels.get_call_type(typing, arguments, {})
            self._check_result(typing, case.__wrapped__, signature.return_type)
            typed.append((case.for_kernels, signature))
        return choice, typed

    def _signature(self, typing: Any, arguments: Any) -> Any:
        first = self._typed(typing, arguments)[1][0][1]
        return self._result(arguments[0], *first.args[1:])

    def _lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice, typed = self._typed(context.typing_context, signature.args)
        number = context.get_constant(types.int64, 0)
        if choice is not None:
            number = builder.extract_value(values[0], [0, choice])
        return lower_switch(context, builder, number, dict(enumerate(typed)), values, self._result)

    @property
    def _result(self) -> Any:
        declared = self.__wrapped__.__annotations__["return"]
        return types.none if declared is None else as_numba_type(declared)

    def _check_result(self, typing: Any, function: Any, found: Any) -> None:
        is_certain = not isinstance(found, types.Optional)
        conversion = typing.can_convert(found, self._result) or Conversion.nil
        if self._result != types.none and not (is_certain and conversion <= Conversion.safe):
            code, declared = function.__code__, self.__wrapped__.__annotations__["return"]
            raise KernelError(
                f"{place(code.co_filename, code.co_firstlineno, code.co_name)}: a part for "
                f"{self.__name__} must return {inspect.formatannotation(declared)}, and this "
                f"returns {found if is_certain else 'nothing on some path'}."
            )


def step(function: Function) -> Function:
    """Make a kernel that parts can replace."""
    return cast(Function, Step(function, inline=False))


def inline_step(function: Function) -> Function:
    """Make a step that is merged into its callers."""
    return cast(Function, Step(function, inline=True))
