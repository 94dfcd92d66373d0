"""Evaluations per CPU second beside Operon and gplearn. Both sides take turns, seed by seed."""

from collections.abc import Callable
from functools import partial

import numpy as np

import engine
from benchmarks import peers
from benchmarks.peers import Timing
from benchmarks.printing import Headline, Measured, markdown

Contender = Callable[[engine.Problem, int, int], Timing]


def plane(rows: int, seed: int) -> engine.Problem:
    """Keijzer-11 to 15 in turn, with any number of training rows."""
    benchmark = engine.BENCHMARKS[f"keijzer-{11 + seed % 5}"]
    x, test = np.split(np.random.default_rng(seed).uniform(-3, 3, (rows + 500, 2)), [rows])
    return engine.Problem("plane", x, benchmark.function(*x.T), test, benchmark.function(*test.T))


def _race(
    contenders: dict[str, Contender],
    problem: Callable[[int], engine.Problem],
    budget: int,
    seeds: int,
) -> dict[str, list[Timing]]:
    for contender in contenders.values():
        contender(problem(0), 500, 0)  # Loading and compiling stay out.
    timings: dict[str, list[Timing]] = {name: [] for name in contenders}
    for seed in range(seeds):
        for name, contender in contenders.items():
            timings[name].append(contender(problem(seed), budget, seed))
    return timings


def _rate(timings: list[Timing]) -> float:
    return sum(t.evaluations for t in timings) / sum(t.seconds for t in timings)


def _rows(rows: int, timings: dict[str, list[Timing]]) -> list[list[object]]:
    """Operon comes first."""
    table: list[list[object]] = []
    for name, runs in timings.items():
        table.append(
            [
                f"{rows:,}",
                name,
                f"{float(f'{_rate(runs):.3g}'):,.0f}",
                f"{np.mean([t.length for t in runs]):.0f}",
                f"{np.median([t.train_r2 for t in runs]):.4f}",
                f"**{_times_operon(timings, name)}**" if table else "",
            ]
        )
    return table


def _times_operon(timings: dict[str, list[Timing]], name: str) -> str:
    return f"{_rate(timings[name]) / _rate(next(iter(timings.values()))):.3g}"


def engine_table() -> Measured:
    table = []
    of_tabu = []
    contenders: dict[str, Contender] = {
        "Operon, offspring selection": partial(peers.operon, peers.OPERON_OFFSPRING_SELECTION),
        "`osgp`": partial(peers.ours, engine.Osgp()),
        "`tabu`": partial(peers.ours, engine.Tabu()),
        "`tabu`, k 15, n 7": partial(peers.ours, engine.Tabu(cut_points=15, fragments=7)),
        "the same, random mode": partial(
            peers.ours, engine.Tabu(mode="random", cut_points=15, fragments=7)
        ),
    }
    for rows, seeds in ((20, 20), (1000, 10), (10_000, 5)):
        timings = _race(contenders, partial(plane, rows), 50_000, seeds)
        table += _rows(rows, timings)
        of_tabu.append(_times_operon(timings, "`tabu`, k 15, n 7"))
    contenders = {
        "Operon, plain GP, on F4": partial(peers.operon, peers.OPERON_PLAIN),
        "`abcp`": partial(peers.ours, engine.Abcp()),
    }
    f4 = engine.BENCHMARKS["abcp-f4"].sample
    timings = _race(contenders, f4, 7500, 100) | _race({"gplearn": peers.gplearn}, f4, 7500, 3)
    table += _rows(20, timings)
    header = ["rows", "search", "evaluations a second", "mean length", "median training R²"]
    tabu = "`tabu` with k 15, n 7, times Operon at 20 / 1,000 / 10,000 rows"
    headlines = [
        Headline(tabu, " / ".join(of_tabu), "25 / 8 / 6"),
        Headline("`abcp`, times Operon", _times_operon(timings, "`abcp`"), "30"),
    ]
    return Measured(markdown([*header, "times Operon"], table), headlines)
