"""One formula for one table, without a sweep: what `symsweep fit` and `SymbolicRegressor` do."""

import math

import numpy as np

import engine
from sweep.fitting.choice import choice_under
from sweep.fitting.dependence import Residuals
from sweep.fitting.outcome import FrontMember, TableFit, finished_front
from sweep.fitting.outliers import outliers_of
from sweep.fitting.searching import Effort, Searches
from sweep.fitting.task import FEWEST_ROWS, Positions, Task
from sweep.fitting.validation import Trial, cross_validation, draw_folds, keeps_together

__all__ = ["FEWEST_ROWS", "Effort", "FrontMember", "Searches", "TableFit", "Task", "fit_table"]

# The shares of the effort, in the order in which they are spent.
_FOR_THE_FOLDS = 0.5
_FOR_ALL_ROWS = 0.25
_FOR_THE_LAST_STAGE = 0.25


def fit_table(searches: Searches) -> TableFit:
    """Search, choose and fit. Once `searches` is stopped, this ends with the best so far."""
    table, discovery = searches.task, searches.discovery
    every_row = np.arange(len(table.y))

    # Each fold has a search of its own that never sees it, so that its error there is honest.
    folds = draw_folds(table, searches.seed)
    first = _search_without_each(searches, every_row, folds, _FOR_THE_FOLDS)

    # Searches on all rows go on from what those found. Their formulas show what the rows are like.
    known, outliers = _search_for_outliers(searches, searches.merge(every_row, first.found))
    rows = np.delete(every_row, outliers)
    task = table.take(rows)
    residuals = Residuals(task, discovery, rows)
    dependence = residuals.dependence(known)

    # The folds are drawn again if they had outliers, or parted rows that belong together.
    trial = first
    if outliers.size or (dependence and not keeps_together(folds, dependence.groups)):
        folds = draw_folds(task, searches.seed, dependence.groups if dependence else None)
        trial = _search_without_each(searches, rows, folds, _FOR_THE_LAST_STAGE)
        last = trial.found
    else:
        last = searches.run([rows] * searches.width, known, _FOR_THE_LAST_STAGE)

    members = searches.merge(rows, [known, *last])
    if dependence:
        members, trial, dependence = choice_under(dependence, residuals, members, trial)
    if not (dependence or outliers.size):
        trial = first
    validation = cross_validation(table, outliers, trial, dependence) if trial.is_complete else None
    was_stopped = searches.was_stopped
    groups = dependence.groups if dependence else None
    chosen, front, may_blow_up = finished_front(task, discovery, rows, members, groups)
    if chosen.is_exact:  # It leaves no errors that could depend on each other.
        dependence = None
    far = table.take(outliers)
    return TableFit(task, chosen, front, may_blow_up, far, dependence, validation, was_stopped)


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
    searches: Searches, known: list[engine.Member]
) -> tuple[list[engine.Member], Positions]:
    """Search on all rows. If some look far off, half of the searches do without them.

    Only then can the best formula that reaches those rows be compared with the best that does not.
    It gives the front on the rows that are kept, and the other rows.
    """
    table, discovery = searches.task, searches.discovery
    every_row = np.arange(len(table.y))
    suspects = outliers_of(table, discovery, known, must_leave_any=True)
    views = [every_row, np.delete(every_row, suspects)] if suspects.size else [every_row]
    parts = views * math.ceil(searches.width / len(views))
    found = [known, *searches.run(parts, known, _FOR_ALL_ROWS)]
    fronts = [searches.merge(rows, found) for rows in views]
    far = outliers_of(table, discovery, [member for front in fronts for member in front])
    return searches.merge(np.delete(every_row, far), found) if far.size else fronts[0], far
