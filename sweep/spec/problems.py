"""The `problems` key."""

import fnmatch
import re
from functools import partial
from pathlib import PurePath
from typing import Any

import engine
from sweep.data.datafile import MAX_BYTES, Table, read_table, workbook
from sweep.data.dataset import Dataset, split
from sweep.data.problem import BuiltIn, Problem
from sweep.errors import InputError
from sweep.spec.document import DataKeys, at, validated
from sweep.spec.files import Files
from sweep.spec.ids import derive_seed

_TEST_SHARE = 0.25
_MAY_HAVE_SHEETS = (*workbook.SIGNATURES, b"\x1f\x8b")  # The last is gzip's signature.


def read_problems(items: list[Any], files: Files, seed: int) -> dict[str, Problem]:
    problems: dict[str, Problem] = {}
    for item in items:
        if isinstance(item, str):
            problems |= {name: BuiltIn(name) for name in _matching(item)}
        elif isinstance(item, dict):
            data = _dataset(validated(DataKeys, item), files, seed)
            if data.name in problems or data.name in engine.BENCHMARKS:
                raise InputError(f'the name {data.name!r} is taken. Add name = "..." to this one.')
            problems[data.name] = data
        else:
            raise InputError(f'{item!r} is neither a name nor {{ file = "...", target = "..." }}.')
    return problems


def _matching(pattern: str) -> list[str]:
    names = fnmatch.filter(engine.BENCHMARKS, pattern.strip().lower())
    if names:
        return names
    if "." in pattern:
        raise InputError(f'write a data file as {{ file = "{pattern}", target = "..." }}.')
    raise InputError(
        f"unknown problem {pattern!r}. {engine.suggestion(pattern, engine.BENCHMARKS)}"
    )


def _dataset(keys: DataKeys, files: Files, seed: int) -> Dataset:
    if keys.test is not None and keys.test_file is not None:
        raise InputError(f"{keys.file} has both test and test_file. Keep one.")
    read = partial(read_table, header=keys.header, sheet=keys.sheet, separator=keys.separator)
    table = read(files.read(keys.file, MAX_BYTES), keys.file, keys.target, keys.inputs)
    test: Table | float = keys.test or _TEST_SHARE
    if keys.test_file is not None:
        content = files.read(keys.test_file, MAX_BYTES)
        if content == files.contents[keys.file]:
            raise InputError(f"test_file repeats {keys.file}. Give other rows, or use test = 0.25.")
        test = read(content, keys.test_file, table.target, table.inputs, min_rows=2)
        _check_alike(table, test, f"{keys.file} and {keys.test_file}")
    contents = [files.contents[file] for file in (keys.file, keys.test_file) if file]
    if keys.sheet is not None and not any(data.startswith(_MAY_HAVE_SHEETS) for data in contents):
        raise InputError(f"{keys.file} is no workbook, so it has no sheets. Remove `sheet`.")
    name = keys.name or PurePath(re.sub(r"(?i)\.gz$", "", keys.file)).stem
    with at(keys.file):
        return split(name, table, test, derive_seed(seed, "split", name))


def _check_alike(table: Table, test: Table, both: str) -> None:
    """Refuse a test file whose columns may mean something else than those of the training file."""
    if unlike := set(table.dates) ^ set(test.dates):
        raise InputError(
            f"{min(unlike)!r} holds dates in only one of {both}. Write it alike in both."
        )
    if table.preamble and test.preamble and table.preamble.split() != test.preamble.split():
        raise InputError(
            f"{both} have different lines above their rows, which may name the columns. "
            "To match columns by name, give the `target` by name, or header = N. "
            "To match them by position, say header = false."
        )
