"""Which formula a sweep hands over."""

import numpy as np
import pytest

import sweep
from sweep.analysis.offer import Candidate, smallest_of_the_best

import obvious
from harness import run_here, write

pytestmark = pytest.mark.usefixtures("no_pdfs")

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 10, 50)
LINE = {"x": X[:40], "y": 2 * X[:40] + 1 + RNG.normal(0, 1, 40), "name": "line"}


def swept(folder, algorithms, problem=LINE, **keys):
    document = {"budget": 3000, "repetitions": 5, "confirm": 20, "problems": [problem]}
    return run_here(document | {"algorithms": algorithms} | keys, folder)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("blank_figures")
def test_a_noisy_line_gets_a_formula_that_predicts_and_the_report_offers_the_same(tmp_path, seed):
    results = swept(tmp_path, {"guided": {"max_length": [5, 20, 80]}}, seed=seed)
    run, formula = results.row(results.best_run("line")), results.best_formula("line")
    assert run["config_id"] == results.answer["algorithms"]["guided"]["recommended_id"]
    assert run["phase"] != "confirm"
    between = np.linspace(X.min(), X.max(), 200)
    assert obvious.nmse(formula.expression, between[:, None], 2 * between + 1) < 0.05
    assert f"from run {run['run_id']}" in results.report().read_text()


def test_the_test_rows_do_not_choose_the_formula(tmp_path):
    offered = set()
    for slope in (2, -50):
        problem = LINE | {"test_data": {"x0": X[40:], "y": slope * X[40:]}}
        offered.add(
            swept(tmp_path / str(slope), {"guided": {}}, problem).best_formula("line").expression
        )
    assert len(offered) == 1


def test_a_recommended_baseline_that_was_no_trial_is_validated_too(tmp_path):
    curve = {"x": X, "y": X**3 - 9 * X**2, "name": "curve"}
    results = swept(tmp_path, {"guided": {"max_length": [1, 2]}}, curve, budget=500)
    entry, run = results.answer["algorithms"]["guided"], results.row(results.best_run("curve"))
    assert (entry["verdict"], entry["trials"]) == ("worse", 2)
    assert (run["max_length"], run["phase"], run["trial"]) == (80, "race", None)
    assert results.answer["runs"] == results.manifest.entries["guided"]["runs"]


def test_an_entry_that_was_beaten_offers_a_formula_only_on_request(tmp_path):
    algorithms = {"weak": {"use": "random", "max_length": 1}, "tabu": {}}
    results = swept(tmp_path, algorithms, "keijzer-1", objective="train_error", confirm=8)
    assert results.answer["comparisons"][0]["verdict"] == "better"
    assert results.row(results.best_run("keijzer-1"))["algorithm"] == "tabu"
    assert results.row(results.best_run("keijzer-1", "weak"))["algorithm"] == "weak"
    with pytest.raises(sweep.InputError, match="Did you mean 'weak'"):
        results.best_formula("keijzer-1", "week")


# On keijzer-1's training grid the first formula is exact, and between its points it is wild.
EITHER = """
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Either:
    def search(self, rng, evaluator):
        extra = "sin(31.41592653589793*x0)" if rng.random() < 0.5 else "0.001*cos(x0 + 1)"
        evaluator.evaluate(engine.from_text(f"x0*sin(6.283185307179586*x0) + {extra}"))
"""


def test_on_a_built_in_problem_fresh_points_overrule_the_training_error(tmp_path):
    entry = {"use": f"{write(tmp_path, EITHER, 'either.py')}:Either"}
    results = swept(tmp_path / "out", {"either": entry}, "keijzer-1")
    runs = results.runs.to_pandas().set_index("run_id")
    assert runs["test_r2"][runs["train_nmse"].idxmin()] < 0
    assert runs["test_r2"][results.best_run("keijzer-1")] > 0.999


def test_a_formula_that_a_constant_would_beat_comes_with_a_warning(tmp_path):
    noise = {"x": np.repeat(X[:15], 6), "y": np.repeat(np.sin(1e3 * X[:15]), 6), "name": "noise"}
    results = swept(tmp_path, {"guided": {}}, noise, confirm=2)
    assert float(results.best_formula("noise").r2_text("test")) < 0
    assert "so do not use it" in results.report().read_text()


def test_before_confirmation_the_page_keeps_the_test_rows_unseen(tmp_path):
    page = swept(tmp_path, {"random": {}}, budget=50, confirm=0).report().read_text()
    sentence = page.partition("As shown, it has")[2].partition("</p>")[0]
    assert "validation R²" in sentence
    assert "test R²" not in sentence


@pytest.mark.parametrize(
    ("errors", "rows", "length"),
    [
        ((0.100, 0.120, 0.200), 20, 20),  # One standard error is 32%.
        ((0.100, 0.120, 0.200), 2000, 30),
        ((0.100, 0.104, 0.200), 10**6, 20),
        ((1e-30, 1e-20, 1e-11), 20, 10),  # All are exact.
        ((np.inf, np.inf, np.inf), 20, 10),
    ],
)
def test_the_smaller_of_near_equals_is_chosen(errors, rows, length):
    candidates = [Candidate(*pair, "") for pair in zip((30, 20, 10), errors, strict=True)]
    assert smallest_of_the_best(candidates, rows).length == length
