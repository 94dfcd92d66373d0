"""Which settings matter: the ablation's verdicts, and what the surface suggests."""

import json

import numpy as np
import pytest
from optuna_dashboard import get_note

import sweep
from benchmarks.explanations import Outcome, simulate
from sweep.analysis import stats
from sweep.analysis.summary import study_note
from sweep.spec import read_sweep
from sweep.spec.possible import probe_possible

from harness import BLANK_FIGURES, drop_a_run, rows, run_here, symsweep, write
from known import KNOWN, between, known

pytestmark = pytest.mark.usefixtures("no_pdfs")

UNIT = between(0.0, 1.0)
QUICK = {"trials": 80, "repetitions": 1}


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    space = {"x": UNIT, "idle": UNIT, "restarts": between(0, 8)}
    return run_here(known(folder, space, **QUICK), folder / "out", report=True)


def own(results):
    return results.answer["algorithms"]["own"]


@pytest.mark.slow
def test_the_ablation_confirms_the_settings_that_matter_and_no_other(explained):
    ablation = own(explained)["ablation"]
    verdicts = {key: each["verdict"] for key, each in ablation.items()}
    assert verdicts == {"idle": "cannot tell", "restarts": "better", "x": "better"}
    difference = ablation["x"]["difference"]
    assert difference["value"] == pytest.approx(-6 * 0.6**2, abs=0.15)
    assert (ablation["x"]["put_back"], ablation["x"]["together_with"]) == (0.1, [])


def test_the_ablations_figures_follow_from_rows_on_seeds_of_their_own(tmp_path):
    space = {"cut_points": [1, 10], "fragments": [10, 100], "max_length": [40, 80]}
    document = {"budget": 500, "problems": ["nguyen-3", "keijzer-1"], "objective": "train_error"}
    document |= {"repetitions": 2, "confirm": 12, "algorithms": {"tabu": space}}
    results = run_here(document, tmp_path)
    runs, tabu = results.runs.to_pandas(), results.answer["algorithms"]["tabu"]
    ablation = runs[runs["phase"] == "ablation"]
    assert not set(ablation["seed"]) & set(runs[runs["phase"] != "ablation"]["seed"])
    assert ablation["role"].isna().all()

    def scores(varied):
        chosen = ablation[ablation["varied"] == json.dumps(varied)]
        return chosen.pivot(index="problem", columns="repetition", values="score").to_numpy()

    winner, baseline = tabu["winner_varied"], tabu["baseline_varied"]
    changed = [key for key in space if winner[key] != baseline[key]]
    assert len(changed) > 1
    estimates = [
        stats.stratified_mean(scores(winner) - scores(winner | {key: baseline[key]}))
        for key in changed
    ]
    for key, estimate, p in zip(
        changed, estimates, stats.holm([e.p for e in estimates]), strict=True
    ):
        found = list(tabu["ablation"][key]["difference"].values())
        assert found == pytest.approx([*estimate[:3], p])


def test_importance_plateau_and_edge_are_those_of_the_true_landscape(explained):
    found = own(explained)
    assert found["importance"] == pytest.approx({"x": 0.91, "restarts": 0.09, "idle": 0}, abs=0.06)
    low, high = found["plateau"]["x"]
    assert 0.45 < low < 0.7 < high < 0.95
    assert found["plateau"]["idle"][1] - found["plateau"]["idle"][0] > 0.6
    assert found["plateau"]["restarts"][0] > 4
    assert found["at_edge"] == {"restarts": "high"}
    assert found["disagreeing_problems"] == {}


def test_a_few_hits_that_agree_by_chance_give_no_narrow_band(tmp_path):
    """Each trial has the same outcome in both of its runs, so they measure no noise at all."""
    keys = {"objective": "success", "repetitions": 2, "confirm": 0}
    results = run_here(known(tmp_path, {"x": [0.0, 0.7]}, **keys), tmp_path / "out")
    assert sorted(results.sql("SELECT score FROM trials")["score"].to_pylist()) == [0, 1]
    landscape = results.explorations["own"].landscape
    excess = landscape.slice("x", landscape.row({"x": 0.7})).excess
    assert excess.error.max() > 0.1


def test_the_terminal_the_report_and_the_dashboard_tell_it(explained):
    printed = symsweep("report", explained.folder, "--details", program=BLANK_FIGURES).stdout
    page = (explained.folder / "report" / "index.html").read_text()
    note = " ".join(get_note(explained.studies["own"]).split())
    for text in ("x matters: with 0.", "We cannot tell whether idle matters"):
        assert text in printed
        assert text in page
        assert text in note
    assert "suggests (exploratory):\n  x: importance " in printed
    assert "restarts is at the high end of its range" in printed
    assert {"own-effects", "own-map-idle-x", "own-settings"} <= explained.figures.keys()
    summary = json.loads((explained.folder / "report" / "summary.json").read_text())
    assert summary == explained.answer


def test_settings_that_change_only_together_are_named_together(tmp_path):
    space = {"size": [2, 3], "taken": [1, 2], "x": [0.7], "baseline": {"x": 0.7}}
    ablation = own(run_here(known(tmp_path, space), tmp_path / "out"))["ablation"]
    assert (ablation["taken"]["verdict"], ablation["taken"]["together_with"]) == (
        "better",
        ["size"],
    )
    assert "size and taken, changed together, matter: with size=" in ablation["taken"]["sentence"]
    assert (ablation["size"]["verdict"], ablation["size"]["together_with"]) == ("cannot tell", [])
    assert (ablation["x"]["verdict"], ablation["x"]["difference"]) == ("same", None)


def test_a_switch_takes_along_what_it_switches(tmp_path):
    space = {
        "cooling": ["constant", "geometric"],
        "alpha": {"choices": [0.3, 0.9], "when": {"cooling": "geometric"}},
        "restarts": {"choices": [0, 1], "when": {"cooling": "constant"}},
    }
    ablation = own(run_here(known(tmp_path, space), tmp_path / "out"))["ablation"]
    differences = {key: ablation[key]["difference"]["value"] for key in ("cooling", "alpha")}
    assert differences == pytest.approx({"cooling": -1, "alpha": -2 * 0.6**2}, abs=0.15)
    assert ablation["cooling"]["together_with"] == ["alpha", "restarts"]
    assert ablation["restarts"]["verdict"] == "same"


def test_with_one_setting_confirmation_is_the_ablation(tmp_path):
    results = run_here(known(tmp_path, {"x": [0.1, 0.7]}), tmp_path / "out")
    assert "ablation" not in results.runs["phase"].to_pylist()
    assert own(results)["ablation"]["x"]["effect"] == own(results)["effect"]


@pytest.mark.parametrize("keys", [{"ablation": False}, {"confirm": 0}])
def test_without_an_ablation_nothing_is_confirmed_to_matter(tmp_path, keys):
    results = run_here(
        known(tmp_path, {"x": [0.1, 0.7], "restarts": [0, 5]}, **keys), tmp_path / "o"
    )
    assert "ablation" not in results.runs["phase"].to_pylist()
    assert own(results)["ablation"] == {}
    assert own(results)["importance"]["x"] > 0.8


def test_an_unfinished_ablation_gives_no_verdict_and_goes_on(small, copied):
    drop_a_run(copied, "ablation")
    answer = sweep.load(copied).answer
    assert (answer["finished"], answer["algorithms"]["tabu"]["ablation"]) == (False, {})
    answer = sweep.load(copied).conclusions
    assert "ablation is unfinished" in study_note(answer, answer.entries["tabu"])
    assert rows(run_here(copied, None).folder) == rows(small)


@pytest.mark.slow
def test_a_change_begins_the_ablation_anew_and_keeps_the_former_ones_rows(tmp_path):
    space = {"x": [0.5, 0.7], "restarts": [2, 5]}
    first = run_here(known(tmp_path, space), tmp_path / "out").sql(
        "FROM runs WHERE phase = 'ablation'"
    )
    again = run_here(known(tmp_path, space, confirm=21), tmp_path / "out")
    counts = "SELECT count(*), count(DISTINCT seed) FROM runs WHERE phase = 'ablation'"
    assert again.sql(counts).to_pandas().values.tolist() == [[first.num_rows + 63, 41]]


def test_on_a_data_file_the_ablation_is_judged_on_test_rows_and_offers_no_formula(tmp_path):
    x = np.linspace(1, 3, 60)
    space = {"max_length": [15, 30], "max_depth": [6, 7], "baseline": {"max_length": 1}}
    document = {"budget": 200, "problems": [{"x": x, "y": x**3 + 1 / x, "name": "curve"}]}
    results = run_here(document | {"confirm": 5, "algorithms": {"random": space}}, tmp_path)
    runs = results.runs.to_pandas().set_index("run_id")
    ablated, confirmed = (
        runs[runs["phase"] == phase].index[0] for phase in ("ablation", "confirm")
    )
    assert results.formula(ablated).parts.keys() == results.formula(confirmed).parts.keys()
    assert runs["phase"][results.best_run("curve")] in ("search", "race")
    assert "matches its row" in symsweep("replay", tmp_path, ablated).stdout


def test_a_problem_that_wants_other_settings_is_named(tmp_path):
    space = {"x": UNIT, "other_best": 0.1}
    document = known(tmp_path, space, problems=["nguyen-1", "nguyen-2"], **QUICK)
    found = own(run_here(document, tmp_path / "out"))
    best = {
        problem: each["best_varied"]["x"] for problem, each in found["disagreeing_problems"].items()
    }
    assert best == pytest.approx({"nguyen-1": 0.7, "nguyen-2": 0.1}, abs=0.15)


def test_other_settings_that_lead_at_a_smaller_budget_are_named(tmp_path):
    space = {"x": [0.1, 0.3, 0.5, 0.7, 0.9], "early_best": 0.1}
    found = own(run_here(known(tmp_path, space, budget=400), tmp_path / "out"))
    best = {
        each["budget"]: (each["best_varied"]["x"], each["stands_out"])
        for each in found["by_budget"]
    }
    assert best == {12: (0.1, True), 40: (0.1, True), 120: (0.7, False)}
    assert any(
        text.startswith("At 12 evaluations, x=0.1 looks better")
        for text in found["exploratory_remarks"]
    )


def test_the_plateau_and_the_map_keep_out_of_an_impossible_region(tmp_path):
    space = {"taken": between(1, 60), "size": between(1, 30), "x": UNIT}
    results = run_here(known(tmp_path, space, **QUICK), tmp_path / "out")
    landscape = results.explorations["own"].landscape
    points = [{"taken": taken, "size": 20, "x": x} for taken in (10, 30) for x in (0.0, 0.9)]
    assert landscape.is_possible(landscape.coordinates.rows(points)).tolist() == [1, 1, 0, 0]


def shaped(folder, loss, space, impossible="False", **keys):
    """A sweep of the plug-in with another loss."""
    document = known(folder, space, **keys)
    code = KNOWN.replace("loss += self.noise", f"loss = {loss} + self.noise")
    write(folder, code.replace("self.taken > self.size", impossible), "known.py")
    return run_here(document, folder / "out")


def test_along_a_ridge_the_plateau_is_long_and_says_that_the_others_follow(tmp_path):
    space = {"x": UNIT, "idle": UNIT, "baseline": {"x": 0.5}}
    results = shaped(tmp_path, "6 * (self.x - self.idle) ** 2", space, trials=100, repetitions=1)
    assert all(high - low > 0.6 for low, high in own(results)["plateau"].values())
    assert results.explorations["own"].if_others_follow == {"x", "idle"}


def test_no_setting_follows_another_where_their_effects_add_up(explained):
    assert own(explained)["if_others_follow"] == []


@pytest.mark.slow
@pytest.mark.parametrize("repetitions", [1, 2])
def test_a_region_of_failed_runs_leaves_the_plateau_of_another_setting_sharp(tmp_path, repetitions):
    space = {"x": UNIT, "best": 0.0, "fails_above": 0.8, "idle": UNIT}
    results = shaped(
        tmp_path, "3 * (self.idle - 0.7) ** 2", space, trials=120, repetitions=repetitions
    )
    plateau = own(results)["plateau"]
    assert 0.4 < plateau["idle"][0] < 0.7 < plateau["idle"][1]
    assert plateau["x"][1] < 0.85


def test_a_switch_decides_what_is_possible_with_the_setting_that_it_switches():
    space = {"mode": ["semantic", "random"], "fragments": between(1, 200, log=True)}
    space["pool_size"] = between(100, 1000, log=True, when={"mode": "semantic"})
    plan = read_sweep({"budget": 9, "problems": ["koza-1"], "algorithms": {"tabu": space}})
    assert probe_possible(plan.entries["tabu"])["settings"] == ["fragments", "mode", "pool_size"]


def test_every_listed_number_that_does_as_well_is_on_the_plateau(tmp_path):
    results = shaped(tmp_path, "2 * (self.restarts not in (1, 4))", {"restarts": [1, 2, 4, 8, 16]})
    assert own(results)["plateau"] == {"restarts": [1, 4]}


def test_an_effect_that_fresh_seeds_confirm_is_never_called_absent(tmp_path):
    space = {"cooling": ["constant", "b", "c"]}
    found = own(shaped(tmp_path, "2 * (self.cooling == 'constant')", space, repetitions=1))
    assert (found["verdict"], found["importance"]) == ("better", {"cooling": 1})
    assert "constant" not in found["plateau"]["cooling"]


def test_both_settings_decide_where_a_thin_band_is_possible(tmp_path):
    space = {"x": UNIT, "idle": UNIT, "restarts": [0, 1], "baseline": {"idle": 0.85}}
    results = shaped(tmp_path, "0", space, "not 0.9 <= self.x + self.idle <= 1", trials=12)
    assert results.manifest.entries["own"]["possible"]["settings"] == ["idle", "x"]


def test_the_figures_show_equal_moves_and_the_colonys_cycles(small):
    figures = sweep.load(small).figures
    balance = figures["tabu-map-cut-points-fragments"].axes[0]
    products = [line.get_xdata() * line.get_ydata() for line in balance.lines]
    assert len(products) > 2
    for product, label in zip(products, balance.texts, strict=True):
        assert product == pytest.approx(float(label.get_text().replace(",", "")))
    for name in ("abcp-effects", "abcp-settings"):
        figures[name].draw_without_rendering()
        colony = figures[name].axes[0]
        (cycles,) = colony.child_axes
        across = colony.transData.transform((100, 1))[0]
        assert cycles.transData.transform((600 / 100, 0))[0] == pytest.approx(across)


@pytest.mark.parametrize("terrain", ["a bowl", "a ridge, as of k against n"])
@pytest.mark.simulation
def test_in_simulation_the_plateau_holds_the_optimum_and_false_alarms_are_rare(terrain):
    effort = {"trials": 40, "repetitions": 1, "confirm": 50}
    mean = Outcome(*np.mean([simulate(terrain, effort, seed) for seed in range(30)], axis=0))
    assert mean.covered >= 0.9
    assert mean.false_alarm <= 0.1
    assert mean.idle_importance < 0.1


@pytest.mark.parametrize("terrain", ["a bowl", "a ridge, as of k against n"])
@pytest.mark.simulation
def test_in_simulation_trials_of_one_run_are_explained_as_well(terrain):
    outcomes = [simulate(terrain, {"effort": 150}, seed) for seed in range(30)]
    mean = Outcome(*np.mean(outcomes, axis=0))
    # A plateau's end is 90% sure, and this is the lowest share that 30 sweeps leave to chance.
    assert mean.covered >= 0.9 - 2.5 * np.sqrt(0.9 * 0.1 / 30)
    assert mean.false_alarm <= 0.1
    assert mean.idle_importance < 0.1
