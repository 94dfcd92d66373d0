"""How much of a sweep of 20 ms runs the model's fitting takes from two workers."""

import time
from typing import Any
from unittest.mock import patch

from benchmarks.overhead import sweep_costs
from benchmarks.printing import markdown, put_in_docs
from sweep.tuning.study.model import ModelSampler

_SPACE = {
    "colony_size": {"low": 20, "high": 500, "log": True},
    "scout_limit": {"low": 3, "high": 1000, "log": True},
    "inner_node_probability": {"low": 0.0, "high": 1.0},
}
_RUN_SECONDS = 0.02
_PILOT_BUDGET = 20_000
_PROBLEMS = ["keijzer-12", "keijzer-13", "keijzer-15", "nguyen-4"]


def main() -> None:
    seconds = []

    def timed(method: Any) -> Any:
        def wrapper(*arguments: Any) -> Any:
            start = time.monotonic()
            result = method(*arguments)
            seconds.append(time.monotonic() - start)
            return result

        return wrapper

    document = {"budget": _PILOT_BUDGET, "problems": _PROBLEMS, "algorithms": {"abcp": _SPACE}}
    pilot, _ = sweep_costs(document | {"trials": 100, "repetitions": 1, "confirm": 0})
    document["budget"] = round(_PILOT_BUDGET * _RUN_SECONDS * pilot.runs / pilot.cpu)
    # The same number of trials, all of them in the opening wave, so that none needs a fit.
    unfitted, _ = sweep_costs(document | {"parallel_trials": 1000})
    methods = {name: timed(getattr(ModelSampler, name)) for name in ("ask", "ranked")}
    with patch.multiple(ModelSampler, **methods):
        fitted, _ = sweep_costs(document)
    row = [f"{fitted.runs:,}", f"{1000 * fitted.cpu / fitted.runs:.0f}"]
    row += [f"{share:.1%}" for share in (sum(seconds) / fitted.wall, 1 - fitted.efficiency)]
    row.append(f"{1 - unfitted.efficiency:.1%}")
    header = ["runs", "ms a run", "time in the sampler", "workers' time not in runs"]
    put_in_docs("search.md", "fitting", markdown([*header, "the same without waves"], [row]))


if __name__ == "__main__":
    main()
