"""Digests of the engine's source: of all of it, and of what given modules can reach."""

import functools
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# Read once, while the engine is imported, so that a later edit cannot pass for the code that runs.
_SOURCES = {
    ".".join(path.relative_to(_ROOT).with_suffix("").parts).removesuffix(".__init__"): (
        path.read_text("utf-8")
    )
    for path in (_ROOT / "engine").rglob("[!.]*.py")
}
# Parsing the modules would add a tenth of a second to every start.
_PLAIN_IMPORT = re.compile(r"^ *from (engine[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"^ *(from \.|import .*\bengine\b)", re.MULTILINE)


def _digest(modules: Iterable[str]) -> str:
    text = "".join(f"{module}\0{_SOURCES[module]}\0" for module in sorted(modules))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


SOURCE_DIGEST = _digest(_SOURCES)


@functools.cache
def imported_by(module: str) -> set[str]:
    """The engine's modules that this one imports. An unusual import counts as one of them all."""
    if _OTHER_IMPORT.search(_SOURCES[module]):
        return set(_SOURCES)
    found = set()
    for origin, names in _PLAIN_IMPORT.findall(_SOURCES[module]):
        for name in re.findall(r"(\w+|\*)(?: as \w+)?", names):
            found.add(f"{origin}.{name}" if f"{origin}.{name}" in _SOURCES else origin)
    return found


def reach_digest(modules: set[str]) -> str | None:
    """Identify these modules and all that they import, or None unless they are the engine's."""
    reached: set[str] = set()
    while modules:
        if not modules <= _SOURCES.keys():
            return None
        reached |= modules
        modules = set().union(*map(imported_by, modules)) - reached
    return _digest(reached)
