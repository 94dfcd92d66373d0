"""Sums of products for tests: random ones, and their values in plain NumPy."""

import numpy as np
from scipy.special import erf

from engine.compiler.arrays import new_record, record
from engine.evaluation.budget import BUDGET_FIELDS, untimed
from engine.evaluation.least_squares import new_fitter
from engine.sums.editing import add_part, arrange, remove, restart
from engine.sums.objects import as_objects
from engine.sums.parts import Kind, NumberRole, blank_formulas

FUNCTIONS = {
    Kind.BRACKET: lambda a: a,
    Kind.ABS: np.abs,
    Kind.SIN: np.sin,
    Kind.COS: np.cos,
    Kind.EXP: np.exp,
    Kind.LOG: np.log,
    Kind.TANH: np.tanh,
    Kind.TAN: np.tan,
    Kind.ATAN: np.arctan,
    Kind.ASIN: np.arcsin,
    Kind.ERF: erf,
    Kind.MIN: lambda a: np.minimum(a, 0),
    Kind.MAX: lambda a: np.maximum(a, 0),
}
X = np.random.default_rng(0).uniform(0.5, 2, (23, 2))


def built(*terms):
    """A term is (coefficient, *factors), and a factor (input, power) or (kind, power, *terms)."""
    formula = blank_formulas()
    restart(formula, 0.0)
    remove(formula, 1)

    def add_terms(parent, terms):
        for coefficient, *factors in terms:
            term = add_part(formula, parent, 0, 0, float(coefficient), NumberRole.FITTED.value)
            for what, exponent, *inner in factors:
                kind, variable = (what, 0) if inner else (Kind.INPUT, what)
                role = NumberRole.FIXED if 2 * exponent % 1 == 0 else NumberRole.FITTED
                at = add_part(formula, term, kind.value, variable, float(exponent), role.value)
                add_terms(at, inner)

    add_terms(0, terms)
    assert arrange(formula, blank_formulas())
    return formula


def random_formula(seed):
    """One of moderate size and values on X. Its numbers repeat, so that it has like parts."""
    rng = np.random.default_rng(seed)

    def terms(depth):
        return [
            (
                rng.choice([-1.3, 0.4, 0.4, 1.0, 2.1]),
                *(factor(depth) for _ in range(rng.integers(3))),
            )
            for _ in range(rng.integers(1, 4 - depth // 2))
        ]

    def factor(depth):
        exponent = rng.choice([1, 1, 1, -1, 2, 0.5, 0.7])
        if depth == 2 or rng.random() < 0.6:
            return int(rng.integers(2)), exponent
        return Kind(rng.choice([*FUNCTIONS, *[Kind.BRACKET] * 8])), exponent, *terms(depth + 1)

    while True:
        formula = built(*terms(0))
        sizes = np.abs([value(formula, X, part.at) for part in as_objects(formula)])
        if formula[0].length <= 30 and (sizes < 50).all() and (sizes > 0.02).all():
            return formula


def value(formula, x, at=0):
    def of(part):
        inner = [of(child) for child in part.children]
        if part.kind == Kind.TERM:
            return part.number * np.prod([np.ones(len(x)), *inner], axis=0)
        base = x[:, part.variable] if part.kind == Kind.INPUT else FUNCTIONS[part.kind](sum(inner))
        return base**part.number

    with np.errstate(all="ignore"):
        return of(as_objects(formula)[at])


def jacobian(formula, x):
    """By central differences, for each part whose number is fitted."""
    columns = {}
    for at in (part.at for part in as_objects(formula) if part.role != NumberRole.FIXED):
        above, below = formula.copy(), formula.copy()
        above["number"][at] += 1e-6
        below["number"][at] -= 1e-6
        columns[at] = (value(above, x) - value(below, x)) / 2e-6
    return columns


def fitter(x, y, weights=None, **options):
    tally = new_record(record(**BUDGET_FIELDS), **untimed(10**9))
    return new_fitter(x, y, np.ones(len(y)) if weights is None else weights, tally, **options)
