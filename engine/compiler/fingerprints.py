"""What identifies a user's kernel: its code, and every value that compiling builds into it.

No file is read. So this holds for a notebook too, and for a constant that was worked out.
"""

import dis
import functools
import hashlib
import re
from contextlib import suppress
from enum import Enum
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.sources import SOURCE_DIGEST

# What these hold changes only with their releases.
_LIBRARIES = {"builtins", "cmath", "engine", "math", "numba", "numpy", "operator", "_operator"}
_PLAIN = type(None), bool, int, float, complex, str, bytes, np.dtype, np.ufunc


class Fingerprint(NamedTuple):
    digest: str
    is_lasting: bool  # Otherwise it rests on an object that only this process can tell apart.


def is_the_engines(definition: Any) -> bool:
    return str(definition.__module__).startswith("engine.")


def is_kernel(value: object) -> bool:
    return is_the_engines(type(value)) and hasattr(type(value), "for_kernels")


def fingerprint(*values: object) -> Fingerprint:
    """Of kernels, and of the classes of their arguments."""
    walk = _Walk()
    facts = walk.facts(values, ()), walk.seen and (SOURCE_DIGEST, np.__version__)
    return Fingerprint(hashlib.sha256(repr(facts).encode()).hexdigest()[:16], walk.is_lasting)


@functools.cache
def _names_in(code: CodeType, operation: str) -> tuple[str, ...]:
    """Those that this kind of instruction asks for, also in the functions that the code defines."""
    names = [each.argval for each in dis.get_instructions(code) if re.match(operation, each.opname)]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names_in(constant, operation)
    return tuple(dict.fromkeys(names))


def _is_of_a_library(name: object) -> bool:
    return str(name).partition(".")[0] in _LIBRARIES


class _Walk:
    """Follows a kernel to all that it names."""

    def __init__(self) -> None:
        self.is_lasting = True
        self.seen: dict[object, int] = {}  # The user's functions and modules, numbered.

    def facts(self, value: Any, names: tuple[str, ...]) -> object:
        """`names` are the attributes that the code in hand may ask of a module."""
        if isinstance(value, Enum):
            return self.facts((type(value), value.name), names)
        if isinstance(value, np.ndarray | np.generic):
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, tuple):
            return self.facts(type(value), names), [self.facts(each, names) for each in value]
        if isinstance(value, CodeType):
            return self._of_code(value)
        if isinstance(value, ModuleType):
            return self._of_module(value, names)
        if hasattr(value, "__qualname__") and _is_of_a_library(value.__module__):
            return value.__module__, value.__qualname__
        if is_kernel(value):
            return self._of_function(value.__wrapped__)
        if isinstance(value, type) and issubclass(value, Enum):
            members = tuple((name, each.value) for name, each in value.__members__.items())
            return value.__module__, value.__qualname__, self.facts(members, names)
        if isinstance(value, type) and hasattr(value, "_field_defaults"):
            fields = value._fields, *value._field_defaults.items()  # type: ignore[attr-defined]
            return value.__module__, value.__qualname__, self.facts(fields, names)
        self.is_lasting = False
        _unknown[id(value)] = value
        return id(value)

    def _of_function(self, function: FunctionType) -> object:
        if function in self.seen:
            return self.seen[function]
        self.seen[function] = len(self.seen)
        code = function.__code__
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It is not set yet, which compiling will say.
                cells.append(cell.cell_contents)
        known = function.__globals__
        named = [(name, known[name]) for name in _names_in(code, "LOAD_GLOBAL") if name in known]
        built_in = code, function.__defaults__, *cells, *named
        return self.facts(built_in, _names_in(code, "LOAD_(ATTR|METHOD)"))

    def _of_module(self, module: ModuleType, names: tuple[str, ...]) -> object:
        if _is_of_a_library(module.__name__) or (module, names) in self.seen:
            return module.__name__
        self.seen[module, names] = len(self.seen)
        members = vars(module)
        return self.facts(tuple((name, members[name]) for name in names if name in members), names)

    def _of_code(self, code: CodeType) -> object:
        """With its lines, since the compiled code names them when it fails."""
        place = PurePath(code.co_filename).name, code.co_firstlineno, code.co_linetable
        names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount
        return place, names, code.co_code, code.co_exceptiontable, self.facts(code.co_consts, ())


_unknown: dict[int, object] = {}  # They are kept alive, so that no other object takes their ids.
