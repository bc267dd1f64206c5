"""Thin cylinders around the beam, in which electrons radiate and photons convert."""

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array
from charmtag.physics.particles import species
from charmtag.simulation.detector.card import DetectorCard
from charmtag.simulation.final_state import (
    ELECTRON,
    PARTICLE,
    PHOTON,
    Row,
    make_secondary,
    momentum_of,
    set_momentum,
)
from charmtag.simulation.vectors import Vector, norm, scaled, transverse

_SOFTEST = 0.003  # GeV; softer photons neither convert nor are followed
_LONGEST_PATH = 3.0  # in thicknesses; steeper particles miss the detector anyway
_CONVERSIONS = 7 / 9  # in a radiation length
_ELECTRON_MASS = species("e-").mass


def traverse(particles: Array, card: DetectorCard, rng: np.random.Generator) -> Array:
    """Return the PARTICLE records after the material, with conversion pairs and bremsstrahlung."""
    radii = np.array([layer.radius for layer in card.material.values()])
    depths = np.cumsum([0.0, *(layer.thickness for layer in card.material.values())])
    after = np.empty(2 * len(particles), dtype=PARTICLE)
    return after[: _traverse(particles, radii, depths, card.tracking.field, after, rng)]


@kernel_inlined
def _path(p3: Vector) -> float:
    return min(norm(p3) / transverse(p3), _LONGEST_PATH)


@kernel_in_place
def _radiate(electron: Row, photon: Row, thickness: float, rng: np.random.Generator) -> bool:
    """Take bremsstrahlung from the electron; return whether its photon is worth following.

    After t radiation lengths, −ln(E/E0) is Gamma-distributed with the shape t/ln 2: Bethe and
    Heitler, Proc. R. Soc. A 146, 83 (1934). One photon along the track carries the loss.
    """
    p3 = momentum_of(electron)
    kept = np.exp(-rng.standard_gamma(thickness * _path(p3) / np.log(2)))
    set_momentum(electron, scaled(p3, kept))
    make_secondary(photon, PHOTON, 0, 0.0, scaled(p3, 1 - kept))
    return photon["p4"][0] > _SOFTEST


@kernel_inlined
def _conversion_radius(photon: Row, radii: Array, depths: Array, uniform: float) -> float:
    """Return 0 for a photon that gets through. Layer k lies between the `depths` k and k + 1."""
    if uniform < _CONVERSIONS * _LONGEST_PATH * depths[-1] and photon["p4"][0] > _SOFTEST:
        depth = uniform / (_CONVERSIONS * _path(momentum_of(photon)))
        for layer in range(len(radii)):
            if depth < depths[layer + 1]:
                return radii[layer]
    return 0.0


@kernel_in_place
def _convert(photon: Row, charge: int, share: float, radius: float, field: float) -> None:
    """Turn a copy of a photon into one lepton of its pair.

    Its helix is followed back to the point nearest the beam, at which tracks are reported.
    """
    p3 = scaled(momentum_of(photon), share)
    pt = transverse(p3)
    x, y, z = scaled(p3, radius / pt)
    if field:
        bending = 1 / (0.003 * field)  # cm/GeV; positive tracks turn clockwise
        centre = x + bending * charge * p3[1], y - bending * charge * p3[0], 0.0
        track_radius, distance = bending * pt, transverse(centre)
        x, y, _ = scaled(centre, 1 - track_radius / distance)
        z -= track_radius * np.arctan(radius / track_radius) * p3[2] / pt
        p3 = -charge * pt * centre[1] / distance, charge * pt * centre[0] / distance, p3[2]
    make_secondary(photon, -charge * ELECTRON, charge, _ELECTRON_MASS, p3)
    photon["origin"][0], photon["origin"][1], photon["origin"][2] = x, y, z


@kernel_in_place
def _traverse(
    particles: Array,
    radii: Array,
    depths: Array,
    field: float,
    after: Array,
    rng: np.random.Generator,
) -> int:
    end = 0
    for i in range(len(particles)):
        particle = after[end] = particles[i]
        if particle["pdg_id"] == PHOTON:
            radius = _conversion_radius(particle, radii, depths, rng.random())
            if radius:
                share = 1 - rng.random()  # the true spectrum is flat within 20%
                after[end + 1] = particle
                for charge in (-1, 1):
                    _convert(after[end], charge, share, radius, field)
                    share, end = 1 - share, end + 1
                continue
        elif abs(particle["pdg_id"]) == ELECTRON:
            after[end + 1] = particle
            end += _radiate(after[end], after[end + 1], depths[-1], rng)
        end += 1
    return end
