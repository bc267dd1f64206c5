"""The backgrounds' shapes in the plane of two beam-constrained masses, with their derivatives."""

from math import erf

import numpy as np

from charmtag.core.arrays import Array

_REFERENCE = 0.04  # GeV below the corner, where the ridge has its stated width
_STEPS = np.linspace(0, 6, 1201)
_ERF = np.array([erf(t / np.sqrt(2)) for t in _STEPS])


class Wrong:
    """An ARGUS function on equal cells, summing to 1."""

    def __init__(self, centres: Array, endpoint: float) -> None:
        self.u = np.maximum(1 - (centres / endpoint) ** 2, 0)
        self.base = centres * np.sqrt(self.u)

    def __call__(self, slope: float) -> tuple[Array, Array]:
        """Return the shape, and the derivative of its logarithm."""
        exponent = slope * self.u
        shape = self.base * np.exp(exponent - exponent.max())
        shape /= shape.sum()
        return shape, self.u - shape @ self.u


class Ridge:
    """ARGUS along the diagonal z, times a Gaussian across it whose width is a power of the depth.

    Both axes have the same equal cells. Cell (i, j) lies on the cross-section i + j.
    """

    def __init__(self, edges: Array, endpoint: float) -> None:
        cells, self.step = len(edges) - 1, edges[1] - edges[0]
        sections = np.arange(2 * cells - 1)
        z = (2 * edges[0] + (sections + 1) * self.step) / np.sqrt(2)
        self.along = Wrong(z, np.sqrt(2) * endpoint)
        self.log_depth = np.log((np.sqrt(2) * endpoint - z) / _REFERENCE)
        self.half_lengths = (cells - np.abs(sections - cells + 1)) * self.step / np.sqrt(2)

    def __call__(self, parameters: Array, i: Array, j: Array) -> tuple[Array, Array]:
        """Return the cells' probabilities, and the derivatives (3, cells) of their logarithms.

        The parameters are the slope, the logarithm of the width, and its power.
        """
        slope, log_width, power = parameters
        along, u = self.along(slope)
        free = np.exp(2 * np.minimum(log_width + power * self.log_depth, 5))
        variance = free + self.step**2  # which keeps it wider than a cell
        growth = free / variance * np.stack([np.ones_like(free), self.log_depth])
        t = self.half_lengths / np.sqrt(variance)
        inside, edge = np.interp(t, _STEPS, _ERF), np.sqrt(2 / np.pi) * t * np.exp(-(t**2) / 2)
        norm = along @ inside
        norm_slopes = np.array([(along * inside) @ u, *(-growth @ (along * edge))]) / norm
        section = i + j
        square = ((i - j) * self.step) ** 2 / 2 / variance[section]
        heights = along * self.step / np.sqrt(np.pi * variance) / norm
        slopes = np.vstack([u[section], growth[:, section] * (square - 1)]) - norm_slopes[:, None]
        return heights[section] * np.exp(-np.minimum(square, 400) / 2), slopes
