"""The transcendental functions, from plain arithmetic.

The C library and NumPy pick their versions by CPU, and these differ in the last bit, which is
enough to send a search another way. Ours give the same bits everywhere, four rows at a time.

Each reduces its argument to a short interval, and sums a Taylor series there. Sine, cosine and
exponential use Cody–Waite reduction: r = x - k·c, with c = π/2 or ln 2 split into pieces so short
that their products with the whole number k are exact. Angles too large for that first go through
Payne–Hanek reduction, which multiplies by only those digits of 1/2π that matter.
"""

import math
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from engine.compiler.jit import inline, kernel
from engine.compiler.simd import (
    WIDTH,
    Vector,
    any_above,
    broadcast,
    exponent,
    if_less,
    if_zero,
    lane,
    mantissa,
    square_root,
    two_to,
    with_lane,
)

_PRECISION = 1200


def _odd_series(n: int, sign: int) -> Fraction:
    """atan(1/n) for sign -1, atanh(1/n) for sign 1."""
    power = (1 << _PRECISION) // n
    result = 0
    k = 0
    while power:
        result += sign**k * (power // (2 * k + 1))
        power //= n * n
        k += 1
    return Fraction(result, 1 << _PRECISION)


def _cody_waite_pieces(value: Fraction) -> tuple[float, float, float]:
    """Split `value` into three floats. The first two times a 20-bit integer are exact."""
    first = Fraction(int(value * 2**32), 2**32)
    second = Fraction(int((value - first) * 2**64), 2**64)
    return float(first), float(second), float(value - first - second)


_PI = 16 * _odd_series(5, -1) - 4 * _odd_series(239, -1)  # Machin's formula
_HALF_PI = _cody_waite_pieces(_PI / 2)
_LN2 = _cody_waite_pieces(2 * _odd_series(3, 1))
_LOG2_E = 1.4426950408889634
_SQRT2 = 1.4142135623730951
_LARGE_ANGLE = 1e6

# Row e holds, in four 28-bit digits, the fraction of a turn that 2**(e - 53) radians leave over.
_DIGIT = 2**28 - 1
_TURNS_PER_RADIAN = int((1 << _PRECISION) / (2 * _PI))
_TURNS = np.array(
    [
        [_TURNS_PER_RADIAN >> (_PRECISION + 53 - e - 28 * place) & _DIGIT for place in (1, 2, 3, 4)]
        for e in range(1025)
    ]
)

# Highest power first.
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8, 0, -1))
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, 0, -1))
_EXP = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
_LOG = tuple(2 / (2 * k + 1) for k in range(12, 0, -1))
# Lambert's continued fraction for tanh(x)/x, to its eighth level, as a quotient in x².
_TANH_ABOVE = 36.0, 6930.0, 270270.0, 2027025.0
_TANH_BELOW = 1.0, 630.0, 51975.0, 945945.0, 2027025.0
_ATAN = tuple((-1) ** k / (2 * k + 1) for k in range(12, -1, -1))
_ERF = tuple((-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(17, -1, -1))
# exp(-t²) at t = 0, ½, 1, ... Decimals are the same on every CPU.
_BELL = tuple(float(Context(30).exp(Decimal.from_float(-k * k / 4))) for k in range(13))

_MOST_FACTORS = 64  # A whole exponent up to this size is worked out by multiplying.


@inline
def _horner(x: Vector, coefficients: tuple[float, ...]) -> Vector:
    """Evaluate a polynomial whose highest power comes first."""
    result = broadcast(coefficients[0])
    for i in range(1, len(coefficients)):
        result = result * x + coefficients[i]
    return result


@inline
def _nearest(x: Vector) -> Vector:
    """Round to a whole number, by adding one so large that no fraction fits beside it."""
    return (x + 1.5 * 2.0**52) - 1.5 * 2.0**52


@kernel
def _drop_whole_turns(x: float) -> float:
    """Reduce a large angle to between -pi and pi, by Payne–Hanek. Others stay as they are."""
    if not _LARGE_ANGLE < abs(x) < math.inf:
        return x
    fraction, power = math.frexp(abs(x))
    digits = int(fraction * 2.0**53)
    high = digits >> 28
    low = digits & _DIGIT
    turns = _TURNS[power]
    third = low * turns[2] + high * turns[3] + (low * turns[3] >> 28)
    second = low * turns[1] + high * turns[2] + (third >> 28)
    top = (low * turns[0] + high * turns[1] + (second >> 28)) & _DIGIT
    if top > _DIGIT // 2:
        top -= _DIGIT + 1
    rest = ((second & _DIGIT) << 28) + (third & _DIGIT)
    angle: float = (top * 2.0**-28 + rest * 2.0**-84) * (2 * math.pi)
    return angle if x > 0 else -angle


@inline
def _sine(x: Vector, quarter_turns: float) -> Vector:
    """sin(x + quarter_turns·π/2)."""
    if any_above(abs(x), _LARGE_ANGLE):
        for at in range(WIDTH):
            x = with_lane(x, at, _drop_whole_turns(lane(x, at)))

    # Cody–Waite: x = k·π/2 + r, with |r| at most π/4.
    k = _nearest(x * (2 / math.pi))
    r = ((x - k * _HALF_PI[0]) - k * _HALF_PI[1]) - k * _HALF_PI[2]
    z = r * r

    # An odd quadrant takes the cosine of r, and an odd number of half turns flips the sign.
    quadrant = k + quarter_turns
    half_turns = _nearest(quadrant * 0.5 - 0.25)
    value = if_zero(
        quadrant - 2.0 * half_turns, r + r * z * _horner(z, _SIN), 1.0 + z * _horner(z, _COS)
    )
    odd = half_turns - 2.0 * _nearest(half_turns * 0.5 - 0.25)
    return value * (1.0 - 2.0 * odd)


@inline
def sin(x: Vector) -> Vector:
    return _sine(x, 0.0)


@inline
def cos(x: Vector) -> Vector:
    return _sine(x, 1.0)


@inline
def tan(x: Vector) -> Vector:
    return sin(x) / cos(x)


@inline
def atan(x: Vector) -> Vector:
    """Halve the angle three times, after which its series is short."""
    x = if_less(0.0 - x, -1e150, broadcast(1e150), x)  # Or its square would overflow.
    x = if_less(x, -1e150, broadcast(-1e150), x)
    for _ in range(3):
        x = x / (1.0 + square_root(1.0 + x * x))
    return 8.0 * x * _horner(x * x, _ATAN)


@inline
def asin(x: Vector) -> Vector:
    return 2.0 * atan(x / (1.0 + square_root((1.0 - x) * (1.0 + x))))


@inline
def exp(x: Vector) -> Vector:
    # Beyond these limits, the result is 0 or infinite anyway.
    x = if_less(0.0 - x, -710.0, broadcast(710.0), x)
    x = if_less(x, -746.0, broadcast(-746.0), x)

    # Cody–Waite: x = k·ln 2 + r, so that exp(x) = 2**k·exp(r).
    k = _nearest(x * _LOG2_E)
    r = (x - k * _LN2[0]) - k * _LN2[1]
    half = _nearest(k * 0.5)  # Two factors, since 2**k alone may be out of range.
    return (1.0 + (r + r * r * _horner(r, _EXP))) * two_to(half) * two_to(k - half)


@inline
def log(x: Vector) -> Vector:
    """ln x for numbers above 0, and 0 at 0."""
    # x = 2**k·(1 + f), with 1 + f between √½ and √2. Subnormal numbers are lifted first.
    lift = if_less(x, 2.0**-1000, broadcast(64.0), broadcast(0.0))
    normal = x * two_to(lift)
    m = mantissa(normal)
    k = exponent(normal) - lift + if_less(m, _SQRT2, broadcast(0.0), broadcast(1.0))
    f = if_less(m, _SQRT2, m, m * 0.5) - 1.0
    s = f / (2.0 + f)  # ln(1 + f) = 2 atanh(s)
    z = s * s
    value = k * _LN2[0] + (f - (s * (f - z * _horner(z, _LOG)) - k * _LN2[1]))
    return if_zero(x, x, if_less(x, math.inf, value, x))


@inline
def tanh(x: Vector) -> Vector:
    """Near 0, where 1 - exp(-2x) cancels, it is Lambert's fraction."""
    near = x * (_horner(x * x, _TANH_ABOVE) / _horner(x * x, _TANH_BELOW))
    decay = exp(-2.0 * abs(x))
    far = (1.0 - decay) / (1.0 + decay)
    return if_less(abs(x), 0.5, near, if_less(x, 0.0, 0.0 - far, far))


@inline
def erf(x: Vector) -> Vector:
    """Its series up to 1. Beyond that, erfc(s) = 2s/π·exp(-s²)·∫exp(-t²)/(t² + s²)dt over t > 0.

    The trapezoidal rule with steps of ½ gets that to the last digit, given a term for the poles.
    """
    near = 2 / math.sqrt(math.pi) * x * _horner(x * x, _ERF)
    s = if_less(0.0 - abs(x), -6.0, broadcast(6.0), abs(x))  # From 6 on, erf is 1.
    heights = 0.5 / (s * s)
    for k in range(1, len(_BELL)):
        heights = heights + _BELL[k] / (k * k / 4 + s * s)
    poles = 2.0 / (1.0 - exp(4 * math.pi * s))
    far = 1.0 - (s / math.pi * exp(-1.0 * s * s) * heights + poles)
    return if_less(s, 1.0, near, if_less(x, 0.0, 0.0 - far, far))


@kernel
def exp_of(x: float) -> float:
    """The exponential of one number."""
    return lane(exp(broadcast(x)), 0)


@kernel
def log_of(x: float) -> float:
    """ln|x| of one number, and minus infinity at 0."""
    return lane(log(broadcast(abs(x))), 0) if x != 0 else -math.inf


@kernel
def power_of(base: float, exponent: float) -> float:
    """base**exponent. It has no protection, so a negative base needs a whole exponent."""
    is_whole = exponent % 1 == 0
    if is_whole and abs(exponent) <= _MOST_FACTORS:
        product = 1.0
        for _ in range(int(abs(exponent))):
            product *= base
        return product if exponent >= 0 else 1 / product
    size = exp_of(exponent * log_of(base))
    if base >= 0 or exponent % 2 == 0:
        return size
    return -size if is_whole else math.nan


@inline
def power(base: Vector, exponent: Vector) -> Vector:
    for at in range(WIDTH):
        base = with_lane(base, at, power_of(lane(base, at), lane(exponent, at)))
    return base
