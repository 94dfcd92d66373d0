"""A search method of your own: hill climbing by mutation, in plain Python."""

from dataclasses import dataclass

import engine


@dataclass(frozen=True)
class HillClimb:
    # Each field is a setting that a sweep can fix or vary. Its default makes the baseline.
    mutations: int = 1  # changes that make one neighbour
    patience: int = 1000  # neighbours that are no better, before starting over

    def search(self, rng, evaluator):
        grammar = evaluator.grammar
        tree, neighbour, spare = grammar.blank(), grammar.blank(), grammar.blank(2)
        while True:  # The evaluator ends the search when the budget is spent, and keeps the best.
            evaluator.begin_iteration()
            engine.ptc2(rng, grammar, tree, grammar.max_length, grammar.max_depth)
            error, failures = evaluator.evaluate(tree), 0
            while failures < self.patience:
                engine.copy_branch(neighbour, tree, 0)
                for _ in range(self.mutations):
                    engine.mutate(rng, grammar, neighbour, spare)
                new_error = evaluator.evaluate(neighbour)
                failures = 0 if new_error < error else failures + 1
                if new_error <= error:
                    tree, neighbour, error = neighbour, tree, new_error
