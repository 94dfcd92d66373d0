"""A sweep given as a dictionary becomes the files that would say the same."""

import os
from typing import Any

import numpy as np
import tomli_w

from sweep.data.parquet import to_parquet, with_target
from sweep.errors import InputError
from sweep.spec.document import check_limits

_TABLE_KEYS = {"data": "file", "test_data": "test_file"}


def as_files(document: dict[str, Any]) -> tuple[bytes, dict[str, bytes]]:
    """The sweep file, and a Parquet file for each table in memory."""
    files: dict[str, bytes] = {}
    for key in ("problems", "confirm_problems"):
        problems = document.get(key)
        if isinstance(problems, dict):
            problems = [problems]
        if isinstance(problems, list | tuple):
            document = document | {key: [_with_files(item, files) for item in problems]}
    check_limits(document)
    try:
        # A no-break space is written as its escape, since `parse` takes a bare one for a space.
        return tomli_w.dumps(_plain(document)).replace("\xa0", r"\u00a0").encode(), files
    except (TypeError, UnicodeEncodeError) as error:
        raise InputError(
            f"{error}. Use plain values. For a method of your own, `use` takes the class itself, "
            'or "file.py:Class".'
        ) from error


def _with_files(problem: Any, files: dict[str, bytes]) -> Any:
    if not isinstance(problem, dict):
        return problem
    problem = dict(problem)
    if "x" in problem and "y" in problem:
        problem["data"], problem["target"] = with_target(problem.pop("x"), problem.pop("y"))
    for key, file_key in _TABLE_KEYS.items():
        if key in problem:
            problem[file_key] = f"data{len(files) + 1 if files else ''}.parquet"
            files[problem[file_key]] = to_parquet(problem.pop(key))
    return problem


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
