"""Evaluating for users' kernels, which may have edited a node by hand.

A node's cached output goes stale with an edit below it. The engine's operators see to that.
These trust no cached output of the tree that they are given.
"""

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.evaluation import evaluator as trusting
from engine.evaluation.evaluator import Evaluator, admit, error_of
from engine.evaluation.front import front_lengths
from engine.evaluation.workspace import compute
from engine.trees.tree import Tree, forget_outputs


@inline
def evaluate(evaluator: Evaluator, tree: Tree) -> float:
    """Score a tree, at the cost of one evaluation. Where none is left, the search ends."""
    forget_outputs(tree, 0)
    return trusting.evaluate(evaluator, tree)


@inline
def evaluate_rows(evaluator: Evaluator, tree: Tree, errors: Floats) -> float:
    """`evaluate`, which also writes the absolute error on each training row, after any scaling."""
    forget_outputs(tree, 0)
    return trusting.evaluate_rows(evaluator, tree, errors)


@kernel
def branch_output(evaluator: Evaluator, tree: Tree, at: int, out: Floats) -> None:
    """Write the output of the branch at `at` on each training row, with no scaling.

    It costs one evaluation, since a search could score a candidate with it.
    """
    if len(out) != evaluator.tally.rows:
        raise ValueError("out needs one place for each training row")
    forget_outputs(tree, at)
    admit(evaluator, tree[at].length, tree[at].depth)
    slot, weight = compute(evaluator.work, tree, at, False)
    for i in range(len(out)):
        out[i] = weight * evaluator.work.outputs[slot, i]


def check_results(evaluator: Evaluator) -> None:
    """Refuse a run whose best tree or front has an error that came from a stale output."""
    tally, front = evaluator.tally, evaluator.front
    if tally["submitted"] or not tally["has_best"]:
        return
    members = ((front.trees[each], front.members["error"][each]) for each in front_lengths(front))
    for tree, error in [(evaluator.best, tally["best_error"]), *members]:
        is_cached = tree["ticket"][: tree["length"][0]].any()
        if is_cached and _true_error(evaluator, tree) != error:
            raise ValueError(
                "a tree was edited by hand, and scored as it was before. After such an edit, call "
                "engine.measure(tree, tree[0].length)"
            )


@kernel
def _true_error(evaluator: Evaluator, tree: Tree) -> float:
    forget_outputs(tree, 0)
    return error_of(evaluator, compute(evaluator.work, tree, 0, False))
