"""From tables of selected candidates to the decays that an amplitude fit takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.model.amplitude_model import amplitude_model, density
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.screening import screen
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps, require_amplitudes
from charmtag.core.arrays import Array, Table, length, take
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, daughter_vectors
from charmtag.formats.subsets import CountedCandidates, passing
from charmtag.physics import kinematics
from charmtag.physics.descriptors import Decay
from charmtag.physics.particles import species
from charmtag.stats.weights import SWeights

_MODES = "weight modes"  # no column of a user's can have this name


class Decays(NamedTuple):
    """Four-momenta with shape (events, daughters, 4), and each event's weight, √s and charge."""

    momenta: Array
    weights: Array
    energies: Array
    charges: Array
    weight_modes: Array | None = None  # of sWeights
    true_momenta: Array | None = None  # of signal MC


def momenta_from(table: Table, prefix: str, daughters: int) -> Array:
    """Return the table's four-vectors prefix1, prefix2, ..., with shape (events, daughters, 4)."""
    vectors = [kinematics.vector_from(table, name) for name in daughter_vectors(prefix, daughters)]
    return np.stack(vectors, axis=1)


def model_density(model: Model) -> Callable[[Table], Array]:
    """Return the density of signal MC that the model generated, as a function of its table.

    That is the intensity at the true momenta, over its mean in phase space.
    """
    parts = phase_space_overlaps(model)
    require_amplitudes(model, parts)
    amplitudes, count = amplitude_model(model, stated_couplings(model, parts)), len(model.daughters)
    return lambda mc: density(
        model, amplitudes, parts, momenta_from(mc, "true", count), mc.get("charge")
    )


@dataclass(frozen=True)
class FitRegion:
    """Takes the fit's events from tables of selected candidates.

    They are those that the purity's fit has `counted`. Their four-vectors are the columns that
    start with `prefix`. Decays of the antiparticle are mirrored into the `decay` as written, and
    events that cannot be that decay are left out with a warning.
    """

    counted: CountedCandidates
    decay: Decay
    prefix: str
    is_blind: bool

    def data(self, candidates: Table, sweights: SWeights | None = None) -> Decays:
        """Any `sweights` have one row for each candidate, and replace its weight."""
        if sweights is not None:
            candidates = candidates | {"weight": sweights.weights, _MODES: sweights.modes}
        table = self._in_signal_region(candidates)
        return self._decays(table, table["weight"], DATA)

    def flat_mc(
        self,
        signal_mc: Table,
        corrected_weights: Callable[[Table], Array],
        with_truth: bool = False,
    ) -> Decays:
        """Return the true signal, weighted to accepted flat phase space.

        `corrected_weights` gives a table's weights times the corrections from MC to data.
        """
        table = passing(self._in_signal_region(signal_mc), self.counted.signal)
        weights = corrected_weights(table) / table["generator_density"]
        return self._decays(table, weights, SIGNAL_MC, with_truth)

    def sidebands(self, data: Table, cut: str) -> Decays:
        table = passing(data, cut)
        return self._decays(table, table["weight"], "the sidebands")

    def mc_background(self, inclusive_mc: Table) -> Decays:
        table = self._in_signal_region(inclusive_mc)
        table = take(table, ~parse(self.counted.signal).passes(table))
        return self._decays(table, table["weight"], INCLUSIVE_MC)

    def _in_signal_region(self, table: Table) -> Table:
        return passing(self.counted.in_signal_region(table), self.counted.keep)

    def _decays(
        self, table: Table, weights: Array, sample: str, with_truth: bool = False
    ) -> Decays:
        parent, daughters = species(self.decay.parent), [*map(species, self.decay.daughters)]
        momenta = momenta_from(table, self.prefix, len(daughters))
        momenta = kinematics.mirror(momenta, table["charge"])
        if not length(table):
            return Decays(momenta, weights, table["energy"], table["charge"])
        source = f"amplitude.momenta of {sample}"
        usable = screen(parent, daughters, momenta, source, "they are left out", self.is_blind)
        modes = table[_MODES][usable] if _MODES in table else None
        true = momenta_from(table, "true", len(daughters))[usable] if with_truth else None
        energies, charges = table["energy"][usable], table["charge"][usable]
        return Decays(momenta[usable], weights[usable], energies, charges, modes, true)
