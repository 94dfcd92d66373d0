"""What one walk may use and what it pays for size. Each walk draws a plan of its own."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.draws import choose, draw_from, log_uniform
from engine.algorithms.concise.heuristics import Edits, Plans, Samples, Walks
from engine.compiler.arrays import new_record, record
from engine.compiler.jit import inline, kernel
from engine.rng import below
from engine.sums.parts import Formula, Kind, NumberRole, nesting

PLAN = record(
    kinds="i8",  # Bit k is set if new factors may be of `Kind` k.
    last_kind="i8",  # That `draw_kind` tries.
    divides="?",  # Whether exponents may be negative,
    roots="?",  # halves,
    real_powers="?",  # or any number.
    any_fraction="?",  # Whether a fixed one may be a third or a quarter, which needs `**`.
    poles="?",  # Whether a divisor may pass through 0.
    starts_from_fragment="?",
    mentor_share="f8",  # Of the pool.
    price="f8",  # Of a unit of cost, in ln(error).
    most_cost="f8",
    most_nesting="i8",
)

_LISTED = {name: Kind[name.upper()].value for names, _ in Plans.FUNCTIONS for name in names.split()}


def draw_plan(rng: Generator, functions: Collection[str], rows: int, most_cost: float) -> Any:
    """A plan within the run's function set, for a sample of this many rows."""
    style = rng.random()
    is_polynomial = style < Plans.POLYNOMIAL
    kinds = [] if is_polynomial else [Kind.BRACKET]
    if style >= Plans.POLYNOMIAL + Plans.ALGEBRAIC:
        kinds += _draw_functions(rng, functions)
    has_roots = "sqrt" in functions or "**" in functions
    lowest, highest = Plans.PRICES
    lowest = min(max(Samples.FLATTERY / rows, lowest), highest / 2)  # Less would buy noise.
    return new_record(
        PLAN,
        kinds=sum(1 << kind for kind in kinds),
        last_kind=max(*kinds, *_LISTED.values()),
        divides="/" in functions and not is_polynomial and rng.random() < Plans.QUOTIENTS,
        roots=has_roots and not is_polynomial and rng.random() < Plans.ROOTS,
        real_powers="**" in functions and not is_polynomial and rng.random() < Plans.REAL_POWERS,
        any_fraction="**" in functions,
        poles=rng.random() < Plans.POLES,
        mentor_share=choose(rng, Plans.MENTOR_SHARES),
        price=log_uniform(rng, (lowest, highest)),
        most_cost=min(choose(rng, Plans.COST_LIMITS), most_cost),
        most_nesting=choose(rng, Plans.NESTING_LIMITS),
    )


def widest_plan(functions: Collection[str]) -> Any:
    """One that allows all exponents that the function set can write."""
    return new_record(
        PLAN,
        divides="/" in functions,
        roots="sqrt" in functions or "**" in functions,
        real_powers="**" in functions,
        any_fraction="**" in functions,
        most_nesting=max(Plans.NESTING_LIMITS),
    )


def _draw_functions(rng: Generator, functions: Collection[str]) -> list[int]:
    drawn = [kinds for kinds, chance in _chances(tuple(functions)) if rng.random() < chance]
    return [kind for kinds in drawn for kind in kinds]


@cache
def _chances(functions: tuple[str, ...]) -> list[tuple[list[int], float]]:
    """The allowed kinds that each draw brings. A rare function takes a draw only if allowed."""
    others = [name for name in functions if hasattr(Kind, name.upper()) and name not in _LISTED]
    chances = [*Plans.FUNCTIONS, *((name, Plans.RARE_FUNCTIONS / len(others)) for name in others)]
    return [
        ([Kind[name.upper()].value for name in names.split() if name in functions], chance)
        for names, chance in chances
    ]


@inline
def has_kind(plan: Any, kind: int) -> bool:
    return bool(plan.kinds >> kind & 1)


@kernel
def draw_kind(rng: Generator, plan: Any) -> int:
    """A bracket or one of the plan's functions, each equally likely."""
    while plan.kinds != 0:
        kind = below(rng, plan.last_kind + 1)
        if has_kind(plan, kind):
            return kind
    return int(Kind.BRACKET.value)


@inline
def allowed_exponent(plan: Any, exponent: float) -> float:
    """A whole or half exponent, or else one like it that the plan allows."""
    if not plan.roots and exponent % 1 != 0:
        exponent *= 2
    return exponent if plan.divides else abs(exponent)


@inline
def draw_exponent(rng: Generator, plan: Any) -> float:
    """For a new bracket."""
    return allowed_exponent(plan, draw_from(rng, Edits.EXPONENTS))


@inline
def rounded(exponent: float, unit: float) -> float:
    return float(unit * np.floor(exponent / unit + 0.5))


@kernel
def follows(plan: Any, formula: Formula) -> bool:
    """Whether a formula's exponents and nesting are within the plan."""
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.kind == Kind.TERM or part.role == NumberRole.ROUNDED:
            continue
        if abs(part.number) > Walks.LARGEST_EXPONENT or (part.number < 0 and not plan.divides):
            return False
        if part.role == NumberRole.FIXED and part.number % 1 != 0 and not plan.roots:
            return False
        if 2 * part.number % 1 != 0 and not plan.any_fraction:
            return False
        if part.kind != Kind.INPUT and nesting(formula, at, Kind.BRACKET) > plan.most_nesting:
            return False
    return True


@kernel
def widen(plan: Any, formula: Formula) -> None:
    """Make room in the plan for the formula from which its walk starts."""
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.kind != Kind.TERM:
            plan.divides |= part.number < 0
            plan.roots |= part.role == NumberRole.FIXED and part.number % 1 != 0
            if part.kind != Kind.INPUT:
                plan.most_nesting = max(plan.most_nesting, nesting(formula, at, Kind.BRACKET))
