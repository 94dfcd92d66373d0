import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from engine.algorithms.concise.bulk import median_of
from engine.algorithms.concise.zeros import PAIRS, aim_at_zeros, divides_by_zero, extent
from engine.evaluation.least_squares import fit
from engine.evaluation.passes import BASE, SLOTS
from engine.sums.parts import Kind

import sums
from sums import built

AWKWARD = st.sampled_from([-np.inf, -2.0, -1.0, -0.0, 0.0, 1.0, 2.0, np.inf, np.nan])
VALUES = arrays(float, st.integers(1, 40), elements=AWKWARD | st.floats(-3, 3), fill=st.nothing())
SQUARE = built((1, (Kind.BRACKET, 2, (1, (0, 1)), (-0.5,))))


def aimed_by_sorting(values, block):
    order = values.argsort(kind="stable")
    first = np.count_nonzero(values < 0)
    below, above = order[:first][::-1][:PAIRS], order[first:][:PAIRS]
    if not len(below) == len(above) == PAIRS:
        return block[:, :0]
    with np.errstate(all="ignore"):
        share = values[below] / (values[below] - values[above])
        return block[:, below] + share * (block[:, above] - block[:, below])


@given(VALUES, st.integers(1, 2 * PAIRS))
def test_probes_are_aimed_between_the_neighbours_of_zero_that_sorting_gives(values, room):
    block = np.random.default_rng(0).normal(size=(3, len(values)))
    tape = np.zeros((SQUARE[0].length, SLOTS, len(values)))
    tape[:, BASE] = values
    aimed = np.empty((3, room))
    count = aim_at_zeros(SQUARE, block, tape, np.empty((2, PAIRS), np.int64), aimed)
    np.testing.assert_array_equal(aimed[:, :count], aimed_by_sorting(values, block)[:, :room])


@given(VALUES)
def test_the_extent_and_the_median_are_numpys(values):
    np.testing.assert_array_equal(extent(values), (values.min(), values.max()))
    finite = np.nan_to_num(values, posinf=5, neginf=-5)
    assert median_of(finite) == np.median(finite)


@given(st.floats(-3, 3))
def test_a_divisor_comes_to_zero_where_it_changes_sign_or_its_terms_cancel(offset):
    x = np.linspace(1, 2, 20)
    formula = built((1, (Kind.BRACKET, -1, (1, (0, 1)), (offset,))))
    fitter = sums.fitter(x[:, None], x)
    fit(fitter, formula, 0, 0.0, 0.0)
    cancels = (abs(x + offset) < 3e-4 * (x + abs(offset))).any()
    expected = -2 <= offset <= -1 or cancels
    assert divides_by_zero(formula, fitter.blocks[0], fitter.tape) == expected
