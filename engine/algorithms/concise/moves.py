"""Which moves are tried where, and how often. A place is any term or factor."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise import edits, insertions, rewrites
from engine.algorithms.concise.heuristics import Edits
from engine.algorithms.concise.neighbourhood import Neighbourhood, fork
from engine.algorithms.concise.plan import draw_exponent, has_kind
from engine.compiler.jit import inline, kernel
from engine.compiler.switch import switch
from engine.rng import below
from engine.sums.parts import Kind, NumberRole, children, sum_around


@kernel
def propose(rng: Generator, near: Neighbourhood, places: int) -> None:
    """Write the candidates: all that drop a term, all that add one, and those at k other places."""
    near.written.count = 0
    edits.drop_terms(near)
    insertions.add_to_sum(rng, near, 0)
    length = near.formula[0].length
    for at in range(1, length):
        if below(rng, length - at) < places:  # Selection sampling: Knuth's algorithm S.
            places -= 1
            for move, weight in enumerate(_WEIGHTS[_sort_of(near.formula[at])]):
                for _ in range(weight):
                    _write(move, rng, near, at)


@inline
def _sort_of(place: Any) -> int:
    """Its position among the weights of a `Move`."""
    is_constant = place.kind == Kind.TERM and place.children == 0
    return 0 if is_constant else 1 + int(min(place.kind, Kind.BRACKET + 1))


@kernel
def _wrap_some_factors(rng: Generator, near: Neighbourhood, term: int) -> None:
    if has_kind(near.plan, Kind.BRACKET):
        every = (1 << near.formula[term].children) - 1
        some = every if rng.random() < Edits.ALL_FACTORS else 1 + below(rng, every)
        insertions.open_bracket(rng, near, term, some, draw_exponent(rng, near.plan))
        edits.bend(rng, near, term, some, draw_exponent(rng, near.plan))


@kernel
def _wrap_factor(rng: Generator, near: Neighbourhood, factor: int) -> None:
    part = near.formula[factor]
    if has_kind(near.plan, Kind.BRACKET) and part.role == NumberRole.FIXED:
        alone = 1  # Its bit among the term's factors.
        for sibling in children(near.formula, part.parent):
            alone <<= sibling < factor
        is_kept = part.kind == Kind.INPUT and rng.random() < Edits.EXPONENT_OUTSIDE
        exponent = part.number if is_kept else draw_exponent(rng, near.plan)
        insertions.open_bracket(rng, near, part.parent, alone, exponent)
        edits.bend(rng, near, part.parent, alone, part.number)


@kernel
def _multiply_out(rng: Generator, near: Neighbourhood, bracket: int) -> None:
    if near.formula[bracket].number == 1:
        rewrites.distribute(near.candidates[fork(near)], near.formula, bracket)


@kernel
def _factor_out(rng: Generator, near: Neighbourhood, factor: int) -> None:
    has_other_terms = near.formula[sum_around(near.formula, factor)].children > 1
    if has_other_terms and near.formula[factor].role == NumberRole.FIXED:
        rewrites.gather(near.candidates[fork(near)], near.formula, factor)


@kernel
def _pull_out(rng: Generator, near: Neighbourhood, factor: int) -> None:
    if rewrites.can_pull_out(near.formula, factor):
        rewrites.pull_out(near.candidates[fork(near)], near.formula, factor)


class Move(NamedTuple):
    """A way to write candidates, and its weights: how often it is tried at each sort of place."""

    write: Callable[[Generator, Neighbourhood, int], None]
    constant: int = 0  # A term without factors.
    term: int = 0
    input: int = 0
    bracket: int = 0
    function: int = 0


MOVES = (
    Move(insertions.multiply_term, constant=1, term=1),
    Move(edits.fit_all_exponents, constant=1, term=1),
    Move(insertions.replace_term, term=1),
    Move(insertions.correct_term, term=1),
    Move(_wrap_some_factors, term=1),
    Move(edits.drop_factor, input=1, bracket=1, function=1),
    Move(insertions.replace_factor, input=1, bracket=1, function=1),
    Move(edits.change_exponent, input=1, bracket=3, function=3),
    Move(edits.fit_exponent, input=1, bracket=1),
    Move(insertions.add_to_sum, bracket=1, function=1),
    Move(edits.change_function, bracket=2, function=2),
    Move(_wrap_factor, input=1, function=1),
    Move(_multiply_out, bracket=1),
    Move(_factor_out, input=1, bracket=1, function=1),
    Move(_pull_out, input=1),
)
_WEIGHTS = np.array([move[1:] for move in MOVES]).T.copy()  # By sort of place, and move.
_write = switch({number: move.write for number, move in enumerate(MOVES)})
