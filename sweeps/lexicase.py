"""Genetic programming with epsilon-lexicase selection (La Cava, Spector and Danai, 2016)."""

from dataclasses import dataclass

import numpy as np

import engine


@dataclass(frozen=True)
class Lexicase:
    population_size: int = 100
    mutation_rate: float = 0.3

    def search(self, rng, evaluator):
        grammar = evaluator.grammar
        parents, children = grammar.blank(2, self.population_size)
        spare = grammar.blank(2)
        scored = []
        for tree in parents:
            engine.ptc2(rng, grammar, tree, min(15, grammar.max_length), grammar.max_depth)
            scored.append(evaluator.row_errors(tree))  # One evaluation.
        while True:
            evaluator.begin_iteration()
            errors = np.array(scored).T.clip(max=1e100)  # A column for each parent.
            epsilon = np.median(abs(errors - np.median(errors, axis=1, keepdims=True)), axis=1)
            for place, child in enumerate(children):
                mother, father = (parents[select(rng, errors, epsilon)] for _ in range(2))
                cut = engine.pick_node(rng, mother, 0.9)
                branch = engine.pick_branch(rng, father, 0.9, engine.room_at(grammar, mother, cut))
                engine.splice(child, mother, cut, father, branch)
                if rng.random() < self.mutation_rate:
                    engine.mutate(rng, grammar, child, spare)
                scored[place] = evaluator.row_errors(child)
            parents, children = children, parents


def select(rng, errors, epsilon):
    """Go through up to 20 random rows, and keep the trees within epsilon of the best on each."""
    left = np.arange(errors.shape[1])
    for row in (rng.random(20) * len(errors)).astype(int):
        here = errors[row, left]
        left = left[here <= here.min() + epsilon[row]]
        if len(left) == 1:
            break
    return left[int(rng.random() * len(left))]
