"""Rotations as spinors, with their Wigner D matrices, and the boosts that cause them.

All are algebraic in the momenta. No angle is taken, so no fermion's sign depends on a branch cut.
Components are symbols or arrays.
"""

from collections.abc import Sequence
from math import comb, sqrt
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.spin.tensors import Vector, dot
from charmtag.amplitude.spin.waves import clebsch_gordan, projections
from charmtag.compute.symbols import Complex, Real

_TINY = 1e-30  # GeV²; it keeps a direction finite where a momentum vanishes
Matrix = list[list[Complex]]


def _conjugate(z: Complex) -> Complex:
    return z.real - 1j * z.imag


class Rotation(NamedTuple):
    """The SU(2) matrix [[a, −b*], [b, a*]], times any positive number."""

    a: Complex = 1.0
    b: Complex = 0.0

    def after(self, first: "Rotation") -> "Rotation":
        a, b = self
        return Rotation(
            a * first.a - _conjugate(b) * first.b, b * first.a + _conjugate(a) * first.b
        )

    def inverse(self) -> "Rotation":
        return Rotation(_conjugate(self.a), -self.b)

    def matrix(self, spin: float) -> Matrix:
        """Return D[m'][m], with the projections from the highest down."""
        scale = 1 / np.sqrt(sum(z.real**2 + z.imag**2 for z in self))
        a, b, size = self.a * scale, self.b * scale, round(2 * spin)
        columns = []
        for down in range(size + 1):
            # The state is a product of spinors. A list holds its terms by their number of downs.
            terms: list[Complex] = [1.0]
            for up, other in [(a, b)] * (size - down) + [(-_conjugate(b), _conjugate(a))] * down:
                terms = [x * up + y * other for x, y in zip([*terms, 0], [0, *terms], strict=True)]
            columns.append(
                [x * sqrt(comb(size, down) / comb(size, k)) for k, x in enumerate(terms)]
            )
        return [list(row) for row in zip(*columns, strict=True)]


def rest_mass(p: Vector) -> Real:
    return np.sqrt(np.maximum(dot(p, p), 0.0))


def length(v: Sequence[Real]) -> Real:
    return np.sqrt(np.maximum(v[0] ** 2 + v[1] ** 2 + v[2] ** 2, _TINY))


def in_rest_frame(p: Vector, frame: Vector) -> Vector:
    """Return `p` after the pure boost that brings `frame` to rest."""
    mass = rest_mass(frame)
    energy = dot(p, frame) / mass
    share = (p[0] + energy) / (frame[0] + mass)
    return [energy, *(x - share * y for x, y in zip(p[1:], frame[1:], strict=True))]


def wigner_rotation(frame: Vector, p: Vector, mass: Real) -> Rotation:
    """Return how a particle's spin axes turn when its frame is boosted from rest to `frame`.

    `p` is its momentum before that boost. Its `mass` may be 0.
    """
    (_, fx, fy, fz), (_, x, y, z) = frame, p
    scalar = (frame[0] + rest_mass(frame)) * (p[0] + mass) + fx * x + fy * y + fz * z
    return Rotation(scalar + 1j * (fx * y - fy * x), (fx * z - fz * x) + 1j * (fy * z - fz * y))


def towards(p: Vector) -> Rotation:
    """Return some rotation that takes the z axis into the direction of `p`."""
    _, x, y, z = p
    size = length(p[1:])
    return Rotation(
        np.where(z > 0, size + z + 0j, x - 1j * y), np.where(z > 0, x + 1j * y, size - z)
    )


def spherical_harmonics(direction: Sequence[Real], orbital: int) -> dict[float, Complex]:
    """Return √(4π/(2L + 1)) Y_Lm of a unit vector, by m."""
    x, y, z = direction
    first = {1: (x + 1j * y) * -sqrt(0.5), 0: z, -1: (x - 1j * y) * sqrt(0.5)}
    values: dict[float, Complex] = {0: 1.0}
    for n in range(orbital):
        scale = 1 / clebsch_gordan(n, 0, 1, 0, n + 1)
        values = {
            m: sum(
                values[m - k] * factor * (scale * clebsch_gordan(n, m - k, 1, k, n + 1))
                for k, factor in first.items()
                if m - k in values
            )
            for m in projections(n + 1)
        }
    return values
