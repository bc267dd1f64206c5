"""Events from given decay angles, and Wigner's D matrices, with none of charmtag's formulas."""

import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation


def random_angles(rng, count):
    """Isotropic pairs (φ, θ), with shape (count, 2)."""
    return np.stack([rng.uniform(-np.pi, np.pi, count), np.arccos(rng.uniform(-1, 1, count))], 1)


def turned(events, rotation):
    return np.concatenate([events[..., :1], events[..., 1:] @ rotation.as_matrix().mT], axis=-1)


def boosted_along_z(events, rapidity):
    matrix = np.eye(4)
    matrix[np.ix_([0, 3], [0, 3])] = expm(rapidity * np.array([[0, 1], [1, 0]]))
    return events @ matrix


def in_another_frame(events):
    return turned(boosted_along_z(turned(events, _ODD), 0.6), _ODD)


_ODD = Rotation.from_rotvec([0.4, -0.9, 0.7])


def at_rest(mass, count):
    return np.tile([mass, 0.0, 0.0, 0.0], (count, 1, 1))


def decayed(mass, first, second, angles):
    """Join the daughters of two particles, each given in its rest frame, into their mother's.

    The first flies along the `angles`. Both have their axes turned by the rotation (φ, θ, 0).
    """
    a, b = (one[0, :, 0].sum() for one in (first, second))
    q = np.sqrt((mass**2 - (a + b) ** 2) * (mass**2 - (a - b) ** 2)) / (2 * mass)
    both = [
        boosted_along_z(one, np.arcsinh(p / m)) if m else one + np.array([q, 0, 0, p])
        for one, m, p in ((first, a, q), (second, b, -q))
    ]
    return turned(np.concatenate(both, axis=1), Rotation.from_euler("ZY", angles))


def wigner(spin, angles):
    """D(φ, θ, 0)* with shape (events, m, λ), from the lowest projection up."""
    m = np.arange(-spin, spin + 1)
    raising = np.diag(np.sqrt(spin * (spin + 1) - m[:-1] * m[1:]), -1)
    small = expm(-angles[:, 1, None, None] * (raising - raising.T) / 2)
    return np.exp(1j * angles[:, :1] * m)[:, :, None] * small
