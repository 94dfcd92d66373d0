"""A user's kernel replaces one step of a built-in algorithm."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest

import engine
from engine import abcp, osgp, tabu
from engine.evaluation.afresh import check_results
from sweeps.bees import Bees, lenient
from sweeps.tabus import Tabus, squared_error

import obvious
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


@pytest.mark.slow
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


@pytest.mark.slow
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
        (lambda: {"accept": lambda self: True}, r"accept is a step"),
        (lambda: {"arrays": lambda self, evaluator: {"colony_size": 3}}, "own has already"),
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


def test_a_class_with_slots_keeps_its_parts():
    @dataclass(frozen=True, kw_only=True, slots=True)
    class Slotted(engine.Abcp):
        accept: str = engine.parts(lenient)
        slack: float = 0

    own = Slotted()._own(workbench.evaluator(engine.Abcp(), workbench.problem()))
    assert (own.chosen_parts, repr(own.slack), own.colony_size) == ((1,), "0.0", 250)


@engine.kernel
def jiggled(own, rng, evaluator, population, child):
    for node in child[: child[0].length]:
        node.value += engine.normal(rng)


@engine.kernel
def cloned(own, rng, evaluator, population, first, second, child):
    engine.copy_branch(child, population.trees[first], 0)
    return population.errors[first]


@engine.kernel
def meddling(own, rng, evaluator, population):
    for tree in population.trees:
        jiggled(own, rng, evaluator, population, tree)


@engine.kernel
def namesake(own, rng, evaluator, population):
    engine.record(evaluator, "tree_size", 1)


@engine.kernel
def whole(own, rng, evaluator, population, tree, donor):
    return tree[0].length - 1, 0


@dataclass(frozen=True, kw_only=True)
class Careless(engine.Osgp):
    mutate: str = engine.parts(jiggled, default="built_in")
    breed: str = engine.parts(cloned, default="built_in")
    rate_members: str = engine.parts(meddling, namesake, default="built_in")
    pick_nodes: str = engine.parts(whole, default="built_in")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_mutation_by_hand_is_scored_as_it_stands(seed):
    data = workbench.problem()
    run = engine.run(Careless(mutate="jiggled", mutation_rate=0.8), data, 3000, seed)
    assert run.train_nmse == pytest.approx(obvious.nmse(run.expression, data.train_x, data.train_y))


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"rate_members": "meddling"}, "edited by hand.*engine.measure"),
        ({"rate_members": "namesake"}, "a diagnostic of this name"),
        ({"pick_nodes": "whole"}, "pick_nodes gave a branch that is too large"),
    ],
)
def test_a_run_that_would_mislead_fails(part, message):
    with pytest.raises(ValueError, match=message):
        row(Careless(population_size=20, **part), budget=5000)


def test_a_front_is_checked_too_and_passes_where_nothing_was_edited():
    assert engine.run(Careless(keep_front=True), "keijzer-13", 3000, 0).front
    evaluator = workbench.evaluator(engine.Algorithm(), workbench.problem(), keep_front=True)
    exact, tree = engine.from_text("x0*x1 + x0*x0*x0"), engine.from_text("(x0 + x1) + x1")
    engine.evaluate(evaluator, exact)
    engine.evaluate_replacement(evaluator, tree, 4, exact, 2)  # It caches x0 + x1.
    check_results(evaluator)
    evaluator.front.members["error"][5], tree[2].value = np.inf, 9.0
    engine.evaluate_replacement(evaluator, tree, 4, exact, 2)
    with pytest.raises(ValueError, match="edited by hand"):
        check_results(evaluator)


def test_a_run_whose_parts_cease_to_evaluate_ends():
    assert row(Careless(breed="cloned", population_size=3))[-1] == "no_move"


@pytest.mark.slow
@pytest.mark.parametrize("step", [tabu.build, tabu.is_tabu, tabu.apply_move])
@pytest.mark.parametrize(("cut", "fragment"), [(3, 0), (0, 150), (0, -1)])
def test_a_step_refuses_a_move_that_does_not_exist(step, cut, fragment):
    here = workbench.Situation("x0 + x1")
    here.own, here.move = workbench.new_own((), (0,), {}), here.walk.neighbourhood.moves[0]
    here.move.cut, here.move.fragment = cut, fragment
    with pytest.raises(IndexError, match="a step was given"):
        step(*(getattr(here, name) for name in inspect.signature(step).parameters))


@pytest.mark.parametrize("member", [lenient, engine.parts(lenient), "lenient"])
def test_what_a_subclass_sets_in_a_way_that_does_not_count_is_refused(member):
    with pytest.raises(TypeError, match=r"accept: str"):
        row(type("Mine", (Bees,), {"accept": member})())


def test_the_steps_are_public():
    for module, algorithm in (abcp, engine.Abcp), (osgp, engine.Osgp), (tabu, engine.Tabu):
        assert [getattr(module, step.__name__) for step in algorithm._steps] == [*algorithm._steps]
