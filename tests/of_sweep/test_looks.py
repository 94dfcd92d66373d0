"""Confirmation stops where a verdict is settled, and no entry's figures depend on another."""

import shutil

import pytest

import sweep
from benchmarks import calibration
from sweep.report.methods import methods
from sweep.spec import read_sweep

from harness import drop_a_run, run_here
from known import known

FIGURES = "difference", "confirmed_score", "baseline_score", "effect", "ablation", "attempts"
ENTRIES = {
    "clear": {"x": [0.1, 0.7], "idle": [0.1, 0.9]},
    "unclear": {"idle": [0.1, 0.9], "x": 0.4},
    "fixed": {"x": 0.9},
}


def document(folder, entries, **keys):
    base = known(folder, {}, confirm=None, repetitions=3, **keys)
    use = base["algorithms"]["own"]
    return base | {"algorithms": {name: use | table for name, table in entries.items()}}


def figures(results, name):
    entry = results.answer["algorithms"][name]
    spent = entry["winner_spending"]["runs"], entry["standing"]["test_error"]
    return [entry[key] for key in FIGURES], spent


def pair(results, names):
    [found] = (c for c in results.answer["comparisons"] if {c["first"], c["second"]} == names)
    return found


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("looks")
    run_here(document(folder, ENTRIES), folder / "out")
    return folder


@pytest.fixture
def out(home, tmp_path):
    return shutil.copytree(home / "out", tmp_path / "out")


@pytest.mark.slow
def test_a_clear_verdict_stops_at_20_and_an_unclear_one_goes_on_to_100(home):
    results = sweep.load(home / "out")
    clear, unclear, fixed = (results.answer["algorithms"][name] for name in ENTRIES)
    assert (clear["verdict"], clear["repetitions"]) == ("better", 20)
    assert (unclear["verdict"], unclear["repetitions"]) == ("cannot tell", 100)
    assert fixed["winner_spending"]["runs"] == 20
    assert {key: each["repetitions"] for key, each in clear["ablation"].items()} == {
        "idle": 50,
        "x": 20,
    }
    assert "confirmed on 20 to 100 fresh seeds" in repr(results)
    assert "these looks had 0.5%, 0.5% and 4% of its 5%" in methods(results)
    assert (
        results.compare("clear", "fixed")["effect"] == pair(results, {"clear", "fixed"})["effect"]
    )


def test_a_confirm_that_is_named_is_made_in_full(tmp_path):
    named = document(tmp_path, {"clear": ENTRIES["clear"]}) | {"confirm": 30}
    counts = "SELECT DISTINCT count(*) FROM runs WHERE phase IN ('confirm', 'ablation') "
    runs = run_here(named, tmp_path / "out").sql(counts + "GROUP BY phase, config_id")
    assert runs[0].to_pylist() == [30]


def test_on_a_tables_test_rows_there_is_one_look():
    table = {"x": [[float(n)] for n in range(30)], "y": [float(n * n) for n in range(30)]}
    plan = read_sweep({"budget": 9, "problems": [table], "algorithms": {"random": {}}})
    assert plan.looks == {"confirm": [50], "ablation": [50]}


@pytest.mark.slow
def test_a_close_rival_gets_further_seeds_and_changes_no_figure_of_the_others(home, out):
    before = sweep.load(home / "out")
    after = run_here(document(home, ENTRIES | {"rival": {"x": 0.9, "idle": 0.2}}), out)
    assert all(figures(after, name) == figures(before, name) for name in ENTRIES)
    assert pair(after, {"clear", "fixed"})["effect"] == pair(before, {"clear", "fixed"})["effect"]
    assert pair(after, {"rival", "fixed"})["repetitions"] == 100
    assert after.compare("rival", "fixed")["runs"] == 100
    assert after.answer["attempts"] == 1
    seeds = "SELECT list(seed ORDER BY seed) FROM runs WHERE phase = 'confirm' AND algorithm = ?"
    assert after.sql(seeds, ["rival"]) == after.sql(seeds, ["fixed"])

    drop_a_run(out, "confirm")
    assert pair(sweep.load(out), {"rival", "fixed"})["verdict"] == "unconfirmed"


def test_a_changed_entry_alone_confirms_on_new_seeds_and_its_attempts_are_counted(home, out):
    before = sweep.load(home / "out")
    after = run_here(document(home, ENTRIES | {"clear": {"x": [0.1, 0.6, 0.7]}}), out)
    assert all(figures(after, name) == figures(before, name) for name in ("unclear", "fixed"))
    assert "clear was changed: this is the last of its 2 attempts." in repr(after)
    latest = """SELECT seed FROM runs WHERE role IN ('winner', 'baseline') AND algorithm = ?
                AND attempt = (SELECT max(attempt) FROM runs)"""
    old, new = ({*each.sql(latest, ["clear"])[0].to_pylist()} for each in (before, after))
    assert (len(new), old & new) == (20, set())
    assert after.sql(latest, ["unclear"]).num_rows == 200


@pytest.mark.slow
def test_neither_a_new_name_nor_an_absence_hides_an_attempt(home, out, runs_made):
    def attempts(entries):
        answer = run_here(document(home, entries), out).answer
        return {name: entry["attempts"] for name, entry in answer["algorithms"].items()}

    assert attempts({"other": ENTRIES["clear"]}) == {"other": 1}
    assert runs_made.count == 0
    assert attempts({"third": {"x": [0.1, 0.6]}}) == {"third": 2}
    assert attempts({"third": {"x": [0.1, 0.6]}, "fixed": {"x": 0.8}}) == {"third": 2, "fixed": 2}


def test_an_entry_that_comes_back_has_its_own_history(tmp_path, runs_made):
    def go_on(entries):
        return run_here(document(tmp_path, entries) | {"confirm": 2}, tmp_path / "out")

    for x in 0.1, 0.2, 0.3:
        before = figures(go_on({"own": {"x": x}, "other": {"x": 0.9}}), "own")
    go_on({"other": {"x": 0.9}})
    runs_made.count = 0
    assert (figures(go_on({"own": {"x": 0.3}}), "own"), runs_made.count) == (before, 0)


def test_an_edit_of_the_code_under_a_new_name_is_a_further_attempt(tmp_path):
    run_here(document(tmp_path, {"first": {}}), tmp_path / "out")
    renamed = document(tmp_path, {"second": {}})
    with (tmp_path / "known.py").open("a") as code:
        code.write("# edited\n")
    assert run_here(renamed, tmp_path / "out").answer["attempts"] == 2


@pytest.mark.simulation
@pytest.mark.parametrize("question", calibration.QUESTIONS)
def test_in_simulation_false_verdicts_stay_rare_however_many_are_asked_for(question):
    scenario = calibration.SCENARIOS["error, some runs at the floor"]
    assert calibration.any_false_verdict(scenario, question, 500) <= 0.065


@pytest.mark.simulation
def test_in_simulation_intervals_cover_and_clear_cases_take_half_the_runs():
    scenario = calibration.SCENARIOS["error, normal, unequal spreads"]
    assert calibration.false_between_entries(scenario, 400) <= 0.065
    assert calibration.early_stopping(scenario, 1, 500)[0] >= 0.93
    assert calibration.early_stopping(scenario, calibration.CLEAR, 100)[1] <= 25
