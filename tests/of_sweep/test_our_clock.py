"""`seconds` is the CPU time of all of a run's processes, and none of them outlives the run."""

import math
import subprocess
import sys
from types import SimpleNamespace

import pytest

from sweep.methods.adapting import Fitted
from sweep.methods.outside import pace
from sweep.methods.outside.places import Timed

from harness import WITHOUT_REPORT, Launched, write
from programs import ONE_RUN, command_sweep, runs_of, script, survivors

SPIN = "while :; do :; done"
ADAPTER = """
import os, subprocess, time
from dataclasses import dataclass

@dataclass(frozen=True)
class Mine:
    def fit(self, x, y, budget, seed):
        {within}
        return "x0"
"""
HERE, APART = "", f'python = "{sys.executable}"'


def adapter_sweep(folder, within, place, keys="budget = 100"):
    write(folder, ADAPTER.format(within=within), "mine.py")
    return f'{ONE_RUN}{keys}\n[algorithms.own]\nuse = "mine.py:Mine"\n{place}'


@pytest.mark.slow
@pytest.mark.parametrize("work", [SPIN, f"({SPIN}) & ({SPIN}) & wait", f"setsid sh -c '{SPIN}'"])
def test_a_program_that_never_ends_is_stopped_at_its_cpu_time_and_has_a_trace(work, tmp_path):
    script(tmp_path, f"echo x0; echo 'x0 + x0^2'; printf 'x0 + x0^2 + 99'; {work}")
    (run,) = runs_of(tmp_path, command_sweep(keys="seconds = 0.4"))
    assert (run["expression"], run["stop_reason"]) == ("x0 + x0**2", "seconds")
    assert 0.4 <= run["cpu_seconds"] < 0.8  # `benchmarks.programs` measures how near it comes.
    assert len(run["trace"]) == len(run["trace_seconds"]) == 2


def test_a_program_may_print_a_last_formula_when_it_is_stopped(tmp_path):
    script(tmp_path, f"trap 'echo 2*x0; exit 143' TERM; echo x0; {SPIN}")
    assert runs_of(tmp_path, command_sweep(keys="seconds = 0.4"))[0]["expression"] == "2*x0"


def test_a_program_that_never_answers_ends_at_the_timeout(tmp_path):
    script(tmp_path, f'[ "$1" = 1 ] && echo x0 && exit; {SPIN}')
    text = command_sweep(["{kind}"], "budget = 5\ntimeout = 0.3", "kind = [1, 2]")
    failures = {run["failure"] for run in runs_of(tmp_path, text)}
    assert failures == {None, "timeout: more than 0.3 CPU seconds"}


@pytest.mark.slow
def test_waiting_costs_no_seconds_and_is_a_hang_only_under_a_timeout(tmp_path):
    script(tmp_path, 'sleep "$1"; echo x0')
    (run,) = runs_of(tmp_path, command_sweep([0.5], "seconds = 0.1"))
    assert run["status"] == "ok"
    assert run["cpu_seconds"] < 0.1
    text = command_sweep(["{wait}"], "budget = 5\ntimeout = 1", "wait = [0, 600]")
    failures = {run["wait"]: run["failure"] for run in runs_of(tmp_path, text)}
    assert failures == {0: None, 600: "timeout: it hung, and used no CPU time for 3 seconds"}


@pytest.mark.parametrize("kind", ["command", HERE, APART], ids=["command", "here", "apart"])
def test_no_child_outlives_its_run(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Each run notes how many of the earlier runs' daemons still sleep.
    count = 'for p in $(cat .pids); do grep -s "^State:.S" /proc/$p/status; done | wc -l >> .alive'
    daemons = "sleep 600 & echo $! >> .pids; setsid sleep 600 & echo $! >> .pids"
    script(tmp_path, f"touch .pids; sleep 0.05; {count}; {daemons}; echo x0")
    text = command_sweep()
    if kind != "command":
        text = adapter_sweep(tmp_path, "subprocess.run('./program', stdout=-3)", kind)
    runs_of(tmp_path, text.replace("repetitions = 1", "repetitions = 3"))
    alive = (tmp_path / ".alive").read_text().split()
    assert len(set(alive[1:])) == 1  # What a guest's warm-up has started lives as long as it does.
    assert kind == APART or alive[-1] == "0"
    assert not survivors(tmp_path / ".pids")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["command", HERE, APART], ids=["command", "here", "apart"])
def test_no_child_outlives_a_killed_sweep(kind, tmp_path):
    script(tmp_path, "setsid sleep 600 & echo $! $$ >> .new; mv .new .pids; sleep 600")
    if kind != HERE:  # An orphan without our mark is still in the run's session.
        orphan = "(env -i /bin/sleep 600 & echo $! > .new); setsid"
        write(tmp_path, (tmp_path / "program").read_text().replace("setsid", orphan), "program")
    text = command_sweep()
    if kind != "command":
        text = adapter_sweep(tmp_path, "subprocess.run('./program')", kind)
    arguments = "run", write(tmp_path, text), "--workers", 0
    with Launched(tmp_path, *arguments, program=WITHOUT_REPORT) as launched:
        launched.until((tmp_path / ".pids").exists)
        launched.process.kill()
        assert not survivors(tmp_path / ".pids")


def test_the_callers_own_job_is_left_alone(tmp_path):
    text = adapter_sweep(tmp_path, "time.sleep(0.15)", HERE)
    runs_of(tmp_path, text)
    steps = "until [ -e done ]; do sleep 0.1 || exit 1; done"
    with subprocess.Popen(["sh", "-c", steps], cwd=tmp_path) as job:
        try:
            runs_of(tmp_path, text.replace("repetitions = 1", "repetitions = 4"))
        finally:
            (tmp_path / "done").touch()
    assert job.returncode == 0


class Machine:
    """A made-up one, on which a CPU second takes `load` seconds of wall time."""

    def __init__(self, monkeypatch, can_pause, takes_whole_seconds=False):
        self.now, self.load, self.attempts = 0.0, 1.0, 0
        self._can_pause = can_pause
        self._pace = pace.Pace(can_pause, takes_whole_seconds)
        monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: self.now))

    def seconds_of(self, clock, overrun=0.0, most=math.inf, seconds=2.0):
        """Of a run by a method that needs `overrun` to finish and ends itself at `most`."""

        def attempt(pause):
            self.attempts += 1
            cpu = min(pause.wall_seconds / (self.load if clock == "wall" else 1), most)
            paused = 0.0
            if self._can_pause and cpu > pause.seconds:
                paused = max(pause.wall_seconds - pause.seconds * self.load, 0.0)
                cpu = pause.seconds if clock == "wall" else cpu
            self.now += (cpu + overrun) * self.load + paused
            return Timed(Fitted("x0"), cpu + overrun, paused)

        return self._pace.run(attempt, seconds, 40.0).seconds


LOADS = [1, 3, 3, 3, 1.5, 1.5, 6, 6, 1, 1, 1]


@pytest.mark.parametrize("can_pause", [False, True])
@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_a_method_gets_its_seconds_by_either_clock_as_the_load_changes(
    clock, can_pause, monkeypatch
):
    machine = Machine(monkeypatch, can_pause)
    for machine.load in LOADS:
        assert 1.8 <= machine.seconds_of(clock) <= 2.2
    assert machine.attempts <= len(LOADS) + 4  # One more at each change.


def test_a_pause_gives_a_fraction_to_a_method_that_takes_whole_seconds(monkeypatch):
    machine = Machine(monkeypatch, can_pause=True, takes_whole_seconds=True)
    for machine.load in LOADS:
        assert 0.36 <= machine.seconds_of("wall", seconds=0.4) <= 0.44


def test_a_method_that_is_slow_to_finish_is_paused_that_much_earlier(monkeypatch):
    machine = Machine(monkeypatch, can_pause=True)
    assert machine.seconds_of("wall", overrun=0.6) == 2.6
    for machine.load in LOADS:
        assert 1.8 <= machine.seconds_of("wall", overrun=0.6) <= 2.2
    assert 1.8 <= machine.seconds_of("wall", overrun=0.0) <= 2.2


@pytest.mark.parametrize("can_pause", [False, True])
def test_a_method_that_ends_by_itself_is_soon_left_alone(can_pause, monkeypatch):
    machine = Machine(monkeypatch, can_pause)
    machine.load = 2.0
    assert [machine.seconds_of("cpu", most=1.0) for _ in range(20)] == [1.0] * 20
    assert machine.attempts <= 23
