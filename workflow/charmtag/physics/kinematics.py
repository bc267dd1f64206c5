"""Four-vectors as arrays whose last axis is (E, px, py, pz), in GeV, with metric (+,−,−,−)."""

from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Array, Table

COMPONENTS = ("e", "px", "py", "pz")


def momentum(p4: Array) -> Array:
    return np.sqrt(p4[..., 1] ** 2 + p4[..., 2] ** 2 + p4[..., 3] ** 2)


def transverse_momentum(p4: Array) -> Array:
    return np.hypot(p4[..., 1], p4[..., 2])


def cos_theta(p4: Array) -> Array:
    return p4[..., 3] / momentum(p4)


def signed_root(square: Array) -> Array:
    """Return the root of a squared mass, negative where it is spacelike, as ROOT does."""
    return np.sign(square) * np.sqrt(np.abs(square))


def mass(p4: Array) -> Array:
    """Return the invariant mass, which is negative for a spacelike vector."""
    return signed_root(p4[..., 0] ** 2 - p4[..., 1] ** 2 - p4[..., 2] ** 2 - p4[..., 3] ** 2)


def on_shell(p3: Array, rest_mass: float | Array) -> Array:
    """Return four-vectors with the three-momenta `p3` and the given mass."""
    p4 = np.empty((*p3.shape[:-1], 4))
    p4[..., 1:] = p3
    p4[..., 0] = np.sqrt(p4[..., 1] ** 2 + p4[..., 2] ** 2 + p4[..., 3] ** 2 + rest_mass**2)
    return p4


def to_rest_frame(p4: Array, frame: Array) -> Array:
    """Boost `p4` into the rest frame of the four-vector `frame`."""
    frame_mass = mass(frame)
    along = np.sum(p4[..., 1:] * frame[..., 1:], axis=-1)
    energy = (p4[..., 0] * frame[..., 0] - along) / frame_mass
    share = (p4[..., 0] + energy) / (frame[..., 0] + frame_mass)
    return np.concatenate([energy[..., None], p4[..., 1:] - share[..., None] * frame[..., 1:]], -1)


def dalitz_limits(s: Array, parent: float, masses: Sequence[float]) -> tuple[Array, Array]:
    """Return the lowest and the highest m²(bc) at m²(ab) = `s`, in GeV².

    `masses` are those of a, b and c. This follows the PDG's review of kinematics.
    """
    a, b, c = np.square(masses)
    second, third = np.array([s - a + b, parent**2 - s - c]) / (2 * np.sqrt(s))  # E in ab's frame
    momenta = np.sqrt(np.maximum((second**2 - b) * (third**2 - c), 0))
    return b + c + 2 * (second * third - momenta), b + c + 2 * (second * third + momenta)


def mirror(events: Array, charge: Array) -> Array:
    """Return a copy of `events` with the three-momenta inverted where `charge` is negative.

    This is a CP transformation: it turns a conjugate decay into the decay as written. `events` has
    the shape (events, daughters, 4), and `charge` the shape (events,).
    """
    mirrored = np.array(events, dtype=float)
    mirrored[charge < 0, :, 1:] *= -1
    return mirrored


def collision(energy: Array, crossing_angle: float) -> Array:
    """Return the e+e- system's lab four-momentum, of shape (..., 4).

    `energy` is the centre-of-mass energy. Each beam is tilted towards +x by `crossing_angle`, in
    radians.
    """
    p4 = np.zeros((*np.shape(energy), 4))
    p4[..., 0] = energy / np.cos(crossing_angle)
    p4[..., 1] = energy * np.tan(crossing_angle)
    return p4


def circle(point: Array, pt: Array, charge: Array, field: float) -> tuple[Array, Array]:
    """Return the centres and radii, in cm, of tracks in a magnetic `field` along z, in tesla.

    `point` is a point on each track in cm, and `pt` is the transverse momentum there. These and the
    centres have the shape (2, tracks). Positive tracks turn clockwise.
    """
    scale = 1 / (0.003 * field)
    return point + scale * charge * np.stack([pt[1], -pt[0]]), scale * np.hypot(*pt)


def wrap(angle: Array | float) -> Array:
    """Bring an angle into [−π, π)."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def vector_columns(name: str) -> list[str]:
    """Return the four columns in which a table holds the four-vector `name`."""
    return [f"{name}_{component}" for component in COMPONENTS]


def vector_from(table: Table, name: str) -> Array:
    """Return the four-vector `name` of a table, with the shape (rows, 4)."""
    return np.stack([table[column] for column in vector_columns(name)], axis=-1, dtype=float)


def as_columns(name: str, p4: Array) -> Table:
    """Return the four table columns that hold `p4`, of shape (rows, 4), under `name`."""
    return dict(zip(vector_columns(name), p4.T, strict=True))
