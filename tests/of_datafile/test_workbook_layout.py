"""Merged cells, durations, and what a workbook hides."""

import io
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pandas as pd
import pytest

from sweep.data.datafile import COMMAND_LINE, read_table
from sweep.data.parquet import to_parquet
from sweep.errors import InputError
from sweep.formula import Formula


def book_of(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def xlsx(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def ods(*rows):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="a">{"".join(rows)}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    return file.getvalue()


def ods_row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def ods_cell(value, attributes=""):
    if isinstance(value, str):
        held = f'office:value-type="string"><text:p>{value}</text:p>'
    else:
        held = f'office:value-type="float" office:value="{value}">'
    return f"<table:table-cell {attributes} {held}</table:table-cell>"


def read(content, **options):
    return read_table(content, "a", "y", min_rows=2, **options)


def test_a_merged_value_holds_for_all_its_rows():
    rows = [[], [None, "T", "p", "y"], [None, 20, 1, 5], [None, None, 2, 6], [None, None, 3, 7]]
    rows += [[None, 30.5, 1, 8], [None, None, 2, 9], [None, None, 3, 4]]
    table = read(xlsx(book_of(rows, ["B3:B5", "B6:B7"])))
    assert table.x.tolist() == [[20, 1], [20, 2], [20, 3], [30.5, 1], [30.5, 2]]
    assert table.left_out == ["1 row with a missing value"]


def test_merged_titles_names_and_tall_rows_are_not_repeated():
    rows = [["Pump test"], ["run", 400, "y"], [None, None, "kPa"], [1, 2, 3], [], [4, 5, 6], []]
    tall = [f"{column}{row}:{column}{row + 1}" for column in "ABC" for row in (4, 6)]
    table = read(xlsx(book_of(rows, ["A1:C1", "A2:A3", "B2:B3", *tall])))
    assert (table.inputs, table.x.tolist()) == (("run", "400"), [[1, 2], [4, 5]])


def test_an_ods_has_merged_values_long_durations_and_hidden_rows_too():
    margin, covered = "<table:table-cell/>", "<table:covered-table-cell/>"
    lasting = '<table:table-cell office:value-type="time" office:time-value="{}"/>'.format
    merged = ods_cell(20, 'table:number-rows-spanned="2"')
    hidden = 'table:visibility="filter"'
    content = ods(
        ods_row(margin, attributes='table:number-rows-repeated="2"'),
        ods_row(margin, *map(ods_cell, "Tty")),
        ods_row(margin, merged, lasting("PT00H01M30S"), ods_cell(5)),
        ods_row(margin, covered, lasting("PT36H00M00.5S"), ods_cell(6), attributes=hidden),
    )
    table = read(content)
    assert (table.x.tolist(), table.hidden_rows) == ([[20, 90], [20, 129_600.5]], 1)


def test_durations_in_a_workbook_are_seconds():
    book = book_of([["lap", "n", "total", "y"], [90 / 86400, 1, 0.25, 5], [0, 2, 1.5, 6]])
    for row in (2, 3):
        book.active.cell(row, 1).number_format = "mm:ss"
        book.active.cell(row, 3).number_format = "[h]:mm:ss"
    table = read(xlsx(book))
    assert table.x.tolist() == [[90, 1, 21_600], [0, 2, 129_600]]
    assert "counting 2 times ('lap', 'total') in seconds" in table.describe()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            [timedelta(seconds=90.5), timedelta(hours=36), timedelta(hours=-1)],
            [90.5, 129600, -3600],
        ),
        ([time(0, 1, 30), time(12), time(0)], [90, 43_200, 0]),
        (["0:01:30", "36:00:00", "-1:00:00"], [90, 129_600, -3600]),
    ],
)
def test_durations_are_the_same_in_a_frame_in_its_csv_and_for_predicting(cells, expected):
    frame = pd.DataFrame({"t": cells, "y": [1, 2, 3]})
    for content in (to_parquet(frame), frame.to_csv(index=False).encode()):
        assert read(content).x.ravel().tolist() == expected
    assert Formula("x0", ("t",), "y", {}).predict(frame).tolist() == expected


def test_a_time_of_day_beside_a_date_is_no_input_unless_it_is_listed():
    frame = pd.DataFrame({"day": [date(2020, 1, 1)] * 2, "at": [time(9), time(10)], "y": [1, 2]})
    content = to_parquet(frame.assign(lap=[time(0, 1, 30), time(0, 2)]))
    assert read(content).inputs == ("lap",)
    assert read(content, inputs=["at"]).x.ravel().tolist() == [32_400, 36_000]


def test_a_time_in_text_that_may_be_hours_or_minutes_is_refused():
    with pytest.raises(InputError, match=r"line 2: '1:30' .* hours or with minutes"):
        read(b"t,y\n1:30,1\n2:30,2\n", inputs=["t"])


def test_a_very_hidden_sheet_does_not_count():
    book = book_of([["a", "y"], [1, 2], [3, 4]])
    other = book.create_sheet("add-in", 0)
    other.append(["licence", 7])
    with pytest.raises(InputError, match="Name one: --sheet NAME"):
        read(xlsx(book), spelling=COMMAND_LINE)
    other.sheet_state = "veryHidden"
    book.active = 1
    assert read(xlsx(book)).y.tolist() == [2, 4]


def test_hidden_rows_are_read_and_counted():
    book = book_of([["a", "y"], [1, 2], [3, 4], [5, None], [7, 8], [9, 1]])
    for row in (3, 4, 6, 20):
        book.active.row_dimensions[row].hidden = True
    book.create_sheet("empty", 0)
    assert (
        read(xlsx(book)).describe().startswith("Read 4 rows (2 of them hidden in the sheet) with")
    )


@pytest.mark.parametrize(("value", "rows"), [(1, 100_000), ("x" * 30_000, 1000)], ids=["1", "text"])
def test_a_small_ods_that_repeats_its_cells_without_end_is_refused(value, rows):
    cell = ods_cell(value, 'table:number-columns-repeated="1000"')
    content = ods(ods_row(cell, attributes=f'table:number-rows-repeated="{rows}"'))
    assert len(content) < 1000
    with pytest.raises(InputError, match="too large once its repeated cells are written out"):
        read(content)
