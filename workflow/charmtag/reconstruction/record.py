"""What the generator's record says of candidates. Only MC samples are asked."""

from functools import cache

import numpy as np

from charmtag.arrays import Array
from charmtag.formats.raw import Collection
from charmtag.modes import DecayTree
from charmtag.particles import conjugate, species
from charmtag.topology import OMEGA, PARENT_UNIT, PARENTS, UNITS
from charmtag.truth import record_keys


@cache
def _units(charm: int) -> Array:
    """Return each PDG id's term in the decay code; negative ids index from the end."""
    units = np.zeros(2**16)
    terms = UNITS | {name: (index + 1) * PARENT_UNIT for index, name in enumerate(PARENTS)}
    for name, unit in terms.items():
        units[species(name if charm > 0 else conjugate(name)).pdg_id] = unit
    return units


class Record:
    """True particles are numbered through the block. Number −1 is nothing, of id 0."""

    def __init__(self, mc: Collection) -> None:
        self.mc = mc
        self.ids = np.append(mc.columns["id"], 0).astype(np.int64)
        self.mothers = np.append(self.number(mc.event, mc.columns["mother"]), -1)
        self.keys = record_keys(self.ids, self.mothers)
        is_omega = self.ids == species(OMEGA).pdg_id
        counts = np.bincount(self.mothers + 1, minlength=len(self.ids) + 1)[1:]
        # Seen from above, an ω stands for its daughters.
        self._spans = np.where(is_omega, counts, 1)
        self._daughter_counts = np.bincount(self.mothers + 1, self._spans, len(self.ids) + 1)[1:]
        self._above_omega = np.where(
            is_omega[self.mothers], self.mothers[self.mothers], self.mothers
        )
        self.mesons = {charm: self._mesons(charm) for charm in (1, -1)}
        self.decay_keys = {charm: self.keys[own] for charm, own in self.mesons.items()}
        self.codes = {charm: self._codes(charm) for charm in (1, -1)}

    def number(self, event: Array, position: Array) -> Array:
        return np.where(position >= 0, self.mc.starts[event] + position, -1)

    def _mesons(self, charm: int) -> Array:
        """Return each event's weakly decaying meson of that charm."""
        rows = np.flatnonzero(_units(charm)[self.ids] >= PARENT_UNIT)
        mesons = np.full(len(self.mc.counts), -1)
        mesons[self.mc.event[rows]] = rows
        return mesons

    def _codes(self, charm: int) -> Array:
        terms, mesons = _units(charm)[self.ids], self.mesons[charm]
        sums = np.bincount(self.mothers + 1, weights=terms, minlength=len(terms))[mesons + 1]
        return np.where(mesons >= 0, terms[mesons] + sums, 0).astype(np.int64)

    def if_species(self, numbers: Array, name: str) -> Array:
        return np.where(self.ids[numbers] == species(name).pdg_id, numbers, -1)

    def common_mother(self, daughters: list[Array], tree: DecayTree) -> Array:
        """Return the true particle of the tree's species that has exactly these daughters, or −1.

        A self-conjugate final state may come from either flavour.
        """
        mothers = self.mothers if tree.name == OMEGA else self._above_omega
        mother = mothers[daughters[0]]
        complete = self._daughter_counts[mother] == sum(self._spans[each] for each in daughters)
        for other in daughters[1:]:
            complete &= mothers[other] == mother
        found, wanted = self.ids[mother], species(tree.name).pdg_id
        complete &= np.abs(found) == abs(wanted) if tree.is_self_conjugate else found == wanted
        return np.where(complete, mother, -1)
