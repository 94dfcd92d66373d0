"""A long text table is read in bulk, and gives what it would give line by line."""

import sys
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.data.datafile import bulk, choose, columns, delimited, read_sheet, rows, sheet
from sweep.errors import InputError

KINDS = {
    "points": lambda rng: repr(rng.gauss(0, 1) * 10 ** rng.randint(-9, 20)),
    "commas": lambda rng: f"{rng.gauss(0, 9):.2f}".replace(".", ","),
    "thousandths": lambda rng: f"{rng.uniform(1, 9):.3f}",
    "whole": lambda rng: str(rng.randint(-5, 3000)),
    "flags": lambda rng: rng.choice(["0", "1", "TRUE", "false"]),
    "dates": lambda rng: f"2024-01-{rng.randint(10, 28)}",
    "words": lambda rng: rng.choice(["oak", "Ähre", '"elm, red"', '"a ""b"""']),
}
ODD_CELLS = [
    *("", " ", "NA", "n/A", "mİssing", "–", "#N/A", "#12", "# note", "inf", "1e999", "1e-999"),
    *("-0", "+1", ".5", "5.", "1,234", "1.234", "1 234", "1_0", "0x10", "1.5D+03", "−2", "٣", "$4"),
    *("12%", "1:30", " 7 ", "\u00a07\x1c", "\ufeff7", "7\x0b8", "Total", "word", "9" * 30),
    *('"7"', '""', ' "7"', '"7" ', '"7"8', '7"', '"7', '"a\nb"', '"1\n\n2"', '"a\n1,2,3;4;5"'),
]
ODD_LINES = ["", "  ", "# 1,2,3", "A note", "A note,,", "A note;;", ",,", ";;", "1", "@ legend"]


def a_file(rng):
    separator = rng.choice(",;\t|")
    kinds = rng.choices(list(KINDS), [6, 1, 1, 3, 1, 1, 1], k=3)
    table = [[KINDS[kind](rng) for kind in kinds] for _ in range(rng.randint(12, 40))]
    if separator == "," or rng.random() < 0.2:
        table = [[f'"{c}"' if "," in c and '"' not in c else c for c in row] for row in table]
    for _ in range(rng.choice([0, 1, 1, 2, 5])):
        rng.choice(table)[rng.randrange(3)] = rng.choice(ODD_CELLS)
    gap, end = rng.choice(["", "", " "]), rng.choice(["", "", "", separator])
    lines = [(separator + gap).join(row) + end for row in table]
    for _ in range(rng.choice([0, 0, 1, 2])):
        odd = rng.choice([*ODD_LINES, lines[0] + separator + "1"])
        lines.insert(rng.randint(0, len(lines)), odd)
    header = separator.join("aby") + rng.choice(["", end])
    return rng.choice(["\n", "\r\n", "\r\r\n"]).join([header, *lines, ""]).encode()


def outcome(content, stretch):
    """All that is read, or the message. Small portions put many of their edges in a small file."""
    with (
        patch.object(delimited, "_STRETCH", stretch),
        patch.object(rows, "SAMPLE_SIZE", 6),
        patch.object(rows, "_ROWS_AT_ONCE", 3),
        patch.object(columns, "_CELLS_AT_ONCE", stretch),
        patch.object(sheet, "MAX_ROWS", 37),
    ):
        found = []
        try:
            cells = read_sheet(content, "a.csv", ["y"], None, None, None)
            found += cells.labels, cells.lines, [column.tolist() for column in cells.columns]
            table = choose(cells, "y", None, None, 5)
            found += table.describe(), table.x.tobytes(), table.y.tobytes(), table.rows.tolist()
        except InputError as error:
            found.append(str(error))
        return found


@pytest.mark.slow
@settings(max_examples=250)
@given(st.randoms(use_true_random=True), st.integers(1, 9))
def test_reading_in_bulk_gives_the_same_table_or_the_same_message(rng, stretch):
    content = a_file(rng)
    assert outcome(content, stretch) == outcome(content, stretch=10_000)


@pytest.mark.slow
@pytest.mark.parametrize("cell", ODD_CELLS)
@pytest.mark.parametrize("line", ["{},2.5,3.5", "1.5,2.5,{}", "{},,"])
def test_an_odd_cell_reads_the_same_in_bulk(cell, line):
    plain = [f"{n}.5,{n * n % 7}.25,{n % 5}.5" for n in range(12)]
    content = "\n".join(["a,b,y", *plain, line.format(cell), *plain]).encode()
    assert outcome(content, stretch=1) == outcome(content, stretch=10_000)


def test_arrow_strips_what_python_strips():
    spaces = [each for each in map(chr, range(sys.maxunicode)) if each.isspace()]
    edges = [each for each in (*spaces, "\u200b", "\u180e", "\ufeff") if each not in "\r\n"]
    cells = [f"{edge}a{edge}" for edge in edges]
    stretch = bulk.stretch([f"1,{cell}" for cell in cells], 1, ",", 2)
    assert stretch.columns[1].to_pylist() == [cell.strip() for cell in cells]


@pytest.mark.parametrize("line", ["{},1.5,2", '"{}";1,5;2', "{}\t1.5\t\r\n", "{}, 1.5, NA,"])
def test_the_usual_files_are_read_in_bulk(line):
    separator = next(each for each in ";\t," if each in line)
    text = "\n".join([separator.join("aby"), *map(line.format, range(25_000))])
    with patch.object(columns, "number", wraps=columns.number) as one_by_one:
        cells = read_sheet(text.encode(), "a.csv", [], None, None, None)
        reader = columns.ColumnReader(cells)
        assert np.array_equal(reader.read(0), np.arange(25_000))
        assert (reader.read(1) == 1.5).all()
    assert one_by_one.call_count < 5_000
    rest = delimited.records(text.encode(), "a.csv", None, None).in_bulk(2, 3)
    assert all(isinstance(each, sheet.Stretch) for each in rest)


def test_a_separator_that_arrow_refuses_is_read_line_by_line():
    content = "\n".join(["sep=¦", "a¦y", *(f"{n}¦{2 * n}" for n in range(12))]).encode()
    assert outcome(content, stretch=1) == outcome(content, stretch=10_000)
