"""Conditional settings."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sweep
from sweep.report.methods import methods
from sweep.spec import read_sweep
from sweep.spec.dimensions import Choices
from sweep.spec.space import Space

from harness import Crash, rows, run_here, symsweep, write
from known import between, known

pytestmark = pytest.mark.usefixtures("no_pdfs")

GEOMETRIC, CONSTANT = {"cooling": "geometric"}, {"cooling": ["constant"]}
GRID = {
    "cooling": ["constant", "geometric"],
    "alpha": {"choices": [0.3, 0.6, 0.9], "when": GEOMETRIC},
    "restarts": {"choices": [0, 5], "when": CONSTANT},
}
SAMPLED = GRID | {"alpha": between(0.0, 1.0, when=GEOMETRIC), "x": between(0.0, 1.0)}


def test_a_grid_has_each_configuration_once_with_null_for_what_is_off(tmp_path):
    results = run_here(known(tmp_path, GRID), tmp_path / "out", report=True)
    trials = results.sql("SELECT cooling, alpha, restarts FROM trials").to_pylist()
    assert [tuple(trial.values()) for trial in trials] == [
        *(("constant", None, restarts) for restarts in (0, 5)),
        *(("geometric", alpha, None) for alpha in (0.3, 0.6, 0.9)),
    ]
    own = results.answer["algorithms"]["own"]
    assert own["winner_varied"] == {"alpha": 0.3, "cooling": "geometric"}
    assert (own["winner"]["restarts"], own["baseline"]["alpha"]) == (None, None)
    assert own["plateau"] == {"alpha": [0.3], "cooling": ["geometric"], "restarts": None}
    assert results.studies["own"].trials[0].params == {"cooling": "constant", "restarts": 0}
    assert "alpha in {0.3, 0.6, 0.9}, only with cooling in {geometric}" in methods(results)
    replayed = symsweep("replay", results.folder, results.runs["run_id"][0].as_py()).stdout
    assert "matches its row" in replayed


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["model", "tpe"])
def test_a_sampled_space_tunes_what_is_on_and_resumes(sampler, tmp_path, runs_made):
    document = known(tmp_path, SAMPLED, sampler=sampler, trials=70, repetitions=1, confirm=4)
    results = run_here(document, tmp_path / "whole")
    runs = results.runs.to_pandas()
    assert (runs["alpha"].isna() == (runs["cooling"] == "constant")).all()
    assert (runs["restarts"].isna() == (runs["cooling"] == "geometric")).all()
    assert results.answer["algorithms"]["own"]["winner"]["alpha"] == pytest.approx(0.3, abs=0.25)
    runs_made.limit = runs_made.count + 40
    with pytest.raises(Crash):
        run_here(document, tmp_path / "stopped")
    runs_made.limit = None
    assert rows(run_here(document, tmp_path / "stopped").folder) == rows(results.folder)


def test_adding_or_removing_a_condition_keeps_the_runs_that_are_the_same(tmp_path, runs_made):
    plain = {"cooling": GRID["cooling"], "alpha": [0.3, 0.9]}
    conditional = plain | {"alpha": {"choices": [0.3, 0.9], "when": GEOMETRIC}}
    keys = {"confirm": 0, "repetitions": 2}
    for out, first, second, remade in (("a", plain, conditional, 0), ("b", conditional, plain, 2)):
        run_here(known(tmp_path, first, **keys), tmp_path / out)
        runs_made.count = 0
        changed = run_here(known(tmp_path, second, **keys), tmp_path / out)
        assert runs_made.count == remade
        fresh = run_here(known(tmp_path, second, **keys), tmp_path / f"fresh-{out}")
        assert rows(changed.folder) == rows(fresh.folder)


def test_a_change_keeps_the_runs_in_which_a_setting_that_was_off_was_derived(tmp_path, runs_made):
    space = {"mode": ["semantic", "random"], "moves": 60}
    space["fragments"] = {"choices": [3, 5], "when": {"mode": "semantic"}}
    space["cut_points"] = {"choices": [2, 4], "when": {"mode": "random"}}
    document = {"budget": 20, "problems": ["nguyen-1"], "confirm": 0, "algorithms": {"tabu": space}}
    run_here(document, tmp_path)
    run_here(document | {"objective": "train_error"}, tmp_path)
    assert runs_made.count == 40


def test_a_shared_setting_that_is_off_is_reported_as_it_ran(tmp_path):
    when = {"weighted_variables": False}
    space = {
        "weighted_variables": [True, False],
        "functions": {"choices": [["+"], ["*"]], "when": when},
    }
    document = {"budget": 20, "problems": ["nguyen-1"], "confirm": 3, "repetitions": 2}
    results = run_here(document | {"algorithms": {"random": space}}, tmp_path, report=True)
    random = results.answer["algorithms"]["random"]
    assert random["baseline"]["functions"] is None
    assert random["baseline_task"]["functions"] == ["+", "*", "/"]


@given(st.lists(st.lists(st.integers(0, 3), max_size=2), min_size=1, max_size=4), st.randoms())
def test_the_points_are_the_full_grids_without_what_is_off(switches, rng):
    names = rng.sample("abcd", len(switches))
    conditions = {
        name: {names[each % place]: Choices((0, each % 2 + 1)) for each in own}
        for place, (name, own) in enumerate(zip(names, switches, strict=True))
        if place and own
    }
    space = Space(dict.fromkeys(sorted(names), Choices((0, 1, 2))), conditions)
    expected = set()
    for values in itertools.product(range(3), repeat=len(names)):
        point = {}
        for name, value in zip(names, values, strict=True):
            if all(point.get(k) in on.values for k, on in conditions.get(name, {}).items()):
                point[name] = value
        expected.add(frozenset(point.items()))
    assert {frozenset(point.items()) for point in space.points()} == expected
    assert space.size == len(list(space.points())) == len(expected)


MODES = 'mode = ["semantic", "random"]\n'


def tabu(folder, lines):
    head = 'budget = 9\nproblems = ["koza-1"]\n[algorithms.tabu]\n'
    return read_sweep(write(folder, head + lines)).entries["tabu"]


def tenure(when):
    return f"tenure = {{ choices = [1, 2], when = {when} }}\n"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            MODES + tenure('{ mod = "random" }'),
            "tenure: when: unknown setting 'mod'. Did you mean 'mode'?",
        ),
        (MODES + tenure('{ mode = "guided" }'), "mode: it is never guided. Choose from semantic"),
        (MODES + tenure('"mode == random"'), "give a table of settings"),
        (MODES + tenure("{}"), "give a table of settings"),
        (MODES + tenure("{ mode = [] }"), "the list of choices is empty"),
        (tenure('{ mode = "random" }'), "this never holds, since it is always semantic"),
        (tenure("{ tenure = 1 }"), "the `when` of tenure goes round in a circle"),
        (
            tenure("{ moves = 5 }") + "moves = { choices = [5], when = { tenure = 1 } }",
            "the `when` of moves and tenure goes round in a circle",
        ),
        (
            "pool_size = [200, 300]\n" + tenure("{ pool_size = { low = 1, high = 9 } }"),
            "it is never between 1 and 9",
        ),
        (
            MODES + tenure('{ mode = "random" }') + "baseline = { tenure = 2 }",
            "tenure is off there",
        ),
        ("tenure = { choices = [1, 2], low = 1 }", "unknown key 'low'"),
        (
            "growth_rate = { low = 0, high = 1 }\n" + tenure("{ growth_rate = 0.5 }"),
            "hardly ever have just that value",
        ),
        ("tenure = { choices = 3 }", "choices should be a valid list"),
        (MODES + 'tenure = { when = { mode = "random" } }', "give choices, or low and high"),
    ],
)
def test_a_mistake_in_a_condition_is_named(tmp_path, lines, message):
    with pytest.raises(sweep.InputError, match=re.escape(message)):
        tabu(tmp_path, lines)


def test_a_condition_can_be_a_range_or_always_hold(tmp_path):
    ranged = "restart_after = [0, 50, 900]\n" + tenure(
        "{ restart_after = { low = 1, high = 1000 } }"
    )
    assert tabu(tmp_path, ranged).search.trials == 5
    assert tabu(tmp_path, tenure('{ mode = "semantic" }')).search.trials == 2
