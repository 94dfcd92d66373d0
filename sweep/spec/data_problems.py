"""The problems of a sweep file that come from data files."""

import dataclasses
import re
from collections import Counter
from functools import partial
from pathlib import PurePath

from sweep.data.datafile import MAX_BYTES, Table, read_table, workbook
from sweep.data.dataset import Dataset
from sweep.data.splitting import split
from sweep.errors import InputError
from sweep.spec.document import DataKeys, at
from sweep.spec.files import Files
from sweep.spec.ids import derive_seed

_TEST_SHARE = 0.25
_MAY_HAVE_SHEETS = (*workbook.SIGNATURES, b"\x1f\x8b")  # The last is gzip's signature.


def read_datasets(keys: DataKeys, files: Files, seed: int) -> list[Dataset]:
    """One for the file, or one for each file that fits the pattern."""
    paths = files.matching(keys.file)
    if paths == [keys.file]:
        return [_dataset(keys, files, seed)]
    if keys.name is not None or keys.test_file is not None:
        raise InputError(f"{keys.file} is a pattern, so it cannot have a name or a test_file.")
    stems = Counter(map(_stem, paths))
    names = [_stem(path) if stems[_stem(path)] == 1 else path for path in paths]
    each = (
        keys.model_copy(update={"file": p, "name": n}) for p, n in zip(paths, names, strict=True)
    )
    return [_dataset(one, files, seed) for one in each]


def _stem(path: str) -> str:
    return PurePath(re.sub(r"(?i)\.gz$", "", path)).stem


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
    name = keys.name or _stem(keys.file)
    with at(keys.file):
        dataset = split(name, table, test, derive_seed(seed, "split", name))
    return dataclasses.replace(dataset, is_standardised=keys.standardise)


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
