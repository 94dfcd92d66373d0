"""A term with its numbers multiplied out, and its like summands and factors collected.

This holds in algebra but not always in float64, so callers check the result on the rows. SymPy
does the same, but takes long over large formulas, and does not keep the order that it prints.
"""

import math
from functools import reduce

import numpy as np

from sweep.formula.terms import Term, combine, evaluate, number, unsigned

Monomial = tuple[tuple[Term, int], ...]  # Factors with their exponents, sorted.
Polynomial = dict[Monomial, float]  # No coefficient is 0.

# exp(a + c) becomes exp(c) * exp(a) only where neither is likely to overflow.
_LARGEST_OFFSET = 100


def collected(term: Term) -> Term:
    return _as_term(_polynomial(term))


def _polynomial(term: Term) -> Polynomial:
    if term.operation == "number":
        return _scaled({(): 1.0}, term.value)
    if term.operation == "input":
        return {((term, 1),): 1.0}
    arguments = [_polynomial(argument) for argument in term.arguments]
    match term.operation:
        case "minus":
            return _scaled(arguments[0], -1.0)
        case "sum":
            return _sum(arguments)
        case "product":
            return reduce(_product, arguments)
        case "power":
            return reduce(_product, arguments * int(term.value))
        case "quotient" if arguments[1]:
            return _product(arguments[0], arguments[1], -1)
        case "pdiv" if not arguments[1] or arguments[0] == arguments[1]:
            return {(): 1.0}
        case "pdiv" if len(arguments[1]) == 1:
            [(divisor, coefficient)] = arguments[1].items()
            arguments = [_divided(arguments[0], coefficient), {divisor: 1.0}]
        case "exp" if 0 < abs(offset := arguments[0].get((), 0.0)) < _LARGEST_OFFSET:
            return _scaled(_opaque("exp", [_sum([arguments[0], {(): -offset}])]), math.exp(offset))
    return _opaque(term.operation, arguments)


def _opaque(operation: str, arguments: list[Polynomial]) -> Polynomial:
    """A function's value as one factor, or as a number if its arguments are numbers."""
    terms = tuple(map(_as_term, arguments))
    call = Term(operation, tuple(map(unsigned, terms)) if operation == "abs" else terms)
    if not any(monomial for argument in arguments for monomial in argument):
        return _scaled({(): 1.0}, float(evaluate(call, np.empty((0, 0)))))
    return {((call, 1),): 1.0}


def _scaled(polynomial: Polynomial, factor: float) -> Polynomial:
    return _nonzero({monomial: factor * value for monomial, value in polynomial.items()})


def _divided(polynomial: Polynomial, divisor: float) -> Polynomial:
    return _nonzero({monomial: value / divisor for monomial, value in polynomial.items()})


def _nonzero(polynomial: Polynomial) -> Polynomial:
    return {monomial: value for monomial, value in polynomial.items() if value != 0}


def _sum(summands: list[Polynomial]) -> Polynomial:
    """Coefficients that cancel up to rounding give 0."""
    total: Polynomial = {}
    for summand in summands:
        for monomial, coefficient in summand.items():
            before = total.get(monomial, 0.0)
            cancels = math.isclose(before, -coefficient, rel_tol=1e-15)
            total[monomial] = 0.0 if cancels else before + coefficient
    return _nonzero(total)


def _product(left: Polynomial, right: Polynomial, exponent: int = 1) -> Polynomial:
    """`left * right**exponent`, for an exponent of 1 or -1. Only numbers are distributed."""
    if not left or not right:
        return {}
    scale = _scaled if exponent == 1 else _divided
    if right.keys() == {()}:
        return scale(left, right[()])
    if left.keys() == {()} and exponent == 1:
        return scale(right, left[()])
    left_coefficient, left_factors = _factored(left)
    right_coefficient, right_factors = _factored(right)
    monomial = _merged(left_factors, right_factors, exponent)
    return scale({monomial: left_coefficient}, right_coefficient)


def _merged(left: Monomial, right: Monomial, exponent: int) -> Monomial:
    """`left * right**exponent`, with the inputs before the other factors."""
    powers = dict(left)
    for factor, power in right:
        powers[factor] = powers.get(factor, 0) + exponent * power
    factors = [(factor, power) for factor, power in powers.items() if power]
    return tuple(sorted(factors, key=lambda each: (each[0].operation != "input", each)))


def _factored(polynomial: Polynomial) -> tuple[float, Monomial]:
    """A number times a monomial. 2x² + 6x becomes 2 times x (x + 3)."""
    first = min(polynomial, key=_place)
    coefficient = polynomial[first]
    if len(polynomial) == 1:
        return coefficient, first
    powers = [dict(monomial) for monomial in polynomial]
    lowest = [(factor, min(each.get(factor, 0) for each in powers)) for factor, _ in first]
    common = tuple((factor, power) for factor, power in lowest if power > 0)
    rest = {_merged(monomial, common, -1): value for monomial, value in polynomial.items()}
    return coefficient, _merged(common, ((_as_term(_divided(rest, coefficient)), 1),), 1)


def _place(monomial: Monomial) -> tuple[bool, int, Monomial]:
    """High powers of the inputs come first, and the constant last."""
    degree = sum(power for factor, power in monomial if factor.operation == "input")
    return not monomial, -degree, monomial


def _as_term(polynomial: Polynomial) -> Term:
    summands = []
    for monomial in sorted(polynomial, key=_place):
        above = [_power(factor, power) for factor, power in monomial if power > 0]
        below = [_power(factor, -power) for factor, power in monomial if power < 0]
        numerator = combine("product", [number(polynomial[monomial]), *above])
        summands.append(combine("quotient", [numerator, combine("product", below)]))
    return combine("sum", summands)


def _power(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else Term("power", (base,), exponent)
