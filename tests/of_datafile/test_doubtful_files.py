"""Files that could be read in two ways are read in the right one, or refused with a way out."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from sweep.data.datafile import read_table
from sweep.errors import InputError

from .test_formats import dataset, workbook

ROWS = "1.5,20,0.25\n2.5,30,0.5\n3.5,40,0.75\n"
SPACED = ROWS.replace(",", " ")
Y = [0.25, 0.5, 0.75]


def read(text, target="y", **keys):
    content = text.encode() if isinstance(text, str) else text
    return read_table(content, "pump", target, min_rows=2, **keys)


def test_a_test_file_with_names_in_another_order_is_never_matched_by_position(tmp_path):
    a = np.arange(12.0)
    np.savetxt(tmp_path / "train", np.c_[a, -a, a**2], header="a b y")
    np.savetxt(tmp_path / "test", np.c_[-a - 20, a + 20, a**2], header="b a y")
    problem = {"file": tmp_path / "train", "test_file": tmp_path / "test", "target": -1}
    with pytest.raises(InputError, match=r"different lines above their rows.*header = N"):
        dataset(problem)
    for key in ({"header": 1}, {"target": "y"}):
        assert dataset(problem | key).x[:, 0].tolist() == [*a, *(a + 20)]
    assert dataset(problem | {"header": False}).x[:, 0].tolist() == [*a, *(-a - 20)]


@pytest.mark.parametrize("note", ["{} Jan 2024", "Jan {} 2024", "{};2;3;4", "{}|2|3|4", "{} 2 3 4"])
@pytest.mark.parametrize("target", ["y", -1])
def test_the_separator_that_splits_the_header_and_the_rows_alike_wins(note, target):
    rows = "".join(f"{note.format(n)},{n}.5,10{n}\n" for n in (1, 2, 3))
    table = read("note,a,y\n" + rows, target)
    assert (table.x.tolist(), table.y.tolist()) == ([[1.5], [2.5], [3.5]], [101, 102, 103])


def test_of_two_separators_that_fit_the_user_names_one(tmp_path):
    (tmp_path / "a").write_text("".join(f"{n};7;x,{n}.5,10{n % 10}\n" for n in range(12)))
    problem = {"file": tmp_path / "a", "target": 1}
    with pytest.raises(InputError, match=r"more than one way.*separator = "):
        dataset(problem)
    assert sorted(dataset(problem | {"separator": ","}).y) == [n + 0.5 for n in range(12)]
    assert read("a b y\n" + SPACED, separator=" ").y.tolist() == Y


@pytest.mark.parametrize(
    ("above", "inputs"), [(",t,m\nm,s,kg\n", ("t",)), ("t,l,m\ns,m,kg\n", ("t", "l"))]
)
def test_a_unit_that_is_spelled_like_the_target_is_not_the_target(above, inputs):
    table = read(above + ROWS, "m")
    assert (table.inputs, table.y.tolist()) == (inputs, Y)


@pytest.mark.parametrize(
    "above",
    [",b,y\nm,s,kg\n", "a,b,y\n\nm,s,kg\n", "a,b,y\nm,1,kg\n", "a,b,y\nTS,RN,V\n,Avg,Smp\np,q,r\n"],
)
def test_units_and_other_captions_never_replace_the_header(above):
    with pytest.raises(InputError, match="may be the header"):
        read(above + ROWS, -1)
    for table in (read(above + ROWS), read(above + ROWS, -1, header=1)):
        assert (table.target, table.y.tolist()) == ("y", Y)


@pytest.mark.parametrize(
    ("title", "target"),
    [("# Pressure in tanks\n", "pressure"), ("# y against x\n", "y"), ("Pump test data\n\n", -1)],
)
def test_a_sentence_with_a_word_for_each_column_is_not_taken_for_names(title, target):
    with pytest.raises(InputError, match="line 1: this may be the header or a title"):
        read(title + SPACED, target)
    assert read(title + SPACED, -1, header=False).y.tolist() == Y
    assert read(title + "a b c\n" + SPACED, -1).inputs == ("a", "b")


def test_the_plot_commands_of_an_xvg_file_are_skipped():
    table = read('# gmx\n@  xaxis  label "t"\n@TYPE xy\n@ s0 legend\n' + SPACED, -1)
    assert (table.target, table.y.tolist()) == ("column_2", Y)


def test_years_above_the_rows_are_not_taken_for_a_row():
    with pytest.raises(InputError, match="line 1: this may be the header or a row"):
        read("2019,2020,2021\n" + ROWS, -1)
    assert read("2019,2020,2021\n" + ROWS, -1, header=1).y.tolist() == Y


@pytest.mark.parametrize("above", ["#a  b y\n#m  s kg\n", "#\ta\tb\ty\n"])
def test_names_in_a_comment_are_split_as_the_rows_are(above):
    table = read(above + ROWS.replace(",", "\t" if "\t" in above else "  "))
    assert (table.inputs[1], table.y.tolist()) == ("b", Y)


def test_a_count_in_the_first_column_is_no_index_if_the_rows_end_with_a_separator():
    assert read("n,y\n0,5,\n1,7,\n").x.tolist() == [[0], [1]]


@pytest.mark.parametrize("labels", [["Mean", "SD"], ["Total (all)"], ["min", "Sum", "max"]])
def test_closing_rows_of_statistics_are_refused(labels):
    with pytest.raises(InputError, match="seems to sum up"):
        read("n,a,y\np,1,2\nq,3,4\n" + "".join(f"{label},4,6\n" for label in labels))


def test_a_last_row_from_south_dakota_is_a_measurement():
    assert read("state,a,y\nND,1,2\nSD,3,4\n").y.tolist() == [2, 4]


@pytest.mark.parametrize("row", [1, 2, 3])
def test_a_row_of_nothing_but_errors_is_refused(row):
    rows = [["a", "y"], [1, 2], [3, 4]]
    rows.insert(row, ["#DIV/0!"] * 2)
    with pytest.raises(InputError, match=f"line {row + 1}: '#DIV/0!'"):
        read(workbook(a=rows))


def test_true_numbers_in_a_workbook_do_not_decide_the_decimal_mark_of_its_text():
    for second in ("1,200", 2.5):
        with pytest.raises(InputError, match=r"'1,100' .* may mean 1.1 or 1100"):
            read(workbook(a=[["a", "y"], ["1,100", 0.5], [second, 1.5]]))
    table = read(workbook(a=[["a", "y"], ["1,5", -1 / 3], [2.125, 1.5e-300]]))
    assert (table.x.tolist(), table.y.tolist()) == ([[1.5], [2.125]], [-1 / 3, 1.5e-300])


def test_an_index_of_dates_is_the_input_if_there_is_no_other():
    series = pd.Series(np.arange(12.0), pd.date_range("1970-01-02", periods=12), name="y")
    table = read(series.to_csv())
    assert (table.x.ravel().tolist(), table.left_out) == (list(range(1, 13)), [])
    with pytest.raises(InputError, match=r"reset_index\(\)"):
        dataset({"data": series.to_frame(), "target": "y"})
    assert dataset({"data": series.to_frame().reset_index(), "target": "y"}).inputs == ("index",)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-01 24:00", "2024-01-02 24:00"], "line 2: .* is not valid"),
        (["45000", "2024-01-02", "2024-01-03"], "line 3: .* than the cells above"),
    ],
)
def test_a_refused_date_is_given_its_own_cause(cells, message):
    with pytest.raises(InputError, match=message):
        read("day,y\n" + "".join(f"{cell},1\n" for cell in cells))


def test_an_archive_that_is_no_workbook_is_to_be_unpacked():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.csv", ROWS)
    with pytest.raises(InputError, match="Unpack it"):
        read(file.getvalue())


def test_a_workbook_of_an_unknown_zip_version_is_refused():
    content = bytearray(workbook(a=[["a", "y"], [1, 2]]))
    content[content.index(b"PK\x01\x02") + 6] = 255
    with pytest.raises(InputError, match="cannot be read"):
        read(bytes(content))


def test_a_text_table_has_no_sheet(tmp_path):
    (tmp_path / "a.csv").write_text("a,b,y\n" + ROWS * 4)
    with pytest.raises(InputError, match="is no workbook"):
        dataset({"file": tmp_path / "a.csv", "target": "y", "sheet": "May"})
