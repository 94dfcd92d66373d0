"""A sheet of a workbook as records."""

import io
import itertools
import os
import pickle
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator

import engine
from sweep.data.datafile import unpacking
from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.cells import is_value
from sweep.data.datafile.sheet import MAX_CELLS, Record, check_size
from sweep.errors import InputError
from sweep.system.platforms import drivers_imports
from sweep.text.durations import seconds

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Of a ZIP archive, and of the older .xls.

# What unpacking may take: a base, and more for each byte of the workbook's parts. That is several
# times what a workbook needs whose cells are all written out.
_BASE_MEMORY = 500_000_000
_MEMORY_PER_BYTE = 20
_MOST_MEMORY = 3_000_000_000
_BASE_SECONDS = 10
_BYTES_PER_SECOND = 500_000
_ODS_DURATION = re.compile(r"(-?)PT(\d{1,9})H(\d\d)M(\d\d(?:\.\d+)?)S")  # If not below 24 hours.


def records(content: bytes, name: str, wanted: str | None) -> Iterator[Record]:
    """The rows of the sheet `wanted`, or else of the only sheet that has any."""
    sheet = _unpacked(content, name, wanted)
    if wanted is not None and wanted not in sheet["titles"]:
        hint = engine.suggestion(wanted, sheet["titles"])
        raise InputError(f"{name} has no sheet {wanted!r}. {hint}")
    if not sheet["filled"]:
        return
    if len(sheet["filled"]) > 1:
        raise Refusal(f"{name} has data on the sheets {sheet['filled']}.", "Name one: {sheet}")
    height, width = sheet["shape"]
    check_size(name, height - 1, width, sheet.get("characters", 0))

    rows = itertools.chain.from_iterable(map(pickle.loads, sheet["batches"]))
    for row, values in enumerate(_filled_down(rows, sheet["merged"])):
        cells = list(map(_text, values))
        if any(cells):
            unmarked = list(map(_unmarked, values, cells))
            yield Record(row + 1, cells, unmarked=unmarked, is_hidden=row in sheet["hidden"])


def _unpacked(content: bytes, name: str, wanted: str | None) -> unpacking.Answer:
    size = _size_of_parts(content, name)
    check_size(name, unpacked_bytes=size)
    request: unpacking.Request = {
        "content": content,
        "sheet": wanted,
        "most_memory": min(_BASE_MEMORY + _MEMORY_PER_BYTE * size, _MOST_MEMORY),
        "most_seconds": _BASE_SECONDS + size // _BYTES_PER_SECOND,
        "most_cells": MAX_CELLS,
    }
    command = [sys.executable, "-P", unpacking.__file__]
    ended = subprocess.run(
        command,
        input=pickle.dumps(request),
        capture_output=True,
        env=os.environ | drivers_imports(),
        check=False,
    )
    if ended.returncode < 0 or b"MemoryError" in ended.stderr:
        raise InputError(
            f"{name} is too large once its repeated cells are written out: the limit for a file of "
            f"its size is {request['most_memory'] // 10**6:,} MB and {request['most_seconds']} s. "
            "Copy the table alone into a new workbook, or save it as CSV."
        )
    if ended.returncode:
        raise _unreadable(name, ended.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    answer: unpacking.Answer = pickle.loads(ended.stdout)
    return answer


def _size_of_parts(content: bytes, name: str) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    try:
        return sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise _unreadable(name, str(error)) from None


def _unreadable(name: str, cause: str) -> InputError:
    remedy = "Unpack it if it is a ZIP archive. If it is a workbook, save it as CSV."
    return InputError(f"{name} cannot be read ({cause}). {remedy}")


def _filled_down(
    rows: Iterable[list[object]], merged: Iterable[tuple[int, int, int]]
) -> Iterator[list[object]]:
    """The rows, with each merged value in all that it spans.

    A row without a value of its own gets none: it holds units, or is the lower half of a tall row.
    """
    beginning = defaultdict(list)
    for first, last, column in merged:
        beginning[first].append((column, last))
    spanning: dict[int, tuple[int, object]] = {}  # The last row and the value, by column.
    for row, values in enumerate(rows):
        spanning = {column: span for column, span in spanning.items() if span[0] >= row}
        if spanning and any(map(_is_measured, values)):
            for column, (_, value) in spanning.items():
                values[column] = value
        for column, last in beginning.pop(row, ()):
            if 0 <= column < len(values) and _is_measured(values[column]):
                spanning[column] = last, values[column]
        yield values


def _is_measured(value: object) -> bool:
    text = _text(value)
    return is_value(text) or seconds(text) is not None


def _text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and (duration := _ODS_DURATION.fullmatch(value)):
        return duration.expand(r"\1\2:\3:\4")
    return str(value).strip()


def _unmarked(value: object, text: str) -> str:
    """A true number without a decimal mark, like 25e-1: it says nothing on the mark in text."""
    if not isinstance(value, float) or "." not in text:
        return text
    mantissa, exponent = f"{value:.16e}".split("e")
    return f"{mantissa.replace('.', '')}e{int(exponent) - 16}"
