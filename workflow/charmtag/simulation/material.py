"""Thin cylinders around the beam, in which electrons radiate and photons convert."""

from collections.abc import Iterable

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, concatenate, take
from charmtag.particles import species
from charmtag.simulation.card import Layer

_SOFTEST = 0.003  # GeV; softer photons neither convert nor are followed
_LONGEST_PATH = 3.0  # in thicknesses; steeper particles miss the detector anyway


def _paths(p4: Array) -> Array:
    slant = kinematics.momentum(p4) / kinematics.transverse_momentum(p4)
    return np.minimum(slant, _LONGEST_PATH)


def _secondaries(parents: Table, name: str, p3: Array) -> Table:
    """They have no place in the truth record."""
    own, count = species(name), len(p3)
    same = {"pdg_id": own.pdg_id, "charge": own.charge, "mass": own.mass, "mc": -1}
    constants = {key: np.full(count, value) for key, value in same.items()}
    return parents | constants | {"p4": kinematics.on_shell(p3, own.mass)}


def radiate(charged: Table, layers: Iterable[Layer], rng: np.random.Generator) -> Table:
    """Take bremsstrahlung from the electrons' momenta, in place, and return its photons.

    After t radiation lengths, −ln(E/E0) is Gamma-distributed with the shape t/ln 2: Bethe and
    Heitler, Proc. R. Soc. A 146, 83 (1934). One photon along the track carries the loss.
    """
    rows = np.flatnonzero(np.abs(charged["pdg_id"]) == species("e-").pdg_id)
    electrons = take(charged, rows)
    p3, thickness = electrons["p4"][:, 1:], sum(layer.thickness for layer in layers)
    kept = np.exp(-rng.gamma(thickness * _paths(electrons["p4"]) / np.log(2)))[:, None]
    charged["p4"][rows] = kinematics.on_shell(kept * p3, electrons["mass"])
    photons = _secondaries(electrons, "gamma", (1 - kept) * p3)
    return take(photons, photons["p4"][:, 0] > _SOFTEST)


def convert(
    photons: Table, layers: Iterable[Layer], field: float, rng: np.random.Generator
) -> tuple[Table, Table]:
    """Return the photons that get through, and the electrons and positrons of the others."""
    chances, radii = rng.random(len(photons["mc"])), np.zeros(len(photons["mc"]))
    chances /= 7 / 9 * _paths(photons["p4"])
    for layer in layers:
        radii[(chances >= 0) & (chances < layer.thickness)] = layer.radius
        chances -= layer.thickness
    converts = (radii > 0) & (photons["p4"][:, 0] > _SOFTEST)
    parents = take(photons, converts)
    p3 = parents["p4"][:, 1:]
    vertex = p3 * (radii[converts] / kinematics.transverse_momentum(parents["p4"]))[:, None]
    share = 1 - rng.random((len(p3), 1))  # the true spectrum is flat within 20%
    pair = [
        _turned_back(_secondaries(parents, name, own * p3), vertex, field)
        for name, own in (("e-", share), ("e+", 1 - share))
    ]
    return take(photons, ~converts), concatenate(pair)


def _turned_back(particles: Table, vertex: Array, field: float) -> Table:
    """Follow each helix back to the point nearest the beam, at which tracks are reported."""
    if not field:
        return particles | {"origin": vertex}
    p4, charge = particles["p4"].copy(), particles["charge"]
    pt = kinematics.transverse_momentum(p4)
    centre, radius = kinematics.circle(vertex[:, :2].T, p4[:, 1:3].T, charge, field)
    distance = np.hypot(*centre)
    p4[:, 1], p4[:, 2] = charge * pt * np.stack([-centre[1], centre[0]]) / distance
    arc = radius * np.arctan(np.hypot(vertex[:, 0], vertex[:, 1]) / radius)
    origin = np.stack([*centre * (1 - radius / distance), vertex[:, 2] - arc * p4[:, 3] / pt], 1)
    return particles | {"p4": p4, "origin": origin}
