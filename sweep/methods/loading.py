"""From an entry's `use` to its method."""

from typing import Any

from sweep.methods.enclosure import Enclosure
from sweep.methods.engine_method import EngineMethod
from sweep.methods.method import Method
from sweep.methods.outside import rival_named
from sweep.methods.outside.adapter import Adapter, is_adapter
from sweep.methods.outside.regressor import Regressor, is_regressor
from sweep.methods.source import Source


def load_method(source: Source, table: dict[str, Any] | None = None) -> Method:
    """This runs a plug-in's module. A regressor's settings take their types from the `table`."""
    if rival := rival_named(source.use):
        return rival.load(table or {})
    if source.built_in:
        return EngineMethod(source, source.load())
    return Enclosure(source, lambda: _method_of(source, table or {}))


def _method_of(source: Source, table: dict[str, Any]) -> Method:
    found = source.load()
    if not hasattr(found, "search"):
        if is_adapter(found):
            return Adapter(source, found)
        if is_regressor(found):
            return Regressor(source, found, table)
    return EngineMethod(source, found)
