"""Decay angles. Four-vectors have the shape (events, 4), with the energy first, in any frame."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics.kinematics import momentum, to_rest_frame


def cos_helicity(particle: Array, system: Array, mother: Array) -> Array:
    """Return the cosine of the helicity angle of a `particle` from mother → system → particle.

    In the rest frame of the `system`, that is the angle between the particle and the direction
    opposite to the `mother`, which is the system's direction of flight as the mother sees it.
    """
    inner, outer = (to_rest_frame(p4, system) for p4 in (particle, mother))
    cosine = -np.sum(inner[..., 1:] * outer[..., 1:], axis=-1) / momentum(inner) / momentum(outer)
    return np.asarray(np.clip(cosine, -1, 1))


def plane_angle(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Return the angle between the decay planes of (ab) and (cd), from −π to π.

    In the rest frame of all four, it turns `a` into `c` about the flight of (ab), by the right-hand
    rule. So it changes its sign under parity.
    """
    first, axis, third = (to_rest_frame(p4, a + b + c + d) for p4 in (a, a + b, c))
    unit = axis[..., 1:] / momentum(axis)[..., None]
    of_ab, of_cd = np.cross(unit, first[..., 1:]), np.cross(unit, third[..., 1:])
    return np.arctan2(
        np.sum(np.cross(of_ab, of_cd) * unit, axis=-1), np.sum(of_ab * of_cd, axis=-1)
    )
