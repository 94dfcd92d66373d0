"""Whether a class that was loaded from files is the class that the user has in memory.

Source does not show what has happened since it ran: a patch, or a default whose name has got
another value. So the two are compared, with all that their code refers to.
"""

import ast
import copyreg
import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from sweep.methods.script.statements import globals_read, names_in, statement_of, unwrapped

# What Python notes in a class: where it stands, and what it has cached there.
_NOTES = {
    "__module__", "__doc__", "__firstlineno__", "__dict__", "__weakref__", "__slotnames__",
    "__annotations__", "__annotations_cache__", "__annotate_func__", "_abc_impl",
}  # fmt: skip
_ABSENT = object()


def reduced(value: Any) -> tuple[Any, ...]:
    """How `pickle` would make a value: a function, its arguments, and what is then put in."""
    reduce: Any = copyreg.dispatch_table.get(type(value))
    recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(recipe, str):
        raise TypeError("it is known only by its name")
    return tuple(list(part) if isinstance(part, Iterator) else part for part in recipe)


def difference(held: type, loaded: type) -> str | None:
    """The name of something that is not the same in both, such as "Mine.depth"."""
    pairs: dict[tuple[int, int], object] = {}  # It keeps them alive, and so their ids apart.
    twins: dict[int, int] = {}
    waiting: list[tuple[str, Any, Any]] = [(held.__name__, held, loaded)]
    for name, ours, theirs in waiting:
        if ours is theirs or (id(ours), id(theirs)) in pairs:
            continue
        pairs[id(ours), id(theirs)] = ours, theirs
        can_change = isinstance(ours, list | dict | set | np.ndarray)
        is_split = can_change and twins.setdefault(id(ours), id(theirs)) != id(theirs)
        if _are_one_place(ours, theirs):
            continue
        if is_split or not _look_alike(ours, theirs):
            return name
        first, second = _members(name, ours), _members(name, theirs)
        for key in first | second:
            waiting.append((key[0], first.get(key, _ABSENT), second.get(key, _ABSENT)))
    return None


def _are_one_place(ours: Any, theirs: Any) -> bool:
    """A plug-in's `__file__` has its links followed, and a script's has not."""
    if not (isinstance(ours, Path | str) and type(ours) is type(theirs) and ours != theirs):
        return False
    return os.path.isabs(ours) and os.path.realpath(ours) == os.fspath(theirs)


def _look_alike(ours: Any, theirs: Any) -> bool:
    """Leaving aside their members."""
    if ours is _ABSENT or theirs is _ABSENT or type(ours).__name__ != type(theirs).__name__:
        return False
    if isinstance(ours, FunctionType):
        return _say_the_same(ours.__code__, theirs.__code__)
    if isinstance(ours, type | ModuleType):
        return bool(ours.__name__ == theirs.__name__)
    return type(ours) not in (bool, int, float, str, bytes) or repr(ours) == repr(theirs)


def _say_the_same(ours: CodeType, theirs: CodeType) -> bool:
    if ours == theirs:
        return True
    first, second = statement_of(ours), statement_of(theirs)
    return bool(first and second and ast.dump(first.node) == ast.dump(second.node))


def _members(name: str, value: Any) -> dict[tuple[str, int], Any]:
    """What a value is made of. Each has a name for messages, and a number if it shares that."""
    named: dict[str, Any] = {}
    if isinstance(value, type):
        members = {key: each for key, each in vars(value).items() if key not in _NOTES}
        for key, field in members.pop("__dataclass_fields__", {}).items():
            members[key] = members.get(key), field
        named = {f"{value.__name__}.{key}": each for key, each in members.items()}
        named |= {base.__name__: base for base in value.__bases__}
    elif isinstance(value, FunctionType):
        code = value.__code__
        used = globals_read(code)
        attributes = names_in(code, "LOAD_ATTR", "LOAD_METHOD")
        named = dict(_reached(value.__globals__, used, attributes))
    return {(key, -1): each for key, each in named.items()} | {
        (name, number): each for number, each in enumerate(_contents(value))
    }


def _reached(
    space: dict[str, Any], names: list[str], attributes: list[str], above: tuple[str, ...] = ()
) -> Iterator[tuple[str, Any]]:
    """The values of these names, and these attributes of the modules among them."""
    for name in filter(space.__contains__, names):
        yield ".".join([*above, name]), space[name]
        if isinstance(space[name], ModuleType) and name not in above:
            yield from _reached(vars(space[name]), attributes, attributes, (*above, name))


def _contents(value: Any) -> list[Any]:
    if isinstance(value, type):
        return [type(value), inspect.get_annotations(value)]
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__defaults__, value.__kwdefaults__, vars(value), *cells]
    if type(value) in (list, tuple, set, frozenset):
        return list(value) if isinstance(value, list | tuple) else sorted(value, key=repr)
    if type(value) in (dict, MappingProxyType):
        return [*value, *value.values()]
    if isinstance(value, property):
        return [value.fget, value.fset, value.fdel]
    if type(value) in (bool, int, float, str, bytes) or isinstance(value, ModuleType):
        return []
    is_a_librarys = type(value).__module__.startswith(
        ("builtins", "engine.", "functools", "numba.")
    )
    if is_a_librarys and unwrapped(value) is not value:  # The rest of it is what it has cached.
        return [value.__wrapped__, getattr(value, "targetoptions", None)]
    try:
        return list(reduced(value))
    except Exception:  # It cannot be looked into, as a lock cannot.
        return [type(value)]
