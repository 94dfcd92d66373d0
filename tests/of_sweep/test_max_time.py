"""`--max-time`. The limit's clock is the tests' own, so that nothing here is timed."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

import sweep
from sweep.system import time_limit
from sweep.system.time_limit import seconds_in
from sweep.workers.worker import Worker

from harness import BLANK_FIGURES, rows, run_here, symsweep, write

STUDY = """
budget = 50
problems = ["nguyen-1"]
repetitions = 3
confirm = 4
[algorithms.abcp]
colony_size = [10, 20]
"""
HOUR = 3600
FOR_THE_REPORT = HOUR - 100  # In an hour's limit, a moment after the runs and before the end.


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(time_limit, "time", clock)
    return clock


def last_until(clock, moment):
    """Stands for work that would outlast any limit."""
    clock.now = moment
    time.sleep(60)
    pytest.fail("it was not interrupted")


def make_a_run_endless(monkeypatch, clock, number):
    perform, made = Worker.perform, []

    def endless_once(self, job):
        made.append(job)
        if len(made) == number:
            last_until(clock, FOR_THE_REPORT)
        return perform(self, job)

    monkeypatch.setattr(Worker, "perform", endless_once)


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        *[("90s", 90), ("45m", 2700), ("2h", 7200), ("1h30m", 5400), ("1.5h", 5400)],
        *[("2d", 172_800), ("02:00:00", 7200), ("1-12:00:00", 129_600), ("1-12", 129_600)],
        *[(" 1 Hour 30 min", 5400), ("48:00:00", 172_800), (90, 90), (timedelta(hours=2), 7200)],
    ],
)
def test_durations_are_read_as_people_write_them(written, seconds):
    assert seconds_in(written) == seconds


@pytest.mark.parametrize(
    ("written", "message"),
    [
        *[("90", "90s, 90m or 90h"), ("1:30", "1h30m or 1m30s"), ("0s", "above 0")],
        *[("9" * 400 + "d", "at most a year"), (float("nan"), "above 0")],
        *((each, "no duration") for each in ("", "1h30", "30m1h", "-2h", "1,5h", "5ms", "1:75:00")),
    ],
)
def test_a_duration_that_is_in_doubt_is_refused(written, message):
    with pytest.raises(sweep.InputError, match=message):
        seconds_in(written)


def test_a_sweep_stops_in_mid_run_reports_and_goes_on_to_the_same_rows(
    tmp_path, clock, monkeypatch
):
    file, out = write(tmp_path, STUDY), tmp_path / "out"
    run_here(file, tmp_path / "undisturbed")
    make_a_run_endless(monkeypatch, clock, 8)
    words = "run", file, "--out", out, "--workers", 0, "--max-time", "1h"
    stopped = symsweep(*words, code=75, program=BLANK_FIGURES)
    assert "Unfinished sweep: 7 runs so far" in stopped.stdout
    assert f"To go on: symsweep run {file} --out {out}" in stopped.stderr
    assert "Unfinished sweep" in (out / "report" / "summary.json").read_text()
    assert run_here(file, out, max_time="1h").is_finished
    assert rows(out) == rows(tmp_path / "undisturbed")


def test_a_sweep_that_is_stopped_before_its_first_run_ends_has_a_report(
    tmp_path, clock, monkeypatch, blank_figures
):
    make_a_run_endless(monkeypatch, clock, 1)
    results = run_here(write(tmp_path, STUDY), tmp_path / "out", max_time=HOUR, report=True)
    assert (results.is_finished, results.runs.num_rows) == (False, 0)
    assert (tmp_path / "out" / "report" / "index.html").exists()


def test_a_report_that_would_take_too_long_is_left_for_later(tmp_path, clock, monkeypatch):
    monkeypatch.setattr("sweep.results.Results.report", lambda _: last_until(clock, HOUR - 25))
    words = "run", write(tmp_path, STUDY), "--workers", 0, "--max-time", "1h"
    done = symsweep(*words, cwd=tmp_path, code=75)
    assert "symsweep report results/study" in done.stderr
    assert "Recommended" in done.stdout
    assert "index.html" not in done.stdout


def test_ctrl_c_within_the_limit_is_still_ctrl_c(tmp_path, clock, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Worker, "perform", interrupted)
    words = "run", write(tmp_path, STUDY), "--workers", 0, "--max-time", "1h"
    assert "Interrupted" in symsweep(*words, cwd=tmp_path, code=130).stderr


def test_a_limit_that_could_not_be_kept_is_refused(tmp_path):
    with ThreadPoolExecutor() as pool, pytest.raises(sweep.InputError, match="main thread"):
        pool.submit(run_here, write(tmp_path, STUDY), tmp_path / "out", max_time="1h").result()
