"""A mistake in a user's kernel gets a short message with its line, in compiling or in running."""

import ctypes
import linecache
import re
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from types import CodeType
from typing import Any

from llvmlite import binding
from llvmlite import ir as llvm
from numba.core import cgutils, ir, lowering, typed_passes
from numba.core.compiler_machinery import register_pass

# Numba's words, and ours in their place. The first that fits is taken.
_CAUSES = {
    r"NRT required|accept returning of array":
        "this needs new memory, which a kernel cannot have. Make arrays in Python, and hand them "
        "in. Write max(a) for a.max(), engine.below for rng.integers, and otherwise a loop",
    r"(\w+ takes \(.*)": r"\1",
    r">>> ([\w<>\- ]+)\((.*)\)": r"\1 cannot take (\2)",
    r"Untyped global name '(\w+)'.*<class 'function'>":
        r"\1 is plain Python. Put @engine.kernel above it",
    r"Untyped global name '(\w+)'":
        r"a kernel cannot use \1. It knows numbers, arrays, tuples and other kernels",
    r"Unknown attribute '(\w+)' of type Own_":
        r"own has no \1. It has your settings that are numbers, and what arrays() returns",
    r"Unknown attribute '(\w+)' of type Evaluator":
        r"evaluator.\1 is not for kernels. Call engine's functions, and hand in x and y as arrays",
    r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'":
        r"\2 has no \1 that a kernel can use",
    r"^KeyError: '(\w+)'": r"there is no field \1",
    r"Unknown attribute '(\w+)' of type (?:\w+ )?(\w+)": r"this \2 has no \1",
    r"(?:setattr: |lowering ).*\)\.(\w+) =": r"\1 cannot be set. Keep what changes in an array",
    r"NameError: (.*)": r"\1",
    r"Cannot unify (.*) for '(\w+).*": r"\2 cannot be both \1",
    r"^\w+: (?:Failed in .*\n)*(.*)": r"\1",
}  # fmt: skip


class KernelError(Exception):
    """A kernel of the user's cannot be compiled. The message names its line, and the cause."""


def place(file: str, line: int, function: str) -> str:
    return f"{PurePath(file).name}, line {line}, in {function}"


@contextmanager
def explaining(function: Callable[..., Any]) -> Iterator[None]:
    """Around compiling a user's function."""
    try:
        yield
    except KernelError:
        raise
    except Exception as error:  # Numba raises errors of every kind.
        code = function.__code__
        text = re.sub(r"\x1b\[[0-9;]*m", "", f"{type(error).__name__}: {error}")
        line = _line_of(error, code)
        matches = ((re.search(theirs, text), ours) for theirs, ours in _CAUSES.items())
        cause = next(found.expand(ours) for found, ours in matches if found)
        source = linecache.getline(code.co_filename, line, function.__globals__).strip()
        raise KernelError(
            f"{place(code.co_filename, line, code.co_name)}: "
            f"{_with_short_types(cause).rstrip('.')[:300]}. The line: {source}"
        ) from None


def _line_of(error: Exception, code: CodeType) -> int:
    """Where the error says it is, or else where the compiler was as it was raised."""
    frames = [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__)]
    names = "inst", "stmt", "expr", "constraint"
    lines = {line for _, _, line in code.co_lines()}
    for each in [error, *(frame.get(name) for frame in reversed(frames) for name in names)]:
        location = getattr(each, "loc", None)
        if location and location.filename == code.co_filename and location.line in lines:
            return int(location.line)
    return code.co_firstlineno


def _with_short_types(text: str) -> str:
    """Numba spells out every field of a record or a named tuple."""
    text = re.sub(r"Literal\[(\w+)\]\([^()]*\)", r"\1", text)
    text = re.sub(r"Record\([^()]*\)", "record", text)
    text = re.sub(r"array\((\w+), (\d)d, \w\)", r"\2-d array of \1", text)
    for _ in range(4):  # As deep as the tuples are nested.
        text = re.sub(r"\b([A-Z]\w*)\([^()]*\)", r"\1", text)
    return text


class _Failing(threading.local):
    place: str | None = None  # The innermost line of the user's that an exception has passed.


_failing = _Failing()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p)  # type: ignore[untyped-decorator]
def _note_place(text: bytes) -> None:
    _failing.place = _failing.place or text.decode()


_NOTE_PLACE = "symsweep_note_place"
binding.add_symbol(_NOTE_PLACE, ctypes.cast(_note_place, ctypes.c_void_p).value)


def add_place(error: BaseException) -> None:
    """Give an exception from compiled code the user's line that it came through, if any."""
    if _failing.place:
        error.add_note(f"In {_failing.place}")
        _failing.place = None


class _NotingPlaces(lowering.Lower):  # type: ignore[misc]
    """Compiled code leaves no traceback. So wherever it gives up, it first notes its line."""

    def lower_inst(self, inst: Any) -> None:
        first, known = self.builder.block, len(self.function.blocks)
        super().lower_inst(inst)
        for block in [first, *self.function.blocks[known:]]:
            if isinstance(block.terminator, llvm.Ret) and not isinstance(inst, ir.Return):
                kind = llvm.FunctionType(llvm.VoidType(), [cgutils.voidptr_t])
                note = cgutils.get_or_insert_function(self.module, kind, _NOTE_PLACE)
                where = place(inst.loc.filename, inst.loc.line, self.func_ir.func_id.code.co_name)
                builder = llvm.IRBuilder(block)
                builder.position_before(block.terminator)
                builder.call(note, [self.context.insert_const_string(self.module, where)])


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "lowering_that_notes_places"
    lowering_class = _NotingPlaces


class Explaining:
    """Mix it into a compiler, for a user's kernel."""

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()  # type: ignore[misc]
        pipeline.passes = [
            (_Lowering if each is typed_passes.NativeLowering else each, about)
            for each, about in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        with explaining(function):
            return super().compile_extra(function)  # type: ignore[misc]
