"""`symsweep check`: a few seconds of runs, to tell a sweep's time and precision beforehand."""

import dataclasses
import itertools
import math
import pickle
import random
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any

from rich.console import Console

from sweep.analysis import stats
from sweep.workers.ray.capacity import Need, cores
from sweep.spec.contract import NOT_REPEATABLE, check_contract
from sweep.errors import InputError, SweepError
from sweep.spec.ids import derive_seed
from sweep.system.machine_faults import stopping_for_faults
from sweep.tuning.progress import Progress
from sweep.spec import Configuration, Entry, Sweep
from sweep.cli.terminal import print_table
from sweep.text.phrases import count, printable
from sweep.workers.protocol import messages_of
from sweep.workers.jobs import Job, Outcome, context_of, drivers_imports
from sweep.workers.supervisor import Supervisor

_SECONDS = 6.0  # For all the entries' pilots together.
_MOST_PAIRS = 200
_SHORT_BUDGET = 2000
_LONGEST_RUN = 1.0


class _Runner:
    """A fresh worker process, so that a crash or a timeout ends up as a message."""

    def __init__(self, sweep: Sweep, budget: int, progress: Progress) -> None:
        self.budget = budget
        self._supervisor = Supervisor(drivers_imports() | {"PYTHONHASHSEED": "random"})
        context = dataclasses.replace(context_of(sweep), budget=budget)
        for answer in self._answers(self._supervisor.start(pickle.dumps(context))):
            greeting = messages_of(answer, [])
            if answer["state"] == "dead":
                raise SweepError(f"a worker cannot start:\n{answer['log']}")
            if greeting and greeting[0]["compiling"] and answer["state"] == "busy":
                progress.say("compiling")

    def _answers(self, answer: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """This answer and the later ones, until the runner is idle or dead."""
        while answer["state"] == "busy":
            yield answer
            answer = self._supervisor.wait()
        yield answer

    def run(self, configuration: Configuration, problem: str, turn: int) -> Outcome:
        job = Job(
            configuration.entry, configuration.given, problem, False, derive_seed("pilot", turn)
        )
        messages = []
        for answer in self._answers(self._supervisor.run(pickle.dumps([job]))):
            messages += messages_of(answer, [job])
        if messages:
            outcome: Outcome = messages[0]
        elif answer["code"] == -signal.SIGPROF:
            outcome = {"failure": "it passed the timeout"}
        else:
            outcome = {"failure": f"it killed its worker (exit code {answer['code']})"}
        if "failure" in outcome:
            raise InputError(f"a run of {job.entry} on {problem} failed: {outcome['failure']}")
        return outcome

    def close(self) -> None:
        self._supervisor.stop()


def _configurations(entry: Entry) -> Iterator[Configuration]:
    """Spread over the space as the first trials will be."""
    rng = random.Random(0)
    if entry.grid:
        return itertools.cycle(rng.sample(entry.grid, len(entry.grid)))
    drawn = list(itertools.islice(entry.possible(entry.draw(rng) for _ in range(2000)), 50))
    return itertools.cycle(drawn or entry.extremes)


def _check_plug_in(sweep: Sweep, entry: Entry, runner: _Runner, progress: Progress) -> None:
    configuration, problem = next(_configurations(entry)), next(iter(sweep.problems))
    with closing(_Runner(sweep, runner.budget, progress)) as other:
        outcomes = [each.run(configuration, problem, 0) for each in (runner, runner, other)]
    if len({(o["expression"], o["trace"], o["evaluations"]) for o in outcomes}) > 1:
        raise InputError(f"{entry.source.use} {NOT_REPEATABLE}")
    try:
        check_contract(configuration.algorithm)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"a run of {entry.name} failed: {entry.source.describe(error)}") from error


def _pilot(sweep: Sweep, entry: Entry, runner: _Runner) -> list[tuple[Outcome, Outcome]]:
    """Pairs of runs that differ in their seed alone."""
    deadline, pairs = time.monotonic() + _SECONDS / len(sweep.entries), []
    problems, configurations = list(sweep.problems), _configurations(entry)
    for turn in range(_MOST_PAIRS):
        if turn % len(problems) == 0:
            random.Random(turn).shuffle(problems)
        configuration, problem = next(configurations), problems[turn % len(problems)]
        first, second = (runner.run(configuration, problem, 2 * turn + i) for i in (0, 1))
        pairs.append((first, second))
        if time.monotonic() > deadline and len(pairs) >= max(3, min(len(problems), 12)):
            break
    return pairs


def _detectable(sweep: Sweep, pairs: list[tuple[Outcome, Outcome]]) -> str:
    runs = sweep.keys.confirm * len(sweep.problems)
    if not runs:
        return "none: confirm = 0"
    squares = [(first["score"] - second["score"]) ** 2 for first, second in pairs]
    if sweep.objective.is_rate:  # With one more tie and one more split, as the interval has.
        variance = (sum(squares) + 1) / (len(squares) + 2)
        return f"{min(100 * stats.detectable(math.sqrt(variance / runs)), 100):.2g} points"
    if not any(squares):
        return "unknown: the pilot's runs all tied"
    return f"{10 ** stats.detectable(math.sqrt(statistics.fmean(squares) / runs)):.3g} times"


@stopping_for_faults("during the check")
def print_check(console: Console, sweep: Sweep) -> None:
    Need.of(sweep).check_here(1)
    progress, budget = Progress(), sweep.keys.budget
    for data in sweep.datasets.values():
        console.print(printable(data.read))
    with closing(_Runner(sweep, min(budget, _SHORT_BUDGET), progress)) as short:
        slowest = 0.0
        for entry in sweep.entries.values():
            for problem in sweep.problems:
                outcome = short.run(next(_configurations(entry)), problem, 0)
                slowest = max(slowest, outcome["cpu_seconds"] / outcome["evaluations"])
            if not entry.source.built_in:
                _check_plug_in(sweep, entry, short, progress)
    affordable = min(budget, max(short.budget, int(_LONGEST_RUN / max(slowest, 1e-12))))
    rows, seconds, total = [], 0.0, 0
    with closing(_Runner(sweep, affordable, progress)) as runner:
        for name, entry in sweep.entries.items():
            pairs, runs = _pilot(sweep, entry, runner), sweep.runs(entry)
            each = statistics.fmean(o["cpu_seconds"] for pair in pairs for o in pair)
            each *= budget / affordable
            seconds, total = seconds + each * sum(runs.values()), total + sum(runs.values())
            trials = f"{entry.trials:,} ({'TPE' if entry.grid is None else 'grid'})"
            counts = [f"{number:,}" for number in runs.values()]
            rows.append([name, trials, *counts, f"{each:.2g} s", _detectable(sweep, pairs)])
    header = ["entry", "trials", "search", "race", "confirm", "CPU a run", "can detect"]
    print_table(console, header, rows, "The sweep file is valid. Runs, and a pilot's estimates:")
    console.print(
        f"At most {count(total, 'run')}: roughly {timedelta(seconds=round(seconds / cores()))} on "
        f"this machine's {count(cores(), 'core')}, and some seconds to start and to report."
    )
    if sweep.keys.confirm:
        console.print(
            f"'Can detect' is the smallest difference in {sweep.objective.label} that confirmation "
            "would find four times in five. Four times the confirm runs halve it."
        )
    if affordable < budget:
        console.print(f"The pilot's runs stopped at {affordable:,} evaluations, so both are rough.")
