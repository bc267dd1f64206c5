"""Elementary functions without branches or library calls, so that loops over them use SIMD.

Each is a Taylor series after a reduction of its argument.
"""

from math import factorial
from typing import Any

import numpy as np

from charmtag.compute.jit import kernel_inlined

_MANTISSA_BITS = 52
_ROOT_HALF = int(np.float64(np.sqrt(0.5)).view(np.int64))
_ARTANH = tuple(1 / (2 * k + 1) for k in range(10))
_ARCTAN = tuple((-1) ** k / (2 * k + 1) for k in range(19))
_SINE = tuple((-1) ** k / factorial(2 * k + 1) for k in range(11))
_COSINE = tuple((-1) ** k / factorial(2 * k) for k in range(12))
_EXPONENTIAL = tuple(1 / factorial(k) for k in range(14))
# Each is a first part, whose whole multiples are exact, and the rest: Cody and Waite (1980).
_LOG_TWO = (6.93147180369123816490e-01, 1.90821492927058770002e-10)
_PI = (3.14159265346825122833, 1.21542010130123844986e-10)
_POWER_OF_TWO = tuple(np.float32(np.log(2) ** k / factorial(k)) for k in range(6))
LOWEST_EXPONENT = np.float32(-120)


@kernel_inlined
def _polynomial(x: Any, coefficients: tuple[Any, ...]) -> Any:
    value = coefficients[-1]
    for k in range(len(coefficients) - 2, -1, -1):
        value = value * x + coefficients[k]
    return value


@kernel_inlined
def log(x: float) -> float:
    """Return NaN unless x is positive and finite."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    value = exponent * np.log(2.0) + 2 * z * _polynomial(z * z, _ARTANH)
    return value if 0 < x < np.inf else np.nan


@kernel_inlined
def arctan(x: float) -> float:
    size = abs(x)
    is_large, is_small = size > np.sqrt(2.0) + 1, size < np.sqrt(2.0) - 1
    top = -1.0 if is_large else size if is_small else size - 1
    bottom = size if is_large else 1.0 if is_small else size + 1
    base = np.pi / 2 if is_large else 0.0 if is_small else np.pi / 4
    t = top / bottom
    return np.copysign(base + t * _polynomial(t * t, _ARCTAN), x)


@kernel_inlined
def exp(x: float) -> float:
    """It is 0 below −708, where the true value is subnormal, and infinite above 709."""
    halvings = np.rint(x / np.log(2.0)) if abs(x) < 710 else 0.0
    rest = x - halvings * _LOG_TWO[0] - halvings * _LOG_TWO[1]
    power = np.int64((np.int64(halvings) + 1023) << _MANTISSA_BITS).view(np.float64)
    value = power * _polynomial(rest, _EXPONENTIAL)
    return np.inf if x > 709 else 0.0 if x < -708 else value


@kernel_inlined
def _within_half_a_turn(x: float) -> tuple[float, float]:
    """Return x less a multiple n of π, and (−1)ⁿ. Beyond ±10⁶ the first is NaN."""
    turns = np.rint(x / np.pi)
    rest = x - turns * _PI[0] - turns * _PI[1] if abs(x) <= 1e6 else np.nan
    return rest, 1 - 2 * abs(turns - 2 * np.rint(turns / 2))


@kernel_inlined
def sin(x: float) -> float:
    rest, sign = _within_half_a_turn(x)
    return sign * rest * _polynomial(rest * rest, _SINE)


@kernel_inlined
def cos(x: float) -> float:
    rest, sign = _within_half_a_turn(x)
    return sign * _polynomial(rest * rest, _COSINE)


@kernel_inlined
def tan(x: float) -> float:
    rest, _ = _within_half_a_turn(x)
    return rest * _polynomial(rest * rest, _SINE) / max(_polynomial(rest * rest, _COSINE), 1e-17)


@kernel_inlined
def exp2_single(x: np.float32) -> np.float32:
    """Return 2^x in single precision, to 1e-5, for x below 127. It stops at LOWEST_EXPONENT."""
    clipped = max(x, LOWEST_EXPONENT)
    whole = np.rint(clipped)
    power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return power * _polynomial(clipped - whole, _POWER_OF_TWO)
