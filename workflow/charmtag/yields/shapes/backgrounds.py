"""Smooth backgrounds. Their yields enter as roots, which keeps them positive without limits."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.yields.shapes.templates import Grid, argus

# A wide Gaussian prior on ARGUS slopes, which matters only where the background is all but empty.
SLOPE_PRIOR = 50.0


class Polynomial:
    """The parameters are the roots of the Bernstein polynomials' yields; without a degree, none."""

    name = "polynomial"

    def __init__(self, grid: Grid, degree: int | None) -> None:
        self.basis = np.empty((0, len(grid.centres))) if degree is None else grid.bernstein(degree)
        self.steps = [0.5] * len(self.basis)

    def start(self, yields: Array) -> list[float]:
        return list(np.sqrt(yields + 1))

    def expected(self, parameters: Array) -> Array:
        return parameters**2 @ self.basis

    def penalty(self, parameters: Array) -> float:
        return 0.0


class Argus:
    """The parameters are the root of the yield, and the slope."""

    name = "ARGUS"

    def __init__(self, grid: Grid, endpoint: float) -> None:
        self.centres, self.endpoint = grid.centres, endpoint
        self.basis = argus(grid.centres, endpoint, 0.0)[None]
        self.steps = [0.5, 3.0]

    def start(self, yields: Array) -> list[float]:
        return [np.sqrt(yields[0] + 1), 0.0]

    def expected(self, parameters: Array) -> Array:
        return parameters[0] ** 2 * argus(self.centres, self.endpoint, parameters[1])

    def penalty(self, parameters: Array) -> float:
        return float(0.5 * (parameters[1] / SLOPE_PRIOR) ** 2)
