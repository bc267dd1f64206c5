"""One resonance in several channels: Flatté's function, and its dispersive form."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Self

import numpy as np
import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.amplitude.lineshapes.barriers import breakup_squared, penetration
from charmtag.amplitude.lineshapes.base import Daughter, Lineshape, Orbital, Vertex
from charmtag.compute.symbols import Complex, Real
from charmtag.core.arrays import Array
from charmtag.core.errors import SettingError
from charmtag.settings.documents import Settings

_STRONGEST_COUPLING = 10.0  # GeV²; those of the f0(980) and a0(980) are below 1
_TABLE_POINTS, _NODES = 4001, 200


class FlatteChannel(Settings):
    daughters: tuple[Daughter, Daughter]
    coupling: NonNegativeFloat  # GeV²
    wave: Orbital = 0


class Flatte(Lineshape):
    """Coupled channels. Their couplings are the parameters coupling1, coupling2, ..."""

    NAME = "flatte"
    mass: PositiveFloat
    channels: list[FlatteChannel] = Field(min_length=1)

    def amplitude(self, vertex: Vertex) -> Complex:
        s = vertex.s
        real, absorptive = self.mass**2 - s, 0.0
        for channel in self.channels:
            a, b = map(vertex.mass_of, channel.daughters)
            square = (1 - (a + b) ** 2 / s) * (1 - (a - b) ** 2 / s)
            coupling = channel.coupling * penetration(square * s / 4, channel.wave, vertex.radius)
            # Below threshold ρ = +i|ρ|, which moves the term to the real part.
            absorptive = absorptive + coupling * np.sqrt(np.maximum(square, 0))
            real = real + coupling * np.sqrt(np.maximum(-square, 0))
        return 1 / (real - 1j * absorptive)

    def peak(self, term: str = "") -> tuple[float, float]:
        """The width is a rough one, with all phase-space factors taken as 1/3."""
        return self.mass, sum(channel.coupling for channel in self.channels) / (3 * self.mass)

    def particles(self) -> Iterator[tuple[str, str]]:
        daughters = (one for channel in self.channels for one in channel.daughters)
        return (("channels", one) for one in daughters if isinstance(one, str))

    def values(self) -> dict[str, float]:
        numbered = enumerate(self.channels, 1)
        return super().values() | {f"coupling{n}": channel.coupling for n, channel in numbered}

    def with_value(self, key: str, value: float) -> Self:
        if not key.startswith("coupling"):
            return super().with_value(key, value)
        channels, index = list(self.channels), int(key.removeprefix("coupling")) - 1
        channels[index] = channels[index].model_copy(update={"coupling": float(value)})
        return self.model_copy(update={"channels": channels})

    def unit_warnings(self) -> Iterator[str]:
        yield from super().unit_warnings()
        for number, channel in enumerate(self.channels):
            if channel.coupling > _STRONGEST_COUPLING:
                yield f"channels.{number}.coupling: it is very large; its unit is GeV²"


class DispersiveFlatte(Flatte):
    """Each channel's real part follows from its imaginary part: Phys. Rev. D 78, 074023 (2008).

    That has the factor exp(−`form_factor` q²), with q in GeV. If the real parts are `subtracted`,
    they vanish at the `mass`.
    """

    NAME = "dispersive_flatte"
    form_factor: NonNegativeFloat = 0.0
    subtracted: bool = True

    def amplitude(self, vertex: Vertex) -> Complex:
        denominator = self.mass**2 - vertex.s
        for channel in self.channels:
            a, b = map(vertex.mass_of, channel.daughters)
            loop = _loop(a, b, channel.wave, vertex.radius, self.form_factor)
            offset = -loop.dispersed(np.array(self.mass**2)) if self.subtracted else loop.constant()
            denominator = denominator - channel.coupling * (loop(vertex.s) + float(offset))
        return 1 / denominator

    @pydantic.model_validator(mode="after")
    def _converges(self) -> Self:
        if not (self.subtracted or self.form_factor):
            raise SettingError(("form_factor",), "the integral diverges unsubtracted; give this")
        return self


class _Loop:
    """The self-energy of one channel with a coupling of 1, less its value at the threshold.

    The integration variable t is the root of s above the threshold.
    """

    def __init__(self, a: float, b: float, wave: int, radius: float, form_factor: float) -> None:
        self._a, self._b, self._threshold = a, b, (a + b) ** 2
        self._wave, self._radius, self._form_factor = wave, radius, form_factor
        nodes, weights = np.polynomial.legendre.leggauss(_NODES)
        angles = (nodes + 1) * np.pi / 4
        self._t, self._weights = np.tan(angles), weights * np.pi / 4 / np.cos(angles) ** 2
        # The table is even in t/(1 + |t|), in which the cusp at the threshold is a mere kink.
        self._points = np.linspace(-1, 1, _TABLE_POINTS)[1:-1]
        t = self._points / (1 - np.abs(self._points))
        self._table = self.dispersed(self._threshold + t * np.abs(t))

    def __call__(self, s: Real) -> Complex:
        above = s - self._threshold
        t = np.sqrt(np.abs(above))
        real = np.interp(np.where(above > 0, t, -t) / (1 + t), self._points, self._table)
        t = np.sqrt(np.maximum(above, 0.0))
        return real + 1j * t * self._imaginary_over_t(t)

    def dispersed(self, s: Array) -> Array:
        """Return the real part. The integrand's value at its pole is integrated analytically."""
        above = s - self._threshold
        at_pole = self._imaginary_over_t(np.sqrt(np.maximum(above, 0.0)))
        smooth = (self._imaginary_over_t(self._t) - at_pole[..., None]) / (
            self._t**2 - above[..., None]
        )
        return 2 / np.pi * above * (smooth @ self._weights) - at_pole * np.sqrt(
            np.maximum(-above, 0)
        )

    def constant(self) -> float:
        """Return the value at the threshold, which is finite only with a form factor."""
        return float(2 / np.pi * self._weights @ self._imaginary_over_t(self._t))

    def _imaginary_over_t(self, t: Real) -> Real:
        s, a, b = self._threshold + t**2, self._a, self._b
        q2 = breakup_squared(s, a**2, b**2)
        damped = penetration(q2, self._wave, self._radius) * np.exp(-self._form_factor * q2)
        return np.sqrt(s - (a - b) ** 2) / s * damped


_loop = lru_cache(maxsize=64)(_Loop)
