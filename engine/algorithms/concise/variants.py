"""What a person would try in a formula's place: forms that behave much like it near its rows.

Each rule takes one factor or one sum, and gives sums that are equal to it, or equal to first order.
So a variant begins its fit near the formula's own, which a walk's random fragments seldom do.
"""

from collections.abc import Callable, Iterator, Sequence

from engine.algorithms.concise.heuristics import Varying
from engine.algorithms.concise.nested import (
    ONE,
    Power,
    Sum,
    Term,
    binomial,
    constant_of,
    exponential,
    product,
    raised,
    scaled,
    varying_terms,
    without,
)
from engine.functions.transcendental import log_of, power_of
from engine.sums.parts import ODD, WAVES, Kind

_SIGMOIDS = Kind.TANH, Kind.ATAN, Kind.ERF


def variants_of(terms: Sum, centres: Sequence[float]) -> Iterator[Sum]:
    """All that one rule makes of a sum, at any depth. `centres` has a usual value of each input."""
    for sum_rule in _SUM_RULES:
        yield from sum_rule(terms)
    for at, term in enumerate(terms):
        for place, power in enumerate(term.factors):
            others = Term(term.coefficient, without(term.factors, place))
            for new in _variants_of_factor(power, centres):
                yield (*without(terms, at), product(others, new))


def _variants_of_factor(power: Power, centres: Sequence[float]) -> Iterator[Sum]:
    if power.kind == Kind.INPUT:
        yield from _input_under_another_exponent(power, centres[power.variable])
    for rule in _FACTOR_RULES:
        yield from rule(power)
    if power.terms:
        for inner in variants_of(power.terms, centres):
            is_exponential = power.kind == Kind.EXP
            yield exponential(inner) if is_exponential else _alone(power._replace(terms=inner))


def _with_an_offset(terms: Sum) -> Iterator[Sum]:
    if not constant_of(terms):
        yield (*terms, Term(0.0))


def _with_a_term_less(terms: Sum) -> Iterator[Sum]:
    if len(terms) > 1:
        yield from (without(terms, at) for at in range(len(terms)))


def _with_a_square_completed(terms: Sum) -> Iterator[Sum]:
    """a·u² + b·u is a·(u + b/2a)² and a constant. That gives a peak by its centre and width."""
    for square in terms:
        for line in terms:
            if line.factors and square.coefficient and square.factors == raised(line.factors, 2):
                shift = line.coefficient / square.coefficient / 2
                bracket = Power(Kind.BRACKET, (Term(1.0, line.factors), Term(shift)), 2.0)
                rest = tuple(term for term in terms if term is not square and term is not line)
                completed = (*rest, Term(square.coefficient, (bracket,)))
                yield (*completed, Term(-square.coefficient * shift * shift))


def _with_its_exponent_freed(power: Power) -> Iterator[Sum]:
    """A function loses its exponent instead."""
    if power.kind <= Kind.BRACKET and not power.is_fitted:
        yield _alone(power._replace(is_fitted=True))
    elif power.kind > Kind.BRACKET and power.exponent != 1:
        yield _alone(power._replace(exponent=1.0, is_fitted=False))


def _input_under_another_exponent(power: Power, centre: float) -> Iterator[Sum]:
    """xᵃ becomes c·xᵇ of its value at the centre, or a line or a logarithm of its slope too."""
    value = power_of(centre, power.exponent)
    for exponent in (0.0, *_common_exponents_near(power.exponent)):
        other = power._replace(exponent=exponent, is_fitted=False)
        yield (Term(value * power_of(centre, -exponent), (other,)),)
    plain = power._replace(exponent=1.0, is_fitted=False)
    rise = power.exponent * value  # By the logarithm of x.
    if power.exponent != 1:
        yield Term(rise / centre, (plain,)), Term(value - rise)
    yield Term(rise, (Power(Kind.LOG, _alone(plain)),)), Term(value - rise * log_of(centre))


def _bracket_under_another_exponent(power: Power) -> Iterator[Sum]:
    if power.kind == Kind.BRACKET and (relative := _relative_to_constant(power)) is not None:
        size, slope = relative
        for exponent in _common_exponents_near(power.exponent):
            yield (Term(size, (binomial(slope, exponent),)),)


def _bracket_as_exponential(power: Power) -> Iterator[Sum]:
    """(1 + u/e)ᵉ is like exp(u), and still more like exp(u/(1 + u/2e)), the higher e is."""
    if power.kind != Kind.BRACKET or (relative := _relative_to_constant(power)) is None:
        return
    size, slope = relative
    yield scaled(exponential(slope), size)
    twice = 2 * power.exponent
    fraction = Power(Kind.BRACKET, (ONE, *scaled(slope, 1 / twice)), -1.0)
    yield scaled(exponential((Term(twice), Term(-twice, (fraction,)))), size)


def _exponential_as_bracket(power: Power) -> Iterator[Sum]:
    if power.kind == Kind.EXP:
        for exponent in Varying.EXPONENTS_FOR_EXP:
            yield _alone(binomial(power.terms, exponent))


def _exponential_with_an_offset(power: Power) -> Iterator[Sum]:
    """exp(u) may be the far end of 1/(c + exp(-u)). The c begins at 0."""
    if power.kind == Kind.EXP:
        inverse = Term(1.0, (Power(Kind.EXP, scaled(power.terms, -1)),))
        yield _alone(Power(Kind.BRACKET, (inverse, Term(0.0)), -1.0))


def _hyperbola_as_another_saturation(power: Power) -> Iterator[Sum]:
    """1/(1 + 1/u) is like u near 0 and then levels off, as 1 - exp(-u) and tanh u do."""
    constant, varying = constant_of(power.terms), varying_terms(power.terms)
    is_hyperbola = power.kind == Kind.BRACKET and power.exponent < 0 and len(varying) == 1
    if is_hyperbola and constant * varying[0].coefficient > 0:
        u = (Term(constant / varying[0].coefficient, raised(varying[0].factors, -1)),)
        size = power_of(constant, power.exponent)
        for shape in (_alone(Power(Kind.TANH, u)), _levelling_off(u)):
            yield (Term(size, (power._replace(terms=shape, exponent=-power.exponent),)),)


def _exponential_as_two(power: Power) -> Iterator[Sum]:
    """One rate may be the mean of a quicker and a slower one."""
    if power.kind == Kind.EXP:
        rates = Varying.RATE_SPLIT, 1 / Varying.RATE_SPLIT
        yield tuple(Term(0.5, (Power(Kind.EXP, scaled(power.terms, rate)),)) for rate in rates)


def _small_power_as_logarithm(power: Power) -> Iterator[Sum]:
    """uᵉ is like 1 + e·log u."""
    if power.kind == Kind.BRACKET and abs(power.exponent) <= Varying.SMALL_EXPONENT:
        yield ONE, Term(power.exponent, (Power(Kind.LOG, power.terms),))


def _logarithm_as_small_power(power: Power) -> Iterator[Sum]:
    if power.kind == Kind.LOG and power.exponent == 1 and len(power.terms) == 1:
        [(coefficient, factors)] = power.terms
        small = Varying.TINY_EXPONENT
        root = tuple(each._replace(is_fitted=True) for each in raised(factors, small))
        yield Term(1 / small, root), Term(log_of(abs(coefficient)) - 1 / small)


def _sigmoid_as_another(power: Power) -> Iterator[Sum]:
    """Each is like u near 0 and then levels off. tanh u is 2/(1 + exp(-2u)) - 1."""
    if power.kind not in _SIGMOIDS:
        return
    u = power.terms
    logistic = Power(Kind.BRACKET, (ONE, *exponential(scaled(u, -2))), -1.0)
    square = Power(Kind.BRACKET, u, 2.0)
    shapes = [_alone(Power(kind, u)) for kind in _SIGMOIDS if kind != power.kind]
    shapes.append((Term(2.0, (logistic,)), Term(-1.0)))
    shapes.append(_levelling_off(u))
    for divisor in (binomial(scaled(u, -1), -1.0), binomial((Term(-0.5, (square,)),), -0.5)):
        shapes.append((product(Term(1.0, (divisor,)), u),))
    for shape in shapes:
        yield _alone(power._replace(kind=Kind.BRACKET, terms=shape))


def _wave_as_series(power: Power) -> Iterator[Sum]:
    """Over less than a turn, the first two terms of its series may do as well."""
    if power.kind in WAVES and len(power.terms) == 1:
        [(rate, u)] = power.terms
        series: Sum = ONE, Term(-rate * rate / 2, raised(u, 2))
        if power.kind in ODD:
            series = Term(rate, u), Term(-rate * rate * rate / 6, raised(u, 3))
        yield _alone(power._replace(kind=Kind.BRACKET, terms=series))


def _divided_by_a_term(power: Power) -> Iterator[Sum]:
    """(u + v)ᵉ is uᵉ·(1 + v/u)ᵉ. So x²/(k + x²) gets a single exponent, which can be fitted."""
    if power.kind != Kind.BRACKET or power.is_fitted:
        return
    for at, term in enumerate(power.terms):
        if term.factors:
            inverse = raised(term.factors, -1)
            others = (each.times(1, *inverse) for each in without(power.terms, at))
            bracket = power._replace(terms=(Term(term.coefficient), *others))
            yield (Term(1.0, (*raised(term.factors, power.exponent), bracket)),)


def _size_of_a_product_respelt(power: Power) -> Iterator[Sum]:
    """|u²| is |u|². And a root of |u·(v + w)| is often that of u·v + u·w, or of its negative."""
    if power.kind != Kind.ABS or len(power.terms) > 1 or power.is_fitted:
        return
    [(coefficient, factors)] = power.terms
    size = Term(power_of(abs(coefficient), power.exponent))
    if all(each.exponent % 2 == 0 for each in factors):
        halved = (Term(1.0, raised(factors, 0.5)),)
        yield (size.times(1.0, Power(Kind.ABS, halved, 2 * power.exponent)),)
    for at, bracket in enumerate(factors):
        if bracket.kind == Kind.BRACKET and abs(bracket.exponent) == 1:
            others = raised(without(factors, at), bracket.exponent)
            for sign in 1.0, -1.0:
                terms = tuple(each.times(sign, *others) for each in bracket.terms)
                root = Power(Kind.BRACKET, terms, power.exponent * bracket.exponent)
                yield (size.times(1.0, root),)


def _input_bent(power: Power) -> Iterator[Sum]:
    """x becomes x + c, or x/(1 + c·x), or x·exp(c·x). Each c begins at 0."""
    if power.kind != Kind.INPUT:
        return
    plain = power._replace(exponent=1.0, is_fitted=False)
    shifted = Term(1.0, (plain,)), Term(0.0)
    yield _alone(Power(Kind.BRACKET, shifted, power.exponent, power.is_fitted))
    yield (Term(1.0, (power, Power(Kind.BRACKET, (ONE, Term(0.0, (plain,))), -1.0))),)
    yield (Term(1.0, (power, Power(Kind.EXP, (Term(0.0, (plain,)),)))),)


def _left_out(power: Power) -> Iterator[Sum]:
    if power.kind != Kind.INPUT:  # An input gets the exponent 0, and keeps its size.
        yield (ONE,)


_SUM_RULES: tuple[Callable[[Sum], Iterator[Sum]], ...] = (
    _with_an_offset,
    _with_a_term_less,
    _with_a_square_completed,
)
_FACTOR_RULES: tuple[Callable[[Power], Iterator[Sum]], ...] = (
    _with_its_exponent_freed,
    _bracket_under_another_exponent,
    _bracket_as_exponential,
    _exponential_as_bracket,
    _exponential_with_an_offset,
    _hyperbola_as_another_saturation,
    _exponential_as_two,
    _small_power_as_logarithm,
    _logarithm_as_small_power,
    _sigmoid_as_another,
    _wave_as_series,
    _divided_by_a_term,
    _size_of_a_product_respelt,
    _input_bent,
    _left_out,
)


def _common_exponents_near(exponent: float) -> list[float]:
    others = (each for each in Varying.COMMON_EXPONENTS if each != exponent)
    return sorted(others, key=lambda each: abs(each - exponent))[: Varying.NEAREST_EXPONENTS]


def _relative_to_constant(bracket: Power) -> tuple[float, Sum] | None:
    """The s and the u with which a bracket is s·(1 + u/e)ᵉ, if there are any."""
    constant, exponent = constant_of(bracket.terms), bracket.exponent
    if not constant or not exponent or (constant < 0 and exponent % 1 != 0):
        return None
    sign = -1 if constant < 0 and exponent % 2 == 1 else 1
    slope = scaled(varying_terms(bracket.terms), exponent / constant)
    return sign * power_of(abs(constant), exponent), slope


def _levelling_off(u: Sum) -> Sum:
    """1 - exp(-u)."""
    return ONE, *scaled(exponential(scaled(u, -1)), -1)


def _alone(power: Power) -> Sum:
    return (Term(1.0, (power,)),)
