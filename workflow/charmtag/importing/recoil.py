"""The missing daughter of an ntuple's signal, from the tag and the other daughters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.formats.events.decoding import Decoded
from charmtag.importing.settings import Source
from charmtag.physics import kinematics
from charmtag.physics.missing import is_lepton, is_missing, missing_columns, recoil_parent


class SignalDecay(NamedTuple):
    """The daughters' `masses` and the parent's, in GeV. Only `recoil` needs their `names`."""

    masses: Sequence[float]
    parent_mass: float
    names: Sequence[str] = ()

    @property
    def _missing(self) -> int:
        return [is_missing(name) for name in self.names].index(True)

    def mapped_masses(self, source: Source) -> list[float]:
        """Return the masses of the daughters that a layout lists."""
        return [m for k, m in enumerate(self.masses) if not source.recoil or k != self._missing]

    def completed(self, source: Source, chunk: Decoded) -> tuple[Decoded, Decoded]:
        """Return the chunk with its missing daughter and its columns, and a copy for the checks.

        In the copy that daughter has its own mass, so the daughters add up to the parent's mass
        only if the tag and the others are mapped rightly.
        """
        if (recoil := source.recoil) is None:
            return chunk, chunk
        beams = kinematics.collision(chunk.columns[recoil.energy], source.crossing_angle)
        transition = chunk.vectors[recoil.transition] if recoil.transition else None
        is_hadron = [not is_lepton(name) for name in self.names if not is_missing(name)]
        visible, hadrons = chunk.momenta.sum(axis=1), chunk.momenta[:, is_hadron].sum(axis=1)
        with np.errstate(all="ignore"):  # An unused vector is NaN, and so is what follows from it.
            parent = recoil_parent(beams, chunk.vectors[recoil.tag], self.parent_mass, transition)
            columns = missing_columns(parent, visible, hadrons, beams)
        missing = parent - visible
        on_shell = kinematics.on_shell(missing[:, 1:], self.masses[self._missing])
        momenta, checked = (
            np.insert(chunk.momenta, self._missing, p4, axis=1) for p4 in (missing, on_shell)
        )
        return chunk._replace(columns=chunk.columns | columns, momenta=momenta), chunk._replace(
            momenta=checked
        )
