"""Particle properties by EvtGen name, from the PDG tables of the `particle` package."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from charmtag.compute.cache import remembered
from charmtag.core.errors import suggest

if TYPE_CHECKING:
    from particle import Particle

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
def _were_tables_loaded() -> bool:
    """Whether they were, before our first look."""
    return "particle" in sys.modules and sys.modules["particle"].Particle.table_loaded()


def from_pdg_tables(extract: Callable[[], Any]) -> Any:
    """Return what `extract` takes from the `particle` package, as plain data.

    That package takes longer to read its tables than many a fit does, so the result is kept on
    disk. If a program has loaded tables already, they may be its own, and are asked directly.
    """
    if _were_tables_loaded():
        return extract()
    key = [extract.__name__, version("particle")]
    return json.loads(remembered(key, lambda: np.array(json.dumps(extract()).encode())).item())


def by_evtgen_name() -> dict[str, "Particle"]:
    """Return all of the `particle` package's particles that EvtGen has a name for."""
    from particle import Particle
    from particle.converters import EvtGenName2PDGIDBiMap as names
    from particle.exceptions import MatchingIDNotFound

    named = {}
    for particle in Particle.all():
        with suppress(MatchingIDNotFound):
            named[str(names[particle.pdgid])] = particle
    return named


def _extract_species() -> dict[str, Any]:
    rows, charm = {}, {}
    for name, particle in by_evtgen_name().items():
        rows[name] = astuple(
            Species(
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
        )
        if "c" in particle.quarks and (particle.ctau or 0) > _WEAK_DECAY_LENGTH:
            others = "".join(sorted(particle.quarks.replace("c", "", 1).lower()))
            if set(others) <= set("uds"):
                charm[others] = name
    return {"species": rows, "charm": charm}


@cache
def _tables() -> Any:
    return from_pdg_tables(_extract_species)


@cache
def species(name: str) -> Species:
    """Look a particle up, or raise ValueError with the nearest name.

    >>> species("K-").charge
    -1
    """
    if name not in (known := _tables()["species"]):
        raise ValueError(
            f"unknown particle '{name}' (names are EvtGen's); {suggest(name, _COMMON.split())}"
        )
    return Species(*known[name])


@cache
def conjugate(name: str) -> str:
    """Return the antiparticle's name.

    >>> conjugate("D0"), conjugate("K_S0")
    ('anti-D0', 'K_S0')
    """
    particle = species(name)
    if particle.self_conjugate:
        return name
    return next(
        one.name for one in map(species, _tables()["species"]) if one.pdg_id == -particle.pdg_id
    )


@cache
def weakly_decaying_charm() -> dict[str, str]:
    """Return the weakly decaying hadrons with a charm quark, by their other quarks in ABC order.

    >>> weakly_decaying_charm()["s"], weakly_decaying_charm()["du"]
    ('D_s+', 'Lambda_c+')
    """
    return dict(_tables()["charm"])
