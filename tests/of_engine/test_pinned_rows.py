"""Rows may change only with a revision, since results folders trust `engine.REVISIONS`.

pinned_rows.json holds a digest of each case beside the revisions that it was made with. After
raising a revision or adding a case, run this file as a script to write the pins again.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import engine

PINS = Path(__file__).with_name("pinned_rows.json")
PIN_AGAIN = "Then run `python tests/of_engine/test_pinned_rows.py`."

# Written out, so that a function that the engine gains changes no case.
FUNCTIONS = ("+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt")
SHARED_SETTINGS = {
    "defaults": {},
    "every function": {"functions": FUNCTIONS, "weighted_variables": True, "fitness": "r2"},
    "unweighted": {"constants": (1.0, 2.5), "weighted_variables": False, "fitness": "abs_error"},
    "without poles": {"functions": FUNCTIONS, "reject_poles": True},
    "small trees": {"max_length": 9, "max_depth": 4},
}
CONCISE = {
    "defaults": {},
    "arithmetic": {"functions": FUNCTIONS[:4]},
    "small trees": SHARED_SETTINGS["small trees"],
}
ADDITIONS = {
    "no addition": {},
    "refitting": {"refit_constants": True},
    "merging": {"merge_scaling": True},
    "growing": {"growth_rate": 0.4},
    "restarts": {"restart_after": 150, "restart_gain": 0.3},
    "without poles": {"reject_poles": True},
}


@dataclass(frozen=True, kw_only=True)
class EveryOperator(engine.Algorithm):
    """A plug-in whose rows depend on each operator that the engine offers."""

    def search(self, rng, evaluator):
        grammar = evaluator.grammar
        tree, donor, child = grammar.blank(3)
        spare = grammar.blank(2)
        engine.ptc2(rng, grammar, tree, grammar.max_length, grammar.max_depth)
        error = evaluator.evaluate(tree)
        while True:
            evaluator.begin_iteration()
            method = engine.below(rng, 3)
            if method == 0:
                engine.grow(rng, grammar, donor, 4)
            elif method == 1:
                engine.full(rng, grammar, donor, 3)
            else:
                engine.ramped_half_and_half(rng, grammar, donor, engine.below(rng, 10), 5, 0)
            cut = engine.pick_node(rng, tree, 0.5)
            at = engine.pick_branch(rng, donor, 0.9, engine.room_at(grammar, tree, cut))
            engine.evaluate_replacement(evaluator, tree, cut, donor, at)
            engine.splice(child, tree, cut, donor, at)
            if engine.normal(rng) > 0:
                engine.mutate(rng, grammar, child, spare)
            child_error = evaluator.evaluate(child)
            if child_error <= error:
                engine.copy_branch(tree, child, 0)
                error = child_error


def table(x):
    y = x[..., 0] * x[..., 1] + x[..., 0] * x[..., 0] * x[..., 0]
    return engine.Problem("table", x[0], y[0], x[1], y[1])


WITH_ZEROS = table(np.floor(4 * np.random.default_rng(0).random((2, 61, 2))))
LARGE = table(6 * np.random.default_rng(0).random((2, 10_501, 2)) - 3)


def rows(algorithm, problems=("keijzer-1", "keijzer-13", WITH_ZEROS), budget=1500):
    runs = [engine.run(algorithm, problem, budget, seed) for seed, problem in enumerate(problems)]
    return [
        (run.expression, run.trace.tolist(), run.iterations, run.stop_reason, run.test_nmse)
        for run in runs
    ]


def long_rows(algorithm):
    return rows(algorithm, ("keijzer-1", "keijzer-13", "keijzer-5") * 2, 5000)


def large_rows(algorithm):
    return rows(algorithm, [LARGE], 200)


def problem_rows(benchmark, _):
    data = benchmark.sample(1)
    arrays = data.train_x, data.train_y, data.test_x, data.test_y, *benchmark.validation(50)
    return [array.tolist() for array in arrays]


def function_values(name, _):
    magnitudes = np.array([0, 5e-324, 1e-9, 0.3, 1, 2.5, 77.7, 709, 800, 3e6, 1e22, 1e300])
    x = np.concatenate([magnitudes, -magnitudes])[:, None]
    text = {"div": "div(3, x0)", "**": "x0**0.7 + x0**3"}.get(name, f"{name}(x0)")
    text = f"{name}(x0, 1)" if name in ("min", "max") else text
    return engine.predict(engine.from_text(text), x).tolist()


def all_cases():
    """Each case by name: the algorithm whose revisions cover it, and what makes its rows."""
    cases = {}
    for name, algorithm in (engine.ALGORITHMS | {"plug-in": EveryOperator}).items():
        for label, settings in (CONCISE if name == "concise" else SHARED_SETTINGS).items():
            cases[f"{name}, {label}"] = algorithm(**settings), rows
        cases[f"{name}, long runs"] = algorithm(), long_rows
        cases[f"{name}, large data"] = algorithm(), large_rows
    for mode in ("semantic", "random", "guided"):
        for label, settings in ADDITIONS.items():
            tabu = engine.Tabu(mode=mode, cut_points=5, fragments=3, pool_size=61, **settings)
            cases[f"tabu, {mode} mode, {label}"] = tabu, rows
    cases["tabu, no aspiration"] = engine.Tabu(fragments=2, semantic_aspiration=False), rows
    cases["guided, growing"] = engine.Guided(growth_rate=0.3, reject_poles=False), long_rows
    cases["abcp, scouts"] = engine.Abcp(colony_size=6, scout_limit=3), rows
    cases["osgp, lenient"] = engine.Osgp(population_size=12, comparison_factor=0.5), rows
    for name, benchmark in engine.BENCHMARKS.items():
        cases[f"problem {name}"] = engine.Algorithm(), partial(problem_rows, benchmark)
    for name in ("div", *list(engine.FUNCTIONS)[4:]):
        cases[f"function {name}"] = engine.Algorithm(), partial(function_values, name)
    return cases


CASES = all_cases()


def pin_of(case):
    algorithm, make_rows = CASES[case]
    digest = hashlib.sha256(repr(make_rows(algorithm)).encode()).hexdigest()[:16]
    return {"revisions": engine.revisions_of(algorithm), "digest": digest}


def refuse_unrevised_change(case, pinned, now):
    if pinned["revisions"] == now["revisions"] and pinned["digest"] != now["digest"]:
        raise AssertionError(
            f"The rows of {case!r} have changed without a new revision. If that is intended, raise "
            f"the one of {list(now['revisions'])} that you changed in engine/revisions.py, and "
            f"measure the docs' figures for it again. {PIN_AGAIN}"
        )


def check(case):
    pinned = json.loads(PINS.read_text()).get(case)
    now = pin_of(case)
    assert pinned, f"The case {case!r} has no pin. Check that its rows are right. {PIN_AGAIN}"
    refuse_unrevised_change(case, pinned, now)
    assert pinned["revisions"] == now["revisions"], (
        f"The case {case!r} was pinned at the revisions {pinned['revisions']}, which are now "
        f"{now['revisions']}. Check that its rows are right. {PIN_AGAIN}"
    )


@pytest.mark.parametrize("case", CASES)
def test_rows_are_those_pinned_for_their_revisions(case):
    check(case)


def test_every_revision_is_pinned():
    pins = json.loads(PINS.read_text())
    assert set(pins) == set(CASES)
    assert {name for pin in pins.values() for name in pin["revisions"]} == set(engine.REVISIONS)


def test_other_rows_at_the_same_revision_ask_for_a_new_one(monkeypatch):
    monkeypatch.setitem(CASES, "osgp, defaults", (engine.Osgp(mutation_rate=0.3), rows))
    with pytest.raises(AssertionError, match="without a new revision"):
        check("osgp, defaults")


def test_a_new_revision_asks_for_new_pins(monkeypatch):
    monkeypatch.setitem(engine.REVISIONS, "osgp", engine.REVISIONS["osgp"] + 1)
    with pytest.raises(AssertionError, match="was pinned at the revisions"):
        check("osgp, defaults")


def write_pins():
    """Pin every case again, unless that would hide a change which no revision covers."""
    old = json.loads(PINS.read_text())
    new = {case: pin_of(case) for case in CASES}
    for case in new:
        if case in old:
            refuse_unrevised_change(case, old[case], new[case])
    lines = [f"  {json.dumps(case)}: {json.dumps(pin)}" for case, pin in new.items()]
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_pins()
