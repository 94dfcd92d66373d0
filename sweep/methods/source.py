"""Finding the class that an entry's `use` names."""

import ast
import dataclasses
import hashlib
import importlib
import importlib.util
import inspect
import linecache
import sys
import traceback
import types
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import psutil

import engine
from sweep.errors import InputError
from sweep.methods.packages import install_command

_NOT_OUTSIDE = {*sys.stdlib_module_names, "engine", "sweep"}

_imported: dict[str, str | None] = {}  # Each package's digest when this process imported it.


@dataclass(frozen=True)
class Source:
    """All that a worker needs to get hold of an algorithm, with no disk in common."""

    use: str
    code: bytes | None = None  # The content of a plug-in file.

    @property
    def built_in(self) -> bool:
        return self.use in engine.ALGORITHMS

    @property
    def origin(self) -> str:
        """The plug-in's file or module."""
        return self.use.rpartition(":")[0]

    def load(self) -> Any:
        if self.built_in:
            return engine.ALGORITHMS[self.use]
        if self.code is None:
            self._forget_if_edited()
        module = self._module()
        name = self.use.rpartition(":")[2]
        found = getattr(module, name, None)
        if found is None:
            members = vars(module).items()
            classes = [key for key, v in members if hasattr(v, "search") or hasattr(v, "fit")]
            hint = engine.suggestion(name, classes) if classes else ""
            raise InputError(f"{self.origin} has no class {name!r}. {hint}".strip())
        return found

    def outside_imports(self) -> list[str]:
        """The packages that the module is part of, or that a plug-in file imports."""
        if self.code is None:
            return [self.origin.partition(".")[0]]
        modules = set()
        for node in ast.walk(ast.parse(self._text())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                modules.add(node.module)
        return sorted({module.partition(".")[0] for module in modules} - _NOT_OUTSIDE)

    def digest(self) -> str | None:
        """Of a plug-in's text. A built-in algorithm has a revision instead."""
        if self.built_in:
            return None
        text = self._text() if self.code is not None else self._package_text()
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _forget_if_edited(self) -> None:
        """Have a package imported anew if it was edited since, as it may be beside a notebook."""
        package = self.origin.partition(".")[0]
        was_imported = package in sys.modules
        digest = self.digest()
        if package in _imported:
            is_stale = _imported[package] != digest
        else:  # The user may have imported it, at any time since this process began.
            edited = max(file.stat().st_mtime for file in self._package_files())
            is_stale = was_imported and edited > psutil.Process().create_time()
        _imported[package] = digest
        if is_stale and package not in ("engine", "sweep"):
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                del sys.modules[name]
            importlib.invalidate_caches()

    def _package_text(self) -> str:
        return "\0".join(file.read_text("latin-1") for file in self._package_files())

    def _package_files(self) -> list[Path]:
        """All of an installed package, since the class may be put together from several modules."""
        top = sys.modules[self._module().__name__.partition(".")[0]]
        files = [
            file for folder in getattr(top, "__path__", ()) for file in Path(folder).rglob("*.py")
        ]
        return sorted(files) or [Path(inspect.getfile(top))]

    def _text(self) -> str:
        return importlib.util.decode_source(self.code or b"")

    def _module(self) -> types.ModuleType:
        if self.origin == "__main__":
            raise InputError(
                "workers cannot import a class from your script or notebook. "
                'Put it in a file, and say use = "file.py:Class".'
            )
        try:
            return importlib.import_module(self.origin) if self.code is None else self._execute()
        except Exception as error:
            message = f"{self.origin} cannot be loaded: {self.describe(error)}"
            if isinstance(error, ModuleNotFoundError):
                if command := install_command(error.name or ""):
                    message = f"{error.name} is not installed. On every node, run: {command}"
                    raise InputError(message) from error
                message += ". Only one file travels to the workers: install all that it imports"
            raise InputError(message + ".") from error

    def _execute(self) -> types.ModuleType:
        name, text = f"symsweep_plugin_{self.digest()}", self._text()
        if name not in sys.modules:
            file = PurePath(self.origin).name
            linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
            module = sys.modules[name] = types.ModuleType(name)
            try:
                exec(compile(text, file, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]

    def describe(self, error: BaseException) -> str:
        """An exception with the last line of the user's own code that led to it."""
        text = f"{type(error).__name__}: {error}"[:2000].removesuffix(": ")
        own = [
            f" ({PurePath(frame.f_code.co_filename).name}, line {line}, in {frame.f_code.co_name})"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").startswith("symsweep_plugin_")
            or frame.f_globals.get("__name__", "?").partition(".")[0]
            == self.origin.partition(".")[0]
        ]
        return text + (own[-1] if own else "")


def check_frozen_dataclass(found: object) -> None:
    parameters = vars(found).get("__dataclass_params__") if isinstance(found, type) else None
    if not (parameters and parameters.frozen):
        name = getattr(found, "__name__", repr(found))
        raise InputError(
            f"{name} must be a class under @dataclass(frozen=True), or a scikit-learn regressor."
        )


def with_shared_settings(found: object) -> type[engine.Algorithm]:
    check_frozen_dataclass(found)
    assert isinstance(found, type)
    name = found.__name__
    if getattr(found, "search", engine.Algorithm.search) is engine.Algorithm.search:
        raise InputError(f"{name} needs a method search(self, rng, evaluator).")
    if issubclass(found, engine.Algorithm):
        return found

    def check_both(self: engine.Algorithm) -> None:
        engine.Algorithm.__post_init__(self)
        getattr(found, "__post_init__", lambda _: None)(self)

    members = {"__module__": found.__module__, "__post_init__": check_both}
    return dataclasses.dataclass(frozen=True)(type(name, (found, engine.Algorithm), members))
