"""Operon, gplearn, scikit-learn's regressors and users' adapters, beside the engine."""

import json
import subprocess
import sys
from contextlib import closing, suppress
from importlib import metadata
from importlib.util import find_spec

import numpy as np
import psutil
import pytest
from gplearn.genetic import SymbolicRegressor as GplearnRegressor
from sklearn import ensemble
from sklearn.ensemble import RandomForestRegressor

import engine
import sweep
from sweep.cli.replay import print_replay
from sweep.cli.terminal import new_console
from sweep.formula import portable
from sweep.formula.reading import read_expression
from sweep.methods.guest.regressors import RegressorClass
from sweep.methods.loading import load_method
from sweep.methods.source import Source
from sweep.spec import read_sweep
from sweep.workers.jobs import Context, Job
from sweep.workers.local_runner import LocalRunner

from harness import ROOT, Launched, is_alive, rows, run_here, saved, symsweep, write

pytestmark = pytest.mark.usefixtures("no_pdfs")

needs_operon = pytest.mark.skipif(not find_spec("pyoperon"), reason="pyoperon is not installed")

FOREST = "sklearn.ensemble:RandomForestRegressor"
X = np.random.default_rng(0).uniform(-2, 2, (60, 2))
Y = X[:, 0] * X[:, 1] + np.sin(X[:, 0])

# A straight line, after misbehaving in the way that its settings ask for.
ADAPTER = """
import os, random, subprocess, sys, time
from dataclasses import dataclass
import numpy as np
import engine
import sweep

@dataclass(frozen=True)
class Line:
    trick: str = "none"

    def fit(self, x, y, budget, seed):
        assert x.base is None and y.base is None
        print("chatter" * 1000)
        os.write(1, b"\\xff\\x00" * 1000 * (self.trick == "babble"))
        while self.trick == "wait":
            time.sleep(0.2)
        if self.trick == "spin in a child":
            subprocess.run([sys.executable, "-c", "while True: pass"])
        began = time.process_time()
        while self.trick == "overrun" and time.process_time() < began + 0.03:
            pass
        slope, offset = np.polyfit(x[:, 0], y, 1) + (self.trick == "luck") * random.random()
        x[:] = y[:] = 0
        formula = f"{slope}*x0 + {offset + 100 * (self.trick == 'lie')}"
        formula += " + 0*gamma(x0)" * (self.trick == "gamma")
        return sweep.Fitted(lambda rows: slope * rows[:, :1] + offset, formula)
"""


def with_operon(*arguments):
    return pytest.param("operon", *arguments, marks=needs_operon)


def fitted(use, given, budget, seed=3):
    return load_method(Source(use)).fit(given, (X, Y), budget, seed, 0.01)


def trace_of(fit):
    return np.frombuffer(fit.outcome["trace"], engine.TRACE)


def document(entries, **keys):
    usual = {"problems": ["nguyen-1"], "repetitions": 2, "confirm": 0, "algorithms": entries}
    return usual | ({} if "seconds" in keys else {"budget": 300}) | keys


def adapter(tmp_path, trick):
    return {"use": f"{write(tmp_path, ADAPTER, 'line.py')}:Line", "trick": trick}


def built(entry, configuration, seed):
    arguments = entry.method.arguments(configuration.given)
    return RegressorClass(entry.source.load()).build(arguments, seed)


def entry(table, use=FOREST):
    return read_sweep(document({"it": {"use": use} | table}, confirm=2)).entries["it"]


@needs_operon
def test_operon_gives_here_what_it_gives_alone_and_its_formula_is_that_model():
    from pyoperon.sklearn import SymbolicRegressor as OperonRegressor

    symbols = "add,sub,mul,div,aq,pow,square,cbrt,logabs,log1p,sqrtabs,fmin,tanh,constant,variable"
    given = {"population_size": 60, "optimizer_iterations": 2, "allowed_symbols": symbols}
    for seed in range(8):
        ours = fitted("operon", given, sweep.Budget(3000, None), seed)
        alone = OperonRegressor(**given, max_evaluations=3000, random_state=seed).fit(X, Y)
        assert (ours.predict(X) == alone.predict(X)).all()
        as_stored = portable.values(read_expression(ours.outcome["expression"], 2), X)
        assert as_stored == pytest.approx(ours.predict(X), abs=2e-3)
        assert 3000 <= ours.outcome["evaluations"] < 3050
        assert ours.outcome["stop_reason"] == "budget"
        assert len(trace_of(ours)) > 2
        assert (np.diff(trace_of(ours)["train_nmse"]) < 1e-4).all()


def test_gplearn_evaluates_exactly_its_budget_and_its_formula_is_that_model():
    functions = "add", "sub", "mul", "div", "log", "sqrt", "neg", "abs", "max", "sin", "tan"
    given = {"population_size": 50, "function_set": functions, "metric": "mse"}
    ours = fitted("gplearn", given, sweep.Budget(150, None))
    alone = GplearnRegressor(**given, generations=3, random_state=3).fit(X, Y)
    assert ours.outcome["train_nmse"] == pytest.approx(
        min(alone.run_details_["best_fitness"]) / Y.var()
    )
    assert (ours.outcome["evaluations"], ours.outcome["iterations"]) == (150, 3)
    assert fitted("gplearn", given, sweep.Budget(70, None)).outcome["evaluations"] == 70

    from sweep.methods.outside.gplearn import _formula

    x = np.vstack([X, [0, 0], [0.0005, -0.0005]])
    for program in alone._programs[-1]:
        as_stored = portable.values(read_expression(_formula(program), 2), x)
        assert as_stored == pytest.approx(program.execute(x), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("use", "given"), [with_operon({}), ("gplearn", {}), (FOREST, {"n_estimators": 10**6})]
)
def test_the_clock_ends_a_method_that_would_go_on(use, given):
    run = fitted(use, given, sweep.Budget(None, 0.1))
    assert run.outcome["stop_reason"] == "seconds"
    assert len(run.outcome["trace_seconds"]) == len(trace_of(run)) > 0


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("RandomForestRegressor", "n_estimators"),
        ("GradientBoostingRegressor", "n_estimators"),
        ("HistGradientBoostingRegressor", "max_iter"),
    ],
)
def test_an_ensemble_that_grows_against_the_clock_is_at_each_step_that_of_one_fit(name, size):
    ours = fitted(f"sklearn.ensemble:{name}", {size: 20}, sweep.Budget(None, 100))
    errors = [
        1 - getattr(ensemble, name)(**{size: members}, random_state=3).fit(X, Y).score(X, Y)
        for members in (1, 3, 9, 20)
    ]
    assert trace_of(ours)["train_nmse"] == pytest.approx(errors)
    assert (
        ours.outcome["stop_reason"],
        ours.outcome["evaluations"],
        ours.outcome["expression"],
    ) == ("ended", None, None)


@needs_operon
@pytest.mark.filterwarnings("ignore:MDL requires")
def test_operon_counts_its_evaluations_under_several_objectives_too():
    given = {"population_size": 50, "objectives": ("r2", "length")}
    run = fitted("operon", given, sweep.Budget(500, None))
    assert (run.outcome["evaluations"], run.outcome["stop_reason"]) == (500, "budget")


def test_a_linear_model_has_a_formula_unless_a_link_function_hides_it():
    assert (
        "*x1"
        in fitted("sklearn.linear_model:Ridge", {}, sweep.Budget(1, None)).outcome["expression"]
    )
    poisson = load_method(Source("sklearn.linear_model:PoissonRegressor"))
    assert poisson.fit({}, (X, Y + 9), sweep.Budget(1, None), 0, 0.01).outcome["expression"] is None


@pytest.mark.parametrize(
    ("table", "passed"),
    [
        ({"max_features": ["sqrt", 0.5, 2, 1.0]}, ["sqrt", 0.5, 2, 1.0]),
        ({"max_features": [1, 2]}, [1, 2]),
        ({"max_depth": [3, "None"]}, [3, None]),
        ({"ccp_alpha": [0, 1]}, [0.0, 1.0]),
        ({"n_estimators": [1e1, 20]}, [10, 20]),
        ({"min_samples_leaf": [0.1, 0.2]}, [0.1, 0.2]),
        ({"max_samples": [1, 1.0]}, [1, 1.0]),
        ({"criterion": ["poisson", "misspelt"]}, ["poisson"]),
    ],
)
def test_a_regressor_gets_each_value_in_the_type_that_was_meant(table, passed):
    forest, (key,) = entry(table), table
    models = [built(forest, each, 7) for each in forest.grid]
    assert [repr(getattr(model, key)) for model in models] == list(map(repr, passed))
    assert {(model.n_jobs, model.random_state) for model in models} == {(1, 7)}
    baseline = built(forest, forest.baseline, 7)
    assert repr(getattr(baseline, key)) == repr(getattr(RandomForestRegressor(), key))
    is_a_trial = repr(getattr(baseline, key)) in map(repr, passed)
    assert (forest.baseline_as_trial is not None) == is_a_trial


@pytest.mark.parametrize(
    ("use", "table", "message"),
    [
        (FOREST, {"n_estimator": 5}, "Did you mean 'n_estimators'"),
        (FOREST, {"n_jobs": -1}, "each run has one core"),
        (FOREST, {"random_state": 1}, "a seed of its own"),
        (FOREST, {"max_depth": -1}, "max_depth"),
        ("sklearn.ensemble:RandomForestClassifier", {}, "is a classifier"),
        ("sklearn.cluster:KMeans", {}, "Name a regressor"),
        ("sklearn.ensemble:VotingRegressor", {}, "needs the argument estimators"),
        with_operon({"generations": 5}, "follows from the sweep's budget"),
        with_operon({"allowed_symbols": ["add", "mul", "variable"]}, "as one text"),
        ("gplearn", {"function_set": ["add", "exp"]}, "no function 'exp'"),
    ],
)
def test_a_mistake_in_an_outside_entry_is_named_before_anything_starts(use, table, message):
    with pytest.raises(sweep.InputError, match=message):
        entry(table, use)


@pytest.mark.slow
def test_runs_are_kept_only_while_a_regressors_parameters_stay_the_same(tmp_path, runs_made):
    def new_runs(**table):
        runs_made.jobs.clear()
        run_here(document({"forest": {"use": FOREST, "n_estimators": 3} | table}), tmp_path)
        return sum(bool(job.run_id) for job in runs_made.jobs)

    assert new_runs(max_depth=2) == 2
    assert new_runs() == 2
    assert new_runs(max_depth=[2, 4], bootstrap=True) == 2
    assert new_runs(max_depth=[2, 4, "None"]) == 0
    assert new_runs(max_features=1) == 2  # One feature, where the default of 1.0 means all.


@pytest.mark.parametrize(
    ("use", "key", "ends", "kind"),
    [
        ("sklearn.kernel_ridge:KernelRidge", "alpha", (0, 1), float),
        with_operon("comparison_factor", (0, 1), float),
        with_operon("population_size", (1e2, 1e3), int),
        ("gplearn", "population_size", (100, 1000), int),
        ("gplearn", "p_point_replace", (0, 1), float),
    ],
)
def test_a_range_holds_all_numbers_unless_the_parameter_is_a_whole_one(use, key, ends, kind):
    assert (
        entry({key: dict(zip(("low", "high"), ends, strict=True))}, use).settings[key].item is kind
    )


@pytest.mark.parametrize(
    ("use", "key", "ends", "limits"),
    [
        (FOREST, "max_features", (0.2, 1.0), [0, 1]),
        (FOREST, "min_samples_leaf", (1, 9), [1]),
        with_operon("optimizer_iterations", (0, 9), [0]),
    ],
)
def test_a_regressors_limits_are_known_so_that_no_wider_range_is_advised(use, key, ends, limits):
    table = {key: dict(zip(("low", "high"), ends, strict=True))}
    assert entry(table, use).settings[key].limits == limits


WRAPPER = """
class Wrapper:
    def __init__(self, share=1.0, count=1, mode="auto", tag="1"):
        vars(self).update(share=share, count=count, mode=mode, tag=tag)

    def fit(self, x, y): ...
    def predict(self, x): ...
"""


@pytest.mark.parametrize("key", ["share", "count", "mode"])
def test_where_a_class_declares_no_type_1_is_never_taken_for_1_point_0(key, tmp_path):
    use = f"{write(tmp_path, WRAPPER, 'wrapper.py')}:Wrapper"
    entries = [entry({key: value, "tag": "2"}, use) for value in (1, 1.0)]
    models = [built(each, each.baseline, 0) for each in entries]
    assert [(repr(getattr(model, key)), model.tag) for model in models] == [
        ("1", "2"),
        ("1.0", "2"),
    ]
    assert entries[0].baseline.id != entries[1].baseline.id


def test_a_list_of_floats_is_passed_where_one_whole_number_is_the_other_choice():
    lasso = entry({"alphas": [[0.01, 1]]}, "sklearn.linear_model:LassoCV")
    assert built(lasso, lasso.grid[0], 0).alphas == (0.01, 1.0)


def test_a_child_process_ends_with_the_run_that_timed_out(tmp_path):
    text = """
import subprocess, sys
from dataclasses import dataclass

@dataclass(frozen=True)
class Parent:
    def fit(self, x, y, budget, seed):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        with open(PLACE, "w") as file:
            file.write(str(child.pid))
        sum(range(10**18))
"""
    file = write(tmp_path, text.replace("PLACE", repr(str(tmp_path / "pid"))), "parent.py")
    plan = read_sweep(document({"it": {"use": f"{file}:Parent"}}, timeout=0.1))
    with closing(LocalRunner(Context.of(plan), print)) as runner:
        assert runner.run(Job("it", {}, "nguyen-1", False, 0, plan.entries["it"].budget))[
            "failure"
        ].startswith("timeout")
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        psutil.wait_procs([child], timeout=5)
        assert not is_alive(child)


@pytest.mark.slow
def test_a_regressors_setting_that_clashes_with_another_entrys_gets_its_own_column(tmp_path):
    tree = {"use": "sklearn.tree:DecisionTreeRegressor", "max_depth": [1, "None"]}
    entries = {"a tree": tree, "tabu": {}}
    run_here(document(entries, confirm=2), tmp_path)
    results = run_here(document(entries, confirm=3), tmp_path)
    found = {(row["max_depth"], row["max_depth_as_str"]) for row in rows(tmp_path)}
    assert found == {(12, None), (None, "1"), (None, "None")}
    assert results.answer["algorithms"]["a tree"]["winner"] == {"max_depth": "None"}
    for row in rows(tmp_path):
        assert print_replay(new_console(), results, row["run_id"])


@pytest.mark.slow
def test_the_base_install_needs_no_rival_and_says_how_to_get_one(tmp_path):
    required = [line for line in metadata.requires("symsweep") if "extra ==" not in line]
    assert not [line for line in required if line.startswith(("scikit", "pyoperon", "gplearn"))]
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["sklearn", "pyoperon", "gplearn"]))
import engine
import sweep
for use in ["operon", "gplearn", {FOREST!r}]:
    try:
        sweep.run({document({})} | {{"algorithms": {{"it": {{"use": use}}}}}}, "never")
    except sweep.InputError as error:
        print(error)
sweep.run({document({"abcp": {}})}, "out", workers=0, report=False)
"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    extras = (ROOT / "pyproject.toml").read_text()
    commands = [line.partition("run: pip install ")[2].strip("'") for line in said.splitlines()]
    assert f'operon = ["{commands[0]}"]\ngplearn = ["{commands[1]}"]' in extras
    assert commands[2] == "scikit-learn"
    assert not (tmp_path / "never").exists()


def test_a_method_that_counts_no_evaluations_is_never_shown_as_if_it_did(tmp_path):
    entries = {"line": adapter(tmp_path, "none"), "abcp": {}}
    results = run_here(document(entries, confirm=3), tmp_path / "out", report=True)
    line = [row for row in rows(results.folder) if row["algorithm"] == "line"]
    assert {(r["budget"], r["evaluations"], r["trace"][0]["evaluations"]) for r in line} == {
        (None, None, None)
    }
    assert {(row["size"], row["recovered"], row["status"]) for row in line} == {(5, False, "ok")}
    sentence = results.answer["comparisons"][0]["sentence"]
    assert "As line counts no evaluations, the budget does not bind it." in sentence
    legend = results.figures["train-error-against-evaluations"].legends[0]
    assert [text.get_text() for text in legend.get_texts()] == ["abcp"]
    assert "line,search,2,,," in (results.folder / "report/tables/evaluations.csv").read_text()
    assert results.best_formula("nguyen-1", "line").predict([[0.0]]).shape == (1,)
    with pytest.raises(sweep.InputError, match="Give `seconds`"):
        read_sweep(document(entries, objective="anytime"))


def test_overruns_false_formulas_and_luck_are_all_reported(tmp_path):
    entries = {trick: adapter(tmp_path, trick) for trick in ("overrun", "lie", "gamma", "luck")}
    answer = run_here(document(entries, seconds=0.02, confirm=2), tmp_path / "out").answer
    found = answer["algorithms"]
    assert "4 of its 4 runs took over 10% more than their time" in found["overrun"]["sentence"]
    assert (
        "not recovered. For one: the formula does not give what predict does"
        in found["lie"]["sentence"]
    )
    assert "unknown function 'gamma'" in found["gamma"]["sentence"]
    assert (found["gamma"]["formula_faults"], answer["failed_runs"]) == (4, 0)
    assert {r["expression"] for r in rows(tmp_path / "out") if r["algorithm"] == "lie"} == {None}
    assert [found[name]["repeats"] for name in ("lie", "luck")] == [True, False]
    assert found["luck"]["version"] == f"numpy {np.__version__}"
    assert "Timed runs do not repeat" in " ".join(answer["headline"])


def test_unlike_cpus_are_reported(tmp_path, monkeypatch):
    kinds = iter(["Slow 1", "Fast 2"])
    monkeypatch.setattr("sweep.workers.worker.cpu_model", lambda: next(kinds))
    answer = run_here(document({"abcp": {}}, seconds=0.005), tmp_path).answer
    assert "not equal: Fast 2 (1 run) and Slow 1 (1 run)." in answer["headline"][-1]


@pytest.mark.slow
def test_timed_rows_replay_and_are_scored_and_drawn_against_time(tmp_path):
    entries = {"tabu": {"cut_points": [1, 5]}, "gplearn": {"population_size": 20}}
    keys = {"seconds": 0.03, "objective": "anytime", "problems": ["keijzer-4"]}
    results = run_here(document(entries, **keys), tmp_path)
    for row in rows(tmp_path):
        assert (row["stop_reason"], row["budget"], row["budget_seconds"]) == ("seconds", None, 0.03)
        moments = np.linspace(0, 0.03, 30_001)
        errors = np.array([1, *(step["train_nmse"] for step in row["trace"])])
        standing = errors[np.searchsorted(row["trace_seconds"], moments)].clip(1e-10, 1)
        assert row["score"] == pytest.approx(np.log10(standing).mean(), abs=1e-3)
        assert print_replay(new_console(), results, row["run_id"])
    times = results.sql("SELECT count(*) = count(cpu_seconds) AS all_timed FROM traces")
    assert times.to_pylist() == [{"all_timed": True}]
    assert "train-error-against-cpu-seconds" in results.figures
    run_here(document(entries, **keys | {"seconds": 0.02}), tmp_path)
    assert [row["budget_seconds"] for row in rows(tmp_path)] == [0.02] * 6


@needs_operon
@pytest.mark.cluster
def test_one_sweep_on_ray_ranks_all_kinds_and_outlasts_a_kill_and_a_hang(tmp_path):
    write(tmp_path, ADAPTER, "line.py")
    write(tmp_path, (ROOT / "sweeps" / "lexicase.py").read_text(), "lexicase.py")
    text = f"""
    seconds = 0.05
    timeout = 1
    problems = ["strogatz-lv1"]
    confirm_problems = ["strogatz-vdp?", {{ name = "feynman-i-12-1", rows = 50, noise = 0.01 }}]
    repetitions = 1
    finalists = 1
    confirm = 2
    [algorithms]
    lexicase = {{ use = "lexicase.py:Lexicase", population_size = [20, 100] }}
    guided = {{ max_length = [20, 80] }}
    operon = {{ population_size = [50, 1000] }}
    gplearn = {{ population_size = [50, 1000] }}
    forest = {{ use = "{FOREST}", max_depth = [2, 20] }}
    [algorithms.line]
    use = "line.py:Line"
    trick = ["babble", "wait", "spin in a child"]
    baseline = {{ trick = "babble" }}
    """
    with Launched(tmp_path, "run", write(tmp_path, text), "--out", "out") as first:
        first.until(lambda: saved(tmp_path / "out") > 5)
    before = rows(tmp_path / "out")
    printed = symsweep("run", "out", "--details", cwd=tmp_path).stdout
    after = rows(tmp_path / "out")
    assert [row for row in after if row in before] == before
    assert {row["trick"]: row["failure"] for row in after if row["failure"]} == {
        "wait": "timeout: it hung, and used no CPU time for 3 seconds",
        "spin in a child": "timeout: more than 1 CPU seconds",
    }
    assert "chatter" not in printed
    answer = json.loads((tmp_path / "out" / "report" / "summary.json").read_text())
    assert sum(answer["ranking"]["mean_ranks"].values()) == pytest.approx(21)
    assert answer["algorithms"]["operon"]["version"].startswith("pyoperon 0.6")
    assert "On problems like these, nothing is claimed: that takes at least 10" in printed
    figures = {path.stem for path in (tmp_path / "out" / "report" / "figures").iterdir()}
    assert {"critical-difference", "performance-profile", "error-against-size"} < figures
