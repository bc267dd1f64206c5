"""The lineshapes that a model file can name. A new one is one more class here.

Equations are those of Phys. Rev. D 104, 032011 (2021). Masses and widths are in GeV.
"""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.amplitude.lineshapes import custom  # noqa: F401  it adds its class to the list
from charmtag.amplitude.lineshapes.barriers import breakup, running_width
from charmtag.amplitude.lineshapes.base import (
    Lineshape,
    Vertex,
    parse_lineshape,
    schema_of_all_shapes,
)
from charmtag.compute.symbols import Complex, Real
from charmtag.physics.particles import species
from charmtag.settings.documents import Settings

_STRONGEST_COUPLING = 10.0  # GeV²; those of the f0(980) and a0(980) are below 1


class Flat(Lineshape):
    """No resonance at all."""

    NAME = "flat"

    def amplitude(self, vertex: Vertex) -> Complex:
        return 1.0


class ConstantWidth(Lineshape):
    """A Breit-Wigner function whose width does not run."""

    NAME = "constant_width"
    mass: PositiveFloat
    width: PositiveFloat

    def amplitude(self, vertex: Vertex) -> Complex:
        return 1 / (self.mass**2 - vertex.s - 1j * self.mass * self.width)


class BreitWigner(Lineshape):
    """The relativistic Breit-Wigner function, whose width runs in the vertex's wave."""

    NAME = "breit_wigner"
    mass: PositiveFloat
    width: PositiveFloat
    q0_mass: PositiveFloat | None = None  # where q0 is taken, if not at the pole

    def amplitude(self, vertex: Vertex) -> Complex:
        width = running_width(vertex, self.mass, self.width, self.q0_mass)
        return 1 / (self.mass**2 - vertex.s - 1j * self.mass * width)

    def values(self) -> dict[str, float]:
        return {"mass": self.mass, "width": self.width}


class GounarisSakurai(Lineshape):
    """The ρ in two pions: Eqs. 22 to 26."""

    NAME = "gounaris_sakurai"
    mass: PositiveFloat
    width: PositiveFloat

    def amplitude(self, vertex: Vertex) -> Complex:
        (s, sa, sb, *_), mass, width = vertex, self.mass, self.width
        pion, m = species("pi+").mass, np.sqrt(s)
        q, q0 = breakup(s, sa, sb), breakup(mass**2, sa, sb)
        per_q0, pole_logarithm = 1 / q0, np.log((mass + 2 * q0) / (2 * pion))
        h = 2 * q / (np.pi * m) * np.log((m + 2 * q) / (2 * pion))
        h0 = 2 * q0 / (np.pi * mass) * pole_logarithm
        slope = h0 * (per_q0**2 / 8 - 1 / (2 * mass**2)) + 1 / (2 * np.pi * mass**2)
        f = width * mass**2 * per_q0**3 * (q**2 * (h - h0) + (mass**2 - s) * q0**2 * slope)
        d = (
            3 * pion**2 * pole_logarithm * per_q0**2
            + mass * per_q0 / 2
            - pion**2 * mass * per_q0**3
        )
        denominator = mass**2 - s + f - 1j * mass * running_width(vertex, mass, width)
        return (1 + d * width / (np.pi * mass)) / denominator


class FlatteChannel(Settings):
    daughters: tuple[str, str]
    coupling: NonNegativeFloat  # GeV²


class Flatte(Lineshape):
    """Coupled S-wave channels. Their couplings are the parameters coupling1, coupling2, ..."""

    NAME = "flatte"
    mass: PositiveFloat
    channels: list[FlatteChannel] = Field(min_length=1)

    def amplitude(self, vertex: Vertex) -> Complex:
        s = vertex.s
        real, absorptive = self.mass**2 - s, 0.0
        for channel in self.channels:
            a, b = map(vertex.mass_of, channel.daughters)
            square = (1 - (a + b) ** 2 / s) * (1 - (a - b) ** 2 / s)
            # Below threshold ρ = +i|ρ|, which moves the term to the real part.
            absorptive = absorptive + channel.coupling * np.sqrt(np.maximum(square, 0))
            real = real + channel.coupling * np.sqrt(np.maximum(-square, 0))
        return 1 / (real - 1j * absorptive)

    def peak(self) -> tuple[float, float]:
        """The width is a rough one, with all phase-space factors taken as 1/3."""
        return self.mass, sum(channel.coupling for channel in self.channels) / (3 * self.mass)

    def particles(self) -> Iterator[tuple[str, str]]:
        return (("channels", name) for channel in self.channels for name in channel.daughters)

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


class Lass(Lineshape):
    """The Kπ S-wave of Eq. 28. The scattering length and the effective range are in GeV⁻¹."""

    NAME = "lass"
    mass: PositiveFloat
    width: PositiveFloat
    background_magnitude: float
    background_phase: float
    resonance_phase: float
    scattering_length: float
    effective_range: float

    def amplitude(self, vertex: Vertex) -> Complex:
        a, r, q = self.scattering_length, self.effective_range, breakup(*vertex[:3])
        width = running_width(vertex._replace(wave=0), self.mass, self.width)
        background = _scattering(self.background_phase, 2 + a * r * q**2, 2 * a * q)
        resonance = _scattering(self.resonance_phase, self.mass**2 - vertex.s, self.mass * width)
        # sin δ exp(iδ) = (exp(2iδ) − 1)/2i
        smooth, peak = ((s_matrix - 1) * -0.5j for s_matrix in (background, resonance))
        return self.background_magnitude * smooth + peak * background

    def peak(self) -> tuple[float, float]:
        return 0.0, 0.0


def _scattering(phase: float, x: Real, y: Real) -> Complex:
    """Return exp(2iδ), where δ is `phase` plus the angle of the point (x, y)."""
    return (x + 1j * y) ** 2 * (1 / (x**2 + y**2)) * np.exp(2j * phase)


# Any of the classes above, as a key of a model file.
Resonance = Annotated[
    pydantic.SerializeAsAny[Lineshape],
    pydantic.BeforeValidator(parse_lineshape, json_schema_input_type=schema_of_all_shapes()),
]
