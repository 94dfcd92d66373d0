"""A compiled symbolic regression engine: trees, one evaluator, and the algorithms that share it.

>>> import engine
>>> engine.run(engine.Abcp(colony_size=100), "abcp-f1", budget=7500, seed=0).success
True
"""

from engine.algorithm import (
    Algorithm,
    SettingError,
    check_setting,
    setting,
    shared_setting,
    shared_settings,
    suggestion,
)
from engine.algorithms import ALGORITHMS, Abcp, Guided, Osgp, RandomSearch, Tabu
from engine.benchmarks import BENCHMARKS, Benchmark, log
from engine.cache import SOURCE_DIGEST
from engine.chance import below, normal
from engine.creation import Grammar, full, grow, ptc2, ramped_half_and_half, room_at
from engine.evaluator import TRACE, Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.jit import CompilerWatch, kernel
from engine.lanes import Floats
from engine.notation import from_text, to_text
from engine.problem import Problem
from engine.running import BUDGET_LIMIT, Result, interrupt, memory_needed, run
from engine.symbols import Symbol
from engine.tree import NODE, Tree, copy_branch, measure, splice
from engine.variation import mutate, pick_branch, pick_node
from engine.warming import is_compiled, warm_up
from engine.workspace import predict

__all__ = [
    "ALGORITHMS",
    "BENCHMARKS",
    "BUDGET_LIMIT",
    "NODE",
    "SOURCE_DIGEST",
    "TRACE",
    "Abcp",
    "Algorithm",
    "Benchmark",
    "CompilerWatch",
    "Evaluator",
    "Floats",
    "Grammar",
    "Guided",
    "Osgp",
    "Problem",
    "RandomSearch",
    "Result",
    "SettingError",
    "Symbol",
    "Tabu",
    "Tree",
    "begin_iteration",
    "below",
    "check_setting",
    "copy_branch",
    "evaluate",
    "evaluate_replacement",
    "from_text",
    "full",
    "grow",
    "interrupt",
    "is_compiled",
    "kernel",
    "log",
    "measure",
    "memory_needed",
    "mutate",
    "normal",
    "pick_branch",
    "pick_node",
    "predict",
    "ptc2",
    "ramped_half_and_half",
    "room_at",
    "run",
    "setting",
    "shared_setting",
    "shared_settings",
    "splice",
    "suggestion",
    "to_text",
    "warm_up",
]  # fmt: skip
