"""The background along the diagonal of two beam-constrained masses.

It is BG-II of Phys. Rev. D 110, 092006 (2024), Section IV.
"""

from collections.abc import Sequence
from math import erf

import numpy as np

from charmtag.core.arrays import Array
from charmtag.yields.model.densities import Surface
from charmtag.yields.model.spaces import Plane

_REFERENCE = 0.04  # GeV below the corner, where the Gaussian has its stated width
_SIGMAS = np.linspace(-6, 6, 2401)
_NORMAL = np.array([(1 + erf(t / np.sqrt(2))) / 2 for t in _SIGMAS])


class DiagonalBand(Surface):
    """The parameters are those of the shape `Diagonal`. It is tabulated on sections x + y = s."""

    def __init__(self, plane: Plane, names: Sequence[str]) -> None:
        self.names = names
        x, y = self._grids = plane.grids
        # With equal cells, every centre lies on a section.
        self._spacing = x.step if np.isclose(x.step, y.step) else min(x.step, y.step) / 4
        first, last = x.centres[0] + y.centres[0], x.centres[-1] + y.centres[-1]
        self._sums = first + self._spacing * np.arange(round((last - first) / self._spacing) + 1)
        ends = np.array(
            [np.maximum(x.low, self._sums - y.high), np.minimum(x.high, self._sums - y.low)]
        )
        self._ends = (2 * ends[:, None] - self._sums) / np.sqrt(2)

    def in_cells(self, values: Array, i: Array, j: Array) -> Array:
        slope, log_width, power, endpoint = values.T[:, :, None]
        (x, y), z, corner = self._grids, self._sums / np.sqrt(2), np.sqrt(2) * endpoint
        u = np.maximum(1 - (z / corner) ** 2, 0)
        along = z * np.sqrt(u) * np.exp(slope * u - (slope * u).max(axis=1, keepdims=True))
        depth = np.log(np.maximum(corner - z, 1e-9) / _REFERENCE)
        # The last term keeps the band wider than a cell.
        variance = np.exp(2 * np.minimum(log_width + power * depth, 5)) + x.step * y.step
        low, high = np.interp(self._ends / np.sqrt(variance), _SIGMAS, _NORMAL)
        norm = self._spacing * np.sum(along * (high - low), axis=1, keepdims=True)
        heights = along * (x.step * y.step / norm) / np.sqrt(np.pi * variance)
        first, second = x.centres[i], y.centres[j]
        section = np.rint((first + second - self._sums[0]) / self._spacing).astype(np.intp)
        exponent = (-0.25 / variance).take(section, axis=1) * (first - second) ** 2
        return heights.take(section, axis=1) * np.exp(np.maximum(exponent, -200))
