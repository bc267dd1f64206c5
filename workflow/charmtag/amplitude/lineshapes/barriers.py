"""Breakup momenta, barriers and running widths: Phys. Rev. D 104, 032011 (2021), Eqs. 18 to 21.

`s`, `sa` and `sb` are the squared masses of a resonance and its daughters in each event, in GeV².
They are symbols or arrays.
"""

from functools import cache
from math import factorial
from typing import TYPE_CHECKING, Annotated

import numpy as np
import pydantic

from charmtag.compute.symbols import Complex, Real
from charmtag.expressions.algebra import parse_algebra

if TYPE_CHECKING:
    from charmtag.amplitude.lineshapes.base import Vertex


def breakup_squared(s: Real, sa: Real, sb: Real) -> Real:
    """Return the daughters' squared momentum in GeV², which is negative below their threshold."""
    return (s + sa - sb) ** 2 * (0.25 * (1 / s)) - sa


def breakup(s: Real, sa: Real, sb: Real) -> Real:
    """Return the daughters' momentum in GeV, or below their threshold its modulus."""
    return np.sqrt(np.abs(breakup_squared(s, sa, sb)))


def continued_root(square: Real) -> Complex:
    """Return the root of a phase-space factor's square, which is +i|ρ| below the threshold."""
    return np.sqrt(np.maximum(square, 0.0)) + 1j * np.sqrt(np.maximum(-square, 0.0))


@cache
def damping_coefficients(wave: int) -> list[float]:
    """Return those of `damping`, from the highest power down: Phys. Rev. D 5, 624 (1972)."""
    return [
        factorial(wave + k) * factorial(2 * k) / (factorial(wave - k) * factorial(k) ** 2 * 4**k)
        for k in range(wave + 1)
    ]


def damping(z2: Real, wave: int) -> Real:
    """Return the polynomial in z² = (qR)² whose inverse root is the Blatt-Weisskopf factor.

    >>> [damping(1.0, wave) for wave in range(4)]
    [1.0, 2.0, 13.0, 277.0]
    """
    total, *lower = damping_coefficients(wave)
    for coefficient in lower:
        total = total * z2 + coefficient
    return total


def penetration(q2: Real, wave: int, radius: float) -> Real:
    """Return the squared barrier z^2L/damping, which rises to 1.

    Below threshold the damping takes |z²|, since it would otherwise have poles there.
    """
    z2 = q2 * radius**2
    return z2**wave / damping(np.abs(z2), wave) if wave else 1.0


def formula_variables(s: Real, sa: Real, sb: Real, wave: int) -> dict[str, Real]:
    """Return what a user's formula may know of a vertex."""
    masses = {"s": s, "m": np.sqrt(s), "sa": sa, "sb": sb}
    return masses | {"q": breakup(s, sa, sb), "wave": float(wave)}


def _checked_formula(given: object) -> str:
    s, light = np.ones(2), np.full(2, 0.1)
    variables = formula_variables(s, light, light, 1) | {"radius": 1.0}
    if np.iscomplexobj(parse_algebra(str(given)).check(variables)):
        raise ValueError("a barrier is real; move its phase into the coupling or the lineshape")
    return str(given)


BarrierFormula = Annotated[
    str, pydantic.BeforeValidator(_checked_formula, json_schema_input_type=str | float)
]


def running_width(vertex: "Vertex", mass: float, width: float) -> Real:
    """Return Γ(m), for a pole with this `mass` and `width`. All are in GeV."""
    s, sa, sb, wave, radius = vertex[:5]
    q2, pole_q2 = np.maximum(breakup_squared(s, sa, sb), 0.0), vertex.pole_q2(mass)
    ratio = q2 / pole_q2
    here, at_pole = (damping(x * radius**2, wave) for x in (q2, pole_q2))
    return width * mass * np.sqrt(ratio * (1 / s)) * ratio**wave * (at_pole / here)
