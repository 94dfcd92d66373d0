"""What an evaluation costs a search in plain Python, beside the compiled bee colony."""

import runpy
from dataclasses import dataclass

from numpy.random import Generator

import engine
from benchmarks.printing import ROOT, Headline, Measured, markdown

_SEEDS = 10
_BUDGET = 7500


@dataclass(frozen=True, kw_only=True)
class PlainBees(engine.Abcp):
    """The bee colony, as a user would write it with the manual's tools."""

    def search(self, rng: Generator, evaluator: engine.Evaluator) -> str:
        grammar, count = evaluator.grammar, self.colony_size // 2
        sources, child = grammar.blank(count), grammar.blank()
        errors, failures = [0.0] * count, [0] * count

        def regrow(source: int) -> None:
            engine.grow(rng, grammar, sources[source], self.initial_depth)
            errors[source], failures[source] = evaluator.evaluate(sources[source]), 0

        def visit(source: int) -> None:
            tree, other = sources[source], sources[engine.below(rng, count)]
            cut = engine.pick_node(rng, tree, 0.9)
            branch = engine.pick_branch(rng, other, 0.9, engine.room_at(grammar, tree, cut))
            engine.splice(child, tree, cut, other, branch)
            error = evaluator.evaluate(child)
            failures[source] += 1
            if error < errors[source]:
                engine.copy_branch(tree, child, 0)
                errors[source], failures[source] = error, 0

        for source in range(count):
            regrow(source)
        while True:
            evaluator.begin_iteration()
            for source in range(count):
                visit(source)
            least = min(errors)
            for source in range(count):
                if rng.random() < 0.1 + 0.9 * (1 + least) / (1 + errors[source]):
                    visit(source)
            if max(failures) > self.scout_limit:
                regrow(failures.index(max(failures)))


def plug_in_table() -> Measured:
    climber = runpy.run_path(str(ROOT / "sweeps" / "climb.py"), run_name="__main__")["HillClimb"]
    searches = {
        "`abcp`, compiled": engine.Abcp(),
        "a bee colony in plain Python": PlainBees(),
        "the hill climber of `climb.py`": climber(),
    }
    seconds = dict.fromkeys(searches, 0.0)
    for seed in range(_SEEDS + 1):
        for name, search in searches.items():
            run = engine.run(search, "abcp-f4", _BUDGET, seed)
            seconds[name] += run.cpu_seconds if seed > 0 else 0  # The first run loads or compiles.
    compiled, bees, _ = each = [1e6 * taken / _SEEDS / _BUDGET for taken in seconds.values()]
    rows = [[name, f"{micro:.2g}"] for name, micro in zip(searches, each, strict=True)]
    measured = f"{bees:.0f} µs, against {compiled:.1f} compiled"
    headline = Headline("a bee colony in plain Python, per evaluation", measured, "20 µs")
    return Measured(markdown(["search", "µs an evaluation"], rows), [headline])
