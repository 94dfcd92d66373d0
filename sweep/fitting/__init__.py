"""One formula for one table, without a sweep: what `symsweep fit` and `SymbolicRegressor` do."""

import math
from contextlib import closing

import numpy as np

from sweep.fitting import losses
from sweep.fitting.choice import choice_under
from sweep.fitting.dependence import Residuals
from sweep.fitting.finder import Candidate
from sweep.fitting.finishing import finished_fit
from sweep.fitting.front import Pick
from sweep.fitting.guesses import fitted_guess
from sweep.fitting.knowledge import Knowledge
from sweep.fitting.members import FrontMember
from sweep.fitting.outcome import TableFit
from sweep.fitting.outliers import outliers_of
from sweep.fitting.searching import Effort, Searches
from sweep.fitting.task import FEWEST_ROWS, Positions, Task
from sweep.fitting.validation import Trial, draw_folds, keeps_together
from sweep.spec.ids import derive_seed

__all__ = [
    "FEWEST_ROWS",
    "Effort",
    "FrontMember",
    "Knowledge",
    "Pick",
    "Searches",
    "TableFit",
    "Task",
    "fit_table",
]

# The shares of the effort, in the order in which they are spent.
_FOR_THE_WEIGHTS = 0.05, 0.05, 0.1  # Only some losses need these. The others then shrink.
_FOR_THE_FOLDS = 0.5
_FOR_ALL_ROWS = 0.25
_FOR_THE_LAST_STAGE = 0.25


def fit_table(searches: Searches, pick: Pick | None = None) -> TableFit:
    """Search, choose and fit. Once `searches` is stopped, this ends with the best so far."""
    with closing(searches):
        return _fit_table(searches, pick)


def _fit_table(searches: Searches, pick: Pick | None) -> TableFit:
    left = _settle_weights(searches)
    table = searches.task
    every_row = np.arange(len(table.y))
    seed = derive_seed(searches.seed, "guesses")
    guesses = [fitted_guess(each, table, seed) for each in searches.knowledge.guesses]

    # Each fold has a search of its own that never sees it, so that its error there is honest.
    # A guess may have come from these very rows, so those searches do not get it.
    folds = draw_folds(table, searches.seed)
    first = _search_without_each(searches, every_row, folds, left * _FOR_THE_FOLDS)
    trees = [] if searches.knowledge.form else [tree for each in guesses for tree in each.trees]
    known = searches.merge(every_row, first.found, trees)

    # Searches on all rows go on from what those found. Their formulas show what the rows are like.
    known, outliers = _search_for_outliers(searches, known, first, left * _FOR_ALL_ROWS)
    rows = np.delete(every_row, outliers)
    if losses.follows_the_formula(table):  # A better formula gives better weights.
        searches.weigh(losses.weights_for_a_search(table, searches.finder, known))
        known = searches.merge(rows, [known])
    task = searches.task.take(rows)
    plain = losses.as_least_squares(task, searches.finder.predict(known[0], rows))
    residuals = Residuals(plain, searches.finder, rows)
    dependence = residuals.dependence(known)

    # The folds are drawn again if they had outliers, or parted rows that belong together.
    trial = first
    groups = dependence.groups if dependence else None  # Of the rows that are kept.
    if outliers.size or not (groups is None or table.folds_by or keeps_together(folds, groups)):
        folds = draw_folds(task, searches.seed, groups)
        trial = _search_without_each(searches, rows, folds, left * _FOR_THE_LAST_STAGE)
        last = trial.found
    else:
        last = searches.run([rows] * searches.width, known, left * _FOR_THE_LAST_STAGE)

    members = searches.merge(rows, [known, *last])
    if dependence:
        members, trial, dependence = choice_under(dependence, residuals, members, trial)
    if not (dependence or outliers.size):
        trial = first
    return finished_fit(searches, members, outliers, trial, dependence, guesses, pick)


def _settle_weights(searches: Searches) -> float:
    """Find the weights of a loss that takes them from a formula. Gives the effort left."""
    if not losses.follows_the_formula(searches.task):
        return 1.0
    every_row = np.arange(len(searches.task.y))
    known: list[Candidate] = []
    for share in _FOR_THE_WEIGHTS:
        found = searches.run([every_row] * searches.width, known, share)
        known = searches.merge(every_row, [known, *found])
        searches.weigh(losses.weights_for_a_search(searches.task, searches.finder, known))
    return 1 - sum(_FOR_THE_WEIGHTS)


def _search_without_each(
    searches: Searches, rows: Positions, folds: list[Positions], share: float
) -> Trial:
    """For each fold of these rows, what is found on the others."""
    others = [np.delete(rows, fold) for fold in folds]
    repeats = math.ceil(searches.width / len(folds))
    found = searches.run(others * repeats, [], share)
    if repeats > 1:
        found = [searches.merge(some, found[at :: len(folds)]) for at, some in enumerate(others)]
    return Trial(folds, found, is_complete=not searches.was_stopped)


def _search_for_outliers(
    searches: Searches, known: list[Candidate], trial: Trial, share: float
) -> tuple[list[Candidate], Positions]:
    """Search on all rows. If some look far off, half of the searches do without them.

    Only then can the best formula that reaches those rows be compared with the best that does not.
    It gives the front on the rows that are kept, and the other rows.
    """
    table, finder = searches.task, searches.finder
    every_row = np.arange(len(table.y))
    if searches.knowledge.is_complete or table.loss == "robust":  # These take every row.
        found = searches.run([every_row] * searches.width, known, share)
        return searches.merge(every_row, [known, *found]), every_row[:0]
    # All known formulas may bend to reach an odd row. That of the fold which held it out does not.
    unbent = [found[0] for found in trial.found if found]
    suspects = outliers_of(table, finder, [*known, *unbent], must_leave_any=True)
    views = [every_row, np.delete(every_row, suspects)] if suspects.size else [every_row]
    parts = views * math.ceil(searches.width / len(views))
    found = [known, *searches.run(parts, known, share)]
    found += [unbent] if suspects.size else []
    fronts = [searches.merge(rows, found) for rows in views]
    far = outliers_of(table, finder, [member for front in fronts for member in front])
    return searches.merge(np.delete(every_row, far), found) if far.size else fronts[0], far
