"""An evaluator to try single steps of the algorithms on."""

import numpy as np

import engine
from engine.evaluator import new_evaluator
from engine.workspace import CACHE_BYTES, Layout

EVERY_FUNCTION = ("+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt")


def problem(rows=21, inputs=2, seed=0, scale=1.0):
    x, test = np.random.default_rng(seed).uniform(-3, 3, (2, rows, inputs))

    def target(x):
        return scale * (x[:, 0] * x[:, -1] + x[:, 0] ** 3)

    return engine.Problem("cubic", x, target(x), test, target(test))


def evaluator(algorithm, data, budget=10**6, cache_bytes=CACHE_BYTES):
    rows, inputs = data.train_x.shape
    layout = Layout(rows, inputs, algorithm.max_length, algorithm.max_depth, cache_bytes)
    return new_evaluator(data, algorithm, budget, layout)


def random_tree(rng, grammar):
    tree = grammar.blank()
    engine.ptc2(rng, grammar, tree, grammar.max_length, grammar.max_depth)
    return tree
