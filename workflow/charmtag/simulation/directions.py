"""Unit vectors, held as arrays (3, particles)."""

import numpy as np

from charmtag.arrays import Array


def norm(vectors: Array) -> Array:
    return np.sqrt(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2)


def unit(vectors: Array) -> Array:
    return vectors / norm(vectors)


def scatter_across(directions: Array, rng: np.random.Generator) -> Array:
    """Draw a standard Gaussian offset in the plane across each direction."""
    offsets = rng.standard_normal(directions.shape)
    return offsets - directions * np.sum(offsets * directions, axis=0)


def deflected(directions: Array, angles: Array, rng: np.random.Generator) -> Array:
    """Smear each direction by a Gaussian of width `angles` along both axes across it."""
    return unit(directions + angles * scatter_across(directions, rng))
