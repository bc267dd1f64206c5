"""Four-momenta for points of a Dalitz plot."""

from collections.abc import Mapping, Sequence

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics import kinematics

_ROUNDING = 1e-5  # of the squared parent mass: single precision, and masses from older tables


def dalitz_momenta(given: Mapping[str, Array], masses: Sequence[float], parent: float) -> Array:
    """Return four-momenta in the parent's rest frame for points of a Dalitz plot.

    A spinless parent's amplitudes do not depend on the decay's orientation, so we put every decay
    in the x-z plane. The result has the shape (events, 3, 4), and is NaN for a point outside the
    plot.

    Args:
        given: Two of the squared masses s12, s13 and s23, each of shape (events,), in GeV².
        masses: The three daughters' masses, in GeV.
        parent: The parent's mass, in GeV.
    """
    squares = np.square(masses)
    third = parent**2 + squares.sum() - sum(given.values())
    opposite = np.stack([given.get(key, third) for key in ("s23", "s13", "s12")], axis=1)
    energies = (parent**2 + squares - opposite) / (2 * parent)
    p_squared = energies**2 - squares
    p = np.sqrt(np.maximum(p_squared, 0))
    product = (p_squared[:, 2] - p_squared[:, 0] - p_squared[:, 1]) / 2  # of p1 and p2
    slack = _ROUNDING * parent**2
    inside = (energies > 0).all(axis=1) & (p_squared > -slack).all(axis=1)
    inside &= np.abs(product) <= p[:, 0] * p[:, 1] + slack
    cos = np.clip(product / np.maximum(p[:, 0] * p[:, 1], 1e-300), -1, 1)
    p3 = np.zeros((len(p), 3, 3))
    p3[:, 0, 2] = p[:, 0]
    p3[:, 1, 0], p3[:, 1, 2] = p[:, 1] * np.sqrt(1 - cos**2), p[:, 1] * cos
    p3[:, 2] = -p3[:, 0] - p3[:, 1]
    p3[~inside] = np.nan
    return kinematics.on_shell(p3, np.array(masses))
