"""AmpGen's particle tables. Its models depend on their values, which are older than the PDG's."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from particle.converters import EvtGenName2PDGIDBiMap
from particle.exceptions import MatchingIDNotFound
from particle.pdgid import PDGID

from charmtag.amplitude.exchange.ampgen.options import ampgen_root
from charmtag.amplitude.exchange.sources import read_text
from charmtag.core.errors import shortened, suggest
from charmtag.physics.descriptors import jp_text, spin_value

_TABLES = ("mass_width.csv", "MintDalitzSpecialParticles.csv")
_CHARMED = (411, 421, 431, 4122)
_CHARGES = {"--": -2, "-": -1, "0": 0, "+": 1, "++": 2}
Flavour = frozenset[tuple[str, int]]  # the net number of each quark


class Listed(NamedTuple):
    """Masses and widths are in GeV. A mixed state has several `quarks`."""

    name: str
    mass: float
    width: float
    spin: float
    parity: int
    charge: int
    pdg_id: int
    quarks: tuple[str, ...]

    @property
    def jp(self) -> str:
        return jp_text(self.spin, self.parity)

    @property
    def radius(self) -> float:
        """The default, in GeV⁻¹."""
        return 5.0 if abs(self.pdg_id) in _CHARMED else 1.5

    @property
    def evtgen_name(self) -> str:
        with suppress(MatchingIDNotFound):
            return str(EvtGenName2PDGIDBiMap[PDGID(self.pdg_id)])
        return self.name


def flavour(quarks: str) -> Flavour:
    """Capitals are antiquarks."""
    net = Counter(filter(str.islower, quarks))
    net.subtract(filter(str.islower, quarks.swapcase()))
    return frozenset((quark, count) for quark, count in net.items() if count)


class ParticleTable:
    def __init__(self) -> None:
        self._listed: dict[str, Listed] = {}
        for name in _TABLES:
            for line in read_text(Path(ampgen_root(), "options", name)).splitlines():
                with suppress(ValueError, KeyError):  # comments, quarks, and unknown spins
                    self._listed |= {particle.name: particle for particle in _of_line(line)}

    def __getitem__(self, name: str) -> Listed:
        if name not in self._listed:
            raise ValueError(
                f"AmpGen's tables have no '{shortened(name, 60)}' with a known spin; "
                f"{suggest(name[:60], self._listed)}"
            )
        return self._listed[name]

    def with_conjugate(self, listed: Listed) -> list[str]:
        """Return a particle's name, and then that of its antiparticle if it has one."""
        others = (n for n, other in self._listed.items() if other.pdg_id == -listed.pdg_id != 0)
        return [listed.name, *others]


def _of_line(line: str) -> list[Listed]:
    """Return a particle, and its antiparticle if that differs."""
    cells = [cell.strip() for cell in line.split(",")]
    mass, _, _, width, _, _, _, _, spin, parity, _, anti, number, charge, _, _, stem, quarks = cells
    particle = Listed(
        stem + charge,
        _in_gev(mass),
        _in_gev(width),
        spin_value(spin),
        _CHARGES.get(parity, 0),
        _CHARGES[charge],
        int(number or 0),
        tuple(re.findall(r"\b[udscbUDSCB]{2,4}\b", quarks)),
    )
    other = particle._replace(
        name=stem + "bar" * (anti == "F") + charge.translate(str.maketrans("+-", "-+")),
        parity=-particle.parity if particle.spin % 1 else particle.parity,
        charge=-particle.charge,
        pdg_id=-particle.pdg_id,
        quarks=tuple(map(str.swapcase, particle.quarks)),
    )
    return [other, particle] if anti else [particle]


def _in_gev(text: str) -> float:
    return float(f"{float(text) / 1000:.12g}")
