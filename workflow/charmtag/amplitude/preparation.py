"""From selected candidates to the samples of the amplitude fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from charmtag import kinematics
from charmtag.amplitude.background import BackgroundDensity
from charmtag.amplitude.evaluate import intensity
from charmtag.amplitude.model import Model
from charmtag.amplitude.overlaps import amplitude_overlaps, rate
from charmtag.amplitude.screening import screen
from charmtag.amplitude.settings import Background
from charmtag.amplitude.variables import masses, symmetrised
from charmtag.arrays import Array, Table, length
from charmtag.errors import InputError
from charmtag.formats.candidates import daughter_vectors
from charmtag.particles import Species

FEWEST_FOR_A_DENSITY = 5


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


def model_density(model: Model, couplings: Array, parts: Array, signal_mc: Table) -> Array:
    """Return the model's intensity at the true momenta, over its mean in phase space."""
    true = momenta_from(signal_mc, "true", len(model.daughters))
    return intensity(model, couplings, true) / rate(couplings, amplitude_overlaps(model, parts))


def decays_from(
    table: Table, weights: Array, prefix: str, particles: list[Species], source: str
) -> tuple[Decays, list[str]]:
    """Return the decays as written, without those that cannot be one, and notes on those.

    `particles` are the parent and its daughters.
    """
    momenta = kinematics.mirror(momenta_from(table, prefix, len(particles) - 1), table["charge"])
    if not length(table):
        return Decays(momenta, weights, table["energy"]), []
    usable, notes = screen(particles[0], particles[1:], momenta, source)
    return Decays(momenta[usable], weights[usable], table["energy"][usable]), notes


def background_density(
    settings: Background, names: list[str], background: Decays, flat: Decays
) -> Callable[[Array], Array]:
    """Return the density as a function of events, symmetric in identical daughters."""
    if len(background.weights) < FEWEST_FOR_A_DENSITY:
        raise InputError(
            f"amplitude.background: the inclusive MC has {len(background.weights)} background "
            f"candidates in the signal region, and a density needs {FEWEST_FOR_A_DENSITY}; add MC"
        )

    def variables(decays: Decays) -> tuple[Array, Array]:
        orders = symmetrised(decays.momenta, names)
        return masses(np.concatenate(orders), settings.positions), np.tile(
            decays.weights, len(orders)
        )

    density = BackgroundDensity(*variables(background), *variables(flat), settings.bandwidth)
    return lambda events: np.mean(
        [density(masses(order, settings.positions)) for order in symmetrised(events, names)], axis=0
    )
