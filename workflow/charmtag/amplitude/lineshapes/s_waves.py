"""Published S waves with one term: LASS's for Kπ, and Bugg's σ. Masses and widths are in GeV."""

import numpy as np
from pydantic import PositiveFloat

from charmtag.amplitude.lineshapes.barriers import breakup, continued_root, running_width
from charmtag.amplitude.lineshapes.base import Lineshape, Vertex
from charmtag.compute.symbols import Complex, Real


class Lass(Lineshape):
    """Phys. Rev. D 104, 032011 (2021), Eq. 28, generalised as in Phys. Rev. D 78, 034023 (2008).

    The scattering length and the effective range are in GeV⁻¹. The `resonance_phase` adds to the
    resonance's phase shift, while the `production_phase` turns that term as a whole. With
    `over_phase_space`, the shape is divided by 2q/√s, which makes it the invariant amplitude.
    """

    NAME = "lass"
    mass: PositiveFloat
    width: PositiveFloat
    background_magnitude: float
    background_phase: float
    resonance_phase: float
    scattering_length: float
    effective_range: float
    resonance_magnitude: float | None = None  # 1, if left out
    production_phase: float | None = None
    over_phase_space: bool = False

    def amplitude(self, vertex: Vertex) -> Complex:
        a, r, q = self.scattering_length, self.effective_range, breakup(*vertex[:3])
        width = running_width(vertex._replace(wave=0), self.mass, self.width)
        background = _scattering(self.background_phase, 2 + a * r * q**2, 2 * a * q)
        resonance = _scattering(self.resonance_phase, self.mass**2 - vertex.s, self.mass * width)
        # sin δ exp(iδ) = (exp(2iδ) − 1)/2i
        smooth, peak = ((s_matrix - 1) * -0.5j for s_matrix in (background, resonance))
        size = 1.0 if self.resonance_magnitude is None else self.resonance_magnitude
        if self.production_phase is not None:
            size = size * np.exp(1j * self.production_phase)
        total = self.background_magnitude * smooth + size * peak * background
        return total * (np.sqrt(vertex.s) / (2 * q)) if self.over_phase_space else total

    def peak(self, term: str = "") -> tuple[float, float]:
        return 0.0, 0.0


def _scattering(phase: float, x: Real, y: Real) -> Complex:
    """Return exp(2iδ), where δ is `phase` plus the angle of the point (x, y)."""
    return (x + 1j * y) ** 2 * (1 / (x**2 + y**2)) * np.exp(2j * phase)


class Bugg(Lineshape):
    """The σ of Phys. Lett. B 572, 1 (2003), with the values of Phys. Lett. B 598, 149 (2004).

    Its coupling to two pions is (b1 + b2 s) exp((mass² − s)/a), with an Adler zero.
    """

    NAME = "bugg"
    mass: PositiveFloat = 0.9264
    b1: float = 0.5843  # GeV
    b2: float = 1.6663  # GeV⁻¹
    a: PositiveFloat = 1.082  # GeV²
    four_pion_width: float = 0.0024

    def amplitude(self, vertex: Vertex) -> Complex:
        s, pole, pion = vertex.s, self.mass**2, vertex.mass_of("pi+") ** 2

        def four_pions(s: Real) -> Complex:
            return continued_root(1 - 16 * pion / s) / (1 + np.exp(9.8 - 3.5 * s))

        adler = (s - pion / 2) / (pole - pion / 2)
        coupling = (self.b1 + self.b2 * s) * adler * np.exp((pole - s) / self.a)
        width = coupling * np.sqrt(np.abs((1 - 4 * pion / s) / (1 - 4 * pion / pole)))
        width = width + self.four_pion_width * four_pions(s) / four_pions(pole)
        return 1 / (pole - s - 1j * self.mass * width)
