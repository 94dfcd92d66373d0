"""An outside method gains nothing by leaving its work to `predict`."""

from types import SimpleNamespace

import numpy as np
import pytest

import sweep
from sweep.methods.outside.places import Timed
from sweep.methods.outside.timed_model import TimedModel

from harness import run_here, write

WORK = 0.2  # CPU seconds, and ten times the budget.

ADAPTER = f"""
import functools, time
from dataclasses import dataclass
import sweep

def work():
    began = time.process_time()
    while time.process_time() < began + {WORK}:
        pass

@dataclass(frozen=True)
class Lazy:
    moment: str = "never"

    def fit(self, x, y, budget, seed):
        once = functools.cache(work)

        def predict(rows):
            is_new = len(rows) != len(x) or (rows != x).any()
            if self.moment == "each call" or (self.moment == "new rows" and is_new):
                work()
            if self.moment in ("first call", "earlier model"):
                once()
            return rows[:, 0]

        earlier = [sweep.Step(None, 0.0, predict)] * (self.moment == "earlier model")
        return sweep.Fitted(predict, progress=earlier)
"""


def swept(tmp_path, when, confirm=0):
    entry = {"use": f"{write(tmp_path, ADAPTER, 'lazy.py')}:Lazy", "moment": when}
    document = {"seconds": WORK / 10, "problems": ["nguyen-1"], "repetitions": 1}
    return run_here(document | {"confirm": confirm, "algorithms": {"it": entry}}, tmp_path / "out")


@pytest.mark.slow
@pytest.mark.parametrize("when", ["each call", "first call", "earlier model", "new rows"])
def test_work_that_is_left_to_predict_counts_once(when, tmp_path):
    [row] = swept(tmp_path, when).runs.to_pylist()
    assert row["cpu_seconds"] == pytest.approx(WORK, rel=0.4)
    if when != "new rows":
        assert row["trace_seconds"][0] > WORK / 2


def test_such_work_is_reported_as_an_overrun(tmp_path):
    sentence = swept(tmp_path, "first call", confirm=2).answer["algorithms"]["it"]["sentence"]
    assert "took over 10% more than their time" in sentence


def test_plain_predicting_is_free():
    step = sweep.Step(None, 1.0, lambda x: x[:, 0])
    place = SimpleNamespace(timed=lambda call: Timed(call(), 0.15))
    model = TimedModel(step, 1, place, fit_seconds=1.0)
    model.predict(np.ones((10_000, 1)))
    assert model.deferred_seconds == 0
