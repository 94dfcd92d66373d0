"""What the evaluator offers every algorithm: fitted constants, and the front."""

from dataclasses import dataclass

import numpy as np
import pytest

import engine

import obvious
import workbench

X = np.random.default_rng(0).uniform(0.5, 3, (40, 2))


def evaluator_for(expression, **settings):
    y = obvious.output(expression, X)
    return workbench.evaluator(engine.Algorithm(**settings), engine.Problem("law", X, y, X, y))


@pytest.mark.parametrize(
    "template",
    [
        "div({}*x0, {} + x1) - 0.5",
        "sin({}*x0) - cos(x1*{})*exp(0.2*x0)",
        "x0**{} + x1**2*{}",
        "log({} - x0*3.0)*sqrt(x1 + {})",
        "tanh({}*x0)*abs(x1 - {}) + x0**x1",
    ],
)
def test_a_trees_constants_are_fitted(template):
    evaluator = evaluator_for(template.format(1.3, 1.7), fitness="abs_error")
    start = engine.from_text(template.format(1.2, 1.8))
    fitted = evaluator.fit_constants(start, 30)
    assert engine.predict(fitted, X) == pytest.approx(evaluator.y, abs=1e-8)
    assert fitted["symbol"].tolist() == start["symbol"].tolist()
    assert evaluator.tally.evaluations > 3


def test_under_r2_a_fit_leaves_scale_and_offset_to_the_evaluator():
    evaluator = evaluator_for("50*sin(1.3*x0) + 400", weighted_variables=False)
    fitted = evaluator.fit_constants(engine.from_text("sin(1.1*x0)"))
    assert fitted["value"][2:].tolist() == pytest.approx([1.3, 1])


def test_fitting_cannot_overspend():
    @dataclass(frozen=True)
    class Fitting:
        def search(self, rng, evaluator):
            while True:
                evaluator.evaluate(tree := engine.from_text("sin(0.7*x0)"))
                evaluator.fit_constants(tree)

    assert engine.run(Fitting(), "nguyen-5", 100, 0).evaluations == 100


@pytest.mark.parametrize("name", ["osgp", "abcp", "tabu", "guided", "random"])
def test_keeping_the_front_changes_no_run_and_ends_with_its_best(name):
    algorithm = engine.ALGORITHMS[name]
    plain, kept = (
        engine.run(algorithm(fitness="r2", keep_front=keep), "keijzer-12", 3000, 1)
        for keep in (False, True)
    )
    assert plain.front is None
    assert plain.trace.tolist() == kept.trace.tolist()
    data = engine.BENCHMARKS["keijzer-12"].sample(1)
    errors = [obvious.nmse(each, data.train_x, data.train_y) for each in kept.front]
    assert len(errors) > 2
    assert (np.diff(errors) < 1e-9).all()
    assert errors[-1] == pytest.approx(kept.train_nmse)


@pytest.mark.parametrize(
    "expression", ["x0**x1", "(-2.0)**x0", "x0**(-3.0)", "tanh(x0*x1)", "abs(x0)"]
)
def test_powers_abs_and_tanh_equal_numpys(expression):
    values = [0, 1e-200, 1e-9, 0.3, 0.5, 1, 2, 2.5, 7, 70, 1e30]
    values += [-each for each in values[1:]]
    x = np.array([(a, b) for a in values for b in values])
    tree = engine.from_text(expression)
    assert engine.to_text(tree) == expression
    wanted = obvious.output(expression, x)
    assert engine.predict(tree, x) == pytest.approx(wanted, rel=1e-12, abs=0, nan_ok=True)
