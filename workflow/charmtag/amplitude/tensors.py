"""Covariant tensors of Zou and Bugg, Eur. Phys. J. A 16, 537 (2003), with metric (+,−,−,−).

A four-vector is an array (4, events), so that each loop runs over adjacent numbers.
"""

import numpy as np

from charmtag.arrays import Array
from charmtag.jit import kernel


@kernel
def dot(a: Array, b: Array) -> Array:
    out = np.empty(a.shape[1])
    for i in range(len(out)):
        out[i] = a[0, i] * b[0, i] - a[1, i] * b[1, i] - a[2, i] * b[2, i] - a[3, i] * b[3, i]
    return out


@kernel
def transverse(v: Array, p: Array) -> Array:
    """Return ⊥v = v − p (p·v)/p²."""
    share = dot(p, v)
    square = dot(p, p)
    for i in range(len(share)):
        share[i] /= square[i]
    out = np.empty_like(v)
    for mu in range(4):
        for i in range(len(share)):
            out[mu, i] = v[mu, i] - share[i] * p[mu, i]
    return out


@kernel
def rank_two(t: Array, p: Array, v: Array) -> Array:
    """Return t2(·, v) = t (t·v) − (t·t) ⊥v/3, for the relative momentum t of a system p."""
    out = transverse(v, p)
    along, square = dot(t, v), dot(t, t)
    for mu in range(4):
        for i in range(len(along)):
            out[mu, i] = t[mu, i] * along[i] - square[i] * out[mu, i] / 3
    return out


@kernel
def levi_civita(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Return ε(a, b, c, d) = −det of the (E, px, py, pz) rows."""
    out = np.empty(a.shape[1])
    for i in range(len(out)):
        out[i] = -(
            (a[0, i] * b[1, i] - a[1, i] * b[0, i]) * (c[2, i] * d[3, i] - c[3, i] * d[2, i])
            - (a[0, i] * b[2, i] - a[2, i] * b[0, i]) * (c[1, i] * d[3, i] - c[3, i] * d[1, i])
            + (a[0, i] * b[3, i] - a[3, i] * b[0, i]) * (c[1, i] * d[2, i] - c[2, i] * d[1, i])
            + (a[1, i] * b[2, i] - a[2, i] * b[1, i]) * (c[0, i] * d[3, i] - c[3, i] * d[0, i])
            - (a[1, i] * b[3, i] - a[3, i] * b[1, i]) * (c[0, i] * d[2, i] - c[2, i] * d[0, i])
            + (a[2, i] * b[3, i] - a[3, i] * b[2, i]) * (c[0, i] * d[1, i] - c[1, i] * d[0, i])
        )
    return out


def rank_two_product(t: Array, p: Array, u: Array, k: Array) -> Array:
    """Contract the rank-two tensor of (t, p) with that of (u, k).

    The second is u u − (u·u)(g − k k/k²)/3, and the first has no trace.
    """
    return dot(u, rank_two(t, p, u)) + dot(u, u) * dot(k, rank_two(t, p, k)) / (3 * dot(k, k))
