"""`symsweep check`: a few seconds of runs, to tell a sweep's time and precision beforehand."""

import dataclasses
import itertools
import math
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta

from rich.console import Console

from sweep.analysis import stats
from sweep.cli.terminal import print_table
from sweep.errors import InputError
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.contract import NOT_REPEATABLE, check_contract
from sweep.spec.effort import opening_trials
from sweep.spec.ids import derive_seed
from sweep.system.machine_faults import stopping_for_faults
from sweep.text.phrases import count, printable
from sweep.tuning.progress import Progress
from sweep.workers.jobs import Context, Job, Outcome
from sweep.workers.local_runner import LocalRunner
from sweep.workers.ray.capacity import MemoryRequirement, cores

_SECONDS = 6.0  # For all the entries' pilots together.
_MOST_PAIRS = 200
_SHORT_BUDGET = 2000
_LONGEST_RUN = 1.0


def _start(sweep: Sweep, budget: int, progress: Progress) -> closing[LocalRunner]:
    context = dataclasses.replace(Context.of(sweep), budget=budget)
    return closing(LocalRunner(context, progress.say))


def _run(runner: LocalRunner, configuration: Configuration, problem: str, turn: int) -> Outcome:
    seed = derive_seed("pilot", turn)
    outcome = runner.run(Job(configuration.entry, configuration.given, problem, False, seed))
    if "failure" in outcome:
        raise InputError(
            f"a run of {configuration.entry} on {problem} failed: {outcome['failure']}"
        )
    return outcome


def _configurations(entry: Entry) -> Iterator[Configuration]:
    """Spread over the space as the first trials will be."""
    rng = random.Random(0)
    if entry.grid:
        return itertools.cycle(rng.sample(entry.grid, len(entry.grid)))
    drawn = list(itertools.islice(entry.possible(entry.space.draw(rng) for _ in range(2000)), 50))
    return itertools.cycle(drawn or entry.extremes)


def _check_plug_in(sweep: Sweep, entry: Entry, runner: LocalRunner, progress: Progress) -> None:
    configuration, problem = next(_configurations(entry)), next(iter(sweep.problems))
    with _start(sweep, runner.context.budget, progress) as other:
        outcomes = [_run(each, configuration, problem, 0) for each in (runner, runner, other)]
    if len({(o["expression"], o["trace"], o["evaluations"]) for o in outcomes}) > 1:
        raise InputError(f"{entry.source.use} {NOT_REPEATABLE}")
    try:
        check_contract(entry.source.load()(**configuration.given))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"a run of {entry.name} failed: {entry.source.describe(error)}") from error


def _pilot(sweep: Sweep, entry: Entry, runner: LocalRunner) -> list[tuple[Outcome, Outcome]]:
    """Pairs of runs that differ in their seed alone."""
    deadline = time.monotonic() + _SECONDS / len(sweep.entries)
    pairs = []
    problems, configurations = list(sweep.problems), _configurations(entry)
    for turn in range(_MOST_PAIRS):
        if turn % len(problems) == 0:
            random.Random(turn).shuffle(problems)
        configuration, problem = next(configurations), problems[turn % len(problems)]
        first, second = (_run(runner, configuration, problem, 2 * turn + i) for i in (0, 1))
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


def _sampler(sweep: Sweep, entry: Entry) -> str:
    if entry.grid is not None:
        return "grid"
    if opening_trials(entry.sampler, entry.trials, sweep.keys.parallel_trials) == entry.trials:
        return "random"
    return "TPE" if entry.sampler == "tpe" else "model"


@stopping_for_faults("during the check")
def print_check(console: Console, sweep: Sweep) -> None:
    MemoryRequirement.of(sweep).check_here(1)
    progress = Progress()
    budget = sweep.keys.budget
    for data in sweep.datasets.values():
        console.print(printable(data.read))
    with _start(sweep, min(budget, _SHORT_BUDGET), progress) as short:
        slowest = 0.0
        for entry in sweep.entries.values():
            for problem in sweep.problems:
                outcome = _run(short, next(_configurations(entry)), problem, 0)
                slowest = max(slowest, outcome["cpu_seconds"] / outcome["evaluations"])
            if not entry.source.built_in:
                _check_plug_in(sweep, entry, short, progress)
    affordable = min(budget, max(short.context.budget, int(_LONGEST_RUN / max(slowest, 1e-12))))
    rows = []
    seconds = 0.0
    total = 0
    with _start(sweep, affordable, progress) as runner:
        for name, entry in sweep.entries.items():
            pairs = _pilot(sweep, entry, runner)
            runs = sweep.runs(entry)
            each = statistics.fmean(o["cpu_seconds"] for pair in pairs for o in pair)
            each *= budget / affordable
            seconds += each * sum(runs.values())
            total += sum(runs.values())
            trials = f"{entry.trials:,} ({_sampler(sweep, entry)})"
            counts = [f"{number:,}" for number in runs.values()]
            rows.append([name, trials, *counts, f"{each:.2g} s", _detectable(sweep, pairs)])
    header = ["entry", "trials", "search", "race", "confirm", "ablation", "CPU a run", "can detect"]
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
