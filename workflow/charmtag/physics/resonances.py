"""Resonances by the names that the PDG gives them, from the tables of the `particle` package."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from charmtag.physics.descriptors import jp_text
from charmtag.physics.particles import by_evtgen_name, from_pdg_tables

if TYPE_CHECKING:
    from particle import Particle

_NARROW = 1e-5  # GeV; no detector resolves a smaller width
_WEAK = 1e-5  # ns; a hadron that lives longer decays weakly
_MIXED_KAONS = (130, 310)


class Listed(NamedTuple):
    """What the PDG lists for a hadron. Masses and widths are in GeV, and None means unknown.

    The `strangeness` has two values for a K_S or a K_L, and one otherwise.
    """

    jp: str | None
    mass: float | None
    width: float | None
    is_narrow: bool
    decays_weakly: bool
    charge: int
    strangeness: frozenset[int]
    g_parity: int | None


def _spelling(name: str) -> str:
    """Take the brackets from a subscript, so that a(1)(1260)+ and a1(1260)+ are one name."""
    return re.sub(r"\(([a-zA-Z]?\d|[a-zA-Z])\)", r"\1", name)


def _by_name() -> dict[str, "Particle"]:
    """A name may lack its charge where all charge states have the same mass and width."""
    from particle import Particle

    hadrons = [particle for particle in Particle.all() if particle.pdgid.is_hadron]
    named = {_spelling(particle.name): particle for particle in hadrons}
    multiplets: dict[str, list[Particle]] = {}
    for name, particle in named.items():
        multiplets.setdefault(re.sub(r"(?<=\))~?(\+\+?|--?|0)$", "", name), []).append(particle)
    return {
        name: states[0]
        for name, states in multiplets.items()
        if len({(state.mass, state.width) for state in states}) == 1
    } | named


def _strangeness(particle: "Particle") -> frozenset[int]:
    number = int(particle.pdgid)
    if number in _MIXED_KAONS:
        return frozenset((-1, 1))
    quarks = [abs(number) // 10**place % 10 for place in (3, 2, 1)]
    # In a meson with a positive number, a heavier quark of down type is the antiquark.
    heavier = 1 if quarks[1] % 2 else -1
    signs = (-1, -1, -1) if particle.pdgid.is_baryon else (0, heavier, -heavier)
    total = sum(sign for sign, quark in zip(signs, quarks, strict=True) if quark == 3)
    return frozenset([total if number > 0 else -total])


def _row(particle: "Particle") -> dict[str, Any]:
    parity = int(particle.P) if int(particle.P) in (-1, 1) else None
    mass, width = (
        None if value is None else value / 1000 for value in (particle.mass, particle.width)
    )
    return {
        "name": particle.name,
        "jp": jp_text(float(particle.J), parity) if parity and particle.J is not None else None,
        "mass": mass and round(mass, 12),
        "width": width and round(width, 12),
        "is_narrow": width is not None and width < _NARROW,
        "decays_weakly": (particle.lifetime or 0) > _WEAK,
        "charge": round(particle.charge or 0),
        "strangeness": sorted(_strangeness(particle)),
        "g_parity": int(particle.G) if int(particle.G) in (-1, 1) else None,
    }


def _extract_resonances() -> list[dict[str, Any]]:
    return [{name: _row(one) for name, one in t.items()} for t in (_by_name(), by_evtgen_name())]


@cache
def _tables() -> Any:
    return from_pdg_tables(_extract_resonances)


def _found(name: str) -> Any:
    by_pdg_name, by_evtgen = _tables()
    return by_pdg_name.get(_spelling(name)) or by_evtgen.get(name)


def has_stated_charge(name: str) -> bool:
    """Whether a listed name is that of one charge state, unlike a1(1260)."""
    particle = _found(name)
    return particle is not None and (
        not name.endswith(")") or not particle["name"].endswith(tuple("+-0"))
    )


@cache
def listed(name: str) -> Listed | None:
    """Look up the PDG's name or EvtGen's, or return None.

    >>> listed("K2*(1430)0").jp, listed("Lambda(1520)").jp, listed("K*(892)~0").strangeness
    ('2+', '3/2-', frozenset({-1}))
    """
    if (particle := _found(name)) is None:
        return None
    row = particle | {"strangeness": frozenset(particle["strangeness"])}
    return Listed(*(row[field] for field in Listed._fields))
