"""A fit's searches in other processes."""

import re
import signal
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import engine
from sweep.fitting import (
    Effort,
    Knowledge,
    Searches,
    Task,
    errand_pool,
    errands,
    fit_table,
    searching,
)
from sweep.fitting.errands import Errand, ErrandProcess

from fits import invoked, saved
from harness import is_alive

X = np.linspace(0.5, 9, 40)
Y = 3 * X / (2 + X) * np.random.default_rng(0).normal(1, 0.03, 40)
TASK = Task(X[:, None], Y, ("s",), "v")
ON_TWO_CORES = """
import sweep.cli, sweep.fitting.searching
sweep.fitting.searching.granted_cores = lambda: 2
sweep.cli.main()
"""


@pytest.fixture(scope="module")
def process():
    engine.warm_up(engine.Concise)
    started = ErrandProcess()
    assert started.has_answered(120)
    yield started
    started.close()


def errand_for(form=None, budget=20_000):
    knowledge = Knowledge.read(TASK, form, [], [], [])
    finder = Searches(TASK, engine.Concise(), Effort(), 0, knowledge=knowledge).finder
    known = finder.search(np.arange(40), 0, lambda spent, _: spent < 3000)
    return Errand(finder, np.arange(30), 1, known, budget, np.inf)


def described(errand, found):
    return [(errand.finder.expression(each), each.score, each.is_rival) for each in found]


@pytest.mark.parametrize("form", [None, "a*s/f(s)"])
def test_another_process_finds_what_this_one_does(process, form, monkeypatch):
    errand = errand_for(form)
    here = errand.run(lambda *_: True)
    monkeypatch.setattr(Errand, "run", None)  # So this process cannot stand in.
    assert described(errand, process.run(errand, lambda *_: True)) == described(errand, here)


@pytest.mark.parametrize("form", [None, "a*s/f(s)"])
def test_an_errand_that_is_told_to_stop_gives_its_finds_and_leaves_the_next_whole(process, form):
    assert process.run(errand_for(form, budget=np.inf), lambda *_: False)
    errand = errand_for(form)
    found = process.run(errand, lambda *_: True)
    assert described(errand, found) == described(errand, errand.run(lambda *_: True))


def test_the_wait_for_processes_comes_out_of_a_timed_stage_and_takes_at_most_half(monkeypatch):
    clock = [0.0]

    class Starting:
        def __init__(self, ready_at):
            self.ready_at = ready_at

        def has_answered(self, patience):
            clock[0] = max(clock[0], min(self.ready_at, clock[0] + patience))
            return clock[0] >= self.ready_at

    monkeypatch.setattr(errand_pool, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    quick, slow = Starting(1), Starting(100)
    assert errand_pool._ready_in_time([None, quick], 10) == ([None, quick], 9)
    assert errand_pool._ready_in_time([None, slow, quick], 10) == ([None, None, quick], 5)


def test_a_process_runs_no_file_of_the_current_folder(tmp_path, monkeypatch):
    for name in "engine", "sweep", "numpy":
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    with closing(ErrandProcess()) as started:
        assert started.has_answered(120)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_fit_is_the_same_when_its_processes_are_killed_and_leaves_none(monkeypatch):
    monkeypatch.setattr(searching, "_LEAST_BUDGET", 0)
    before, killed = set(psutil.Process().children()), []

    def kill_one(errand_process, errand, tell, run=ErrandProcess.run):
        def tell_and_kill(*news):
            if not killed:
                killed.append(errand_process._process.pid)
                errand_process._process.kill()
            return tell(*news)

        return run(errand_process, errand, tell_and_kill)

    def front(threads):
        fit = fit_table(Searches(TASK, engine.Concise(), Effort(300_000, threads=threads), 0))
        return [each.formula.expression for each in (fit.chosen, *fit.front, *fit.rivals)]

    monkeypatch.setattr(ErrandProcess, "run", kill_one)
    monkeypatch.setattr(ErrandProcess, "has_answered", lambda *_: True)
    with pytest.warns(UserWarning, match="process died"):
        assert front(threads=3) == front(threads=1)
    assert killed
    assert set(psutil.Process().children()) <= before


def test_the_command_says_once_that_a_process_died_and_gives_the_same_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "granted_cores", lambda: 2)
    arguments = "fit", saved(tmp_path, s=X, v=Y), "--budget", 40_000
    in_threads = invoked(*arguments)
    monkeypatch.setattr(searching, "_LEAST_BUDGET", 0)
    monkeypatch.setattr(errands, "_PROGRAM", "raise SystemExit")
    monkeypatch.setattr(ErrandProcess, "has_answered", lambda *_: True)
    after_a_death = invoked(*arguments)
    assert after_a_death.stdout == in_threads.stdout
    assert [each.stderr.count("process died") for each in (in_threads, after_a_death)] == [0, 1]


@pytest.mark.parametrize(("gigabytes", "processes"), [(0.5, 0), (2, 2), (100, 7)])
def test_no_more_processes_start_than_the_memory_has_room_for(monkeypatch, gigabytes, processes):
    monkeypatch.setattr(searching, "memory", lambda: int(gigabytes * 1e9))
    monkeypatch.setattr(errand_pool, "ErrandProcess", object)
    places = Searches(TASK, engine.Concise(), Effort(threads=64), 0)._pool._places(8)
    assert (len(places), sum(each is not None for each in places)) == (8, processes)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_fit_that_is_interrupted_or_killed(tmp_path, number):
    engine.warm_up(engine.Concise)
    arguments = "fit", saved(tmp_path, s=X, v=Y), "--seconds", "200"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, "-c", ON_TWO_CORES, *arguments], **pipes) as command:
        assert any(re.match(r"[1-9]\d*%", line) for line in command.stderr)
        (child,) = command.children()
        command.send_signal(number)
        output, _ = command.communicate(timeout=60)
    assert ("Interrupted. This is the best formula so far." in output) == (number == signal.SIGINT)
    deadline = time.monotonic() + 60
    while is_alive(child) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_alive(child)
