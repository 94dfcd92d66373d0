"""An evaluator to try single steps of the algorithms on."""

import numpy as np

import engine
from engine.algorithms import tabu_settings
from engine.algorithms.guided.additions import with_room_for_refitting
from engine.algorithms.guided.parts import GUIDED
from engine.algorithms.tabu import search
from engine.algorithms.tabu.pool import fill, put
from engine.compiler.steps import new_own
from engine.evaluation.evaluator import new_evaluator
from engine.evaluation.workspace import CACHE_BYTES, Layout

import obvious

NO_PARTS = new_own((), (), {})
EVERY_FUNCTION = ("+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt")


def problem(rows=21, inputs=2, seed=0, scale=1.0):
    x, test = np.random.default_rng(seed).uniform(-3, 3, (2, rows, inputs))

    def target(x):
        return scale * (x[:, 0] * x[:, -1] + x[:, 0] ** 3)

    return engine.Problem("cubic", x, target(x), test, target(test))


def evaluator(algorithm, data, budget=10**6, cache_bytes=CACHE_BYTES, **options):
    rows, inputs = data.train_x.shape
    layout = Layout(
        rows, inputs, algorithm.max_length, algorithm.max_depth, cache_bytes, algorithm.reject_poles
    )
    grammar = algorithm.grammar(inputs)
    return new_evaluator(
        data.train_x, data.train_y, grammar, algorithm.fitness, budget, layout, **options
    )


def random_tree(rng, grammar):
    tree = grammar.blank()
    engine.ptc2(rng, grammar, tree, grammar.max_length, grammar.max_depth)
    return tree


class Situation:
    """The paper's tabu search at a given tree, with a pool that begins with the given fragments."""

    def __init__(self, expression, fragments=(), data=None, **settings):
        self.algorithm = engine.Tabu(**{"pool_size": len(fragments) or 150} | settings)
        self.own, self.rng = NO_PARTS, np.random.default_rng(0)
        self.data = data or problem()
        self.evaluator = evaluator(self.algorithm, self.data)
        pool_trees = self.evaluator.grammar.blank(self.algorithm.pool_size)
        self.walk = tabu_settings.new_walk(self.algorithm, self.rng, self.evaluator, pool_trees)
        fill(self.rng, self.evaluator, self.walk.pool, 8, 4)
        for number, text in enumerate(fragments):
            put(self.evaluator.work, self.walk.pool, number, engine.from_text(text), 0)
        engine.copy_branch(self.walk.tree, engine.from_text(expression), 0)

    def moves(self):
        count = engine.tabu.propose(self.own, self.rng, self.evaluator, self.walk)
        return self.walk.neighbourhood.moves[:count]

    def apply(self, move):
        engine.tabu.apply_move(self.own, self.rng, self.evaluator, self.walk, move)

    def values(self, tree):
        return obvious.output(engine.to_text(tree), self.data.train_x)

    def inserted(self, move):
        engine.tabu.build(self.own, self.evaluator, self.walk, move)
        return self.walk.branch

    def chosen(self, *wanted):
        """The choice among the moves of these (cut, fragment) pairs."""
        moves = {(move.cut, move.fragment): move for move in self.moves().copy()}
        some = np.array([moves[pair] for pair in wanted])
        search._score(self.own, self.evaluator, self.walk, some)
        return wanted[search.choose_move(self.own, self.rng, self.evaluator, self.walk, some)]


class GuidedSituation(Situation):
    """The same, with the additions that the settings switch on."""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.walk = with_room_for_refitting(self.walk)
        self.additions = tabu_settings.new_additions(self.algorithm, self.evaluator, self.walk)
        self.own = new_own(GUIDED, (), {"additions": self.additions})
