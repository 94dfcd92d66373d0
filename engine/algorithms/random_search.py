"""Independent random trees: the floor that any search has to beat."""

from dataclasses import dataclass

from numpy.random import Generator

from engine.algorithm import Algorithm
from engine.creation import ptc2
from engine.evaluator import Evaluator, begin_iteration, evaluate
from engine.jit import kernel
from engine.tree import Tree


@kernel
def _guess(rng: Generator, evaluator: Evaluator, tree: Tree) -> None:
    grammar = evaluator.grammar
    while True:
        begin_iteration(evaluator)
        ptc2(rng, grammar, tree, grammar.max_length, grammar.max_depth)
        evaluate(evaluator, tree)


@dataclass(frozen=True, kw_only=True)
class RandomSearch(Algorithm):
    """Independent PTC2 trees until the budget ends."""

    def search(self, rng: Generator, evaluator: Evaluator) -> None:
        _guess(rng, evaluator, evaluator.grammar.blank())
