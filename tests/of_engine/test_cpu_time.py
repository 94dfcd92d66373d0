"""A run's CPU time. Work is measured out in CPU seconds, so a busy machine changes nothing."""

import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
import pytest

import engine

WORK = 0.4
BURN = f"import time\nend = time.process_time() + {WORK}\nwhile time.process_time() < end: pass"
TICKS = 0.05  # Other processes' times come in hundredths of a second.


def burn():
    end = time.thread_time() + WORK
    while time.thread_time() < end:
        pass


@dataclass(frozen=True)
class Delegating:
    work: Any

    def search(self, rng, evaluator):
        self.work()
        tree = evaluator.grammar.blank()
        engine.grow(rng, evaluator.grammar, tree, 3)
        evaluator.evaluate(tree)


def cpu_seconds(work):
    return engine.run(Delegating(work), "nguyen-1", 5, 0).cpu_seconds


def test_a_kept_thread_counts_for_the_run_that_it_works_for():
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            assert WORK <= cpu_seconds(lambda: pool.submit(burn).result()) < 2 * WORK


def test_a_child_that_was_waited_for_counts():
    seconds = cpu_seconds(lambda: subprocess.run([sys.executable, "-c", BURN], check=True))
    assert WORK - TICKS <= seconds < 2 * WORK


def test_a_kept_pool_counts_for_each_run_and_not_again_when_it_ends():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:

        def work():
            pool.submit(exec, BURN, {}).result()

        assert cpu_seconds(work) >= WORK - TICKS
        assert WORK - TICKS <= cpu_seconds(work) < 2 * WORK
        assert cpu_seconds(lambda: None) < WORK / 2
        assert cpu_seconds(pool.shutdown) < WORK


def test_a_living_grandchild_counts():
    script = f"import os\nif os.fork(): os.wait()\nelse: exec({BURN!r}); print(flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    children = []

    def work():
        children.append(subprocess.Popen([sys.executable, "-c", script], **pipes))
        children[0].stdout.readline()

    seconds = cpu_seconds(work)
    children[0].communicate(b"\n")
    assert seconds >= WORK - TICKS


@pytest.mark.usefixtures("uncached")
def test_compiling_in_another_thread_does_not_count():
    @engine.kernel
    def guess(rng, grammar, tree):
        engine.grow(rng, grammar, tree, 4)

    def compile_():
        grammar, began = engine.Algorithm().grammar(1), time.thread_time()
        guess(np.random.default_rng(0), grammar, grammar.blank())
        compiling.append(time.thread_time() - began)

    compiling = []
    with ThreadPoolExecutor(1) as pool:
        seconds = cpu_seconds(lambda: pool.submit(compile_).result())
    assert 0 <= seconds < compiling[0] / 2


def test_a_built_in_algorithm_is_not_charged_for_the_programs_other_threads(monkeypatch):
    search = engine.RandomSearch.search

    def beside_other_work(self, rng, evaluator):
        other = threading.Thread(target=burn)
        other.start()
        other.join()
        search(self, rng, evaluator)

    monkeypatch.setattr(engine.RandomSearch, "search", beside_other_work)
    assert engine.run(engine.RandomSearch(), "nguyen-1", 5, 0).cpu_seconds < WORK / 2


def test_a_process_that_is_older_than_the_engine_is_no_runs():
    script = f"""
import subprocess, sys
code = "input(); " + {f"exec({BURN!r})"!r} + "; print(flush=True); input()"
other = subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1, bufsize=0)
from engine.stopwatch import Stopwatch
stopwatch = Stopwatch(alone=False)
other.stdin.write(b"\\n")
other.stdout.readline()
print(stopwatch.seconds)
other.communicate(b"\\n")
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < WORK / 2


@pytest.mark.parametrize("children", [0, 1])
def test_short_runs_do_not_each_read_the_process_table(monkeypatch, children):
    listings, list_children = [], psutil.Process.children

    def counted(self, recursive):
        listings.append(self)
        return list_children(self, recursive)

    monkeypatch.setattr(psutil.Process, "children", counted)
    now = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    idle = [subprocess.Popen(["cat"], stdin=subprocess.PIPE) for _ in range(children)]
    for _ in range(50):
        cpu_seconds(lambda: None)
    for process in idle:
        process.communicate()
    assert len(listings) <= 1
