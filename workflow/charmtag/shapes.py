"""Shapes of mass spectra on a fine grid: smoothed MC templates and positive polynomials."""

from math import comb

import numpy as np

from charmtag.arrays import Array, effective_size

CELLS = 1024
_UNFOLDING_STEPS = 30


class Grid:
    """A fit range in equal cells. A shape is the probability of each cell."""

    def __init__(self, low: float, high: float) -> None:
        self.edges = np.linspace(low, high, CELLS + 1)
        self.centres = (self.edges[1:] + self.edges[:-1]) / 2
        self.step = (high - low) / CELLS
        self._phases = np.pi * np.arange(CELLS + 1) / CELLS

    def bin_edges(self, bins: int) -> Array:
        return np.linspace(self.edges[0], self.edges[-1], bins + 1)

    def convolved(self, shape: Array, sigma: float, shift: float = 0.0) -> Array:
        """Smear and shift a shape. It is mirrored at both ends, so nothing leaks or wraps.

        The kernel is the discrete Gaussian, whose variance is σ² even below a cell's size.
        """
        exponent = (sigma / self.step) ** 2 * (np.cos(self._phases) - 1)
        transfer = np.exp(exponent - 1j * self._phases * shift / self.step)
        smeared = np.fft.irfft(np.fft.rfft(np.concatenate([shape, shape[::-1]])) * transfer)
        return np.maximum(smeared[:CELLS], 0.0)

    def integrals(self, shape: Array, edges: Array) -> Array:
        """Return the shape's content between successive `edges`."""
        return np.diff(np.interp(edges, self.edges, np.concatenate([[0], np.cumsum(shape)])))

    def densities(self, shape: Array, points: Array) -> Array:
        return np.interp(points, self.centres, shape) / self.step

    def bernstein(self, degree: int) -> Array:
        """Return shapes that span the polynomials of `degree` and are nowhere negative."""
        x = (np.arange(CELLS) + 0.5) / CELLS
        basis = np.array(
            [comb(degree, k) * x**k * (1 - x) ** (degree - k) for k in range(degree + 1)]
        )
        return basis / basis.sum(axis=1, keepdims=True)


class Template:
    """An MC shape as a mixture of Gaussians of one `bandwidth`, fitted to the MC events.

    A plain kernel estimate would be wider than the MC; the mixture is not. Changing its
    Gaussians' variance convolves it, and can also narrow it a little. So a fit whose data
    need no smearing has an ordinary minimum there, not one at a limit.
    """

    def __init__(self, grid: Grid, values: Array, weights: Array) -> None:
        self.grid = grid
        counts = np.maximum(np.histogram(values, grid.edges, weights=weights)[0], 0)
        counts = counts / counts.sum()
        quartiles = np.interp([0.25, 0.75], np.cumsum(counts), grid.centres)
        spread = (quartiles[1] - quartiles[0]) / 1.349
        self.bandwidth = max(
            0.5 * spread * (effective_size(weights) / 1000) ** (-1 / 9), 2 * grid.step
        )
        self._mixture = grid.convolved(counts, self.bandwidth)
        for _ in range(_UNFOLDING_STEPS):  # expectation maximisation
            ratio = counts / np.maximum(grid.convolved(self._mixture, self.bandwidth), 1e-12)
            self._mixture *= grid.convolved(ratio, self.bandwidth)

    def shape(self, width: float | None = None, shift: float = 0.0) -> Array:
        """Return the template convolved with a Gaussian of variance width² − bandwidth²."""
        shape = self.grid.convolved(
            self._mixture, self.bandwidth if width is None else width, shift
        )
        return shape / shape.sum()


def argus(x: Array, endpoint: float, slope: float) -> Array:
    """Return x √u exp(slope · u), with u = 1 − x²/endpoint², normalised to a sum of 1."""
    u = np.maximum(1 - (x / endpoint) ** 2, 0)
    exponent = slope * u
    shape = x * np.sqrt(u) * np.exp(exponent - exponent.max())
    return shape / shape.sum()
