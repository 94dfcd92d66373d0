"""A variation beside its built-in, and diagnostics on beside off. They take turns, seed by seed."""

import runpy
import time
from typing import Any

import engine
from benchmarks.printing import ROOT, Headline, Measured, markdown

_SEEDS = 40
_BUDGET = 20_000
_BALANCED: dict[str, Any] = {"cut_points": 15, "fragments": 7}

Side = tuple[Any, bool]  # An algorithm, and whether it records diagnostics.


def _ratio(side: Side, reference: Side) -> float:
    """Of the CPU time for an evaluation, with all that a run does around its search."""
    seconds, evaluations = [0.0, 0.0], [0, 0]
    for seed in range(_SEEDS + 1):
        for place, (algorithm, diagnostics) in enumerate([side, reference]):
            start = time.process_time()
            run = engine.run(algorithm, "keijzer-13", _BUDGET, seed, diagnostics=diagnostics)
            if seed > 0:  # The first run loads or compiles.
                seconds[place] += time.process_time() - start
                evaluations[place] += run.evaluations
    return (seconds[0] / evaluations[0]) / (seconds[1] / evaluations[1])


def parts_table() -> Measured:
    bees = runpy.run_path(str(ROOT / "sweeps" / "bees.py"), run_name="__main__")["Bees"]
    tabus = runpy.run_path(str(ROOT / "sweeps" / "tabus.py"), run_name="__main__")["Tabus"]
    abcp, tabu = engine.Abcp(), engine.Tabu(**_BALANCED)
    variations = {
        "`abcp`, its parts switched off": (bees(), abcp),
        "`abcp`, best neighbour": (bees(pick_source="best_neighbour"), abcp),
        "`abcp`, semantic sharing": (bees(pick_nodes="semantic"), abcp),
        "`tabu`, its parts switched off": (tabus(**_BALANCED), tabu),
        "`tabu`, long-term memory": (tabus(choose_move="long_term_memory", **_BALANCED), tabu),
        "`tabu`, squared error": (tabus(similarity="squared_error", **_BALANCED), tabu),
    }
    of_parts = {name: _ratio((a, False), (b, False)) for name, (a, b) in variations.items()}
    built_in: dict[str, Any] = {
        "abcp": abcp,
        "tabu": tabu,
        "guided": engine.Guided(),
        "osgp": engine.Osgp(),
    }
    of_diagnostics = {
        f"`{name}` with diagnostics": _ratio((each, True), (each, False))
        for name, each in built_in.items()
    }
    rows = [[name, f"{ratio:.2f}"] for name, ratio in (of_parts | of_diagnostics).items()]
    headlines = [
        Headline("a variation, times its built-in", f"{max(of_parts.values()):.2f}", "1.3"),
        Headline("diagnostics on, times off", f"{max(of_diagnostics.values()):.2f}", "1.25"),
    ]
    return Measured(markdown(["search", "time, as a multiple of the built-in's"], rows), headlines)
