"""Edits that keep a formula's value, and only write it another way, which may cost less.

Each writes to `out`, which begins as a copy of the arranged `formula`.
"""

from engine.compiler.jit import inline, kernel
from engine.sums.editing import add_function, add_input, add_term, graft, graft_factors, remove
from engine.sums.parts import Formula, Kind, NumberRole, children, sum_around


@kernel
def distribute(out: Formula, formula: Formula, bracket: int) -> None:
    """F·(a + b) becomes F·a + F·b."""
    outer = formula[bracket].parent
    remove(out, outer)
    for inner in children(formula, bracket):
        term = graft(out, formula[outer].parent, formula, outer)
        remove(out, min(term + bracket - outer, len(out) - 1))
        out[term].number *= formula[inner].number
        graft_factors(out, term, formula, inner)


@kernel
def gather(out: Formula, formula: Formula, factor: int) -> None:
    """F·a + F·b becomes F·(a + b), for all factors of one term that the others with F have too.

    Functions that differ only in their constants are taken for one, which changes the value.
    """
    model = formula[factor].parent
    product = add_term(out, sum_around(formula, factor), 1.0)
    bracket = add_function(out, product, Kind.BRACKET, 1.0)
    for common in children(formula, model):
        if _is_common(formula, common, factor):
            graft(out, product, formula, common)
            _remove_alike(out, formula, common, factor, bracket)


@inline
def _is_common(formula: Formula, common: int, factor: int) -> bool:
    """Whether all terms of the sum that have a factor like `factor` have one like `common`."""
    for term in children(formula, sum_around(formula, factor)):
        if _alike_in(formula, term, factor) > 0 and _alike_in(formula, term, common) == 0:
            return False
    return True


@inline
def _remove_alike(out: Formula, formula: Formula, common: int, factor: int, bracket: int) -> None:
    """Divide the terms that have `factor` by `common`, and move them into the bracket."""
    for term in children(formula, sum_around(formula, factor)):
        if _alike_in(formula, term, factor) > 0:
            out[_alike_in(formula, term, common)].number -= formula[common].number
            out[term].parent = bracket


@kernel
def _alike_in(formula: Formula, term: int, factor: int) -> int:
    """The term's factor of the same structure, with at least that power; or else 0."""
    if formula[factor].role != NumberRole.FIXED:
        return 0
    for other in children(formula, term):
        is_fixed = formula[other].role == NumberRole.FIXED
        is_alike = is_fixed and formula[other].structure == formula[factor].structure
        if is_alike and formula[other].number / formula[factor].number >= 1:
            return other
    return 0


@kernel
def pull_out(out: Formula, formula: Formula, factor: int) -> None:
    """(xᵃ·u + v)ᵉ becomes xᵃᵉ·(u + v/xᵃ)ᵉ, for an input xᵃ within a bracket."""
    bracket = sum_around(formula, factor)
    variable = formula[factor].variable
    exponent = formula[factor].number
    add_input(out, formula[bracket].parent, variable, exponent * formula[bracket].number)
    for term in children(formula, bracket):
        add_input(out, term, variable, -exponent)


@kernel
def can_pull_out(formula: Formula, factor: int) -> bool:
    bracket = sum_around(formula, factor)
    if formula[factor].kind != Kind.INPUT or bracket == 0 or formula[bracket].kind != Kind.BRACKET:
        return False
    if formula[factor].role != NumberRole.FIXED or formula[bracket].role != NumberRole.FIXED:
        return False
    return bool(2 * formula[factor].number * formula[bracket].number % 1 == 0)
