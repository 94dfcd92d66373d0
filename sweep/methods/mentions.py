"""The modules and files that a module's text refers to, whether or not that line ever runs."""

import ast
from functools import cached_property
from pathlib import PurePath

_IMPORTS_BY_TEXT = {"import_module", "__import__"}
_FINDS_FILES = {"__file__", "resources", "get_data"}  # As in importlib.resources and pkgutil.
_WRITES_A_PATH = {"write_text", "write_bytes", "touch"}
_WRITING_MODES = {"w", "a", "x"}


def top_level(module: str) -> str:
    return module.partition(".")[0]


class Mentions:
    """Reads a module without running it."""

    def __init__(self, code: bytes) -> None:
        try:
            self._nodes = list(ast.walk(ast.parse(code)))
        except (SyntaxError, ValueError):
            self._nodes = []  # Importing the module will say what is wrong with it.
        self.imports: set[str] = set()  # The top-level names of its absolute imports.
        self._names: set[str] = set()
        self._texts: set[str] = set()
        self._values: dict[str, ast.expr] = {}  # What is assigned to each variable.
        for node in self._nodes:
            match node:
                case ast.Import(names=aliases):
                    self.imports |= {top_level(alias.name) for alias in aliases}
                case ast.ImportFrom(module=str(module), level=0):
                    self.imports.add(top_level(module))
                case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                    self._names.add(name.rpartition(".")[2])
                case ast.Constant(value=str(text)):
                    self._texts.add(text)
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    is_reused = name in self._values  # It may then stand for any file.
                    self._values[name] = ast.Constant(None) if is_reused else value

    @property
    def modules(self) -> set[str]:
        """The imports, and each text that may be one for `importlib.import_module`."""
        texts = self._texts if self._names & _IMPORTS_BY_TEXT else ()
        return self.imports | set(filter(str.isidentifier, map(top_level, texts)))

    @property
    def paths(self) -> set[str]:
        """The texts that may be parts of paths, if the module looks for files beside itself."""
        return self._texts if self._names & _FINDS_FILES else set()

    @cached_property
    def outputs(self) -> set[str]:
        """The names of the files that it plainly writes. They change with every sweep."""
        written = filter(None, map(_written_path, self._nodes))
        return {PurePath(self._last_text(path)).name for path in written}

    def _last_text(self, path: ast.expr) -> str:
        if isinstance(path, ast.Name):
            path = self._values.get(path.id, path)
        texts = [
            (node.lineno, node.col_offset, node.value)
            for node in ast.walk(path)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        return max(texts)[-1] if texts else ""


def _written_path(node: ast.AST) -> ast.expr | None:
    """The path in a call such as `open(path, "w")`, `path.open("a")` or `path.write_text(...)`."""
    match node:
        case ast.Call(ast.Attribute(path, method)) if method in _WRITES_A_PATH:
            return path
        case ast.Call(ast.Attribute(path, "open"), [ast.Constant(str(mode)), *_]):
            return path if mode[:1] in _WRITING_MODES else None
        case ast.Call(ast.Name("open"), [path, ast.Constant(str(mode)), *_]):
            return path if mode[:1] in _WRITING_MODES else None
    return None
