import numpy as np
import pytest

import engine

NUMPY = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "pi")}
ROWS = {
    (21, 2001): "keijzer-1",
    (41, 4001): "keijzer-2",
    (61, 6001): "keijzer-3",
    (201, 201): "keijzer-4",
    (1000, 10_000): "keijzer-5",
    (50, 120): "keijzer-6",
    (100, 991): "keijzer-7",
    (101, 1001): "keijzer-8 keijzer-9",
    (100, 10_201): "keijzer-10",
    (20, 3721): "keijzer-11 keijzer-12 keijzer-13 keijzer-14 keijzer-15",
    (20, 500): "nguyen-1 nguyen-2 nguyen-3 nguyen-4 nguyen-5 nguyen-6 nguyen-7 nguyen-8 "
    "koza-1 koza-2 koza-3 abcp-f1 abcp-f2 abcp-f3 abcp-f4 abcp-f5",
    (100, 1000): "nguyen-9 nguyen-10 nguyen-11 nguyen-12",
    (676, 1000): "pagie-1",
}


@pytest.mark.parametrize("name", engine.BENCHMARKS)
def test_targets_follow_their_published_formulas(name):
    benchmark = engine.BENCHMARKS[name]
    data = benchmark.sample(0)
    assert name in ROWS[len(data.train_y), len(data.test_y)].split()
    for x, y in ((data.train_x, data.train_y), (data.test_x, data.test_y)):
        if name == "keijzer-6":
            expected = [sum(1 / i for i in range(1, int(n) + 1)) for n in x[:, 0]]
        else:
            expected = eval(benchmark.formula, NUMPY | dict(zip("xyz", x.T, strict=False)))
        np.testing.assert_allclose(y, expected, rtol=1e-12, atol=1e-13)


def test_there_are_36_problems():
    assert len(engine.BENCHMARKS) == 36


def test_grids_keep_both_ends_and_each_input_its_own_range():
    x = engine.BENCHMARKS["keijzer-4"].sample(0).test_x
    assert (x[0, 0], x[-1, 0]) == pytest.approx((0.05, 10.05))
    x = engine.BENCHMARKS["keijzer-5"].sample(0).test_x
    assert [*x.min(axis=0), *x.max(axis=0)] == pytest.approx([-1, 1, -1, 1, 2, 1], abs=0.01)


def test_random_rows_are_drawn_anew_for_each_seed():
    first, again, other = (engine.BENCHMARKS["nguyen-1"].sample(seed) for seed in (1, 1, 2))
    assert (first.train_x == again.train_x).all()
    assert not np.isin(first.train_x, [*other.train_x, *first.test_x]).any()


@pytest.mark.parametrize("name", ["keijzer-1", "keijzer-5", "nguyen-7", "pagie-1"])
def test_validation_rows_are_new_points_of_the_training_region(name):
    benchmark = engine.BENCHMARKS[name]
    (x, y), data = benchmark.validation(200), benchmark.sample(0)
    assert (np.less_equal(benchmark.train.low, x) & np.less_equal(x, benchmark.train.high)).all()
    assert not np.isin(x, [*data.train_x.ravel(), *data.test_x.ravel()]).any()
    assert (y == benchmark.function(*x.T)).all()
