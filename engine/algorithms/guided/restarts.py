"""Where a walk starts, and when it starts again."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu import search as paper
from engine.algorithms.tabu.walk import Walk
from engine.compiler.arrays import new_record, record
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Own
from engine.evaluation.evaluator import Evaluator, evaluate
from engine.evaluation.workspace import rejects_poles
from engine.trees.creation import ptc2

_PROGRESS = record(
    patience="i8",  # Evaluations without progress before a restart, or 0 for never.
    gain="f8",  # The share by which progress lowers the error.
    error="f8",  # The error at the latest progress.
    since="i8",  # The count of evaluations then.
)


def new_progress(patience: int, gain: float) -> Any:
    return new_record(_PROGRESS, patience=patience, gain=gain, error=math.inf)


@inline
def start(own: Own, rng: Generator, evaluator: Evaluator, walk: Walk) -> float:
    """Start from the paper's random tree, unless `reject_poles` rules that out."""
    error = paper.start(own, rng, evaluator, walk)
    return restart(rng, evaluator, walk) if _is_rejected(evaluator, error) else error


@kernel
def restart(rng: Generator, evaluator: Evaluator, walk: Walk) -> float:
    """Start from a tree as small as a fragment. The pool stays, and so does the best of the run."""
    for entry in walk.tabu_list.entries:
        entry.path = 0  # No place in the new tree is tabu.
    while True:
        ptc2(rng, evaluator.grammar, walk.tree, walk.fragment_length, walk.fragment_depth)
        error = evaluate(evaluator, walk.tree)
        if not _is_rejected(evaluator, error):
            return error


@inline
def _is_rejected(evaluator: Evaluator, error: float) -> bool:
    """Whether `reject_poles` rules a tree out as a start.

    One move seldom removes all of a tree's poles, so its neighbours would be rejected too.
    """
    return error == math.inf and rejects_poles(evaluator.work)


@inline
def has_stalled(progress: Any, error: float, evaluations: int) -> bool:
    """Whether the walk has gone `patience` evaluations without lowering its error by `gain`."""
    if error < progress.error * (1 - progress.gain):
        progress.error = error
        progress.since = evaluations
    if progress.patience == 0 or evaluations - progress.since < progress.patience:
        return False
    progress.error = math.inf
    progress.since = evaluations
    return True
