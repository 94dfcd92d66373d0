"""Ctrl-C in the middle of work that Python cannot interrupt by itself."""

import os
import signal
import time
from functools import partial

import pytest

import sweep
from sweep.system.interruption import on_signal, uninterrupted

from harness import NEW_PYTHON, TRICKY, WITHOUT_REPORT, Launched, run_here, tricky, write
from processes import python

# The first run in a folder is over at once. Those that never end first say that they have begun.
ENDLESS = TRICKY.replace(
    "        tree = evaluator.grammar.blank()\n",
    """\
        if not os.path.exists("second"):
            open("second", "w").close()
            trick = "none"
        if trick == "search":
            open("begun", "w").close()
            engine.RandomSearch().search(rng, evaluator)
        if trick == "catch":
            try:
                open("begun", "w").close()
                time.sleep(600)
            except BaseException:
                raise ValueError("caught") from None
        if trick == "hold the lock":
            open("begun", "w").close()
            sum(range(10**18))
        if trick == "end a child":
            import multiprocessing
            child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[600])
            child.start()
            child.terminate()
            child.join()
            time.sleep(0.2)
        tree = evaluator.grammar.blank()
""",
)
ENDLESS_QUERY = "SELECT count(*) FROM range(1e15::BIGINT) WHERE random() < 0.5"


def endless(folder, trick, runs=2):
    text = tricky(f'trick = "{trick}"', f"repetitions = {runs}\nconfirm = 0")
    file = write(folder, text.replace("budget = 5", "budget = 10_000_000_000"))
    write(folder, ENDLESS, "tricky.py")
    return file


def until_at_work(run, folder):
    """Until it has begun, and has then computed for long enough to be deep in the loop."""
    run.until((folder / "begun").exists)
    begun = run.process.cpu_times().user
    run.until(lambda: run.process.cpu_times().user > begun + 1)


@pytest.mark.slow
@pytest.mark.parametrize("signal_", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_compiled_run_in_this_process_and_keeps_the_others(tmp_path, signal_):
    file = endless(tmp_path, "search")
    with Launched(tmp_path, "run", file, "--out", "out", "--workers", 0) as run:
        until_at_work(run, tmp_path)
        run.process.send_signal(signal_)
        assert run.finish() == 130
        assert "To go on: symsweep run" in run.output
    assert sweep.load(tmp_path / "out").runs["status"].to_pylist() == ["ok"]


def test_a_plug_in_that_catches_ctrl_c_makes_no_failed_run_of_it(tmp_path):
    file = endless(tmp_path, "catch")
    with Launched(tmp_path, "run", file, "--out", "out", "--workers", 0) as run:
        run.until((tmp_path / "begun").exists)
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 130
    assert sweep.load(tmp_path / "out").runs["status"].to_pylist() == ["ok"]


def test_a_plug_in_can_end_its_own_child_without_stopping_the_sweep(tmp_path):
    file = endless(tmp_path, "end a child")
    with Launched(
        tmp_path, "run", file, "--out", "out", "--workers", 0, program=WITHOUT_REPORT
    ) as run:
        assert run.finish() == 0
    assert sweep.load(tmp_path / "out").runs["status"].to_pylist() == ["ok", "ok"]


def test_ctrl_c_ends_a_replay_even_if_it_holds_the_interpreter_lock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run_here(endless(tmp_path, "hold the lock", runs=1), "out")
    with Launched(tmp_path, "replay", "out", results.runs["run_id"][0]) as run:
        until_at_work(run, tmp_path)
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 130
        assert "Traceback" not in run.output


@pytest.mark.slow
@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN])
def test_ctrl_c_ends_a_query(small, tmp_path, inherited):
    """A shell starts its background jobs with SIGINT ignored."""
    begun = tmp_path / "begun.csv"
    sql = f"COPY (SELECT 1) TO '{begun}'; {ENDLESS_QUERY}"
    inherit = partial(signal.signal, signal.SIGINT, inherited)
    with Launched(tmp_path, "query", small, sql, program=NEW_PYTHON, preexec_fn=inherit) as run:
        run.until(begun.exists)
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 130
        assert "Traceback" not in run.output


def test_ctrl_c_just_before_a_query_begins_ends_it_too(small):
    """DuckDB forgets an interruption as it begins a statement."""
    script = f"""
import signal, sweep, duckdb
results = sweep.load({str(small)!r})
results.sql("SELECT 1")
sql = duckdb.DuckDBPyConnection.sql
def late(*arguments, **keywords):
    signal.raise_signal(signal.SIGINT)
    return sql(*arguments, **keywords)
duckdb.DuckDBPyConnection.sql = late
try:
    results.sql({ENDLESS_QUERY!r})
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(script) == "interrupted\n"


def test_other_signals_cut_nothing_short_and_the_handlers_are_put_back():
    calls, before = [], signal.getsignal(signal.SIGINT)
    usual = signal.signal(signal.SIGUSR1, lambda *_: None)
    try:
        with on_signal(lambda: calls.append("cut short")), uninterrupted():
            os.kill(os.getpid(), signal.SIGUSR1)
            time.sleep(0.2)
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert not calls
    assert signal.getsignal(signal.SIGINT) == before
    assert signal.set_wakeup_fd(-1) == -1
