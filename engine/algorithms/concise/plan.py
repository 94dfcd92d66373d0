"""What one walk may use and what it pays for size. Each walk draws a plan of its own.

A walk with every function at hand is soon trapped by a close approximation. One that has only
polynomials, or only one kind of function, has few ways to cheat.
"""

from collections.abc import Collection
from typing import Any

from numpy.random import Generator

from engine.compiler.arrays import new_record, record
from engine.compiler.jit import inline, kernel
from engine.functions.transcendental import exp_of, log_of
from engine.rng import below
from engine.sums.parts import Formula, Kind, NumberRole

PLAN = record(
    kinds="i8",  # Bit k is set if new factors may be of `Kind` k.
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

_HIGHEST_PRICE = 0.4
_LARGEST_EXPONENT = 12
_POLYNOMIAL_SHARE = 0.12
_ALGEBRAIC_SHARE = 0.25  # Walks with brackets, quotients and roots, and no function.
_CHANCES = {("sin", "cos"): 0.6, ("exp",): 0.5, ("log",): 0.3, ("tanh",): 0.15, ("abs",): 0.1}
_COST_LIMITS = 12, 14, 16, 20, 24, 30  # A walk from the front may pass these.
_MENTOR_SHARES = 0.0, 0.2, 0.5
_NESTING_LIMITS = 1, 2, 2, 3


def draw_plan(rng: Generator, functions: Collection[str], rows: int, most_cost: float) -> Any:
    """A plan within the run's function set, for a sample of this many rows."""
    style = rng.random()
    is_polynomial = style < _POLYNOMIAL_SHARE
    kinds = [] if is_polynomial else [Kind.BRACKET]
    if style >= _POLYNOMIAL_SHARE + _ALGEBRAIC_SHARE:
        for names, chance in _CHANCES.items():
            if rng.random() < chance:
                kinds += [Kind[name.upper()] for name in names if name in functions]
    has_roots = "sqrt" in functions or "**" in functions
    lowest_price = min(max(2 / rows, 0.005), _HIGHEST_PRICE / 2)
    return new_record(
        PLAN,
        kinds=sum(1 << kind for kind in kinds),
        divides="/" in functions and not is_polynomial and rng.random() < 0.9,
        roots=has_roots and not is_polynomial and rng.random() < 0.6,
        real_powers="**" in functions and not is_polynomial and rng.random() < 0.25,
        any_fraction="**" in functions,
        poles=rng.random() < 0.3,
        mentor_share=_MENTOR_SHARES[int(rng.random() * len(_MENTOR_SHARES))],
        price=log_uniform(rng, lowest_price, _HIGHEST_PRICE),
        most_cost=min(_COST_LIMITS[int(rng.random() * len(_COST_LIMITS))], most_cost),
        most_nesting=_NESTING_LIMITS[int(rng.random() * len(_NESTING_LIMITS))],
    )


@kernel
def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * exp_of(rng.random() * log_of(high / low))


@inline
def draw_sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


@inline
def has_kind(plan: Any, kind: int) -> bool:
    return bool(plan.kinds >> kind & 1)


@kernel
def draw_kind(rng: Generator, plan: Any) -> int:
    """A bracket or one of the plan's functions, each equally likely."""
    while plan.kinds != 0:
        kind = below(rng, Kind.TANH + 1)
        if has_kind(plan, kind):
            return kind
    return int(Kind.BRACKET.value)


@inline
def allowed_exponent(plan: Any, exponent: float) -> float:
    """A whole or half exponent, or else one like it that the plan allows."""
    if not plan.roots and exponent % 1 != 0:
        exponent *= 2
    return exponent if plan.divides else abs(exponent)


@kernel
def follows(plan: Any, formula: Formula) -> bool:
    """Whether a formula's exponents and nesting are within the plan."""
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.kind == Kind.TERM or part.role == NumberRole.ROUNDED:
            continue
        if abs(part.number) > _LARGEST_EXPONENT or (part.number < 0 and not plan.divides):
            return False
        if part.role == NumberRole.FIXED and part.number % 1 != 0 and not plan.roots:
            return False
        if 2 * part.number % 1 != 0 and not plan.any_fraction:
            return False
        if part.kind != Kind.INPUT and _nesting(formula, at) > plan.most_nesting:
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
                plan.most_nesting = max(plan.most_nesting, _nesting(formula, at))


@inline
def _nesting(formula: Formula, factor: int) -> int:
    levels = 0
    while factor != 0:
        factor = formula[formula[factor].parent].parent
        levels += 1
    return levels
