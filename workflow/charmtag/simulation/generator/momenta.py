"""Giving momenta and vertices to the decays that the cascade has chosen."""

import numpy as np

from charmtag.compute.jit import kernel, kernel_in_place
from charmtag.core.arrays import Array
from charmtag.physics import kinematics
from charmtag.physics.particles import species
from charmtag.simulation.generator.decay_table import VIRTUAL_PHOTON
from charmtag.simulation.generator.rest_frame import (
    ALPHA,
    boost,
    breakup,
    dalitz_decay,
    most_radiation,
    phase_space,
    radiate,
    rescale,
    two_bodies,
)
from charmtag.simulation.settings import Beam

_WIDTHS = 15  # how far from its pole a resonance reaches


def collisions(beam: Beam, energy: float, thresholds: Array, rng: np.random.Generator) -> Array:
    """Return the lab four-momentum of each event's hadronic system, with the shape (events, 4).

    `energy` is the nominal collision energy, and `thresholds` holds the least mass of each event's
    final state, both in GeV. The ISR photon leaves along the beam with the leading-log spectrum.
    Above a threshold, the cross section rises as the square root of the excess energy.
    """
    power = 2 * ALPHA / np.pi * (2 * np.log(energy / species("e-").mass) - 1)
    energies, shares = np.zeros((2, len(thresholds)))
    pending = np.arange(len(thresholds))
    while len(pending):
        threshold = thresholds[pending]
        trial = energy + beam.energy_spread * rng.standard_normal(len(pending))
        share = np.maximum(1 - (threshold / trial) ** 2, 0) * rng.random(len(pending)) ** (
            1 / power
        )
        share *= beam.initial_state_radiation
        spare = np.maximum(trial * np.sqrt(1 - share) - threshold, 0)
        chance = (1 - share + share**2 / 2) * np.sqrt(spare / np.abs(trial - threshold))
        energies[pending], shares[pending] = trial, share
        pending = pending[rng.random(len(pending)) >= chance]
    photon = energies * shares / 2
    at_rest = np.zeros((len(energies), 4))
    at_rest[:, 0], at_rest[:, 3] = energies - photon, photon * rng.choice([-1, 1], len(photon))
    return kinematics.to_rest_frame(at_rest, kinematics.collision(np.ones(1), -beam.crossing_angle))


@kernel_in_place
def _draw_masses(
    species: Array,
    nodes: Array,
    i: int,
    mass: float,
    masses: Array,
    phases: Array,
    rng: np.random.Generator,
) -> None:
    """Draw the daughters' masses from Breit-Wigner shapes, cut off at the kinematic limits.

    On entry, `masses` holds their least masses. `phases` is scratch space for the range of each
    Breit-Wigner phase.
    """
    first, n = nodes[i]["first"], nodes[i]["count"]
    spare = mass
    for k in range(n):
        spare -= masses[k]
    ceiling = breakup(mass, masses[0], masses[1]) if n == 2 else 0.0
    for k in range(n):
        daughter, lightest = species[nodes[first + k]["species"]], masses[k]
        if daughter["width"]:
            pole, half, reach = daughter["mass"], daughter["width"] / 2, _WIDTHS * daughter["width"]
            high = min(lightest + spare, max(pole, lightest) + reach)
            low = max(lightest, min(pole, high) - reach)
            phases[k, 0] = np.arctan((low - pole) / half)
            phases[k, 1] = np.arctan((high - pole) / half)
    for _ in range(1000):
        total = 0.0
        for k in range(n):
            daughter = species[nodes[first + k]["species"]]
            if daughter["width"]:
                phase = phases[k, 0] + (phases[k, 1] - phases[k, 0]) * rng.random()
                masses[k] = daughter["mass"] + daughter["width"] / 2 * np.tan(phase)
            total += masses[k]
        if total < mass and (
            n != 2 or rng.random() * ceiling <= breakup(mass, masses[0], masses[1])
        ):
            return
    for k in range(n):
        masses[k] = nodes[first + k]["lightest"]


@kernel
def decay_all(
    species: Array,
    nodes: Array,
    systems: Array,
    alpha: float,
    model_decays: Array,
    radiation: bool,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array, Array]:
    """Give momenta to all decays.

    Return each node's lab four-momentum (nodes, 4) in GeV and its origin (nodes, 3) in cm, then the
    radiated photons (photons, 4) and the node that emitted each.

    Args:
        species: The SPECIES records of the decay table.
        nodes: The NODE records of all events.
        systems: The four-momentum of each event's hadronic system, of shape (events, 4).
        alpha: A two-body process follows 1 + alpha cos²θ.
        model_decays: For each node that decays by a model, in order, its daughters' four-momenta in
            its rest frame.
        radiation: Whether charged daughters may radiate a photon.
        rng: The random generator.
    """
    lab, origins, node_masses = (
        np.empty((len(nodes), 4)),
        np.empty((len(nodes), 3)),
        np.empty(len(nodes)),
    )
    photons, emitters = np.empty((len(nodes), 4)), np.empty(len(nodes), dtype=np.int64)
    most = nodes["count"].max()
    p4, masses, scratch = np.empty((most + 1, 4)), np.empty(most), np.empty(most)
    phases = np.empty((most, 2))
    events = modelled = radiated = 0
    for i in range(len(nodes)):
        first, n = nodes[i]["first"], nodes[i]["count"]
        is_root = nodes[i]["species"] == len(species) - 1
        if is_root:
            square = 2 * systems[events, 0] ** 2
            for mu in range(4):
                lab[i, mu] = systems[events, mu]
                square -= lab[i, mu] ** 2
            origins[i, 0] = origins[i, 1] = origins[i, 2] = 0.0
            node_masses[i] = np.sqrt(square)
            events += 1
        if n == 0:
            continue
        mass, broad = node_masses[i], False
        for k in range(n):
            masses[k] = nodes[first + k]["lightest"]
            broad |= species[nodes[first + k]["species"]]["width"] > 0
        if broad:
            _draw_masses(species, nodes, i, mass, masses, phases, rng)
        if nodes[i]["source"] == VIRTUAL_PHOTON:
            dalitz_decay(p4, masses, n, mass, scratch, rng)
        elif nodes[i]["source"] < 0 and n == 2:
            two_bodies(p4, masses[0], masses[1], mass, alpha if is_root else 0.0, rng)
        elif nodes[i]["source"] < 0:
            phase_space(p4, masses, n, mass, 0.0, scratch, rng)
        else:
            for k in range(n):
                for mu in range(4):
                    p4[k, mu] = model_decays[modelled, k, mu]
            rescale(p4, masses, n, mass)  # a model has a broad daughter at its nominal mass
            modelled += 1
        emitter = -1
        for k in range(n if radiation and n > 1 else 0):
            can_radiate = (
                species[nodes[first + k]["species"]]["charge"] and not nodes[first + k]["count"]
            )
            if not can_radiate:
                continue
            uniform = rng.random()
            if uniform < most_radiation(p4[k, 0], masses[k]) and radiate(
                p4, masses, n, mass, k, uniform, rng
            ):
                emitter = first + k
                break
        boost(p4, n + (emitter >= 0), mass, lab[i, 0], lab[i, 1], lab[i, 2], lab[i, 3])
        flight = species[nodes[i]["species"]]["decay_length"]
        if flight:
            flight *= rng.standard_exponential() / mass
        for k in range(n):
            node_masses[first + k] = masses[k]
            for mu in range(4):
                lab[first + k, mu] = p4[k, mu]
            for axis in range(3):
                origins[first + k, axis] = origins[i, axis] + flight * lab[i, axis + 1]
        if emitter >= 0:
            for mu in range(4):
                photons[radiated, mu] = p4[n, mu]
            emitters[radiated] = emitter
            radiated += 1
    return lab, origins, photons[:radiated], emitters[:radiated]
