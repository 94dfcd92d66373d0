"""Which formulas a user is shown: the chosen one, the front, and the rivals."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import engine
from sweep.errors import InputError
from sweep.fitting.finder import Candidate, Finder, Finished
from sweep.fitting.members import FrontMember, front_member
from sweep.fitting.task import Positions, Task, judged_rows
from sweep.fitting.validation import Errors
from sweep.text.phrases import listed

_NUMBER = r"(?<!\w)[0-9.]+(e[-+]?[0-9]+)?"
_LARGER = 3  # So many formulas of the front may be larger than the chosen one.
_STEP = 0.98  # Each must lower the error to this share.
_TOLD_APART = 2.0  # Times the error. The search may call such a one a rival under relative noise.
_CLEARLY = 2.0  # Standard errors by which a larger one must gain on held-out rows.


class Line(NamedTuple):
    """A formula as it is shown, and where it came from."""

    shown: FrontMember
    candidate: Candidate
    finished: Finished
    misses: engine.Floats  # Its weighted squared errors on held-out rows.


class Pick(NamedTuple):
    """A formula that the user takes in place of the search's choice."""

    number: int  # Its size on the front, or its place among the rivals, from 1.
    is_rival: bool

    @classmethod
    def read(cls, typed: str) -> "Pick":
        if not (found := re.fullmatch(r"(r?)([0-9]{1,6})", typed.strip().lower())):
            raise InputError(
                f"{typed!r} cannot be picked. Give a size such as 13, or a rival as r2."
            )
        return cls(int(found[2]), bool(found[1]))

    def __str__(self) -> str:
        return f"{'r' * self.is_rival}{self.number}"


@dataclass(frozen=True)
class Shortlist:
    """The chosen formula is on the front, which has the smallest first."""

    chosen: Line
    front: list[Line]
    rivals: list[Line]

    def with_pick(self, pick: Pick) -> "Shortlist":
        """The rivals were those of the search's choice, so they go."""
        lines = {Pick(line.shown.size, False): line for line in self.front}
        lines |= {Pick(place, True): line for place, line in enumerate(self.rivals, 1)}
        if (picked := lines.get(pick)) is None:
            choices = listed(list(map(str, lines)))
            raise InputError(f"there is no formula {pick}. Those to pick from are {choices}.")
        if picked is self.chosen:
            return self
        front = [picked, *(line for line in self.front if line.shown.size != picked.shown.size)]
        return Shortlist(picked, sorted(front, key=lambda line: line.shown.size), [])

    def with_chosen(self, refitted: Line | None) -> "Shortlist":
        """With another fit of the chosen formula."""
        chosen = refitted or self.chosen
        front = [chosen if line is self.chosen else line for line in self.front]
        return Shortlist(chosen, front, self.rivals)


class Finisher:
    """Fits candidates to the `rows` of a table, which `task` holds, and tries them on its folds."""

    def __init__(
        self,
        task: Task,
        finder: Finder,
        rows: Positions,
        folds: list[Positions],
        groups: Positions | None,
        is_curve_fitting: bool,
    ) -> None:
        self._task = task
        self._finder = finder
        self._rows = rows
        self._finish = finder.finisher(rows)
        self._groups = groups
        self._is_curve_fitting = is_curve_fitting
        self._tried = judged_rows(np.arange(len(rows)))
        in_folds = (np.isin(self._tried, fold) for fold in folds)
        self._folds = [each for each in in_folds if each.any() and not each.all()]

    def line(self, candidate: Candidate) -> Line | None:
        """None if it fails on a row."""
        if (finished := self._finish(candidate)) is None:
            return None
        rows, tried = self._rows[self._tried], self._task.take(self._tried)
        values = np.full(len(rows), np.nan)
        for fold in self._folds:
            values[fold] = self._finder.linearised(candidate, rows[fold], rows[~fold]).values
        held_out = Errors.of(tried, values)
        shown = front_member(
            self._task, finished, candidate.is_safe, held_out, self._groups, self._is_curve_fitting
        )
        with np.errstate(all="ignore"):
            return Line(shown, candidate, finished, np.square(tried.weights * (values - tried.y)))


def shortlist(finisher: Finisher, members: Sequence[Candidate]) -> Shortlist:
    """The first of the members is the best, unless it fails on a row."""
    offered = (each for each in members[1:] if each.is_safe or each.is_rival)
    ranked = sorted(offered, key=lambda each: each.score)
    chosen = next(filter(None, map(finisher.line, (members[0], *ranked))), None)
    if chosen is None:
        raise InputError("the form is not defined on all rows, with the constants that suit most.")
    best = chosen.candidate
    ranked = [each for each in ranked if each is not best]
    larger = sorted((each for each in ranked if each.cost > best.cost), key=lambda each: each.cost)
    wanted = [
        each
        for each in ranked
        if each.cost <= best.cost or each.is_rival or each in larger[: 2 * _LARGER]
    ]
    others = list(filter(None, map(finisher.line, wanted)))
    safe = [line for line in others if line.candidate.is_safe]
    chosen = _without_dead_terms(chosen, safe)
    others = [line for line in others if line is not chosen]
    has_rivals = chosen.shown.used_inputs and not chosen.shown.is_exact
    limit = _TOLD_APART * chosen.shown.errors.loss
    near = [each for each in others if each.candidate.is_rival and each.shown.errors.loss < limit]
    rivals = _varied(near, chosen) if has_rivals else []
    return Shortlist(chosen, _front(chosen, safe), rivals)


def _varied(rivals: list[Line], chosen: Line) -> list[Line]:
    """Two show enough of a family whose members differ only in their numbers, such as exponents.

    One that reads like the chosen formula is no rival, however the search came by it.
    """
    rivals = [
        each for each in rivals if each.shown.formula.to_text() != chosen.shown.formula.to_text()
    ]
    families = [re.sub(_NUMBER, "", line.shown.formula.expression) for line in rivals]
    return [line for at, line in enumerate(rivals) if families[:at].count(families[at]) < 2]


def _without_dead_terms(chosen: Line, others: list[Line]) -> Line:
    """A part of it that fits as well, if the loss cannot tell one of the constants from 0.

    The search keeps such a term where it would matter under relative noise.
    """
    shown = chosen.shown
    if all(each.standard_error < abs(each.value) for each in shown.constants if each.value):
        return chosen
    own_pieces = _pieces(chosen)
    within = (each for each in others if _pieces(each) < own_pieces)
    equals = [each for each in within if _STEP * each.shown.errors.loss <= shown.errors.loss]
    return min([chosen, *equals], key=lambda each: each.shown.size)


def _pieces(line: Line) -> Counter[str]:
    """Its inputs, functions, powers and terms."""
    without_numbers = re.sub(_NUMBER, "", line.shown.formula.expression)
    return Counter(re.findall(r"\w+|\*\*| \+ ", without_numbers.replace(" - ", " + ")))


def _front(chosen: Line, others: list[Line]) -> list[Line]:
    """A formula that gains on the fitted rows, and not on held-out ones, only fits noise."""
    smaller: list[Line] = []
    larger = [chosen]
    for line in sorted(others, key=lambda each: (each.shown.size, each.shown.errors.loss)):
        if line.shown.size < chosen.shown.size:
            if not smaller or _gains(line, smaller[-1], by=0):
                smaller.append(line)
        elif line.shown.size > larger[-1].shown.size and _gains(line, larger[-1], by=_CLEARLY):
            larger.append(line)
    return [*smaller, *larger[: 1 if chosen.shown.is_exact else 1 + _LARGER]]


@np.errstate(all="ignore")
def _gains(line: Line, other: Line, by: float) -> bool:
    """On the fitted rows, and by so many standard errors on the held-out ones."""
    gains = other.misses - line.misses
    is_real = gains.mean() > by * gains.std() / math.sqrt(len(gains))
    is_real |= line.shown.held_out.loss < other.shown.held_out.loss == math.inf
    return bool(is_real and line.shown.errors.loss < _STEP * other.shown.errors.loss)
