"""A sheet of a workbook as records."""

import io
import zipfile
from collections.abc import Iterator, Sequence

import python_calamine as calamine

import engine
from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.sheet import Record, check_size
from sweep.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Of a ZIP archive, and of the older .xls.
_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, IndexError, NotImplementedError)


def records(content: bytes, name: str, wanted: str | None) -> Iterator[Record]:
    """The rows of the sheet `wanted`, or else of the only sheet that has any."""
    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_size(name, unpacked_bytes=sum(part.file_size for part in parts))
        sheet = _sheet(content, name, wanted)
    except _DAMAGE as error:
        remedy = "Unpack it if it is a ZIP archive. If it is a workbook, save it as CSV."
        raise InputError(f"{name} cannot be read ({error}). {remedy}") from None
    check_size(name, sheet.height - 1, sheet.width)
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for line, values in enumerate(rows, 1):
        cells = list(map(_text, values))
        if any(cells):
            yield Record(line, cells, unmarked=list(map(_unmarked, values, cells)))


def _sheet(content: bytes, name: str, wanted: str | None) -> calamine.CalamineSheet:
    book = calamine.load_workbook(io.BytesIO(content))
    if wanted is not None and wanted not in book.sheet_names:
        hint = engine.suggestion(wanted, book.sheet_names)
        raise InputError(f"{name} has no sheet {wanted!r}. {hint}")
    titles = book.sheet_names if wanted is None else [wanted]
    sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1:
        titles = [sheet.name for sheet in filled]
        raise Refusal(f"{name} has data on the sheets {titles}.", "Name one: {sheet}")
    return (filled or sheets)[0]


def _text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value.value if isinstance(value, calamine.CellError) else str(value).strip()


def _unmarked(value: object, text: str) -> str:
    """A true number without a decimal mark, like 25e-1: it says nothing on the mark in text."""
    if not isinstance(value, float) or "." not in text:
        return text
    mantissa, exponent = f"{value:.16e}".split("e")
    return f"{mantissa.replace('.', '')}e{int(exponent) - 16}"
