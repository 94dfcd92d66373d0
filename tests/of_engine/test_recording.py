"""A search records figures of its own, in Python or in a kernel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine

import obvious
import workbench


def searched(search, budget=10**6):
    algorithm = type("Own", (), {"search": staticmethod(search)})()
    return engine.run(algorithm, "nguyen-1", budget, seed=0)


@engine.kernel
def count_up(evaluator, tree, points):
    for number in range(points):
        engine.evaluate(evaluator, tree)
        engine.record(evaluator, "number", number)
        engine.record(evaluator, "is even, längerer Name", number % 2 == 0)


@given(st.integers(1, 140) | st.integers(1, 5000))
def test_a_series_is_thinned_evenly_and_keeps_its_first_and_last_points(points):
    result = searched(lambda _, evaluator: count_up(evaluator, engine.from_text("x0"), points))
    stride = 1
    while len(range(0, points, stride)) >= 64:
        stride *= 2
    kept = sorted({*range(0, points, stride), points - 1})
    assert result.series["number"].tolist() == [(number + 1, number) for number in kept]
    assert result.metrics == {"number": points - 1, "is even, längerer Name": points % 2}


def test_python_and_a_kernel_add_to_one_series_at_no_cost():
    def search(rng, evaluator):
        count_up(evaluator, engine.from_text("x0"), 2)
        evaluator.record("number", np.float32(7))
        engine.record(evaluator, "number", 8)

    result = searched(search)
    assert result.series["number"].tolist() == [(1, 0), (2, 1), (2, 7), (2, 8)]
    assert result.evaluations == 2


@pytest.mark.parametrize(
    ("names", "message"),
    [(["x" * 33], "1 to 32 bytes"), ([""], "1 to 32"), (map(str, range(33)), "at most 32 names")],
)
def test_names_beyond_the_limits_are_refused(names, message):
    with pytest.raises(ValueError, match=message):
        searched(lambda _, evaluator: [evaluator.record(name, 1) for name in names])


def test_a_branchs_output_costs_one_evaluation_and_is_no_candidate():
    data = workbench.problem()
    evaluator, out = workbench.evaluator(engine.Algorithm(), data), np.empty(21)
    tree = engine.from_text("2.5*x1 + x0*(x1 + x0)")
    for at in range(len(tree)):
        engine.branch_output(evaluator, tree, at, out)
        assert out == pytest.approx(obvious.output(engine.to_text(tree[at:]), data.train_x))
    assert (evaluator.tally.evaluations, evaluator.tally.has_best) == (len(tree), False)
