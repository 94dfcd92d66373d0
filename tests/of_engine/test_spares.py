import numpy as np

import engine
from engine.evaluation.spares import Spares


def test_an_array_is_lent_again_but_never_to_two_at_once():
    spares = Spares(np.float64)
    with spares.borrowed(4, 5) as first:
        assert first.shape == (4, 5)
    with spares.borrowed(3) as again, spares.borrowed(3) as beside:
        assert np.shares_memory(first, again)
        assert not np.shares_memory(again, beside)


def test_an_array_past_the_limit_is_not_kept():
    spares = Spares(np.float64, most_bytes=80)
    with spares.borrowed(11) as large:
        pass
    with spares.borrowed(11) as another:
        assert not np.shares_memory(large, another)


def test_a_tabu_run_does_not_depend_on_the_pool_that_the_last_one_left():
    def row(algorithm, problem):
        run = engine.run(algorithm, problem, 3000, 0)
        return run.expression, run.trace.tolist()

    for algorithm in (engine.Tabu(), engine.Guided()):
        first = row(algorithm, "keijzer-13")
        row(engine.Tabu(max_length=33, pool_size=np.int16(2000)), "keijzer-5")
        assert row(algorithm, "keijzer-13") == first
