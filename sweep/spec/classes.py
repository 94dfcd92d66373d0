"""A class in a sweep's dictionary becomes the `use` that names it."""

from pathlib import Path
from typing import Any

import engine
from sweep.errors import InputError
from sweep.methods.script.likeness import difference
from sweep.methods.script.statements import globals_of
from sweep.methods.script.writing import import_path, module_with
from sweep.methods.source import Source
from sweep.spec.document import at
from sweep.spec.files import Files


def with_classes_named(document: dict[str, Any], files: Files) -> dict[str, Any]:
    """The same sweep with a text for each `use`. The `files` gain the plug-ins that this takes."""
    if not isinstance(document.get("algorithms"), dict):
        return document
    tables = dict(document["algorithms"])
    for entry, table in tables.items():
        if isinstance(table, dict) and isinstance(table.get("use"), type):
            with at(f"[algorithms.{entry}]"):
                tables[entry] = table | {"use": use_of(table["use"], files)}
    return document | {"algorithms": tables}


def use_of(made: type, files: Files) -> str:
    """Refuses a class unless a worker would get just what this process has."""
    name = made.__name__
    for use, algorithm in engine.ALGORITHMS.items():
        if made is algorithm:
            return use
    if made.__module__ == "__main__":
        script = globals_of(made).get("__file__")
        folder = Path(script).absolute().parent if script else Path.cwd()
        use = f"{files.add_plug_in(folder, name, module_with(made, folder))}:{name}"
    elif path := import_path(made):
        use = ":".join(path)
    else:
        raise InputError(
            f"{made.__qualname__} cannot be imported from {made.__module__}. Define it at the top "
            "level. If you have reloaded the module, import the class again."
        )
    source = files.source(use, {})
    if source.files and (changed := difference(made, _loaded(source))):
        raise InputError(
            f"{changed} is not what its source gives now. It was changed after its definition, or "
            "something that the definition uses was. Put the change in the source, and run its "
            "cell again or reload its module. In a script, give each value a name of its own."
        )
    return use


def _loaded(source: Source) -> Any:
    try:
        return source.afresh().load()
    except InputError as error:
        if not source.plug_in:
            raise
        raise InputError(
            f"{error} That file holds the class and the top-level names that it uses, and nothing "
            "else of your script. Move code that needs more into a module of your own."
        ) from error
