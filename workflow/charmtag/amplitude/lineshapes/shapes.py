"""Lineshapes of single resonances. Masses and widths are in GeV.

Equations are those of Phys. Rev. D 104, 032011 (2021).
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, Self

import numpy as np
import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.amplitude.lineshapes.barriers import breakup, breakup_squared, running_width
from charmtag.amplitude.lineshapes.base import Lineshape, SumOfTerms, Vertex
from charmtag.amplitude.model.coupling_keys import Coupling
from charmtag.compute.symbols import Complex, Real
from charmtag.core.arrays import Array
from charmtag.core.errors import SettingError
from charmtag.physics.particles import species
from charmtag.settings.documents import Settings

_SPLINE_POINTS = 8000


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


class Pole(Lineshape):
    """A pole at √s = mass − i width/2, as the κ and the σ are often given."""

    NAME = "pole"
    mass: PositiveFloat
    width: PositiveFloat

    def amplitude(self, vertex: Vertex) -> Complex:
        return 1 / ((self.mass - 0.5j * self.width) ** 2 - vertex.s)


class Narrow(Lineshape):
    """A particle that always has its `mass`, such as a Λ. The model holds its decay's angles."""

    NAME = "narrow"
    mass: PositiveFloat

    def amplitude(self, vertex: Vertex) -> Complex:
        return 1.0

    def values(self) -> dict[str, float]:
        return {}


class WidthTable(Settings):
    """How a width runs. The scale of the `widths` does not matter.

    It is linear in the mass between the `masses`, or a natural cubic spline in the squared mass.
    Outside them it is constant, and `below` them it may be another constant.
    """

    masses: list[NonNegativeFloat] = Field(min_length=2)
    widths: list[NonNegativeFloat]
    interpolation: Literal["linear", "cubic"] = "linear"
    below: NonNegativeFloat | None = None

    def at(self, mass: Real) -> Real:
        if self.interpolation == "cubic":
            width = np.interp(mass**2, *_finely(tuple(self.masses), tuple(self.widths)))
        else:
            width = np.interp(mass, self.masses, self.widths)
        return width if self.below is None else np.where(mass < self.masses[0], self.below, width)

    @pydantic.model_validator(mode="after")
    def _is_a_function(self) -> Self:
        if len(self.masses) != len(self.widths) or not (np.diff(self.masses) > 0).all():
            raise ValueError("give rising masses, and one width for each")
        return self


@lru_cache(maxsize=64)
def _finely(masses: tuple[float, ...], widths: tuple[float, ...]) -> tuple[Array, Array]:
    """Tabulate the spline in s so finely that straight lines follow it to about 1e-7."""
    from scipy.interpolate import CubicSpline

    knots = np.square(masses)
    points = np.linspace(knots[0], knots[-1], _SPLINE_POINTS)
    return points, CubicSpline(knots, widths, bc_type="natural")(points)


class BreitWigner(Lineshape):
    """The relativistic Breit-Wigner function.

    Its width runs in the vertex's wave, or by a table. For a width that is `running` by its
    sub-decays, loading the model computes that table.
    """

    NAME = "breit_wigner"
    mass: PositiveFloat
    width: PositiveFloat
    running: Literal["two_body", "sub_decays"] = "two_body"
    width_table: WidthTable | None = None

    def amplitude(self, vertex: Vertex) -> Complex:
        if table := self.width_table:
            at_pole = float(table.at(self.q0_mass or self.mass))
            width = self.width * table.at(np.sqrt(vertex.s)) / at_pole
        else:
            width = running_width(vertex, self.mass, self.width)
        return 1 / (self.mass**2 - vertex.s - 1j * self.mass * width)

    @pydantic.model_validator(mode="after")
    def _has_a_width_at_its_pole(self) -> Self:
        table, pole = self.width_table, self.q0_mass or self.mass
        if table and not np.interp(pole, table.masses, table.widths, 0, 0) > 0:
            raise SettingError(
                ("width_table",), f"it has no width at the pole, {pole:g} GeV; extend it, in GeV"
            )
        return self


class GounarisSakurai(Lineshape):
    """The ρ in two pions: Eqs. 22 to 26.

    With `loop_masses`, the real part is that of those two pions, whatever the daughters are.
    """

    NAME = "gounaris_sakurai"
    mass: PositiveFloat
    width: PositiveFloat
    loop_masses: tuple[PositiveFloat, PositiveFloat] | None = None

    def amplitude(self, vertex: Vertex) -> Complex:
        return _gounaris_sakurai(vertex, self.mass, self.width, self.loop_masses)


class RhoOmega(SumOfTerms):
    """ρ–ω mixing: a Gounaris-Sakurai ρ, and that times the ω's Breit-Wigner function.

    The second term has the ω's squared mass in its `numerator`, or s.
    """

    NAME = "rho_omega"
    mass: PositiveFloat
    width: PositiveFloat
    omega_mass: PositiveFloat = 0.78266
    omega_width: PositiveFloat = 0.00868
    numerator: Literal["pole", "s"] = "pole"

    def possible_terms(self) -> list[str]:
        return ["rho", "omega"]

    def term_couplings(self) -> dict[str, Coupling]:
        rho, omega = Coupling(magnitude=1, phase=0), Coupling(magnitude=0, phase=0)
        return {"rho": rho, "omega": omega} | self.terms

    def amplitudes(self, vertex: Vertex) -> Mapping[str, Complex]:
        rho, mass = _gounaris_sakurai(vertex, self.mass, self.width), self.omega_mass
        omega = 1 / (mass**2 - vertex.s - 1j * mass * running_width(vertex, mass, self.omega_width))
        return {"rho": rho, "omega": rho * omega * (vertex.s if self.numerator == "s" else mass**2)}

    def peak(self, term: str = "") -> tuple[float, float]:
        return (self.omega_mass, self.omega_width) if term == "omega" else super().peak()


def gounaris_sakurai_numerator(mass: float, width: float, q0: Real, pion: float) -> Real:
    """Return 1 + dΓ/m, for the pions' momentum `q0` at the pole and their mass `pion`."""
    per_q0, logarithm = 1 / q0, np.log((mass + 2 * q0) / (2 * pion))
    d = 3 * pion**2 * logarithm * per_q0**2 + mass * per_q0 / 2 - pion**2 * mass * per_q0**3
    return 1 + d * width / (np.pi * mass)


def _gounaris_sakurai(
    vertex: Vertex, mass: float, width: float, loop_masses: tuple[float, float] | None = None
) -> Complex:
    (s, sa, sb), pion = vertex[:3], species("pi+").mass
    m, q = np.sqrt(s), breakup(s, sa, sb)
    if loop_masses:
        (sa, sb), pion = (one**2 for one in loop_masses), sum(loop_masses) / 2
        q = np.sqrt(np.maximum(breakup_squared(s, sa, sb), 0.0))
    q0 = breakup(mass**2, sa, sb)
    per_q0, pole_logarithm = 1 / q0, np.log((mass + 2 * q0) / (2 * pion))
    h = 2 * q / (np.pi * m) * np.log((m + 2 * q) / (2 * pion))
    h0 = 2 * q0 / (np.pi * mass) * pole_logarithm
    slope = h0 * (per_q0**2 / 8 - 1 / (2 * mass**2)) + 1 / (2 * np.pi * mass**2)
    f = width * mass**2 * per_q0**3 * (q**2 * (h - h0) + (mass**2 - s) * q0**2 * slope)
    denominator = mass**2 - s + f - 1j * mass * running_width(vertex, mass, width)
    return gounaris_sakurai_numerator(mass, width, q0, pion) / denominator
