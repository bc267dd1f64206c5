"""The true particles that enter the detector, as records ordered by event."""

from typing import Any

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array, Table, length
from charmtag.physics.particles import species
from charmtag.simulation.vectors import Vector, dot

Row = Any  # of a structured array
PARTICLE = np.dtype(
    [
        ("p4", "f8", 4),
        ("origin", "f8", 3),
        ("mass", "f8"),
        ("decay_length", "f8"),
        ("event", "i4"),
        ("pdg_id", "i2"),
        ("charge", "i1"),
        ("mc", "i1"),  # its position in the event's truth record, or −1
    ]
)
LAST_ELEMENTARY = 100  # the PDG ids above are hadrons
PHOTON, ELECTRON, MUON, KAON = (species(name).pdg_id for name in ("gamma", "e-", "mu-", "K+"))


def from_columns(columns: Table) -> Array:
    particles = np.empty(length(columns), dtype=PARTICLE)
    for name, values in columns.items():
        particles[name] = values
    return particles


@kernel_in_place
def shuffle_within_events(particles: Array, rows: Array, rng: np.random.Generator) -> None:
    """Shuffle `rows` within each event.

    Otherwise their order would reveal which of two identical particles came from a resonance.
    """
    first = 0
    for i in range(1, len(rows)):
        if particles[rows[i]]["event"] != particles[rows[first]]["event"]:
            first = i
        else:
            other = first + int(rng.random() * (i - first + 1))
            rows[i], rows[other] = rows[other], rows[i]


@kernel_inlined
def is_hadron(particle: Row) -> bool:
    return abs(particle["pdg_id"]) > LAST_ELEMENTARY


@kernel_inlined
def momentum_of(particle: Row) -> Vector:
    return particle["p4"][1], particle["p4"][2], particle["p4"][3]


@kernel_inlined
def origin_of(particle: Row) -> Vector:
    return particle["origin"][0], particle["origin"][1], particle["origin"][2]


@kernel_inlined
def set_momentum(particle: Row, p3: Vector) -> None:
    particle["p4"][0] = np.sqrt(dot(p3, p3) + particle["mass"] ** 2)
    particle["p4"][1], particle["p4"][2], particle["p4"][3] = p3


@kernel_inlined
def make_secondary(particle: Row, pdg_id: int, charge: int, mass: float, p3: Vector) -> None:
    """Turn a copy of a particle into a secondary, which has no entry in the truth record."""
    particle["pdg_id"], particle["charge"], particle["mc"] = pdg_id, charge, -1
    particle["mass"], particle["decay_length"] = mass, 0.0
    set_momentum(particle, p3)
