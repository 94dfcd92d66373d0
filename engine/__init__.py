"""A compiled symbolic regression engine: trees, one evaluator, and the algorithms that share it.

>>> import engine
>>> engine.run(engine.Abcp(colony_size=100), "abcp-f1", budget=7500, seed=0).success
True
"""

from engine.algorithms import (
    ALGORITHMS,
    Abcp,
    Concise,
    Guided,
    Osgp,
    RandomSearch,
    Tabu,
    abcp,
    osgp,
    tabu,
)
from engine.algorithms.algorithm import (
    Algorithm,
    SettingError,
    check_setting,
    setting,
    shared_setting,
    shared_settings,
    suggestion,
)
from engine.algorithms.concise.archive import Member
from engine.algorithms.concise.judge import price_of_cost
from engine.algorithms.concise.rows import distinct_rows
from engine.algorithms.modular import Modular, parts
from engine.benchmarks import BENCHMARKS, Benchmark, log
from engine.compiler.arrays import Floats
from engine.compiler.cache import can_keep_code
from engine.compiler.jit import kernel
from engine.compiler.mistakes import KernelError
from engine.compiler.sources import SOURCE_DIGEST
from engine.compiler.watch import CompilerWatch
from engine.discovery import Constant, Discovery, Finished, Marked
from engine.evaluation.afresh import branch_output, evaluate, evaluate_rows
from engine.evaluation.evaluator import (
    TRACE,
    Evaluator,
    begin_iteration,
    charge,
    evaluate_replacement,
    record,
)
from engine.evaluation.interpreter import apply
from engine.evaluation.recording import MOST_NAMES, MOST_POINTS, POINT
from engine.functions.record import Names, Parity, Protection
from engine.functions.table import TABLE
from engine.linearising import Linearised
from engine.problem import Problem
from engine.result import Fit, Result, prediction_errors
from engine.revisions import REVISIONS, revisions_of
from engine.rng import below, normal
from engine.running import BUDGET_LIMIT, fit, interrupt, memory_needed, predict, run
from engine.stopwatch import Stopwatch
from engine.trees.creation import Grammar, full, grow, ptc2, ramped_half_and_half, room_at
from engine.trees.notation import from_text, parse, to_text
from engine.trees.symbols import FUNCTIONS, Symbol
from engine.trees.tree import NODE, Tree, copy_branch, level, measure, splice
from engine.trees.variation import mutate, pick_branch, pick_node
from engine.warmup import is_compiled, warm_up

__all__ = [
    "ALGORITHMS",
    "BENCHMARKS",
    "BUDGET_LIMIT",
    "FUNCTIONS",
    "MOST_NAMES",
    "MOST_POINTS",
    "NODE",
    "POINT",
    "REVISIONS",
    "SOURCE_DIGEST",
    "TABLE",
    "TRACE",
    "Abcp",
    "Algorithm",
    "Benchmark",
    "CompilerWatch",
    "Concise",
    "Constant",
    "Discovery",
    "Evaluator",
    "Finished",
    "Fit",
    "Floats",
    "Grammar",
    "Guided",
    "KernelError",
    "Linearised",
    "Marked",
    "Member",
    "Modular",
    "Names",
    "Osgp",
    "Parity",
    "Problem",
    "Protection",
    "RandomSearch",
    "Result",
    "SettingError",
    "Stopwatch",
    "Symbol",
    "Tabu",
    "Tree",
    "abcp",
    "apply",
    "begin_iteration",
    "below",
    "branch_output",
    "can_keep_code",
    "charge",
    "check_setting",
    "copy_branch",
    "distinct_rows",
    "evaluate",
    "evaluate_replacement",
    "evaluate_rows",
    "fit",
    "from_text",
    "full",
    "grow",
    "interrupt",
    "is_compiled",
    "kernel",
    "level",
    "log",
    "measure",
    "memory_needed",
    "mutate",
    "normal",
    "osgp",
    "parse",
    "parts",
    "pick_branch",
    "pick_node",
    "predict",
    "prediction_errors",
    "price_of_cost",
    "ptc2",
    "ramped_half_and_half",
    "record",
    "revisions_of",
    "room_at",
    "run",
    "setting",
    "shared_setting",
    "shared_settings",
    "splice",
    "suggestion",
    "tabu",
    "to_text",
    "warm_up",
]
