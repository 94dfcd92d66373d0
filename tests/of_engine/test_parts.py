"""A user's kernel replaces one step of a built-in algorithm."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest

import engine
from engine import abcp, osgp, tabu
from sweeps.bees import Bees, lenient
from sweeps.tabus import Tabus, squared_error

import workbench


def row(algorithm, seed=0, budget=2000, **options):
    run = engine.run(algorithm, "keijzer-13", budget, seed, **options)
    return run.expression, run.trace.tolist(), run.iterations, run.stop_reason


def counting(step):
    """A part that counts its calls, and otherwise does what it replaces."""
    name, arguments = step.__name__, ", ".join(inspect.signature(step).parameters)
    space = {"step": step, "__name__": __name__}
    exec(
        f"def counted({arguments}):\n    own.{name}_calls[0] += 1\n    return step({arguments})",
        space,
    )
    return engine.parts(engine.kernel(space["counted"]))


def with_every_step_counted(base):
    names = [step.__name__ for step in base._steps]
    calls = {f"{name}_calls": np.zeros(1) for name in names}
    members = {step.__name__: counting(step) for step in base._steps}
    members |= {"__annotations__": dict.fromkeys(names, str), "arrays": lambda self, _: calls}
    return dataclass(frozen=True, kw_only=True)(type("Counted", (base,), members)), calls


@pytest.mark.parametrize(
    ("base", "settings"),
    [
        (engine.Abcp, {"colony_size": 6, "scout_limit": 3}),
        (engine.Osgp, {"population_size": 20}),
        (engine.Guided, {"mode": "semantic", "restart_after": 100, "growth_rate": 0.2}),
    ],
)
def test_each_step_can_be_replaced_and_a_part_can_call_what_it_replaces(base, settings):
    counted, calls = with_every_step_counted(base)
    off = {step.__name__: "built_in" for step in base._steps}
    assert row(counted(**settings | off)) == row(base(**settings))
    assert not any(calls.values())
    assert row(counted(**settings)) == row(base(**settings))
    assert all(calls.values())


@pytest.mark.parametrize(
    ("own", "part"),
    [
        (Bees, {"pick_source": "best_neighbour"}),
        (Bees, {"pick_nodes": "semantic"}),
        (Bees, {"rate_sources": "by_rank"}),
        (Bees, {"accept": "lenient"}),
        (
            Tabus,
            {"choose_move": "long_term_memory", "penalty": 1.0, "cut_points": 9, "fragments": 2},
        ),
        (Tabus, {"similarity": "squared_error"}),
    ],
)
def test_an_example_changes_the_search_only_when_it_is_chosen(own, part):
    shared = {key: value for key, value in part.items() if key in ("cut_points", "fragments")}
    built_in = row(own.__base__(**shared))
    assert row(own(**shared)) == built_in
    assert row(own(**part)) == row(own(**part), diagnostics=True) != built_in


def test_a_parts_similarity_decides_the_fragments():
    here = workbench.Situation("x0*x1 + x0", cut_points=5, moves=20)
    here.own = Tabus(similarity="squared_error")._own(here.evaluator)
    moves, trees = here.moves(), here.walk.pool.trees
    for cut in range(5):
        branch = here.values(here.walk.tree[cut:])
        errors = np.array([np.mean((here.values(each) - branch) ** 2) for each in trees])
        taken = errors[moves["fragment"][moves["cut"] == cut]]
        assert np.sort(taken) == pytest.approx(np.sort(errors[errors > 1e-12])[:4])


@engine.kernel
def fraction(own, rng, evaluator, colony):
    return rng.random()


def test_a_part_that_returns_something_wrong_is_stopped():
    @dataclass(frozen=True, kw_only=True)
    class Fraction(engine.Abcp):
        pick_source: str = engine.parts(fraction)

    with pytest.raises(engine.KernelError, match=r"line \d+, in fraction: .* must return int"):
        row(Fraction())
    evaluator = workbench.evaluator(engine.Abcp(), workbench.problem())
    colony, rng = engine.Abcp().colony(evaluator), np.random.default_rng(0)
    with pytest.raises(IndexError, match="pick_source gave a number that no source has"):
        abcp._visit(workbench.NO_PARTS, rng, evaluator, colony, len(colony.sources))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (lambda: {"acept": engine.parts(lenient)}, "no step acept. Did you mean 'accept'"),
        (lambda: {"accept": lenient}, r"Write accept: str = engine.parts"),
        (lambda: {"accept": engine.parts(squared_error)}, r"must take \(own, rng, evaluator, col"),
        (lambda: {"accept": engine.parts(print)}, "under @engine.kernel"),
        (lambda: {"accept": engine.parts(lenient, lenient)}, "a name of its own"),
        (lambda: {"accept": engine.parts(lenient)}, "Mine needs @dataclass"),
        (lambda: {"arrays": lambda self, evaluator: {"seen": []}}, "gave a list as seen"),
    ],
)
def test_a_mistake_in_the_class_is_named(members, message):
    with pytest.raises(TypeError, match=message):
        row(type("Mine", (engine.Abcp,), members())())


def test_a_subclass_keeps_the_parts_of_its_bases_under_another_default():
    @dataclass(frozen=True, kw_only=True)
    class Lenient(Bees):
        accept: str = "lenient"

    assert row(Lenient()) == row(Bees(accept="lenient")) != row(Bees())


def test_the_steps_are_public():
    for module, algorithm in (abcp, engine.Abcp), (osgp, engine.Osgp), (tabu, engine.Tabu):
        assert [getattr(module, step.__name__) for step in algorithm._steps] == [*algorithm._steps]
