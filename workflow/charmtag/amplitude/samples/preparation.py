"""From selected candidates to the samples of the amplitude fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.screening import screen
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, phase_space_overlaps, rate
from charmtag.core.arrays import Array, Table, length
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics import kinematics
from charmtag.physics.particles import Species


class Decays(NamedTuple):
    momenta: Array
    weights: Array
    energies: Array

    def at(self, energies: list[float]) -> "Decays":
        rows = np.isin(self.energies, energies)
        return Decays(*(column[rows] for column in self))


def momenta_from(table: Table, prefix: str, daughters: int) -> Array:
    """Return (events, daughters, 4) from the four-vectors prefix1, prefix2 and so on."""
    vectors = [kinematics.vector_from(table, name) for name in daughter_vectors(prefix, daughters)]
    return np.stack(vectors, axis=1)


def model_density(model: Model) -> Callable[[Table], Array]:
    """Return the density of signal MC that the model generated, as a function of its table.

    That is the intensity at the true momenta, over its mean in phase space.
    """
    parts = phase_space_overlaps(model)
    amplitudes = amplitude_model(model, stated_couplings(model, parts))
    mean, count = rate(amplitudes.couplings, amplitude_overlaps(model, parts)), len(model.daughters)
    return lambda signal_mc: amplitudes.intensity(momenta_from(signal_mc, "true", count)) / mean


def decays_from(
    table: Table, weights: Array, prefix: str, particles: list[Species], source: str, is_blind: bool
) -> Decays:
    """Return the decays as written, without those that cannot be one.

    `particles` are the parent and its daughters.
    """
    momenta = kinematics.mirror(momenta_from(table, prefix, len(particles) - 1), table["charge"])
    if not length(table):
        return Decays(momenta, weights, table["energy"])
    usable = screen(particles[0], particles[1:], momenta, source, "they are left out", is_blind)
    return Decays(momenta[usable], weights[usable], table["energy"][usable])
