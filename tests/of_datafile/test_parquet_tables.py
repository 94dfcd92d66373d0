import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sweep.data.datafile import MAX_ROWS, read_table
from sweep.data.parquet import to_parquet
from sweep.errors import InputError

COLUMNS = {"site": ["n", "s", None, "w"], "a b": [1, 2, 3, None], "y": [0.1, 0.2, 0.3, 0.4]}


def read(data, target="y"):
    return read_table(to_parquet(data), "data", target, min_rows=2)


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pa.table,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns, index=[7, 3, 9, 1]),
        lambda columns: pd.DataFrame(columns).convert_dtypes().astype({"site": "category"}),
        lambda columns: pl.DataFrame(columns).cast({"site": pl.Categorical}),
    ],
)
def test_every_kind_of_frame_gives_the_same_table(make):
    table = read(make(COLUMNS))
    assert table.inputs == ("a b",)
    assert table.left_out == ["1 text column ('site')", "1 row with a missing value"]
    assert (table.x.tolist(), table.y.tolist()) == ([[1], [2], [3]], [0.1, 0.2, 0.3])


def test_an_array_has_its_columns_named_by_position():
    table = read(np.arange(6).reshape(2, 3), -1)
    assert (table.inputs, table.target) == (("column_0", "column_1"), "column_2")
    assert table.x.tolist() == [[0, 1], [3, 4]]


def test_labels_that_are_not_text_become_text():
    assert read(pd.DataFrame([[1, 2], [3, 4]], columns=[400, 500]), "500").inputs == ("400",)


def test_the_index_in_a_file_from_pandas_is_no_column():
    file = io.BytesIO()
    pd.DataFrame(COLUMNS, index=[7, 3, 9, 1]).to_parquet(file)
    table = read_table(file.getvalue(), "misnamed.csv", -1, min_rows=2)
    assert (table.inputs, table.target) == (("a b",), "y")


def test_numbers_of_any_type_and_booleans_are_inputs_and_other_types_are_not():
    table = read(
        {
            "decimal": [Decimal("0.1"), Decimal("1.234")],
            "single": np.array([0.5, 1.5], np.float32),
            "large": [2**62 + 1, 2**70],
            "spelt": ["1.5", "2.5"],
            "flag": [True, False],
            "day": np.array(["2024-01-01", "2024-01-02"], "datetime64[D]"),
            "wait": np.array([1, 2], "timedelta64[s]"),
            "pair": [[1, 2], [3, 4]],
            "y": [1, 2],
        }
    )
    assert table.x.tolist() == [[0.1, 0.5, 2.0**62, 1.5, 1, 1], [1.234, 1.5, 2.0**70, 2.5, 0, 2]]
    assert table.left_out == ["1 date column ('day')", "1 text column ('pair')"]


@pytest.mark.parametrize(("value", "cause"), [("oops", "not a number"), (np.inf, "infinite")])
def test_a_bad_value_is_refused_with_its_row(value, cause):
    with pytest.raises(InputError, match=rf"data, row 1 .*'a'.*{cause}"):
        read(pd.DataFrame({"a": [1.5, value, 2.5], "y": [1, 2, 3]}))


@pytest.mark.parametrize(
    "data",
    [
        None, "a.csv", {}, [1, 2], np.zeros((2, 2, 2)), [[1, 2], [3]], {"a": [1], "y": [1, 2]},
        {"a": 1}, {"a": np.zeros((2, 2))}, pd.Series([1, 2]), pl.Series([1, 2]),
    ],
)  # fmt: skip
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError, match=r"is not a table.*Pass a data frame"):
        to_parquet(data)


def test_a_cut_off_file_is_refused():
    with pytest.raises(InputError, match=r"a\.parquet is a damaged or incomplete Parquet file"):
        read_table(to_parquet(COLUMNS)[:-20], "a.parquet", "y")


def test_too_many_rows_are_refused():
    with pytest.raises(InputError, match="2,000,001 rows, and the limit is 2,000,000"):
        read(np.zeros((MAX_ROWS + 1, 2), np.int8), -1)
