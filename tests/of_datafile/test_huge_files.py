"""Small files that unpack to far more than the limits are refused before their cells are read."""

import gzip
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sweep.data.datafile import read_table
from sweep.errors import InputError

LONG_TEXT = "x" * 30_000


@pytest.mark.parametrize(
    ("line", "count", "message"),
    [
        ("1,2\n", 6_000_000, "has 6,000,000 lines"),
        ("\n", 6_000_000, "has 6,000,000 lines"),
        ("\r", 6_000_000, "has 6,000,000 lines"),
        ("1," * 99 + "2\n", 300_000, "has at least 29,800,000 cells"),
        ("1," * 39_999 + "2\n", 3, "has at least 40,000 columns"),
    ],
    ids=["rows", "empty lines", "old line ends", "cells", "columns"],
)
def test_a_packed_text_far_past_the_limits_is_refused(line, count, message):
    with pytest.raises(InputError, match=message):
        read_table(gzip.compress(line.encode() * count, 1), "a.csv.gz", -1, separator=",")


def test_a_workbook_with_one_long_text_in_many_cells_is_refused():
    empty, file = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(empty)
    row = "<row>" + '<c t="s"><v>0</v></c>' * 200 + "</row>"
    with zipfile.ZipFile(empty) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{row * 500}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{LONG_TEXT}</t></si></sst>"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    with pytest.raises(InputError, match="too large once its repeated cells are written out"):
        read_table(file.getvalue(), "a.xlsx", -1)


def test_a_parquet_file_with_one_long_text_in_many_cells_is_refused():
    rows = 1_000_000
    notes = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [LONG_TEXT])
    file = io.BytesIO()
    pq.write_table(pa.table({"note": notes, "y": pa.repeat(1.0, rows)}), file, store_schema=False)
    with pytest.raises(InputError, match="30,000,000,000 bytes when unpacked"):
        read_table(file.getvalue(), "a.parquet", "y")
