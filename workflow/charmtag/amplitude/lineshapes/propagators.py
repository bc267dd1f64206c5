"""Barrier factors and propagators, as in Phys. Rev. D 104, 032011 (2021), Eqs. 18 to 28.

`s`, `sa` and `sb` are the squared masses of a resonance and its daughters in each event.
They are symbols or arrays.
"""

from dataclasses import dataclass

import numpy as np

from charmtag.amplitude.model.resonances import Resonance
from charmtag.amplitude.model.schema import Model
from charmtag.compute.tracing import Real
from charmtag.physics.particles import species


@dataclass(frozen=True)
class Complex:
    real: Real
    imag: Real = 0.0

    def __add__(self, other: "Complex") -> "Complex":
        return Complex(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: "Complex") -> "Complex":
        return Complex(
            self.real * other.real - self.imag * other.imag,
            self.real * other.imag + self.imag * other.real,
        )

    def times(self, factor: Real) -> "Complex":
        return Complex(self.real * factor, self.imag * factor)

    def norm(self) -> Real:
        """Return the squared magnitude."""
        return self.real**2 + self.imag**2


def _breakup_squared(s: Real, sa: Real, sb: Real) -> Real:
    return (s + sa - sb) ** 2 * (0.25 * (1 / s)) - sa


def _breakup(s: Real, sa: Real, sb: Real) -> Real:
    return np.sqrt(np.abs(_breakup_squared(s, sa, sb)))


def _plain_barrier_squared(z2: Real, wave: int) -> tuple[float, Real]:
    """Return its numerator and denominator, since divisions are slow."""
    if wave == 0:
        return 1, 1.0
    return (2, 1 + z2) if wave == 1 else (13, 9 + z2 * (3 + z2))


def barrier(s: Real, sa: Real, sb: Real, wave: int, radius: float, threshold: bool) -> Real:
    """Return the Blatt-Weisskopf factor at z = qR; the threshold form has z^L more."""
    z2 = np.maximum(_breakup_squared(s, sa, sb), 0.0) * radius**2
    top, bottom = _plain_barrier_squared(z2, wave)
    return np.sqrt(top * (z2**wave if threshold else 1) / bottom)


def running_width(s: Real, sa: Real, sb: Real, shape: Resonance, wave: int, radius: float) -> Real:
    """Return Γ(m). A pole below the event's threshold takes |q0²|."""
    mass, width = shape.mass or 0.0, shape.width or 0.0
    q2 = np.maximum(_breakup_squared(s, sa, sb), 0.0)
    pole_q2 = np.maximum(np.abs(_breakup_squared((shape.q0_mass or mass) ** 2, sa, sb)), 1e-30)
    ratio = q2 / pole_q2
    here, at_pole = (_plain_barrier_squared(own * radius**2, wave)[1] for own in (q2, pole_q2))
    return width * mass * np.sqrt(ratio * (1 / s)) * ratio**wave * (at_pole / here)


def _propagator(real: Real, absorptive: Real) -> Complex:
    """Return 1/(real − i absorptive)."""
    conjugate = Complex(real, absorptive)
    return conjugate.times(1 / conjugate.norm())


def _gounaris_sakurai(
    s: Real, sa: Real, sb: Real, mass: float, width: float, running: Real
) -> Complex:
    pion, m = species("pi+").mass, np.sqrt(s)
    q, q0 = _breakup(s, sa, sb), _breakup(mass**2, sa, sb)
    per_q0, pole_logarithm = 1 / q0, np.log((mass + 2 * q0) / (2 * pion))
    h = 2 * q / (np.pi * m) * np.log((m + 2 * q) / (2 * pion))
    h0 = 2 * q0 / (np.pi * mass) * pole_logarithm
    slope = h0 * (per_q0**2 / 8 - 1 / (2 * mass**2)) + 1 / (2 * np.pi * mass**2)
    f = width * mass**2 * per_q0**3 * (q**2 * (h - h0) + (mass**2 - s) * q0**2 * slope)
    d = 3 * pion**2 * pole_logarithm * per_q0**2 + mass * per_q0 / 2 - pion**2 * mass * per_q0**3
    return _propagator(mass**2 - s + f, mass * running).times(1 + d * width / (np.pi * mass))


def _flatte(model: Model, shape: Resonance, s: Real, mass: float) -> Complex:
    real, absorptive = mass**2 - s, 0.0
    for channel in shape.channels or []:
        a, b = (model.species(name).mass for name in channel.daughters)
        square = (1 - (a + b) ** 2 / s) * (1 - (a - b) ** 2 / s)
        # Below threshold ρ = +i|ρ|, which moves the term to the real part.
        absorptive += channel.coupling * np.sqrt(np.maximum(square, 0))
        real += channel.coupling * np.sqrt(np.maximum(-square, 0))
    return _propagator(real, absorptive)


def _scattering(phase: float, x: Real, y: Real) -> Complex:
    """Return exp(2iδ), where δ is `phase` plus the angle of the point (x, y)."""
    point = Complex(x, y)
    return (point * point).times(1 / point.norm()) * Complex(np.cos(2 * phase), np.sin(2 * phase))


def _lass(values: dict[str, float], s: Real, q: Real, running: Real) -> Complex:
    a, r, mass = values["scattering_length"], values["effective_range"], values["mass"]
    background = _scattering(values["background_phase"], 2 + a * r * q**2, 2 * a * q)
    resonance = _scattering(values["resonance_phase"], mass**2 - s, mass * running)
    # sin δ exp(iδ) = (exp(2iδ) − 1)/2i
    smooth, peak = ((own + Complex(-1)) * Complex(0, -0.5) for own in (background, resonance))
    return smooth.times(values["background_magnitude"]) + peak * background


def lineshape(model: Model, name: str, wave: int, s: Real, sa: Real, sb: Real) -> Complex:
    """Return any shape but a user's own."""
    shape, radius = model.resonances[name], model.barrier.radius
    mass, width = shape.mass or 0.0, shape.width or 0.0
    if shape.shape == "flat":
        return Complex(1.0)
    if shape.shape == "flatte":
        return _flatte(model, shape, s, mass)
    if shape.shape == "constant_width":
        return _propagator(mass**2 - s, mass * width)
    if shape.shape == "lass":
        running = running_width(s, sa, sb, shape, 0, radius)
        return _lass(shape.values(), s, _breakup(s, sa, sb), running)
    running = running_width(s, sa, sb, shape, wave, radius)
    if shape.shape == "gounaris_sakurai":
        return _gounaris_sakurai(s, sa, sb, mass, width, running)
    return _propagator(mass**2 - s, mass * running)
