"""A program that takes a workbook apart, within limits on memory and CPU time.

A small file can stand for billions of cells, and calamine ends its process when memory runs out.
So `workbook.py` runs this file in a process of its own. It imports nothing of symsweep's, which
would take a second and fill the limit on memory. It reads a `Request` from its standard input,
and writes an `Answer` to its standard output, both pickled. Or it fails, and says why.
"""

import contextlib
import io
import itertools
import pickle
import posixpath
import resource
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict
from xml.parsers import expat

import python_calamine as calamine

_ROWS_AT_ONCE = 500
_ODS_CONTENT = "content.xml"
_XLSX_BOOK = "xl/workbook.xml"
_DAMAGE = (
    *(calamine.CalamineError, zipfile.BadZipFile, expat.ExpatError),
    *(LookupError, ValueError, NotImplementedError),
)


class Request(TypedDict):
    content: bytes
    sheet: str | None
    most_memory: int  # In bytes.
    most_seconds: int
    most_cells: int


class Answer(TypedDict, total=False):
    """It ends at the first key that leaves no sheet to read."""

    titles: list[str]  # Of all sheets.
    filled: list[str]  # Those that may be meant, and have data.
    shape: tuple[int, int]
    characters: int  # In all cells of text.
    batches: list[bytes]  # Each a pickled list of rows, from the sheet's first row on.
    merged: list[tuple[int, int, int]]  # First row, last row, and place in a row, all from 0.
    hidden: set[int]  # Rows.


class _Layout:
    """What calamine does not tell of a sheet: its hidden rows, and in an .ods its merged cells."""

    def __init__(self, content: bytes, title: str) -> None:
        self.hidden: list[range] = []
        self.merged: list[tuple[int, int, int]] = []  # First row, last row, and column.
        self.is_ods = False
        self._title = title
        self._is_in_sheet = False
        self._rows = range(0)  # Those of the latest row element.
        self._column = 0
        if not content.startswith(b"PK"):
            return
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        if _ODS_CONTENT in self._archive.namelist():
            self.is_ods = True
            self._parse(_ODS_CONTENT, self._note_ods)
        elif _XLSX_BOOK in self._archive.namelist():
            self._parse(self._xlsx_part(), self._note_xlsx)

    def _note_ods(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table":
            self._is_in_sheet = attributes.get("name") == self._title
        elif self._is_in_sheet and tag == "table-row":
            first = self._rows.stop
            self._rows = range(first, first + int(attributes.get("number-rows-repeated", 1)))
            self._column = 0
            if attributes.get("visibility") in ("collapse", "filter"):
                self.hidden.append(self._rows)
        elif self._is_in_sheet and tag in ("table-cell", "covered-table-cell"):
            if (rows := int(attributes.get("number-rows-spanned", 1))) > 1:
                self.merged.append((self._rows.start, self._rows.start + rows - 1, self._column))
            self._column += int(attributes.get("number-columns-repeated", 1))

    def _note_xlsx(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "row":
            number = int(attributes.get("r", self._rows.stop + 1))
            self._rows = range(number - 1, number)
            if attributes.get("hidden") in ("1", "true"):
                self.hidden.append(self._rows)

    def _xlsx_part(self) -> str:
        """The name of the sheet's file in the archive."""
        link = self._element(_XLSX_BOOK, "sheet", "name", self._title)["id"]
        target = self._element("xl/_rels/workbook.xml.rels", "Relationship", "Id", link)["Target"]
        path = posixpath.normpath(posixpath.join("/xl", target))[1:]
        return {name.lower(): name for name in self._archive.namelist()}[path.lower()]

    def _element(self, part: str, tag: str, key: str, value: str) -> dict[str, str]:
        found: list[tuple[str, dict[str, str]]] = []
        self._parse(part, lambda *element: found.append(element))
        return {each[key]: each for name, each in found if name == tag and key in each}[value]

    def _parse(self, part: str, note: Callable[[str, dict[str, str]], None]) -> None:
        """Show `note` each element's name and attributes, without their prefixes."""

        def start(tag: str, attributes: dict[str, str]) -> None:
            plain = {key.rpartition(":")[2]: value for key, value in attributes.items()}
            note(tag.rpartition(":")[2], plain)

        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        with self._archive.open(part) as file:
            parser.ParseFile(file)


def _unpack(request: Request) -> Answer:
    book = calamine.load_workbook(io.BytesIO(request["content"]))
    sheets = [
        book.get_sheet_by_name(each.name, load_merged_cells=False)
        for each in book.sheets_metadata
        if _may_be_meant(each, request["sheet"])
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    answer: Answer = {"titles": book.sheet_names, "filled": [sheet.name for sheet in filled]}
    if len(filled) != 1:
        return answer
    sheet = filled.pop()
    sheets.clear()
    answer["shape"] = sheet.height, sheet.width
    if (sheet.height - 1) * sheet.width > request["most_cells"]:
        return answer
    answer["batches"], answer["characters"] = _batches(sheet)
    title, (top, margin) = sheet.name, sheet.start or (0, 0)
    end = top + sheet.height  # An .ods may hide a million empty rows below the table.
    del sheet  # It is loaded once more for its merged cells, which an .ods refuses.
    layout = _Layout(request["content"], title)
    merged = layout.merged
    if not layout.is_ods:
        ranges = book.get_sheet_by_name(title, load_merged_cells=True).merged_cell_ranges
        merged = [(top, bottom, left) for (top, left), (bottom, _) in ranges]
    answer["merged"] = [(top, bottom, column - margin) for top, bottom, column in merged]
    answer["hidden"] = {row for rows in layout.hidden for row in rows[: max(end - rows.start, 0)]}
    return answer


def _may_be_meant(sheet: calamine.SheetMetadata, wanted: str | None) -> bool:
    """Add-ins keep their data on "very hidden" sheets, which Excel shows to nobody."""
    if wanted is not None:
        return sheet.name == wanted
    return sheet.visible != calamine.SheetVisibleEnum.VeryHidden


def _batches(sheet: calamine.CalamineSheet) -> tuple[list[bytes], int]:
    """The pickled rows, and how many characters they hold."""
    rows: Iterator[Iterable[Any]] = sheet.iter_rows(preserve_errors=True)
    batches = []
    characters = 0
    while batch := [list(map(_plain, row)) for row in itertools.islice(rows, _ROWS_AT_ONCE)]:
        characters += sum(len(cell) for row in batch for cell in row if isinstance(cell, str))
        batches.append(pickle.dumps(batch))
    return batches, characters


def _plain(cell: Any) -> Any:
    return cell.value if isinstance(cell, calamine.CellError) else cell


def _main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    for kind, most in (
        (resource.RLIMIT_AS, request["most_memory"]),
        (resource.RLIMIT_CPU, request["most_seconds"]),
        (resource.RLIMIT_CORE, 0),
    ):
        with contextlib.suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(kind, (most, most))
    try:
        pickle.dump(_unpack(request), sys.stdout.buffer)
    except _DAMAGE as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
