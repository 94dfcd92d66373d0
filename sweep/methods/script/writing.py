"""Writing a module with a class of `__main__`, and with all that the class needs.

Functions and classes are copied as source. Every other value is written as it is now, whatever
code has made it. So no other line of the script ever runs again.
"""

import __future__

import ast
import copy
import functools
import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from sweep.errors import InputError
from sweep.methods.script import statements
from sweep.methods.script.likeness import difference, reduced

_MOST_NUMBERS = 50_000  # In an array. Their text about fills a plug-in's file.


class NoSource(InputError):
    """Python has kept no text of a definition."""


def import_path(value: Any) -> tuple[str, str] | None:
    """The module and the name that give a value. The outermost package is the public way."""
    if isinstance(value, ModuleType):
        home, _, name = value.__name__.rpartition(".")
    else:
        home, name = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
    parts = home.split(".")
    for module in (".".join(parts[: count + 1]) for count in range(len(parts))):
        if module != "__main__" and getattr(sys.modules.get(module), name, import_path) is value:
            return module, name
    return None


def module_with(made: type, folder: Path) -> str:
    """The text of the module, for a file in the script's `folder`."""
    module = _Module(statements.globals_of(made), folder)
    module.bind(made.__name__, made)
    return module.text()


class _Module:
    def __init__(self, script: dict[str, Any], folder: Path) -> None:
        self._script = script
        self._folder = folder
        self._values: dict[str, Any] = {}
        self._imports: set[str] = set()
        self._texts: dict[str, str] = {}  # Each after all that it refers to, but for circles.

    def text(self) -> str:
        ordered: dict[str, str] = {}
        waiting = dict(self._texts)

        def place(name: str) -> None:
            if text := waiting.pop(name, None):
                for needed in statements.names_in(_compiled(text), *statements.READS_AT_ONCE):
                    place(needed)
                ordered[name] = text

        for name in self._texts:
            place(name)
        is_late = self._script.get("annotations") is __future__.annotations
        imports = ["from __future__ import annotations"] * is_late + sorted(self._imports)
        return "\n\n\n".join(filter(None, ["\n".join(imports), *ordered.values()])) + "\n"

    def bind(self, name: str, value: Any) -> None:
        """Give the module a global."""
        if name in self._values:
            if self._values[name] is value:
                return
            raise InputError(
                f"it needs two different things named {name}. Run the cells that use the older "
                "one again, or rename one."
            )
        self._values[name] = value
        made = statements.unwrapped(value)
        if isinstance(value, ModuleType) and "." not in value.__name__ != "__main__":
            self._imports.add(f"import {_under(value.__name__, name)}")
        elif path := import_path(value):
            self._imports.add(f"from {path[0]} import {_under(path[1], name)}")
        elif _is_the_scripts(made) and made.__name__ in (name, "<lambda>"):
            self._define(name, made)
        else:
            try:
                self._texts[name] = f"{name} = {self._expression(value, name)}"
            except InputError:
                raise
            except Exception as error:
                raise InputError(
                    f"{name} cannot be written to a file ({error}). Make it inside the method "
                    "that uses it, or in a module of your own."
                ) from error

    def _define(self, name: str, made: Any) -> None:
        for function in statements.methods_of(made) if isinstance(made, type) else [made]:
            if free := sorted(set(function.__code__.co_freevars) - {"__class__"}):
                raise InputError(
                    f"{function.__qualname__} is a closure: it takes {free[0]} from the function "
                    f"around it. Define both at the top level, or make {free[0]} a setting."
                )
        text = _copied(name, made)
        code, space = _compiled(text), statements.globals_of(made)
        nodes = list(ast.walk(ast.parse(text)))
        used = statements.globals_read(code)
        for node in nodes:
            if isinstance(node, ast.AnnAssign) and isinstance(node.annotation, ast.Constant):
                used += re.findall(r"\w+", str(node.annotation.value))  # A type in quotes.
        if "globals" in used or "__main__" in statements.names_in(code, "IMPORT_NAME"):
            raise InputError(f"{name} uses globals() or __main__. Name what it needs directly.")
        needed = {each: space[each] for each in used if each in space}
        for each in needed.items():
            self.bind(*each)
        for node in nodes:
            self._import_if_submodule(node, needed)
        self._texts[name] = text

    def _import_if_submodule(self, node: ast.AST, space: dict[str, Any]) -> Any:
        """`import a` need not give `a.b`. Returns the module that the node stands for."""
        if isinstance(node, ast.Name):
            return space.get(node.id)
        if isinstance(node, ast.Attribute):
            package = self._import_if_submodule(node.value, space)
            found = getattr(package, node.attr, None) if isinstance(package, ModuleType) else None
            if isinstance(found, ModuleType):
                if found.__name__ == f"{package.__name__}.{node.attr}":
                    self._imports.add(f"import {found.__name__} as _submodule")
                return found
        return None

    def _name_for(self, value: Any) -> str:
        """Bind a module, a class or a function that a value holds."""
        made = statements.unwrapped(value)
        name: str = made.__name__
        if name == "<lambda>" or not _is_the_scripts(made):
            name = "_" + name.rpartition(".")[2].strip("<>_")
            while self._values.get(name, self._script.get(name, value)) is not value:
                name += "_"
        self.bind(name, value)
        return name

    def _expression(self, value: Any, target: str = "") -> str:
        """Python that gives the value. `target` is the name that it is for."""
        kind, write = type(value), self._expression
        if isinstance(value, Path | str) and (inside := self._in_the_folder(value)) is not None:
            path = f"{write(Path)}(__file__).parent" + (f" / {inside!r}" if inside else "")
            return f"str({path})" if kind is str else path
        if value is None or kind in (bool, int, str, bytes):
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"{write(float)}('{value}')"
        if kind is tuple:
            return f"({', '.join(map(write, value))}{',' * (len(value) == 1)})"
        if isinstance(value, ModuleType) and value.__name__ == "__main__":
            raise TypeError("it is the script itself")
        is_named = isinstance(value, ModuleType) or import_path(value)
        if (is_named and not target) or _is_the_scripts(statements.unwrapped(value)):
            return self._name_for(value)
        for name in self._texts:  # Two names for one list stay so.
            if self._values[name] is value:
                return name
        if kind is list:
            return f"[{', '.join(map(write, value))}]"
        if kind is dict:
            return f"{{{', '.join(f'{write(key)}: {write(each)}' for key, each in value.items())}}}"
        if kind in (set, frozenset):
            return f"{write(kind)}([{', '.join(sorted(map(write, value)))}])"
        if isinstance(value, np.ndarray) and value.size > _MOST_NUMBERS:
            raise TypeError(f"an array has over {_MOST_NUMBERS:,} numbers")
        if kind is np.ndarray and value.dtype.char in "?ilfd" and value.flags.carray and value.size:
            return f"{write(np.array)}({write(value.tolist())}, {value.dtype.name!r})"
        if isinstance(value, Path):
            return f"{write(Path)}({str(value)!r})"
        if isinstance(value, type | FunctionType):
            raise TypeError(f"{value.__qualname__} is not at the top level of a module")
        maker, arguments, *rest = reduced(value)
        if all(each is None for each in rest):
            return f"{write(maker)}({', '.join(map(write, arguments))})"
        rebuild = copy._reconstruct  # type: ignore[attr-defined]
        return f"{write(rebuild)}{write((None, None, maker, arguments, *rest))}"

    def _in_the_folder(self, value: Path | str) -> str | None:
        """The rest of a path that leads into the script's folder. Such a file can travel."""
        path = Path(value)
        for folder in self._folder, self._folder.resolve():
            if folder.name and str(path) == os.fspath(value) and path.is_relative_to(folder):
                return "/".join(path.relative_to(folder).parts)
        return None


def _copied(name: str, made: Any) -> str:
    if isinstance(made, type):
        found = statements.class_statements(made)
    else:
        found = list(filter(None, [statements.statement_of(made.__code__)]))
    if not found:
        raise NoSource(
            f"Python has no source for {name}, or its file has been edited since it ran. Define it "
            "by `class` or `def` in a script or a plain notebook cell, and run that again."
        )
    texts = [each.copied(name) for each in found]
    return next(filter(functools.partial(_makes, made), texts), texts[0]) if texts[1:] else texts[0]


def _makes(made: type, text: str) -> bool:
    """Tell apart the statements of one name, as of a cell that was edited."""
    space = dict(statements.globals_of(made))
    is_late = space.get("annotations") is __future__.annotations
    with suppress(Exception):
        exec(_compiled(text, is_late * statements.LATE_ANNOTATIONS), space)
        return difference(made, space[made.__name__]) is None
    return False


def _is_the_scripts(value: Any) -> bool:
    return isinstance(value, type | FunctionType) and value.__module__ == "__main__"


def _compiled(text: str, flags: int = 0) -> Any:
    return compile(text, "<copy>", "exec", flags, dont_inherit=True)


def _under(name: str, alias: str) -> str:
    return name if name == alias else f"{name} as {alias}"
