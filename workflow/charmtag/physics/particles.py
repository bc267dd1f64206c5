"""Particle properties by EvtGen name, from the PDG tables of the `particle` package."""

from dataclasses import dataclass
from functools import cache

from particle import Particle, ParticleNotFound
from particle.converters import EvtGenName2PDGIDBiMap
from particle.exceptions import MatchingIDNotFound

from charmtag.core.errors import suggest

_COMMON = (
    "pi+ pi- pi0 K+ K- K_S0 K_L0 K0 eta eta' omega gamma e+ e- mu+ mu- p+ anti-p- "
    "D+ D- D0 anti-D0 D_s+ D_s- D*+ D*- D*0 anti-D*0 D_s*+ D_s*- "
    "tau+ tau- nu_e nu_mu nu_tau anti-nu_e anti-nu_mu anti-nu_tau n0 anti-n0 "
    "Lambda0 anti-Lambda0 Sigma+ Sigma0 Sigma- anti-Sigma0 Lambda_c+ anti-Lambda_c-"
)
_WEAK_DECAY_LENGTH = 0.001  # mm; a hadron that flies further decays weakly


@dataclass(frozen=True)
class Species:
    """A kind of particle. Masses and widths are in GeV, and the decay length cτ is in cm.

    None means that a property is not known.
    """

    name: str
    mass: float
    charge: int | None = None
    spin: float = 0
    parity: int | None = None
    width: float = 0.0
    decay_length: float = 0.0
    pdg_id: int = 0
    self_conjugate: bool = False
    latex: str = ""


@cache
def species(name: str) -> Species:
    """Look a particle up, or raise ValueError with the nearest name.

    >>> species("K-").charge
    -1
    """
    try:
        particle = Particle.from_evtgen_name(name)
    except (MatchingIDNotFound, ParticleNotFound):
        raise ValueError(
            f"unknown particle '{name}' (names are EvtGen's); {suggest(name, _COMMON.split())}"
        ) from None
    return Species(
        name=name,
        mass=(particle.mass or 0.0) / 1000,
        charge=round(particle.charge or 0),
        spin=float(particle.J or 0),
        parity=int(particle.P) if int(particle.P) in (-1, 1) else None,
        width=(particle.width or 0.0) / 1000,
        decay_length=(particle.ctau or 0.0) / 10,
        pdg_id=int(particle.pdgid),
        self_conjugate=particle.is_self_conjugate,
        latex=particle.latex_name,
    )


@cache
def conjugate(name: str) -> str:
    """Return the antiparticle's name.

    >>> conjugate("D0"), conjugate("K_S0")
    ('anti-D0', 'K_S0')
    """
    particle = species(name)
    if particle.self_conjugate:
        return name
    return str(EvtGenName2PDGIDBiMap[Particle.from_pdgid(-particle.pdg_id).pdgid])


@cache
def weakly_decaying_charm() -> dict[str, str]:
    """Return the weakly decaying hadrons with a charm quark, by their other quarks in ABC order.

    >>> weakly_decaying_charm()["s"], weakly_decaying_charm()["du"]
    ('D_s+', 'Lambda_c+')
    """
    hadrons = {}
    for particle in Particle.all():
        if "c" in particle.quarks and (particle.ctau or 0) > _WEAK_DECAY_LENGTH:
            others = "".join(sorted(particle.quarks.replace("c", "", 1).lower()))
            if set(others) <= set("uds"):
                hadrons[others] = str(EvtGenName2PDGIDBiMap[particle.pdgid])
    return hadrons
