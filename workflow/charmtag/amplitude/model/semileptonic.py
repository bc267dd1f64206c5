"""What a model file says of a semileptonic decay: its form factors, and its chains."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple, Self

from pydantic import PositiveFloat

from charmtag.amplitude.model.chains import PAIR, ChainResolver, Node, Particle
from charmtag.physics.descriptors import Descriptor
from charmtag.physics.missing import is_lepton, is_neutrino
from charmtag.physics.particles import Species
from charmtag.settings.documents import Settings

BLOCK = "form_factors"  # the model file's key, which also starts the names of the parameters
RatioName = Literal["r_V", "r_2"]
PoleName = Literal["m_V", "m_A", "m_P"]
FORM_FACTOR_RATIOS: tuple[RatioName, ...] = ("r_V", "r_2")
POLES: tuple[PoleName, ...] = ("m_V", "m_A", "m_P")
# The terms of the hadronic current by the hadrons' spin and parity, each with its ratio to A1(0).
CURRENTS: dict[tuple[float, int | None], dict[str, RatioName | None]] = {
    (0, 1): {"f+": None},
    (1, -1): {"A1": None, "V": "r_V", "A2": "r_2"},
}
_EXAMPLE = "'D+{K*{K-,pi+},e+,nu_e}'"


def form_factor_parameter(key: str) -> str:
    return f"{BLOCK}.{key}"


class FormFactors(Settings):
    """Single poles, F(q²) = F(0)/(1 − q²/m²), with r_V = V(0)/A1(0) and r_2 = A2(0)/A1(0).

    The poles' masses are in GeV: `m_V` for V, `m_A` for A1, A2 and the S-wave's f+, and `m_P` for
    A0 and the S-wave's f0. The last is that of the Ds by default. The ratios float unless they are
    `fixed`. The masses stay unless they are `floating`, or `constrained` with a Gaussian width.
    """

    r_V: float
    r_2: float
    m_V: PositiveFloat
    m_A: PositiveFloat
    m_P: PositiveFloat = 1.968
    fixed: list[RatioName] = []
    floating: list[PoleName] = []
    constrained: dict[PoleName, PositiveFloat] = {}

    def poles(self) -> dict[str, float]:
        """Return the poles' masses by their names in a fit, such as form_factors.m_A."""
        return {form_factor_parameter(key): getattr(self, key) for key in POLES}

    def free_poles(self) -> dict[str, float]:
        """Return those that float, each with the width of its constraint, or infinity."""
        return {
            form_factor_parameter(key): self.constrained.get(key, float("inf"))
            for key in (*self.floating, *self.constrained)
        }

    def at(self, values: Mapping[str, float]) -> Self:
        """Return a copy with those ratios and masses moved that `values` name, as a fit does."""
        names: dict[str, str] = {
            key: form_factor_parameter(key) for key in (*FORM_FACTOR_RATIOS, *POLES)
        }
        moved = {key: float(values[name]) for key, name in names.items() if name in values}
        return self.model_copy(update=moved)

    def with_floating(self, key: str) -> Self:
        return self.model_copy(update={"floating": [*dict.fromkeys([*self.floating, key])]})


class Roles(NamedTuple):
    """The positions of a semileptonic decay's daughters."""

    hadrons: tuple[int, ...]
    lepton: int
    neutrino: int

    @classmethod
    def of(cls, daughters: Sequence[Species]) -> Self:
        """Raise ValueError unless these are some hadrons, a charged lepton and its neutrino."""
        leptons = [k for k, one in enumerate(daughters) if one.pdg_id and is_lepton(one.name)]
        leptons.sort(key=lambda k: is_neutrino(daughters[k].name))
        codes = [daughters[k].pdg_id for k in leptons]
        # A lepton's neutrino has the next PDG code, and the pair has no lepton number.
        if len(codes) != 2 or abs(codes[0]) % 2 == 0 or abs(codes[1]) != abs(codes[0]) + 1:
            raise ValueError("it needs one charged lepton and its neutrino, such as e+ nu_e")
        if codes[0] * codes[1] > 0:
            raise ValueError("lepton number is not conserved; write e+ nu_e, or e- anti-nu_e")
        hadrons = tuple(k for k in range(len(daughters)) if k not in leptons)
        if len(hadrons) < 2 or any(daughters[k].spin for k in hadrons):
            raise ValueError(
                "it needs two or more hadrons without spin; list a vector meson's daughters in its "
                "place, and for a single pseudoscalar fit the partial rates"
            )
        return cls(hadrons, *leptons)


class SemileptonicResolver(ChainResolver):
    """The parent decays into one resonance and the two leptons, which become a `PAIR`.

    A chain stands for one tree for each of the `CURRENTS`, whose name is the root's `term`.
    """

    def _nodes(
        self, particle: Descriptor, mother: Particle, leaves: Iterator[int]
    ) -> list[tuple[Node, tuple[str, ...]]]:
        if mother is not self._parent:
            return super()._nodes(particle, mother, leaves)
        resonances = [one for one in particle.daughters if one.daughters]
        stable = [self._stable[one.name] for one in particle.daughters if not one.daughters]
        if len(resonances) != 1 or [one.spin for one in stable] != [0.5, 0.5] or particle.wave:
            raise ValueError(
                f"write one resonance and the two leptons, without a wave, like {_EXAMPLE}; a "
                "non-resonant S-wave is a resonance with jp: 0+ and shape: flat"
            )
        resonance, leptons = self._resonance(resonances[0].name), []
        if (currents := CURRENTS.get(resonance.numbers[:2])) is None:
            raise ValueError(
                f"the form factors are those of an S-wave or a vector; {resonances[0].name} needs "
                "jp: 0+ or 1-"
            )
        for daughter in particle.daughters:
            if daughter.daughters:
                decays = super()._nodes(daughter, resonance, leaves)
            else:
                leptons.append(Node(daughter.name, 0.5, (next(leaves),)))
        pair = Node(PAIR, 1, leptons[0].leaves + leptons[1].leaves, children=tuple(leptons))
        everything = decays[0][0].leaves + pair.leaves
        return [
            (
                Node(particle.name, 0, everything, children=(hadrons, pair), term=term),
                (*factors, form_factor_parameter(ratio)) if ratio else factors,
            )
            for (hadrons, factors), (term, ratio) in product(decays, currents.items())
        ]
