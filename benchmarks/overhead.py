"""What a sweep costs beyond its runs, on two workers, beside Ray Tune. Start-up is left out."""

import os
import tempfile
import time
from typing import Any, NamedTuple
from unittest.mock import patch

import platformdirs

import engine
import sweep
from benchmarks.printing import Headline, Measured, markdown
from sweep.workers.queue import RunQueue
from sweep.workers.ray.instance import private
from sweep.workers.ray.pool import Pool

_WORKERS = 2
_COLONIES = [100, 250]


class Cost(NamedTuple):
    runs: int
    cpu: float  # Of the runs themselves.
    wall: float

    @property
    def efficiency(self) -> float:
        return self.cpu / _WORKERS / self.wall

    @property
    def overhead(self) -> float:
        """Seconds of a worker's time that each run takes beyond its own."""
        return (_WORKERS * self.wall - self.cpu) / self.runs


def _budget_for(algorithm: engine.Algorithm, problem: str, seconds: float) -> int:
    budget = 2000
    for _ in range(4):
        taken = sum(engine.run(algorithm, problem, budget, seed).cpu_seconds for seed in range(20))
        budget = round(budget * 20 * seconds / taken)
    return budget


def sweep_costs(document: dict[str, Any]) -> tuple[Cost, Cost]:
    """From when both workers are ready until the last row is on disk, and until the report is."""
    advance, close = Pool.advance, Pool.close
    moments: list[float] = []
    seconds: list[float] = []

    def watched(pool: Pool, queue: RunQueue) -> Any:
        finished = advance(pool, queue)
        if moments:
            seconds.extend(each for _, columns in finished for each in columns["cpu_seconds"])
        elif pool.size == _WORKERS:
            moments.append(time.monotonic())
        return finished

    def closed(pool: Pool) -> None:
        moments.append(time.monotonic())
        close(pool)

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.multiple(Pool, advance=watched, close=closed),
    ):
        sweep.run(document, folder, workers=_WORKERS, quiet=True)
        reported = time.monotonic()
    ready, saved = moments
    cost = Cost(len(seconds), sum(seconds), saved - ready)
    return cost, cost._replace(wall=reported - ready)


def _ray_tune(budget: int) -> Cost:
    from ray import tune
    from ray.tune.search import Repeater
    from ray.tune.search.optuna import OptunaSearch

    def trainable(config: dict[str, Any]) -> dict[str, float]:
        algorithm = engine.Abcp(colony_size=config["colony_size"])
        run = engine.run(algorithm, "abcp-f4", budget, config["__trial_index__"])
        return {"success": float(run.success), "cpu": run.cpu_seconds, "ended": time.monotonic()}

    # Tune's workers have Ray's private home, and have to find the compiled code elsewhere.
    cache = patch.dict(os.environ, XDG_CACHE_HOME=str(platformdirs.user_cache_path()))
    with tempfile.TemporaryDirectory() as folder, cache, private(_WORKERS):
        search = Repeater(OptunaSearch(metric="success", mode="max", seed=0), repeat=30)
        results = tune.Tuner(
            trainable,
            param_space={"colony_size": tune.choice(_COLONIES)},
            tune_config=tune.TuneConfig(
                "max", "success", search_alg=search, num_samples=300, reuse_actors=True
            ),
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        ).fit()
        ends = sorted((r.metrics["ended"], r.metrics["cpu"]) for r in results if r.metrics)[60:]
    return Cost(len(ends) - 1, sum(cpu for _, cpu in ends[1:]), ends[-1][0] - ends[0][0])


def overhead_table() -> Measured:
    short_budget = _budget_for(engine.Abcp(), "abcp-f4", 0.0015)
    short, reported = sweep_costs(
        {"budget": short_budget, "problems": ["abcp-f4"], "repetitions": 15_000, "confirm": 0}
        | {"algorithms": {"abcp": {"colony_size": _COLONIES}}}
    )
    tune = _ray_tune(short_budget)
    tabu = engine.Tabu(mode="random", cut_points=7, fragments=20)
    space = {
        "mode": "random",
        "cut_points": {"low": 1, "high": 50, "log": True},
        "fragments": {"low": 3, "high": 100, "log": True},
    }
    long, _ = sweep_costs(
        {"budget": _budget_for(tabu, "keijzer-13", 0.05), "algorithms": {"tabu": space}}
        | {"problems": ["keijzer-12", "keijzer-13"], "objective": "train_error"}
        | {"sampler": "tpe", "ablation": False}
    )

    def row(work: str, cost: Cost, result: str) -> list[object]:
        figures = (
            f"{cost.runs:,}",
            f"{1000 * cost.cpu / cost.runs:.3g}",
            f"{1000 * cost.overhead:.3g}",
        )
        return [work, *figures, f"**{result}**"]

    ratio = tune.overhead / short.overhead
    table = markdown(
        ["sweep", "runs", "ms a run", "overhead, ms a run", "result"],
        [
            row("grid", short, f"{short.efficiency:.0%} of ideal"),
            row("the same, with its report", reported, f"{reported.efficiency:.0%} of ideal"),
            row("TPE, race, confirmation", long, f"{long.efficiency:.0%} of ideal"),
            row("Ray Tune", tune, f"{ratio:.0f} times the grid's overhead"),
        ],
    )
    work = "overhead of a 1.5 ms run on two workers"
    measured = f"{1000 * short.overhead:.2f} ms; {reported.efficiency:.0%} of ideal with the report"
    return Measured(table, [Headline(work, measured, "0.25 ms; 80%")])
