"""Barrier factors and propagators, as in Phys. Rev. D 104, 032011 (2021), Eqs. 18 to 28.

`s`, `sa` and `sb` are the squared masses of a resonance and its daughters in each event.
"""

import numpy as np

from charmtag.amplitude.custom import evaluate_lineshape
from charmtag.amplitude.model import Model
from charmtag.amplitude.resonances import Resonance
from charmtag.arrays import Array
from charmtag.jit import kernel
from charmtag.particles import species


@kernel
def _breakup_squared(s: float, sa: float, sb: float) -> float:
    return (s + sa - sb) ** 2 / (4 * s) - sa


@kernel
def _plain_barrier_squared(z2: float, wave: int) -> float:
    if wave == 0:
        return 1.0
    return 2 / (1 + z2) if wave == 1 else 13 / (9 + 3 * z2 + z2 * z2)


@kernel
def barrier(s: Array, sa: Array, sb: Array, wave: int, radius: float, threshold: bool) -> Array:
    """Return the Blatt-Weisskopf factor at z = qR; the threshold form has z^L more."""
    out = np.empty(len(s))
    for i in range(len(s)):
        z2 = max(_breakup_squared(s[i], sa[i], sb[i]), 0.0) * radius**2
        growth = (z2 if wave == 1 else z2 * z2) if threshold and wave else 1.0
        out[i] = np.sqrt(_plain_barrier_squared(z2, wave) * growth)
    return out


@kernel
def running_width(
    s: Array,
    sa: Array,
    sb: Array,
    mass: float,
    width: float,
    wave: int,
    radius: float,
    q0_mass: float,
) -> Array:
    """Return Γ(m). A pole below the event's threshold takes |q0²|."""
    out = np.empty(len(s))
    for i in range(len(s)):
        q2 = max(_breakup_squared(s[i], sa[i], sb[i]), 0.0)
        pole_q2 = max(abs(_breakup_squared(q0_mass**2, sa[i], sb[i])), 1e-30)
        ratio = q2 / pole_q2
        centrifugal = 1.0 if wave == 0 else ratio if wave == 1 else ratio * ratio
        barriers = _plain_barrier_squared(q2 * radius**2, wave) / _plain_barrier_squared(
            pole_q2 * radius**2, wave
        )
        out[i] = width * mass * np.sqrt(ratio / s[i]) * centrifugal * barriers
    return out


@kernel
def _propagator(real: Array, absorptive: Array) -> Array:
    """Return 1/(real − i absorptive)."""
    out = np.empty(len(real), dtype=np.complex128)
    for i in range(len(real)):
        scale = 1 / (real[i] ** 2 + absorptive[i] ** 2)
        out[i] = complex(real[i] * scale, absorptive[i] * scale)
    return out


def _breakup(s: Array | float, sa: Array, sb: Array) -> Array:
    return np.sqrt(np.abs((s + sa - sb) ** 2 / (4 * s) - sa))


def _gounaris_sakurai(
    s: Array, sa: Array, sb: Array, mass: float, width: float, running: Array
) -> Array:
    pion, m = species("pi+").mass, np.sqrt(s)
    q, q0 = _breakup(s, sa, sb), _breakup(mass**2, sa, sb)
    pole_logarithm = np.log((mass + 2 * q0) / (2 * pion))
    h = 2 * q / (np.pi * m) * np.log((m + 2 * q) / (2 * pion))
    h0 = 2 * q0 / (np.pi * mass) * pole_logarithm
    slope = h0 * (1 / (8 * q0**2) - 1 / (2 * mass**2)) + 1 / (2 * np.pi * mass**2)
    cube = q0 * q0 * q0
    f = width * mass**2 / cube * (q**2 * (h - h0) + (mass**2 - s) * q0**2 * slope)
    d = (3 * pion**2 * pole_logarithm / q0**2 + mass / (2 * q0) - pion**2 * mass / cube) / np.pi
    return (1 + d * width / mass) * _propagator(mass**2 - s + f, mass * running)


def _flatte(model: Model, shape: Resonance, s: Array, mass: float) -> Array:
    real, absorptive = mass**2 - s, np.zeros_like(s)
    for channel in shape.channels or []:
        a, b = (model.species(name).mass for name in channel.daughters)
        square = (1 - (a + b) ** 2 / s) * (1 - (a - b) ** 2 / s)
        # Below threshold ρ = +i|ρ|, which moves the term to the real part.
        absorptive += channel.coupling * np.sqrt(np.maximum(square, 0))
        real += channel.coupling * np.sqrt(np.maximum(-square, 0))
    return _propagator(real, absorptive)


def _lass(values: dict[str, float], s: Array, q: Array, running: Array) -> Array:
    a, r, mass = values["scattering_length"], values["effective_range"], values["mass"]
    background = values["background_phase"] + np.arctan2(2 * a * q, 2 + a * r * q**2)
    resonance = values["resonance_phase"] + np.arctan2(mass * running, mass**2 - s)
    smooth = values["background_magnitude"] * np.sin(background) * np.exp(1j * background)
    return smooth + np.sin(resonance) * np.exp(1j * (resonance + 2 * background))


def lineshape(model: Model, name: str, wave: int, s: Array, sa: Array, sb: Array) -> Array:
    shape = model.resonances[name]
    mass, width = shape.mass or 0.0, shape.width or 0.0
    if shape.shape == "flat":
        return np.ones(len(s), dtype=complex)
    if shape.function is not None:
        return evaluate_lineshape(shape.function, s, sa, sb, wave, shape.values())
    if shape.shape == "flatte":
        return _flatte(model, shape, s, mass)
    if shape.shape == "constant_width":
        return _propagator(mass**2 - s, np.full(len(s), mass * width))
    if shape.shape == "lass":
        running = running_width(s, sa, sb, mass, width, 0, model.barrier.radius, mass)
        return _lass(shape.values(), s, _breakup(s, sa, sb), running)
    running = running_width(
        s, sa, sb, mass, width, wave, model.barrier.radius, shape.q0_mass or mass
    )
    if shape.shape == "gounaris_sakurai":
        return _gounaris_sakurai(s, sa, sb, mass, width, running)
    return _propagator(mass**2 - s, mass * running)
