"""Booleans and dates in every format, workbooks, compression, and the keys of a data problem."""

import gzip
import io
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from sweep.data.datafile import read_table
from sweep.data.parquet import to_parquet
from sweep.errors import InputError
from sweep.spec import read_sweep

FRAME = pd.DataFrame(
    {
        "when": pd.to_datetime(["1969-12-31 00:00", "2020-01-01 18:00", None, "2020-03-01 00:00"]),
        "on": [True, False, True, True],
        "y": [1.234, 2.5, 3.0, 1 / 3],
    }
)
DAYS = [-1, 18262.75, 18322]
TWELVE = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=12), "y": np.arange(12.0)})


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def read(content, name, target="y", inputs=None, **keys):
    return read_table(content, name, target, inputs, min_rows=2, **keys)


def column(cells):
    text = "a;y\n" + "".join(f"{cell};{n}\n" for n, cell in enumerate(cells))
    return read(text.encode(), "a.csv").x.ravel().tolist()


def dataset(problem):
    document = {"budget": 9, "problems": [problem], "algorithms": {"tabu": {}}}
    return next(iter(read_sweep(document).datasets.values()))


FILES = {
    "a.csv": lambda: FRAME.to_csv(index=False).encode(),
    "a.CSV.GZ": lambda: gzip.compress(FRAME.to_csv(index=False).encode()),
    "a.xlsx": lambda: saved(lambda file: FRAME.to_excel(file, index=False)),
    "text.xls": lambda: FRAME.to_csv(index=False, sep="\t").encode(),
    "a.parquet": lambda: saved(FRAME.to_parquet),
    "pandas": lambda: to_parquet(FRAME),
    "polars": lambda: to_parquet(pl.from_pandas(FRAME)),
    "zone": lambda: to_parquet(
        FRAME.assign(when=FRAME["when"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_booleans_and_listed_dates_are_the_same_numbers_in_every_format(name):
    table = read(FILES[name](), name, "y", ["when", "on"])
    assert table.x.T.tolist() == [DAYS, [1, 0, 1]]
    assert table.y.tolist() == [1.234, 2.5, 1 / 3]
    assert "counting 1 date ('when') in days since 1970-01-01" in table.describe()


@pytest.mark.parametrize("name", FILES)
def test_a_date_beside_other_inputs_is_left_out_and_reported(name):
    table = read(FILES[name](), name)
    assert (table.inputs, table.left_out) == (("on",), ["1 date column ('when')"])


def test_dummies_are_inputs():
    frame = pd.get_dummies(pd.DataFrame({"y": [1, 2, 3], "site": ["n", "s", "n"]}))
    assert read(to_parquet(frame), "data").x.tolist() == [[1, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize(
    "cells",
    [
        ("2020-01-02", "2020-01-13 18:00"),
        ("2020/1/2", "2020/1/13 18:00:00"),
        ("2020-01-02T01:00+01:00", "2020-01-13T18:00:00.000Z"),
        ("02.01.2020", "13.01.2020 18:00"),
        ("1/2/2020", "1/13/2020 6:00 PM"),
        ("2 Jan 2020", "13-JAN-2020 18:00"),
        ("January 2, 2020", "Jan 13 2020 18:00"),
    ],
)
def test_a_date_that_is_the_only_input_becomes_days_since_1970(cells):
    assert column(cells) == [18263, 18274.75]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2020", "01/02/2020"], "line 3: '01/02/2020' .* day, month or century in doubt"),
        (["13/01/2020", "01/14/2020"], "line 3: '01/14/2020' .* Write dates as 2024-01-31"),
        (["13/01/20", "14/01/20"], "line 2: '13/01/20' .* century"),
        (["2020-02-28", "2020-02-30"], "line 3: '2020-02-30'"),
        (["2020-02-27", "2020-02-28", "43890"], "line 4: '43890' .* than the cells above"),
        (["1.5", "2.5", "TRUE"], "line 4: 'TRUE' .* than the cells above"),
        (["true", "false", "maybe"], "line 4: 'maybe'"),
    ],
)
def test_a_doubtful_date_or_boolean_is_refused_with_its_line(cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_a_workbook_is_read_below_its_title_and_beside_its_margin():
    rows = [[], [None, "Pump test"], [], [None, "day", 400, "y"]]
    rows += [[None, date(2020, 1, 1), 1, 2], [None, datetime(2020, 1, 1, 12), "#N/A", 3]]
    rows += [[None, date(2020, 1, 2), 3, 4], [], [None, "Source: the laboratory"]]
    for table in (read(workbook(a=rows), "a.xlsx"), read(workbook(a=rows), "a.xlsx", -1, header=4)):
        assert (table.inputs, table.x.tolist(), table.y.tolist()) == (("400",), [[1], [3]], [2, 4])


def test_a_number_in_a_workbook_is_not_swayed_by_decimal_commas_in_its_text():
    content = workbook(a=[["a", "y"], ["1,5", 1.234], ["2,5", 2.345]])
    assert read(content, "a.xlsx").y.tolist() == [1.234, 2.345]


def test_an_error_in_a_workbook_is_refused_with_its_row():
    content = workbook(a=[[], ["a", "y"], [1, 2], [2, "#DIV/0!"], [3, 4]])
    with pytest.raises(InputError, match="line 4: '#DIV/0!'"):
        read(content, "a.xlsx")


def test_of_several_sheets_the_user_names_one():
    content = workbook(May=[["a", "y"], [1, 2], [3, 4]], June=[["a", "y"], [5, 6], [7, 8]])
    assert read(content, "a.xlsx", sheet="June").y.tolist() == [6, 8]
    for sheet, message in (
        (None, r"\['May', 'June'\].*sheet = "),
        ("Jun", "Did you mean 'June'"),
        ("Sheet", "is empty"),
    ):
        with pytest.raises(InputError, match=message):
            read(content, "a.xlsx", sheet=sheet)


@pytest.mark.parametrize("name", ["a.xlsx", "a.CSV.GZ"])
def test_a_cut_off_file_is_refused(name):
    with pytest.raises(InputError, match=f"{name} cannot be"):
        read(FILES[name]()[:-30], name)


def test_the_size_limit_holds_for_what_is_unpacked(monkeypatch):
    monkeypatch.setattr("sweep.data.datafile.MAX_BYTES", 1000)
    monkeypatch.setattr("sweep.data.datafile.sheet.MAX_BYTES", 1000)
    # Reading on to the end of the compressed file would find it damaged.
    packed = gzip.compress(bytes(10**6))[:-8]
    for name, content in (("a.xlsx", FILES["a.xlsx"]()), ("a.gz", packed)):
        with pytest.raises(InputError, match="bytes when unpacked, and the limit is 1,000"):
            read(content, name)


def test_a_stray_cell_in_the_far_corner_of_a_workbook_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="limit"):
        read(saved(book.save), "a.xlsx")


def test_a_compressed_file_gives_its_plain_stem_and_obeys_the_header_key(tmp_path):
    path = tmp_path / "pump.csv.gz"
    TWELVE.to_csv(path, index=False)
    data = dataset({"file": path, "target": -1, "header": False})
    assert (data.name, data.inputs, len(data.y)) == ("pump", ("column_0",), 12)


def test_a_test_file_counts_days_from_the_same_origin(tmp_path):
    TWELVE[:10].to_csv(tmp_path / "early.csv", index=False)
    TWELVE[10:].to_excel(tmp_path / "late.xlsx", index=False, sheet_name="late")
    problem = {"file": tmp_path / "early.csv", "target": "y", "sheet": "late"}
    data = dataset(problem | {"test_file": tmp_path / "late.xlsx"})
    assert data.x.ravel().tolist() == list(range(18262, 18274))
    with pytest.raises(InputError, match="'day' holds dates in only one of"):
        dataset(problem | {"test_data": {"day": [43841, 43842], "y": [1, 2]}})


INPUTS = pd.DataFrame({"flow": np.arange(12.0), "y": np.arange(12) % 2 == 0})
HEAD = pd.Series(np.arange(12.0) ** 2, name="head")


@pytest.mark.parametrize(
    ("x", "y", "inputs", "target"),
    [
        (INPUTS, HEAD, ("flow", "y"), "head"),
        (INPUTS, HEAD.to_numpy(), ("flow", "y"), "target"),
        (pl.from_pandas(INPUTS), pl.from_pandas(HEAD), ("flow", "y"), "head"),
        (INPUTS["flow"], HEAD.to_frame(), ("flow",), "head"),
        (INPUTS["flow"], INPUTS["flow"] ** 2, ("flow",), "y"),
        (INPUTS, INPUTS["flow"] ** 2, ("flow", "y"), "target"),
        (INPUTS.to_numpy(float), HEAD.tolist(), ("x0", "x1"), "y"),
        (list(range(12)), HEAD.to_numpy()[:, None], ("x0",), "y"),
    ],
)
def test_x_and_y_keep_the_names_that_they_have(x, y, inputs, target):
    data = dataset({"x": x, "y": y})
    assert (data.inputs, data.target) == (inputs, target)
    assert sorted(zip(data.x[:, 0], data.y, strict=True)) == [(n, n * n) for n in range(12)]


def test_a_constant_target_is_refused():
    with pytest.raises(InputError, match=r"'y' on the .* is constant"):
        dataset({"data": TWELVE.assign(y=7), "target": "y"})


def test_x_and_y_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="x needs one row per value of y"):
        dataset({"x": INPUTS, "y": HEAD[1:]})
