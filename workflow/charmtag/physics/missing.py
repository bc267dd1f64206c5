"""The particle that a tagged event does not show: a neutrino, a K_L or a neutron."""

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.physics.kinematics import (
    as_columns,
    mass,
    momentum,
    on_shell,
    to_rest_frame,
    vector_columns,
)
from charmtag.physics.particles import species

MISSING_COLUMNS = (*vector_columns("miss"), "u_miss", "m2_miss", "q2")
_DETECTOR_SIZE = 100.0  # cm
_NEUTRINOS = (12, 14, 16)  # PDG codes
_CHARGED_LEPTONS = (11, 13, 15)


def is_neutrino(name: str) -> bool:
    return abs(species(name).pdg_id) in _NEUTRINOS


def is_lepton(name: str) -> bool:
    return abs(species(name).pdg_id) in (*_NEUTRINOS, *_CHARGED_LEPTONS)


def is_missing(name: str) -> bool:
    """Say whether a particle leaves no track and no photon, and outlives the detector.

    >>> [is_missing(name) for name in ("nu_e", "K_L0", "anti-n0", "gamma", "K_S0", "K0")]
    [True, True, True, False, False, False]
    """
    particle = species(name)
    is_long_lived = particle.mass > 0 and particle.decay_length > _DETECTOR_SIZE
    return is_neutrino(name) or (particle.charge == 0 and is_long_lived)


def recoil_parent(
    beams: Array, tag: Array, parent_mass: float | Array, transition: Array | None = None
) -> Array:
    """Return the four-momentum of the charmed hadron that recoils against the tag.

    All vectors are in the lab, with the shape (rows, 4). In a plain pair each hadron has half the
    collision's energy, so only the tag's direction is needed. With the `transition` photon or pion
    of a D* or Ds*, the tag keeps its momentum and takes `parent_mass`.
    """
    backwards = beams * np.array([1.0, -1.0, -1.0, -1.0])
    tag = to_rest_frame(tag, beams)
    if transition is not None:
        return beams - to_rest_frame(on_shell(tag[..., 1:], parent_mass), backwards) - transition
    energy = mass(beams) / 2 + np.zeros(tag.shape[:-1])
    size = np.sqrt(np.maximum(energy**2 - parent_mass**2, 0.0))
    opposite = -tag[..., 1:] * (size / momentum(tag))[..., None]
    return to_rest_frame(np.concatenate([energy[..., None], opposite], axis=-1), backwards)


def missing_columns(
    parent: Array, visible: Array, hadrons: Array, beams: Array | None = None
) -> Table:
    """Return `MISSING_COLUMNS`, in GeV and GeV².

    Args:
        parent: the signal's parent, from `recoil_parent`, with the shape (rows, 4).
        visible: the sum of its reconstructed daughters.
        hadrons: the sum of those that are not leptons. q² is taken from these, so that it does not
            depend on the photons that an electron radiates.
        beams: U_miss = E − |p| is taken in the rest frame of this vector, or else as given.
    """
    missing, transfer = parent - visible, parent - hadrons
    at_rest = missing if beams is None else to_rest_frame(missing, beams)
    return as_columns("miss", missing) | {
        "u_miss": at_rest[..., 0] - momentum(at_rest),
        "m2_miss": missing[..., 0] ** 2 - momentum(missing) ** 2,
        "q2": transfer[..., 0] ** 2 - momentum(transfer) ** 2,
    }
