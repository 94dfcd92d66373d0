"""No plateau, table or figure of the explanation shows a failed run as a result."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.explanations import Outcome, simulate
from sweep.analysis.answer import Ablated, Difference, Judgement
from sweep.analysis.explanation.plateaus import find_plateaus
from sweep.analysis.explanation.sentences import plateau_text
from sweep.report.contents import Contents

from harness import run_here, write
from known import KNOWN, between, known

UNIT = between(0.0, 1.0)
SQUARE = {"x": UNIT, "idle": UNIT}
QUICK = {"trials": 60, "repetitions": 1, "confirm": 0}


def swept(folder, fails, space, **keys):
    """A sweep of the plug-in, whose runs fail where this expression holds."""
    document = known(folder, space, **keys)
    write(folder, KNOWN.replace("self.x > self.fails_above", fails), "known.py")
    return run_here(document, folder / "out")


def own(results):
    return results.answer["algorithms"]["own"]


def marks(figure):
    """The labels of its legend."""
    (legend,) = figure.legends
    return [text.get_text() for text in legend.get_texts()]


@pytest.fixture(scope="module")
def crashing(tmp_path_factory):
    """Two choices are as good as each other, and the baseline's always fails."""
    space = {"cooling": ["plain", "short", "constant"]}
    keys = {"repetitions": 4, "confirm": 4}
    return swept(tmp_path_factory.mktemp("crashing"), "self.cooling == 'constant'", space, **keys)


@pytest.fixture(scope="module")
def cliff(tmp_path_factory):
    """The best x is the last that runs."""
    return swept(tmp_path_factory.mktemp("cliff"), "self.x > 0.7", SQUARE, **QUICK)


@pytest.fixture(scope="module")
def flaky(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("flaky"), "rng.random() < 0.15", SQUARE, **QUICK)


def test_a_choice_that_always_fails_is_off_the_plateau_and_named(crashing):
    failed = crashing.sql("FROM runs WHERE status = 'failed'").num_rows
    found = own(crashing)
    assert "constant" not in found["plateau"]["cooling"]
    assert found["failing"] == [
        {"where": {"cooling": ["constant"]}, "runs": failed, "failed_runs": failed}
    ]
    assert f"With cooling=constant, all {failed} runs failed." in found["exploratory_remarks"]
    assert found["importance"] == {"cooling": 0}


def test_the_tables_mark_it_and_give_it_no_score(crashing):
    contents = Contents(crashing)
    assert contents.importance.rows[0][-1] == "cooling=constant"
    tried = contents.audit["The configurations that were tried"].as_text()
    assert tried[-1][2:4] == ["cooling=constant", "failed"]
    (ablated,) = contents.ablation.rows
    assert (ablated[3], ablated[-1]) == (None, 4)  # Its gain, and its failed runs.


def test_the_figures_mark_it_and_draw_no_score_for_it(crashing):
    charts = {chart.name: chart for chart in Contents(crashing).figures()}
    effects, trials = charts["own-effects"].draw(), charts["own-settings"].draw()
    assert np.isnan(effects.axes[0].lines[0].get_ydata()).tolist() == [False, False, True]
    assert "runs fail" in marks(effects)
    assert "every run failed" in marks(trials)
    assert trials.axes[0].get_ylim()[1] < 0.1  # The worst score is an error of 1.
    curves = charts["train-error-against-evaluations"]
    assert "Left out, as every run failed: own baseline." in curves.caption
    assert len(curves.draw().axes[0].lines) == 1


def test_the_plateau_reaches_a_cliff_and_stops_before_the_first_failure(cliff):
    first = min(x for x in cliff.sql("SELECT x FROM runs")["x"].to_pylist() if x > 0.7)
    low, high = own(cliff)["plateau"]["x"]
    assert 0.3 < low < 0.7 <= high < first
    assert [each["where"] for each in own(cliff)["failing"]] == [{"x": pytest.approx([first, 1])}]
    words = plateau_text(cliff.explorations["own"], "x", UNIT | {"step": None})
    assert float(words.split(" to ")[1]) < first


def test_runs_that_fail_at_random_are_counted_and_leave_the_surface_true(flaky):
    remark = f"{flaky.answer['failed_runs']} runs failed with no clear tie to a setting."
    assert remark in own(flaky)["exploratory_remarks"]
    assert own(flaky)["importance"]["x"] > 0.95
    landscape = flaky.explorations["own"].landscape
    rows = landscape.coordinates.rows({"x": x, "idle": 0.5} for x in (0.3, 0.6))
    assert np.diff(landscape.surface.mean(rows)) == pytest.approx(-6 * (0.4**2 - 0.1**2), abs=0.2)


def test_the_map_has_no_shade_where_runs_fail(cliff):
    figure = cliff.figures["own-map-idle-x"]
    shades = figure.axes[0].collections[0]
    highest = max(path.vertices[:, 1].max(initial=0) for path in shades.get_paths())
    assert highest < own(cliff)["failing"][0]["where"]["x"][0]
    assert {"runs fail", "every run failed"} <= set(marks(figure))


def test_no_trial_that_failed_is_called_the_best_at_anything(flaky):
    best = [own(flaky)["winner_varied"], *(each["best_varied"] for each in own(flaky)["by_budget"])]
    ran = flaky.sql("SELECT x FROM runs WHERE status != 'failed'")["x"].to_pylist()
    assert len(best) > 1
    assert {each["x"] for each in best} <= set(ran)


def test_a_choice_that_fails_on_one_problem_does_not_stand_out_on_the_other(tmp_path):
    document = known(tmp_path, {"restarts": [0, 9]}, problems=["nguyen-1", "nguyen-2"], confirm=0)
    failing = "if self.restarts and not is_first: raise ArithmeticError\n        target ="
    write(tmp_path, KNOWN.replace("target =", failing), "known.py")
    found = own(run_here(document, tmp_path / "out"))
    assert found["plateau"] == {"restarts": [0]}
    assert found["failing"] == [{"where": {"restarts": [9]}, "runs": 20, "failed_runs": 10}]
    assert found["disagreeing_problems"] == {}


@pytest.mark.simulation
def test_in_simulation_the_plateau_holds_an_optimum_at_a_cliff():
    effort = {"trials": 40, "repetitions": 1, "confirm": 50}
    outcomes = [simulate("runs fail just beyond the optimum", effort, seed) for seed in range(10)]
    mean = Outcome(*np.mean(outcomes, axis=0))
    assert mean.covered >= 0.9
    assert mean.holds_a_failure == 0


def test_a_value_that_does_as_well_on_fresh_seeds_is_on_the_plateau(tmp_path):
    results = run_here(known(tmp_path, {"x": [0.1, 0.7]}, confirm=0), tmp_path / "out")
    landscape, winner = results.explorations["own"].landscape, {"x": 0.7}
    level = Judgement("cannot tell", Difference(0.0, -0.1, 0.1, 1.0))
    as_good = Ablated(level, winner, {"x": 0.1}, [], 0)

    def plateau(ablated):
        return find_plateaus(landscape, winner, {"x": ablated}, results.objective)["x"].values

    assert plateau(as_good) == [0.1, 0.7]
    assert plateau(replace(as_good, failed=40)) == [0.7]
