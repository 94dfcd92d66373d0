"""The parts of `concise` that can be compiled apart, so that two cores can share them."""

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.neighbourhood import new_neighbourhood
from engine.algorithms.concise.plan import draw_plan
from engine.algorithms.concise.settings import Concise
from engine.algorithms.concise.stepwise import Stepwise
from engine.algorithms.concise.walk import new_walk, take_walk
from engine.compiler.arrays import new_record
from engine.compiler.jit import compile_for
from engine.evaluation.budget import untimed
from engine.evaluation.evaluator import TALLY, Evaluator
from engine.evaluation.least_squares import new_fitter


def compile_walks() -> None:
    """Compile `take_walk` alone, for arguments of the types that a search gives it."""
    rng = np.random.default_rng(0)
    x = np.arange(1.0, 9.0)
    fitter = new_fitter(x[:, None], x, x, new_record(TALLY))
    plan = draw_plan(rng, Concise.functions, len(x), most_cost=10)
    near = new_neighbourhood(plan, fitter, np.arange(1), pool_size=10, places=1, fragments=1)
    compile_for(take_walk, rng, near, new_walk(), 1, 1)


def compile_regressions() -> None:
    """A short search may never come to a stepwise regression, and a timed one must not compile."""
    x = np.arange(1.0, 9.0)
    Stepwise(x[None], x[None], x, x, new_record(TALLY, **untimed(100)), most_terms=1).advance(1)


class WithoutWalks(Concise):
    """A search that ends before its first walk. Running it compiles all else."""

    def search(self, rng: Generator, evaluator: Evaluator) -> str:
        return self.new_search(rng, evaluator).run(watch=lambda *_: False)
