"""Covariant tensors of Zou and Bugg, Eur. Phys. J. A 16, 537 (2003), with metric (+,−,−,−).

A four-vector is the list (E, px, py, pz), of symbols or of arrays.
"""

from collections.abc import Sequence

from charmtag.compute.symbols import Real

Vector = Sequence[Real]
METRIC = (1, -1, -1, -1)


def vectors(components: Sequence[Real]) -> list[Vector]:
    """Group a flat list of components into four-vectors."""
    return [components[first : first + 4] for first in range(0, len(components), 4)]


def total(terms: Sequence[Vector]) -> Vector:
    return [sum(components) for components in zip(*terms, strict=True)]


def difference(a: Vector, b: Vector) -> Vector:
    return [x - y for x, y in zip(a, b, strict=True)]


def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


def transverse(v: Vector, p: Vector) -> Vector:
    """Return ⊥v = v − p (p·v)/p²."""
    share = dot(p, v) * (1 / dot(p, p))
    return difference(v, [share * x for x in p])


def rank_two(t: Vector, p: Vector, v: Vector) -> Vector:
    """Return t2(·, v) = t (t·v) − (t·t) ⊥v/3, for the relative momentum t of a system p."""
    along, square = dot(t, v), dot(t, t)
    return [x * along - square * y / 3 for x, y in zip(t, transverse(v, p), strict=True)]


def levi_civita(a: Vector, b: Vector, c: Vector, d: Vector) -> Real:
    """Return ε(a, b, c, d) = −det of the (E, px, py, pz) rows."""
    return -(
        (a[0] * b[1] - a[1] * b[0]) * (c[2] * d[3] - c[3] * d[2])
        - (a[0] * b[2] - a[2] * b[0]) * (c[1] * d[3] - c[3] * d[1])
        + (a[0] * b[3] - a[3] * b[0]) * (c[1] * d[2] - c[2] * d[1])
        + (a[1] * b[2] - a[2] * b[1]) * (c[0] * d[3] - c[3] * d[0])
        - (a[1] * b[3] - a[3] * b[1]) * (c[0] * d[2] - c[2] * d[0])
        + (a[2] * b[3] - a[3] * b[2]) * (c[0] * d[1] - c[1] * d[0])
    )


def rank_two_product(t: Vector, p: Vector, u: Vector, k: Vector) -> Real:
    """Contract the rank-two tensor of (t, p) with that of (u, k).

    The second is u u − (u·u)(g − k k/k²)/3, and the first has no trace.
    """
    return dot(u, rank_two(t, p, u)) + dot(u, u) * dot(k, rank_two(t, p, k)) / (3 * dot(k, k))
