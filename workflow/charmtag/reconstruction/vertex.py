"""The common vertex of tracks, and its distance from the collision."""

from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.physics import kinematics


def _dot(a: Array, b: Array) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _line(track: Table) -> tuple[Array, Array, Array]:
    """Return the point nearest the beam, the momentum, and the variance across the line."""
    p3 = np.stack([track["px"], track["py"], track["pz"]], dtype=float)
    pt = np.hypot(p3[0], p3[1])
    point = np.stack([-track["d0"] * p3[1] / pt, track["d0"] * p3[0] / pt, track["z0"]])
    return point, p3, track["sigma_position"].astype(float) ** 2


def fit_vertex(first: Table, second: Table) -> tuple[Array, Array]:
    """Return χ² (one degree of freedom), and the flight along the momentum over its error."""
    (a, pa, va), (b, pb, vb) = _line(first), _line(second)
    u, v, flight = (p / np.sqrt(_dot(p, p)) for p in (pa, pb, pa + pb))
    gap, cosine = b - a, _dot(u, v)
    sine_squared = np.maximum(1 - cosine**2, 1e-12)
    on_first = a + u * (_dot(gap, u) - cosine * _dot(gap, v)) / sine_squared
    on_second = b + v * (cosine * _dot(gap, u) - _dot(gap, v)) / sine_squared
    miss = on_second - on_first
    # Shifting one line within the tracks' plane moves the crossing along the other line.
    variance = (va * _dot(flight, v) ** 2 + vb * _dot(flight, u) ** 2) / sine_squared
    return _dot(miss, miss) / (va + vb), _dot(on_first, flight) / np.sqrt(variance)


def common_vertex_chi2(tracks: Sequence[Table]) -> Array:
    """Return the χ² of the point nearest to n straight tracks; it has 2n − 3 degrees of freedom."""
    lines = [_line(track) for track in tracks]
    points = np.stack([point.T for point, _, _ in lines])
    along = np.stack([(p3 / np.sqrt(_dot(p3, p3))).T for _, p3, _ in lines])
    weights = np.stack([1 / variance for _, _, variance in lines])

    def across(gaps: Array) -> Array:
        return gaps - along * np.einsum("tci,tci->tc", gaps, along)[..., None]

    # The factor above 1 keeps the matrix regular where all tracks are parallel.
    curvature = (1 + 1e-9) * weights.sum(axis=0)[:, None, None] * np.eye(3)
    curvature -= np.einsum("tci,tcj->cij", weights[..., None] * along, along)
    pull = np.einsum("tc,tci->ci", weights, across(points))
    misses = across(points - np.linalg.solve(curvature, pull[..., None])[..., 0])
    return np.einsum("tc,tci,tci->c", weights, misses, misses)


def conversion_radius(first: Table, second: Table, field: float) -> Array:
    """Return the distance from the beam, in cm, at which two tracks' circles come closest.

    The circles of a converted photon touch at the conversion. The point lies on the line through
    their centres: Xu and He, Chin. Phys. C 36, 742 (2012).
    """

    def circle(track: Table) -> tuple[Array, Array]:
        point, p3, _ = _line(track)
        return kinematics.circle(point[:2], p3[:2], track["charge"], field)

    (a, radius_a), (b, radius_b) = circle(first), circle(second)
    distance = np.hypot(*(b - a))
    return np.hypot(*(a + (b - a) * (distance + radius_a - radius_b) / (2 * distance)))
