import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.data.datafile import read_table
from sweep.data.datafile.sheet import MAX_COLUMNS
from sweep.errors import InputError

CLEAN = "a,b,y\n1.5,-20,0.25\n2.5,1300,0.5\n3.5,40,0.75\n"
ROWS = CLEAN.partition("\n")[2]
X, Y = [[1.5, -20], [2.5, 1300], [3.5, 40]], [0.25, 0.5, 0.75]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1300", "1.300"),
    "thousands spaces": GERMAN.replace("1300", "1\u00a0300"),
    "thousands commas": CLEAN.replace("1300", '"1,300"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "bars": CLEAN.replace(",", "|"),
    "markdown": "|a|b|y|\n|---|--:|---|\n"
    + "".join(f"| {row.replace(',', ' | ')} |\n" for row in ROWS.split()),
    "aligned": "   a     b    y\n 1.5   -20 0.25\n 2.5  1300  0.5\n 3.5    40 0.75\n",
    "aligned with tabs": "a\t\tb\ty\n1.5\t-20\t0.25\n2.5\t1300\t0.5\n3.5\t40\t\t0.75\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " ,  "),
    "padded and quoted": CLEAN.replace("a,b", ' "a" , "b" ').replace("-20", ' "-20" '),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Pump test, March 2024\n\n" + CLEAN,
    "padded title": "2024;;\nOperator;Kim;\n;;\n" + GERMAN,
    "keys and values": "target,y\nrate,50\ngain,2\n" + CLEAN,
    "comments": "# y against a, b\n" + CLEAN.replace("\n2.5", "\n# 9,9,9\n2.5"),
    "units in words, one missing": "a,b,y\n,-,mm\n" + ROWS,
    "names of groups": ",inputs,output\n" + CLEAN,
    "label before the names": "Model: y = b1 + b2*a\n\nData: " + CLEAN.replace(",", "  "),
    "units": "a,b,y\n[m],[s],-\n" + ROWS,
    "footnote": CLEAN + "\nSource: the laboratory\n",
    "declared separator": "sep=;\n" + GERMAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": "a,b,y\n" + ROWS.replace("\n", ",\n"),
    "trailing separator in the header": "a,b,y,\n" + ROWS,
    "pandas index": ",a,b,y\n0,1.5,-20,0.25\n1,2.5,1300,0.5\n5,3.5,40,0.75\n",
    "pandas index read back": "Unnamed: 0,a,b,y\n0,1.5,-20,0.25\n1,2.5,1300,0.5\n5,3.5,40,0.75\n",
    "r row names in words": '"a" "b" "y"\n"Fiat 1" 1.5 -20 0.25\n"p" 2.5 1300 0.5\n"q" 3.5 40 .75',
    "printed frame": "     a     b     y\n0  1.5   -20  0.25\n1  2.5  1300  0.50\n2  3.5  40  0.75",
    "rows indented by a tab": "a\tb\ty\n"
    + ("\n" + ROWS).replace("\n", "\n,")[1:].replace(",", "\t"),
    "aligned with thousands spaces": "a    b    y\n1,5  -20  0,25\n2,5  1 300  0,5\n3,5  40  0,75",
    "r row names": '"a" "b" "y"\n"1" 1.5 -20 0.25\n"2" 2.5 1300 0.5\n"3" 3.5 40 0.75\n',
}


def read(text, target="y", inputs=None, min_rows=2, header=None):
    return read_table(text.encode(), "pump.csv", target, inputs, header=header, min_rows=min_rows)


@pytest.mark.parametrize("target", ["y", "Y", -1])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_rows_of_a_clean_one(form, target):
    table = read(SAVED[form], target)
    assert (table.inputs, table.target) == (("a", "b"), "y")
    assert (table.x.tolist(), table.y.tolist(), table.rows.tolist()) == (X, Y, [0, 1, 2])


@pytest.mark.parametrize("preamble", ["", "Pump test\n", "# taken in 2024\n"])
@pytest.mark.parametrize("separator", [",", ";", " "])
def test_without_a_header_columns_are_named_by_position(preamble, separator):
    table = read((preamble + "\n" + ROWS).replace(",", separator), 0)
    assert (table.target, table.inputs) == ("column_0", ("column_1", "column_2"))
    assert table.y.tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("separator", ", ")
def test_a_comment_is_the_header_only_if_the_user_says_so(separator):
    text = "# pump test\n# " + CLEAN.replace(",", separator)
    for table in (read(text, "y"), read(text, -1, header=2)):
        assert (table.inputs, table.target, table.x.tolist()) == (("a", "b"), "y", X)
    prose = read(text.replace(f"a{separator}b{separator}y", "(dry air, corrected)"), -1)
    assert (prose.inputs, prose.x.tolist()) == (("column_0", "column_1"), X)


@pytest.mark.parametrize("first", ["2001-0{}", "200{}", "lot", "Jan-0{}", "{}"])
def test_a_header_that_lacks_a_name_is_refused_and_can_be_passed_over(first):
    text = "month,time,level\n" + "".join(f"{first.format(n)},0.{n},5{n},2{n}\n" for n in (1, 2))
    for target in ("level", -1):
        with pytest.raises(
            InputError, match=r"line 2 has 4 cells, but line 1 has 3.*header = false"
        ):
            read(text, target)
    table = read(text, 2, [1], header=False)
    assert (table.x.tolist(), table.y.tolist()) == ([[0.1], [0.2]], [51, 52])


@pytest.mark.parametrize(("above", "line"), [("a,b,y\nm,s,kg\n", 1), ("Pump,test,one\na,b,y\n", 2)])
def test_of_two_lines_of_words_the_user_chooses_the_header(above, line):
    with pytest.raises(InputError, match=r"either line 1 or 2 may be the header.*header = N"):
        read(above + ROWS, -1)
    for table in (read(above + ROWS, "y"), read(above + ROWS, -1, header=line)):
        assert (table.inputs, table.target, table.x.tolist()) == (("a", "b"), "y", X)


def test_a_stated_header_may_lie_below_any_number_of_other_numbers():
    table = read("7,8,9\n" * 3000 + "400,500,600\n" + ROWS, -1, header=3001)
    assert (table.inputs, table.x.tolist()) == (("400", "500"), X)


@pytest.mark.parametrize(("line", "cause"), [(9, "nothing on line 9"), (4, "no rows")])
def test_a_stated_header_needs_rows_below_it(line, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, -1, header=line)


def test_names_from_one_reading_choose_the_same_columns_of_another_file():
    assert read("y,extra,b,a\n1,x,2,3\n4,5,6,7", "y", ("a", "b")).x.tolist() == [[3, 2], [7, 6]]
    assert read(ROWS, "column_2", ("column_0", "column_1")).x.tolist() == X


def test_any_name_is_kept_as_written():
    names = ("# of pumps", "a b", "a_b", "N", "n", "lambda", "T (°C)", "400", "p, in")
    rows = "".join(f"{n}," * len(names) + f"{n}\n" for n in range(3))
    assert read(",".join(f'"{name}"' for name in names) + ",y\n" + rows).inputs == names


def test_numbers_are_names_if_the_target_is_one_of_them():
    assert read("0,1,2\n" + ROWS, "2").x.tolist() == X
    assert read("400,500,y\n" + ROWS).inputs == ("400", "500")


def test_aligned_columns_may_have_spaces_in_names_and_cells():
    table = read("site       flow rate   y\nfar north        1.5   2\nsouth            2.5   3\n")
    assert (table.inputs, table.left_out) == (("flow rate",), ["1 text column ('site')"])


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("note", ["run #1", "lot 5 of 7", "Smith, J, Jr", "a;b;c", "it's"])
@pytest.mark.parametrize("mark", ".,")
def test_a_column_of_text_does_not_change_the_separator(separator, note, mark):
    text = io.StringIO()
    rows = [[note, f"{n}{mark}5", f"1{mark}{n}25e+02"] for n in range(4)]
    csv.writer(text, delimiter=separator).writerows([["note", "a", "y"], *rows])
    table = read(text.getvalue())
    assert table.x.ravel().tolist() == [0.5, 1.5, 2.5, 3.5]
    assert table.y.tolist() == [102.5, 112.5, 122.5, 132.5]


def test_numbers_within_text_do_not_make_spaces_the_separator():
    table = read("note,a,y\nlot 123456 of 2024 b,1,2\nlot 654321 of 2025 c,3,4\n")
    assert table.x.tolist() == [[1], [3]]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("+.5", 0.5), ("5.", 5), ("1E-3", 0.001), ("1.5D+02", 150), ("−2.5", -2.5), ("007", 7),
        ("1,234,567.5", 1234567.5), ("1'234.5", 1234.5), ("$2.50", 2.5), ("1e23", 1e23),
        ("9007199254740993", 9007199254740992.0), ("5e-324", 5e-324),
    ],
)  # fmt: skip
def test_number_spellings(cell, value):
    assert read(f'a,y\n"{cell}",1\n2,2\n').x[0, 0] == value


@pytest.mark.parametrize("cell", ["", " ", "NA", "nan", "N/A", "#N/A", "null", "?", "-", "None"])
def test_a_missing_value_leaves_out_its_row(cell):
    table = read(f"a,b,y\n{cell},1,1\n" + ROWS)
    assert (table.x.tolist(), table.rows.tolist()) == (X, [1, 2, 3])
    assert table.left_out == ["1 row with a missing value"]


def test_only_used_columns_have_missing_values_or_stray_words():
    assert read("a,b,y\n1,NA,1\n2,oops,2\n", inputs=["a"]).rows.tolist() == [0, 1]


def test_the_description_says_what_was_read_and_left_out():
    table = read(",site,a,spare,y\n0,north,NA,,NA\n1,y,1,,2\n2,,3,,4\n")
    assert table.describe() == (
        "Read 2 rows with 1 input ('a') and the target 'y'; left out 1 unnamed index column and "
        "1 text column ('site') and 1 empty column ('spare') and 1 row with a missing value."
    )


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        (CLEAN.replace("1300", "high"), "y", "line 3: 'high' in column 'b' is not a number"),
        (CLEAN.replace("-20", "low"), -1, "line 2: 'low' in column 'b' is not a number"),
        (CLEAN.replace("1300", "1_300"), "y", "line 3: '1_300'"),
        ("a,b,y\n1,n.d.,1\n2,n.d.,2\n3,n.d.,3\n4,1,4\n5,2,5", "y", "line 2: 'n.d.'"),
        ('a,n,y\n1,"two\nlines",1\n\n2,x,oops\n3,x,3', "y", "line 5: 'oops'"),
        ("a,b,y\n1,5%,1\n2,6%,2", "y", "line 2: '5%' .* percent"),
        (CLEAN.replace("-20", "(20)"), "y", "line 2: .* minus sign in front"),
        (CLEAN.replace("1300", "-Inf"), "y", "line 3: column 'b' holds an infinite value"),
        (CLEAN.replace("1300", "1e999"), "y", "line 3: column 'b' holds an infinite value"),
        (CLEAN.replace("1300,", ""), "y", "line 3 has 2 cells, but line 1 has 3"),
        (CLEAN.replace("1300", "13,00"), "y", "line 3 has 4 cells, but line 1 has 3"),
        (CLEAN.replace("\n2.5", "\nsecond day\n2.5"), "y", "line 3 has 1 cell,"),
        ("a,y\n1,5,2,5\n3,5,4,5", -1, "line 2 has 4 cells.*decimal commas"),
        ("a,y\n7,5,2\n9,5,4", "y", "line 2 has 3 cells"),
        ("1.5,2\n" + ROWS, -1, "line 1 has 2 cells"),
        ("a,y,\n1,2,\n3,5,4\n5,6,", "y", "line 3: column 2 .* has a number but no name"),
        ('a,y,n\n1,2,"open\n3,4,x\n5,6,x', "y", "line 2: .*quotation mark"),
        (GERMAN.replace("2,5", "2.5"), "y", "line 3: '2.5' .* another decimal mark"),
        (GERMAN.replace("2,5", "2.512"), "y", "line 3: '2.512' .* may mean 2.512 or 2512"),
        ('a,y\n"1,234",1\n"2,345",2', "y", "line 2: '1,234' .* may mean 1.234 or 1234"),
        ("a;y\n1.234;1\n987;2", "y", "line 2: '1.234' .* may mean"),
        ("1.5,oops,3\n" + ROWS, -1, "line 1: .* may be the header or a row"),
        ("0,1,2\n" + ROWS, -1, "line 1: .* may be the header or a row"),
        ("n,a,y\np,1,2\nq,3,4\nTotal,4,6", "y", "line 4: the row 'Total' seems to sum up"),
        ("flow,head\n1,2\n3,4", "haed", "no column 'haed'.*Did you mean 'head'"),
        ("ab,AB\n1,2\n3,4", "Ab", "may mean 'ab' or 'AB'"),
        ("a,a,y\n" + ROWS, "y", "several columns called 'a'"),
        (ROWS, "y", "has no header.*by position"),
        (CLEAN, 3, "has 3 columns.*from 0 to 2"),
        (SAVED["pandas index"], 0, "looks like a row index"),
        ("a,y\nnorth,1\nsouth,2", "y", "no column of numbers as an input"),
        ("a,y\n1,1\nNA,2\nNA,3", "y", "too few rows.*'a' lacks a value in 2 of 3"),
        ("a,y\n", "y", "no rows of numbers"),
        ("", "y", "is empty"),
    ],
)
def test_a_refusal_names_the_file_the_place_and_the_cause(text, target, message):
    with pytest.raises(InputError, match=rf"^pump\.csv.*{message}"):
        read(text, target)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [(["a", -1], "'y' is twice among"), (["a", 0], "'a' is twice"), (["bb"], "mean 'b'")],
)
def test_wrong_inputs_are_refused(inputs, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, "y", inputs)


def test_ten_complete_rows_are_needed_by_default():
    with pytest.raises(InputError, match="too few rows: 9 complete, and it needs 10"):
        read_table((CLEAN + ROWS * 2).encode(), "pump.csv", "y")


@pytest.mark.parametrize(
    ("rows", "columns", "unit"),
    [(20_001, 2, "rows"), (2, MAX_COLUMNS + 1, "columns"), (2, 10**6, "columns")],
)
def test_a_file_beyond_the_limits_is_refused(monkeypatch, rows, columns, unit):
    for module in ("sheet", "delimited"):  # Reading as many rows as the true limit takes long.
        monkeypatch.setattr(f"sweep.data.datafile.{module}.MAX_ROWS", 20_000)
    with pytest.raises(InputError, match=rf"the limit is [\d,]+(\.| {unit})"):
        read((",".join("7" * columns) + "\n") * rows, -1)


FINITE = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    rows=st.lists(st.tuples(FINITE, FINITE, FINITE), max_size=6),
    separator=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    header=st.booleans(),
)
def test_written_floats_come_back_bit_for_bit(
    rows, separator, mark, quoting, ending, encoding, header
):
    rows = [*rows, (0.5, 0.5, 0.5), (0.25, 0.25, 0.25)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([["T [°C]", "µ", "y"]] * header)
    writer.writerows([repr(value).replace(".", mark) for value in row] for row in rows)
    table = read_table(text.getvalue().encode(encoding), "a.csv", -1, min_rows=2)
    assert table.x.flags.c_contiguous
    assert np.column_stack([table.x, table.y]).tobytes() == np.array(rows).tobytes()


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*'\n\n,,; \t"#-.%ay012', "1,2\n", "NA"]), max_size=30))
def test_any_text_is_read_or_refused_with_a_message(pieces):
    for target in ("y", -1):
        try:
            table = read("".join(pieces), target, min_rows=1)
        except InputError:
            continue
        assert np.isfinite(table.x).all()
