"""Three-vectors as tuples, which a kernel keeps in registers."""

import numpy as np

from charmtag.compute.jit import kernel_inlined

Vector = tuple[float, float, float]


@kernel_inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel_inlined
def norm(a: Vector) -> float:
    return np.sqrt(dot(a, a))


@kernel_inlined
def transverse(a: Vector) -> float:
    return np.sqrt(a[0] ** 2 + a[1] ** 2)


@kernel_inlined
def scaled(a: Vector, factor: float) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@kernel_inlined
def moved(a: Vector, step: Vector, factor: float) -> Vector:
    return a[0] + factor * step[0], a[1] + factor * step[1], a[2] + factor * step[2]


@kernel_inlined
def unit(a: Vector) -> Vector:
    return scaled(a, 1 / norm(a))


@kernel_inlined
def scatter_across(direction: Vector, rng: np.random.Generator) -> Vector:
    """Draw a standard Gaussian offset in the plane across a unit vector."""
    u, v = rng.standard_normal(), rng.standard_normal()
    # The mirror with this normal exchanges the direction and the z axis, and so their planes.
    normal = direction[0], direction[1], direction[2] + np.copysign(1.0, direction[2])
    return moved((u, v, 0.0), normal, -(u * normal[0] + v * normal[1]) / abs(normal[2]))


@kernel_inlined
def deflected(direction: Vector, angle: float, rng: np.random.Generator) -> Vector:
    """Smear a unit vector by a Gaussian of width `angle` along both axes across it."""
    return unit(moved(direction, scatter_across(direction, rng), angle))
