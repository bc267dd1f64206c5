"""Shapes of mass spectra on a fine grid: smoothed MC templates and positive polynomials."""

from functools import lru_cache
from math import comb

import numpy as np

from charmtag.core.arrays import Array, effective_size

CELLS = 1024
_UNFOLDING_STEPS = 30
_NEGLIGIBLE = 40  # exp(−this) is below rounding
_CROWDED = 32  # events between two centres
_NODES = (np.polynomial.legendre.leggauss(4)[0] + 1) / 2


class Grid:
    """A fit range in equal cells. A shape is the probability of each cell."""

    def __init__(self, low: float, high: float) -> None:
        self.edges = np.linspace(low, high, CELLS + 1)
        self.centres = (self.edges[1:] + self.edges[:-1]) / 2
        self.step = (high - low) / CELLS
        self._phases = np.pi * np.arange(CELLS + 1) / CELLS
        self._damping = 1 - np.cos(self._phases)

    def bin_edges(self, bins: int) -> Array:
        return np.linspace(self.edges[0], self.edges[-1], bins + 1)

    def counts(self, values: Array, weights: Array, bins: int = CELLS) -> Array:
        return np.histogram(values, bins, (self.edges[0], self.edges[-1]), weights=weights)[0]

    def convolved(self, shape: Array, sigma: float, shift: float = 0.0) -> Array:
        """Smear and shift a shape. It is mirrored at both ends, so nothing leaks or wraps.

        The kernel is the discrete Gaussian, whose variance is σ² even below a cell's size.
        """
        return self.from_waves(waves(shape), sigma, shift)

    def from_waves(self, amplitudes: Array, sigma: float, shift: float) -> Array:
        """Do the same to a shape that is given by its `waves`."""
        variance = (sigma / self.step) ** 2
        kept = slice(np.searchsorted(self._damping, _NEGLIGIBLE / max(variance, 1)))
        exponent = -variance * self._damping[kept] - (1j * shift / self.step) * self._phases[kept]
        smeared = np.fft.irfft(amplitudes[kept] * np.exp(exponent), 2 * CELLS)
        return np.maximum(smeared[:CELLS], 0.0)

    def integrals(self, shape: Array, edges: Array) -> Array:
        """Return the shape's content between successive `edges`."""
        cumulative = np.zeros(CELLS + 1)
        shape.cumsum(out=cumulative[1:])
        below = np.interp(edges, self.edges, cumulative)
        return below[1:] - below[:-1]

    def shares_within(self, low: float, high: float) -> Array:
        return np.diff(np.clip(self.edges, low, high)) / self.step

    def densities(self, shape: Array, points: Array) -> Array:
        return np.interp(points, self.centres, shape) / self.step

    def condensed(self, values: Array, weights: Array) -> tuple[Array, Array]:
        """Return fewer points that have the same sums of ln(density), for each row of `weights`.

        A density is linear between two centres, so its logarithm is very nearly a cubic there.
        Where events crowd, four points with the events' first four moments stand in for them.
        """
        places = np.clip((values - self.centres[0]) / self.step, 0, CELLS - 1)
        gaps = np.minimum(places.astype(int), CELLS - 2)
        is_crowded = np.bincount(gaps, minlength=CELLS) > _CROWDED
        moments, terms = [], weights
        for _ in _NODES:
            moments.append([np.bincount(gaps, own, CELLS)[is_crowded] for own in terms])
            terms = terms * (places - gaps)
        shares = np.tensordot(moments, np.linalg.inv(np.vander(_NODES, increasing=True)), (0, 0))
        nodes, alone = self.centres[is_crowded, None] + self.step * _NODES, ~is_crowded[gaps]
        return (
            np.append(values[alone], nodes),
            np.hstack([weights[:, alone], shares.reshape(len(weights), -1)]),
        )

    def bernstein(self, degree: int) -> Array:
        """Return shapes that span the polynomials of `degree` and are nowhere negative."""
        x = (np.arange(CELLS) + 0.5) / CELLS
        basis = np.array(
            [comb(degree, k) * x**k * (1 - x) ** (degree - k) for k in range(degree + 1)]
        )
        return basis / basis.sum(axis=1, keepdims=True)


def waves(shape: Array) -> Array:
    """Return the Fourier transform of a shape and its mirror image."""
    return np.fft.rfft(np.concatenate([shape, shape[::-1]]))


class Template:
    """An MC shape as a mixture of Gaussians of one `bandwidth`, fitted to the MC events.

    A plain kernel estimate would be wider than the MC; the mixture is not. Changing its
    Gaussians' variance convolves it, and can also narrow it a little. So a fit whose data
    need no smearing has an ordinary minimum there, not one at a limit.
    """

    def __init__(self, grid: Grid, values: Array, weights: Array) -> None:
        self.grid = grid
        counts = np.maximum(grid.counts(values, weights), 0)
        counts = counts / counts.sum()
        quartiles = np.interp([0.25, 0.75], np.cumsum(counts), grid.centres)
        spread = (quartiles[1] - quartiles[0]) / 1.349
        self.bandwidth = max(
            0.5 * spread * (effective_size(weights) / 1000) ** (-1 / 9), 2 * grid.step
        )
        mixture = grid.convolved(counts, self.bandwidth)
        for _ in range(_UNFOLDING_STEPS):  # expectation maximisation
            ratio = counts / np.maximum(grid.convolved(mixture, self.bandwidth), 1e-12)
            mixture *= grid.convolved(ratio, self.bandwidth)
        self._waves = waves(mixture)
        # Most of a minimiser's steps change other parameters.
        self.shape = lru_cache(maxsize=16)(self._shape)

    def _shape(self, width: float | None = None, shift: float = 0.0) -> Array:
        """Return the template convolved with a Gaussian of variance width² − bandwidth²."""
        shape = self.grid.from_waves(self._waves, self.bandwidth if width is None else width, shift)
        shape /= shape.sum()
        shape.flags.writeable = False
        return shape


def argus(x: Array, endpoint: float, slope: float) -> Array:
    """Return x √u exp(slope · u), with u = 1 − x²/endpoint², normalised to a sum of 1."""
    u = np.maximum(1 - (x / endpoint) ** 2, 0)
    exponent = slope * u
    shape = x * np.sqrt(u) * np.exp(exponent - exponent.max())
    return shape / shape.sum()
