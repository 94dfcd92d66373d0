"""A closing row without a label that is the sum or the mean of the others."""

import itertools

import numpy as np
import pytest

from sweep.data.datafile import read_table
from sweep.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 20, 20)
ROWS = np.column_stack([X, 3 * X + 10 + RNG.normal(size=20)])


def read(rows, digits=".17g"):
    lines = (",".join(format(cell, digits) for cell in row) for row in np.array(rows, float))
    return read_table("\n".join(lines).encode(), "a.csv", -1, header=0, min_rows=2)


@pytest.mark.parametrize("digits", [".17g", ".10g", ".2f"])
@pytest.mark.parametrize(
    "closing",
    [
        [ROWS.sum(0)],
        [ROWS.mean(0)],
        [ROWS.mean(0), ROWS.std(0), ROWS.sum(0)],
        [[X.mean(), ROWS[:, 1].sum()]],
        [[20, ROWS[:, 1].sum()]],
    ],
    ids=["sum", "mean", "several", "one of each", "count and sum"],
)
def test_a_closing_sum_or_mean_is_refused_with_its_line(closing, digits):
    with pytest.raises(InputError, match="line 21: this row seems to sum up the others"):
        read([*ROWS, *closing], digits)


def test_a_sum_counts_the_rows_that_lack_a_value():
    rows = np.vstack([[7, np.nan], [np.nan, 50], ROWS])
    with pytest.raises(InputError, match="line 23"):
        read([*rows, np.nansum(rows, 0)])


def test_a_sum_of_values_with_both_signs_is_refused():
    rows = np.random.default_rng(1).normal(size=(20, 3))
    with pytest.raises(InputError, match="line 21"):
        read([*rows, rows.sum(0)])


@pytest.mark.parametrize(
    "rows",
    [
        [(n, 2**n) for n in range(30)],
        [(2**n, 3 * 2**n) for n in range(30)],
        [(a, b, 2 * a + b + 0.37) for a, b in [*np.ndindex(3, 3), (1, 1)]],
        [(a, b, a * b) for a, b in [(100, -1), (100, 1), (200, -1), (200, 1), (150, 0)]],
        [(0, n) for n in range(12)],
        [*ROWS, (21, 7300)],
    ],
    ids=["doubling", "both doubling", "repeated centre", "centre", "zeros", "outlier"],
)
def test_measurements_that_resemble_a_total_are_read(rows):
    assert len(read(rows).y) == len(rows)


def test_tables_of_coarse_random_numbers_are_read():
    rng = np.random.default_rng(2)
    for _ in range(150):
        rows = rng.integers(-2, rng.choice([3, 10, 100]), (rng.integers(6, 30), 2))
        assert len(read(rows).y) == len(rows)


def test_planned_rows_at_the_centre_of_a_linear_law_are_read():
    rng = np.random.default_rng(3)
    factorial = [*itertools.product([150, 190], [10, 30]), *[(170, 20)] * 3]
    with_a_standard = [(x,) for x in (0, 10, 20, 50, 70, 150, 50)]
    for inputs in [factorial, with_a_standard] * 40:
        x = np.array(inputs, float)
        rows = np.column_stack([x, 12.3 * x.sum(axis=1) + rng.normal(0, 0.05, len(x))])
        assert len(read(rows, ".2f").y) == len(rows)


@pytest.mark.parametrize("count", [20, 21])
def test_the_mean_of_evenly_spaced_rows_is_refused_by_its_digits(count):
    x = np.arange(1.0, count + 1)
    rows = np.column_stack([x, np.round(3 * x + np.random.default_rng(0).normal(size=count), 1)])
    with pytest.raises(InputError, match=f"line {count + 1}"):
        read([*rows, rows.mean(0)], ".10g")
