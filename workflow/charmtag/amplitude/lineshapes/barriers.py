"""Breakup momenta, barriers and running widths: Phys. Rev. D 104, 032011 (2021), Eqs. 18 to 21.

`s`, `sa` and `sb` are the squared masses of a resonance and its daughters in each event, in GeV².
They are symbols or arrays.
"""

import numpy as np

from charmtag.amplitude.lineshapes.base import Vertex
from charmtag.compute.symbols import Real


def _breakup_squared(s: Real, sa: Real, sb: Real) -> Real:
    return (s + sa - sb) ** 2 * (0.25 * (1 / s)) - sa


def breakup(s: Real, sa: Real, sb: Real) -> Real:
    """Return the daughters' momentum in GeV, or below their threshold its modulus."""
    return np.sqrt(np.abs(_breakup_squared(s, sa, sb)))


def _plain_barrier_squared(z2: Real, wave: int) -> tuple[float, Real]:
    """Return the numerator and the denominator separately, since divisions are slow."""
    if wave == 0:
        return 1, 1.0
    return (2, 1 + z2) if wave == 1 else (13, 9 + z2 * (3 + z2))


def barrier(s: Real, sa: Real, sb: Real, wave: int, radius: float, threshold: bool) -> Real:
    """Return the Blatt-Weisskopf factor at z = qR, for the orbital angular momentum L = `wave`.

    The `radius` R is in GeV⁻¹. The `threshold` form is multiplied by z^L.
    """
    z2 = np.maximum(_breakup_squared(s, sa, sb), 0.0) * radius**2
    top, bottom = _plain_barrier_squared(z2, wave)
    return np.sqrt(top * (z2**wave if threshold else 1) / bottom)


def running_width(vertex: Vertex, mass: float, width: float, q0_mass: float | None = None) -> Real:
    """Return Γ(m), for a pole with this `mass` and `width`. All are in GeV.

    The breakup momentum q0 is taken at `q0_mass`, or else at the pole. If that lies below the
    threshold, the modulus of q0² is used.
    """
    s, sa, sb, wave, radius, _ = vertex
    q2 = np.maximum(_breakup_squared(s, sa, sb), 0.0)
    pole_q2 = np.maximum(np.abs(_breakup_squared((q0_mass or mass) ** 2, sa, sb)), 1e-30)
    ratio = q2 / pole_q2
    here, at_pole = (_plain_barrier_squared(x * radius**2, wave)[1] for x in (q2, pole_q2))
    return width * mass * np.sqrt(ratio * (1 / s)) * ratio**wave * (at_pole / here)
