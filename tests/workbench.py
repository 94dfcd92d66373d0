"""An evaluator to try single steps of the algorithms on."""

import numpy as np

import engine
from engine.algorithms.tabu import search
from engine.algorithms.tabu.moves import propose
from engine.algorithms.tabu.neighbourhood import build
from engine.algorithms.tabu.pool import fill, put
from engine.evaluator import new_evaluator
from engine.workspace import CACHE_BYTES, Layout

import obvious

EVERY_FUNCTION = ("+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt")


def problem(rows=21, inputs=2, seed=0, scale=1.0):
    x, test = np.random.default_rng(seed).uniform(-3, 3, (2, rows, inputs))

    def target(x):
        return scale * (x[:, 0] * x[:, -1] + x[:, 0] ** 3)

    return engine.Problem("cubic", x, target(x), test, target(test))


def evaluator(algorithm, data, budget=10**6, cache_bytes=CACHE_BYTES):
    rows, inputs = data.train_x.shape
    layout = Layout(
        rows, inputs, algorithm.max_length, algorithm.max_depth, cache_bytes, algorithm.reject_poles
    )
    return new_evaluator(data, algorithm, budget, layout)


def random_tree(rng, grammar):
    tree = grammar.blank()
    engine.ptc2(rng, grammar, tree, grammar.max_length, grammar.max_depth)
    return tree


class Situation:
    """Tabu search at a given tree, with a pool that begins with the given fragments."""

    def __init__(self, expression, fragments=(), data=None, **settings):
        algorithm = engine.Tabu(**{"pool_size": len(fragments) or 150} | settings)
        self.rng, self.data = np.random.default_rng(0), data or problem()
        self.evaluator = evaluator(algorithm, self.data)
        self.walk = algorithm.walk(self.rng, self.evaluator)
        fill(self.rng, self.evaluator, self.walk.pool, 8, 4)
        for number, text in enumerate(fragments):
            put(self.evaluator.work, self.walk.pool, number, engine.from_text(text), 0)
        engine.copy_branch(self.walk.tree, engine.from_text(expression), 0)

    def moves(self):
        walk = self.walk
        return walk.near.moves[: propose(self.rng, self.evaluator, walk.pool, walk.near, walk.tree)]

    def values(self, tree):
        return obvious.output(engine.to_text(tree), self.data.train_x)

    def inserted(self, move):
        walk = self.walk
        build(self.evaluator.work, walk.pool, walk.near, walk.tree, move, walk.branch)
        return walk.branch

    def chosen(self, *wanted):
        """The choice among the moves of these (cut, fragment) pairs."""
        moves = {(move.cut, move.fragment): move for move in self.moves().copy()}
        self.walk.near.moves[: len(wanted)] = [moves[pair] for pair in wanted]
        return wanted[search.choose(self.rng, self.evaluator, self.walk, len(wanted))]
