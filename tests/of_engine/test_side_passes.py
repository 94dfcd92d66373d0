"""A search pays for every pass that it has the engine make, also beside its evaluator."""

from dataclasses import dataclass

import engine

TREE = engine.from_text("x0*x0")


@dataclass(frozen=True)
class Screening:
    """Does some work of its own before each evaluation."""

    work: object

    def search(self, rng, evaluator):
        evaluator.evaluate(TREE)
        while True:
            try:
                self.work(evaluator)
            except Exception:
                continue
            evaluator.begin_iteration()
            evaluator.evaluate(TREE)


def rounds(work):
    result = engine.run(Screening(work), "nguyen-1", 121, seed=0)
    assert (result.evaluations, result.stop_reason) == (121, "budget")
    return result.iterations


def test_predicting_within_a_search_costs_an_evaluation():
    assert rounds(lambda evaluator: None) == 120
    assert rounds(lambda evaluator: engine.predict(TREE, evaluator.x)) == 60
    assert rounds(lambda evaluator: engine.predict(TREE, evaluator.x[:3].copy())) == 60


def test_a_run_within_a_search_costs_its_evaluations():
    def inner(evaluator):
        return engine.fit(engine.RandomSearch(), evaluator.x, evaluator.y, 9, 0, 0.01)

    assert rounds(inner) == 12
    assert rounds(lambda evaluator: inner(evaluator).predict(evaluator.x)) == 10


def test_predicting_after_a_search_is_free():
    result = engine.run(Screening(lambda evaluator: None), "nguyen-1", 5, seed=0)
    assert result.predict([[1.0]]).shape == (1,)
    assert engine.predict(TREE, [[3.0]]).tolist() == [9.0]
