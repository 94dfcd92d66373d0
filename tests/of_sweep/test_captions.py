"""A figure's marks and caption claim only what holds."""

import sweep
from sweep.report.contents import Contents

from harness import run_here, write
from known import between, known

ADAPTER = """
from dataclasses import dataclass
import sweep

@dataclass(frozen=True)
class Mean:
    def fit(self, x, y, budget, seed):
        mean = y.mean()
        return sweep.Fitted(lambda rows: 0 * rows[:, 0] + mean, evaluations=1)
"""


def chart(results, name):
    return next(each for each in Contents(results).figures() if each.name == name)


def star_and_trials_below(figure):
    dots, star = (each.get_offsets()[:, 1] for each in figure.axes[0].collections[-2:])
    return figure.legends[0].get_texts()[1].get_text(), int((dots < star[0]).sum())


def test_before_a_race_has_ended_the_models_star_is_not_called_the_best_trial(tmp_path):
    document = known(tmp_path, {"x": between(0.0, 1.0)}, trials=40, repetitions=1, confirm=0)
    results = run_here(document, tmp_path / "out")
    trials = chart(results, "own-settings")
    label, below = star_and_trials_below(trials.draw())
    assert below > 0
    assert label == "search's favourite"
    assert "so it need not lead here" in trials.caption
    assert "winner" not in chart(results, "own-effects").caption


def test_a_grids_star_is_its_best_trial(tmp_path):
    results = run_here(known(tmp_path, {"x": [0.1, 0.5, 0.7]}, confirm=0), tmp_path / "out")
    assert star_and_trials_below(chart(results, "own-settings").draw()) == ("best trial", 0)


def test_a_curve_stands_for_smaller_budgets_only_on_the_engine(small, tmp_path):
    claim, name = "A run is the start of any longer one", "train-error-against-evaluations"
    assert claim in chart(sweep.load(small), name).caption
    entry = {"use": f"{write(tmp_path, ADAPTER, 'mean.py')}:Mean"}
    document = {"budget": 20, "problems": ["nguyen-1"], "confirm": 2, "repetitions": 1}
    results = run_here(document | {"algorithms": {"mean": entry, "random": {}}}, tmp_path / "out")
    caption = chart(results, name).caption
    assert claim not in caption
    assert "may do otherwise than its curve shows: mean." in caption
