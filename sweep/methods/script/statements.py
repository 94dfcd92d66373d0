"""The statements that made a function or a class, in a file or in a notebook's cells.

`inspect.getsource` will not do. It finds no class in a notebook, takes the first of two namesakes,
and believes a file that has been edited since it ran.
"""

import __future__

import ast
import dis
import functools
import inspect
import linecache
import re
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from sweep.methods.script.places import comment

LATE_ANNOTATIONS = __future__.annotations.compiler_flag
READS_AT_ONCE = "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"  # In a statement, and not in a later call.
_OF_EVERY_MODULE = {"__name__", "__file__", "__doc__", "__annotations__", "__builtins__"}


class Statement(NamedTuple):
    file: str
    source: str  # All of the file or the cell.
    node: ast.ClassDef | ast.FunctionDef | ast.Lambda

    def copied(self, name: str) -> str:
        """Its text for the top level of a module, below a comment on where it stands."""
        first, last = _first_line(self.node), self.node.end_lineno or 0
        number = _cell_number(self.file)
        head = comment(f"cell {number}" if number else PurePath(self.file).name, first, last)
        if isinstance(self.node, ast.Lambda):
            return f"{head}\n{name} = ({ast.get_source_segment(self.source, self.node)})"
        text = "\n".join(self.source.split("\n")[first - 1 : last])
        with suppress(SyntaxError):
            if ast.dump(ast.parse(textwrap.dedent(text)).body[0]) == ast.dump(self.node):
                return f"{head}\n{textwrap.dedent(text)}"
        # Moving it to the left would change a text of several lines.
        return f"if True:\n{head}\n{text}" if self.node.col_offset else f"{head}\n{text}"


def statement_of(code: CodeType) -> Statement | None:
    """A function's. None if there is no source, or if that no longer compiles to this code."""
    for _ in ("as it was last read", "as it is now"):
        source = "".join(linecache.getlines(code.co_filename))
        if code in _compiled(source, code.co_flags & LATE_ANNOTATIONS):
            nodes = [node for node in ast.walk(_parsed(source)) if _has_made(node, code)]
            found: Any = nodes and nodes[-1]  # The innermost.
            return Statement(code.co_filename, source, found) if found else None
        linecache.checkcache(code.co_filename)
    return None


def class_statements(made: type) -> list[Statement]:
    """Those that may have made a class, the latest first. Only its methods know their place."""
    files = [*filter(_cell_number, list(linecache.cache)), globals_of(made).get("__file__", "")]
    files = sorted(files, key=_cell_number, reverse=True)
    if methods := methods_of(made):
        if not (method := statement_of(methods[0].__code__)):
            return []
        files = [method.file]
    found = []
    for file in files:
        source = "".join(linecache.getlines(file))
        nodes = [node for node in ast.walk(_parsed(source)) if isinstance(node, ast.ClassDef)]
        for node in sorted(nodes, key=_first_line, reverse=True):
            if node.name == made.__name__:
                found.append(Statement(file, source, node))
    return found


def methods_of(made: type) -> list[FunctionType]:
    """Those that stand in its statement, which a dataclass's `__init__` does not."""
    members = (unwrapped(each) for key, each in vars(made).items() if key != "__annotate_func__")
    functions = [each for each in members if isinstance(each, FunctionType)]
    return [f for f in functions if f.__code__.co_qualname.startswith(f"{made.__qualname__}.")]


def unwrapped(value: Any) -> Any:
    """The function under decorators such as `engine.kernel`. Any other value is itself."""
    is_wrapper = inspect.getattr_static(value, "__wrapped__", None) is not None
    return unwrapped(value.__wrapped__) if is_wrapper and not isinstance(value, type) else value


def globals_of(made: type | FunctionType) -> dict[str, Any]:
    functions = methods_of(made) if isinstance(made, type) else [made]
    return functions[0].__globals__ if functions else vars(sys.modules[made.__module__])


def names_in(code: CodeType, *operations: str) -> list[str]:
    """The names that these operations are given, also in the functions within the code."""
    steps = (step for each in _within(code) for step in dis.get_instructions(each))
    return sorted({step.argval for step in steps if step.opname in operations})


def globals_read(code: CodeType) -> list[str]:
    names = names_in(code, "LOAD_GLOBAL", *READS_AT_ONCE)
    return [name for name in names if name not in _OF_EVERY_MODULE]


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


@functools.lru_cache(1000)
def _parsed(source: str) -> ast.Module:
    with suppress(SyntaxError, ValueError):
        return ast.parse(source)
    return ast.Module([], [])


@functools.lru_cache(100)
def _compiled(source: str, flags: int) -> set[CodeType]:
    """Python compiles a file as a whole, and IPython each statement alone. The code differs."""
    whole = _parsed(source)
    codes: set[CodeType] = set()
    for module in [whole, *(ast.Module([each], []) for each in whole.body)]:
        with suppress(SyntaxError):
            codes.update(_within(compile(module, "", "exec", flags, dont_inherit=True)))
    return codes


def _has_made(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return (node.name, _first_line(node)) == (code.co_name, code.co_firstlineno)
    if isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
        parts = (each for each in ast.walk(node.body) if isinstance(each, ast.expr))
        spans = {(p.lineno, p.end_lineno, p.col_offset, p.end_col_offset) for p in parts}
        return node.lineno == code.co_firstlineno and not spans.isdisjoint(code.co_positions())
    return False


def _first_line(node: ast.ClassDef | ast.FunctionDef | ast.Lambda) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])


def _cell_number(file: str) -> int:
    """The count beside the cell that IPython keeps under this name. 0 for any other file."""
    shell = sys.modules["IPython"].get_ipython() if sys.modules.get("IPython") else None
    found = re.search(r"In\[(\d+)\]", str(shell and shell.compile.format_code_name(file)))
    return int(found[1]) if found else 0
