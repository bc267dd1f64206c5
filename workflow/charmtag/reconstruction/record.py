"""The generator's truth record, for matching candidates in MC samples."""

from functools import cache

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array
from charmtag.formats.raw import Collection
from charmtag.physics.modes import DecayTree
from charmtag.physics.particles import conjugate, species
from charmtag.physics.topology import OMEGA, PARENT_UNIT, PARENTS, UNITS, signed_code
from charmtag.physics.truth import particle_key

_OMEGA = species(OMEGA).pdg_id
_CHARMS = (1, -1)


@cache
def _units(charm: int) -> Array:
    """Return each PDG id's term in the decay code; negative ids index from the end."""
    units = np.zeros(2**16, dtype=np.int64)
    terms = UNITS | {name: (index + 1) * PARENT_UNIT for index, name in enumerate(PARENTS)}
    for name, unit in terms.items():
        units[species(name if charm > 0 else conjugate(name)).pdg_id] = unit
    return units


@kernel_in_place
def _link_particles(
    starts: Array, ids: Array, positions: Array, mothers: Array, daughter_counts: Array, keys: Array
) -> None:
    """Fill each particle's mother, number of daughters and key. Mothers come first in an event."""
    for event in range(len(starts) - 1):
        for i in range(starts[event], starts[event + 1]):
            mothers[i] = starts[event] + positions[i] if positions[i] >= 0 else -1
    for i in range(len(positions) - 1, -1, -1):
        keys[i] = particle_key(np.int64(ids[i]), keys[i])  # type: ignore[arg-type]
        keys[mothers[i]] += keys[i]
        daughter_counts[mothers[i]] += daughter_counts[i] if ids[i] == _OMEGA else 1
    keys[-1] = daughter_counts[-1] = 0


@kernel_in_place
def _find_mesons(
    starts: Array, ids: Array, mothers: Array, units: Array, mesons: Array, codes: Array
) -> None:
    """Fill each event's weakly decaying meson of one charm, and the code of its decay."""
    for event in range(len(mesons)):
        meson, code = len(ids), 0
        for i in range(starts[event], starts[event + 1]):
            unit = units[ids[i]]
            meson = i if unit >= PARENT_UNIT else meson
            code += unit * ((i == meson) | (mothers[i] == meson))
        mesons[event], codes[event] = meson if code else -1, code


@kernel_in_place
def _common_mothers(
    daughters: Array,
    ids: Array,
    mothers: Array,
    daughter_counts: Array,
    wanted: tuple[int, int],
    result: Array,
) -> None:
    """Fill the true mother of each row's daughters, or −1. An ω counts as its daughters."""
    for row in range(len(result)):
        common, count = -1, 0
        for k in range(len(daughters)):
            daughter = daughters[k, row]
            mother = mothers[daughter]
            if ids[mother] == _OMEGA and wanted[0] != _OMEGA:
                mother = mothers[mother]
            common = mother if k == 0 or mother == common else -1
            count += daughter_counts[daughter] if ids[daughter] == _OMEGA else 1
        is_wanted = (ids[common] == wanted[0]) | (ids[common] == wanted[1])
        result[row] = common if is_wanted & (daughter_counts[common] == count) else -1


class Record:
    """A block's true particles, numbered through all its events.

    The number −1 stands for no particle, and has the PDG id 0. `decay_keys` and `codes` describe
    the decay of each event's charm meson (+1) and anticharm meson (−1).
    """

    def __init__(self, mc: Collection) -> None:
        self.mc, self.ids = mc, np.append(mc.columns["id"], np.int16(0))
        self.mothers = np.full(len(self.ids), -1, dtype=np.int32)
        self._daughter_counts, keys = (np.zeros(len(self.ids), dtype=kind) for kind in ("i1", "i8"))
        _link_particles(
            mc.starts, self.ids, mc.columns["mother"], self.mothers, self._daughter_counts, keys
        )
        self.decay_keys, self.codes = {}, {}
        for charm in _CHARMS:
            mesons, codes = np.empty((2, len(mc.counts)), dtype=np.int64)
            _find_mesons(mc.starts, self.ids, self.mothers, _units(charm), mesons, codes)
            self.decay_keys[charm], self.codes[charm] = keys[mesons], signed_code(codes)

    def number(self, event: Array, position: Array) -> Array:
        return np.where(position >= 0, self.mc.starts[event] + position, -1)

    def if_species(self, numbers: Array, name: str) -> Array:
        return np.where(self.ids[numbers] == species(name).pdg_id, numbers, -1)

    def sibling(self, numbers: Array, name: str) -> Array:
        """Return a true particle of this species with the same mother as each of `numbers`, or −1.

        The daughters of an ω count as those of its mother.
        """
        particles = np.flatnonzero(self.ids == species(name).pdg_id)
        by_mother = np.full(len(self.ids), -1)
        by_mother[self.mothers[particles]] = particles
        by_mother[-1] = -1
        mothers = self.mothers[numbers]
        return by_mother[np.where(self.ids[mothers] == _OMEGA, self.mothers[mothers], mothers)]

    def common_mother(self, daughters: list[Array], tree: DecayTree) -> Array:
        """Return the true particle of the tree's species that has exactly these daughters, or −1.

        A self-conjugate final state may come from either flavour.
        """
        pdg_id, mothers = species(tree.name).pdg_id, np.empty(len(daughters[0]), dtype=np.int64)
        wanted = pdg_id, -pdg_id if tree.is_self_conjugate else pdg_id
        _common_mothers(
            np.array(daughters), self.ids, self.mothers, self._daughter_counts, wanted, mothers
        )
        return mothers
