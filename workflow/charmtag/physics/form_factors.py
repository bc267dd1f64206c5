"""Form factors and rates of the decay of one pseudoscalar into another, a lepton and a neutrino.

The rate follows Körner and Schuler, Z. Phys. C 46, 93. Masses are in GeV, and q² is in GeV².
"""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat

from charmtag.core.arrays import Array
from charmtag.core.errors import SettingError
from charmtag.physics.descriptors import Decay
from charmtag.physics.missing import is_lepton, is_neutrino
from charmtag.physics.particles import species
from charmtag.settings.documents import Settings

FERMI_CONSTANT = 1.1663788e-5  # GeV⁻²
HBAR = 6.582119569e-25  # GeV s


class Masses(NamedTuple):
    parent: float
    hadron: float
    lepton: float

    @classmethod
    def of(cls, decay: Decay) -> Self:
        """Return those of a decay such as D0 -> K- e+ nu_e, in any order, or raise ValueError."""
        hadrons = [species(name) for name in decay.daughters if not is_lepton(name)]
        leptons = [name for name in decay.daughters if is_lepton(name) and not is_neutrino(name)]
        parent = species(decay.parent)
        if len(decay.daughters) != 3 or len(hadrons) != 1 or len(leptons) != 1:
            raise ValueError("a form factor needs a decay into one hadron, a lepton and a neutrino")
        if parent.spin or hadrons[0].spin:
            raise ValueError("these form factors are those of two mesons without spin")
        return cls(parent.mass, hadrons[0].mass, species(leptons[0]).mass)

    @property
    def q2_range(self) -> tuple[float, float]:
        return self.lepton**2, (self.parent - self.hadron) ** 2

    def recoil_momentum(self, q2: Array) -> Array:
        """Return the hadron's momentum in the parent's rest frame; 0 beyond the largest q²."""
        energy = (self.parent**2 + self.hadron**2 - q2) / (2 * self.parent)
        return np.sqrt(np.maximum(np.maximum(energy, 0) ** 2 - self.hadron**2, 0.0))


class _Form(Settings):
    """`pole` is the mass of the lightest vector meson of the current: 2.112 GeV for c → s.

    `scalar_pole` gives f0(q²) = f+(0) / (1 − q²/m²), which only a heavy lepton feels. Its default
    is about the mass of both the Ds0* and the D0*.
    """

    pole: PositiveFloat
    scalar_pole: PositiveFloat = 2.32

    def f_plus(self, q2: Array, masses: Masses) -> Array:
        """Return f+(q²) / f+(0)."""
        raise NotImplementedError

    def check_poles(self, masses: Masses) -> None:
        """Raise SettingError if the decay reaches a pole."""
        highest = masses.q2_range[1]
        for key in (key for key in ("pole", "scalar_pole") if getattr(self, key) ** 2 <= highest):
            message = f"the decay reaches it; raise it above {highest**0.5:.3f} GeV"
            raise SettingError(("form_factor", key), message)

    def f_zero(self, q2: Array) -> Array:
        """Return f0(q²) / f+(0)."""
        return 1 / (1 - q2 / self.scalar_pole**2)

    def rate(self, q2: Array, masses: Masses, cos_lepton: Array | None = None) -> Array:
        """Return `decay_rate` for f+(0)·|Vcq| = 1."""
        return decay_rate(q2, self.f_plus(q2, masses), self.f_zero(q2), masses, cos_lepton)


class Pole(_Form):
    form: Literal["pole"]

    def f_plus(self, q2: Array, masses: Masses) -> Array:
        return 1 / (1 - q2 / self.pole**2)


class ModifiedPole(_Form):
    """Becirevic and Kaidalov, Phys. Lett. B 478, 417."""

    form: Literal["modified_pole"]
    alpha: float = 0.0

    def f_plus(self, q2: Array, masses: Masses) -> Array:
        x = q2 / self.pole**2
        return 1 / ((1 - x) * (1 - self.alpha * x))


class Series(_Form):
    """The series in z of Becher and Hill, Phys. Lett. B 633, 61. `ratios` are a1/a0, a2/a0, …"""

    form: Literal["z_series"]
    ratios: list[float] = Field([0.0], min_length=1)

    def f_plus(self, q2: Array, masses: Masses) -> Array:
        return self._unnormalised(q2, masses) / self._unnormalised(np.zeros(1), masses)[0]

    def _unnormalised(self, q2: Array, masses: Masses) -> Array:
        above, below = (masses.parent + masses.hadron) ** 2, (masses.parent - masses.hadron) ** 2
        centre = above * (1 - np.sqrt(1 - below / above))  # t0, which keeps |z| smallest
        root = np.sqrt(above - q2)

        def z(t: float) -> Array:
            return (root - np.sqrt(above - t)) / (root + np.sqrt(above - t))

        outer = (
            root**2
            * (root + np.sqrt(above - centre))
            * (root + np.sqrt(above - below)) ** 1.5
            / (root + np.sqrt(above)) ** 5
        )
        # A pole above the threshold of the two mesons, like the D* in D → π, lies on the cut.
        blaschke = z(self.pole**2) if self.pole**2 < above else 1.0
        return np.polynomial.polynomial.polyval(z(centre), [1.0, *self.ratios]) / (blaschke * outer)


FormFactor = Annotated[Pole | ModifiedPole | Series, Field(discriminator="form")]


def decay_rate(
    q2: Array, f_plus: Array, f_zero: Array, masses: Masses, cos_lepton: Array | None = None
) -> Array:
    """Return dΓ/dq² for |Vcq| = 1, in GeV⁻¹; or with `cos_lepton`, dΓ/dq² dcos θ.

    θ is the angle between the charged lepton and the hadron, in the rest frame of the two leptons.
    """
    momentum = masses.recoil_momentum(q2)
    flip = masses.lepton**2 / np.maximum(q2, masses.lepton**2)
    # The helicity amplitudes, times √q².
    longitudinal = 2 * masses.parent * momentum * f_plus
    timelike = (masses.parent**2 - masses.hadron**2) * f_zero
    if cos_lepton is None:
        square = 4 / 3 * longitudinal**2 + flip * (2 * timelike**2 + 2 / 3 * longitudinal**2)
    else:
        square = longitudinal**2 * (1 - cos_lepton**2)
        square = square + flip * (timelike + longitudinal * cos_lepton) ** 2
    scale = FERMI_CONSTANT**2 / (128 * np.pi**3 * masses.parent**2)
    return scale * momentum * (1 - flip) ** 2 * square
