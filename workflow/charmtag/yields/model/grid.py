"""A fit range in fine, equal cells. A shape is the probability of each cell."""

from functools import cached_property

import numpy as np

from charmtag.core.arrays import Array

CELLS = 1024
_NEGLIGIBLE = 40  # exp(−this) is below rounding
_CROWDED = 32  # events between two centres
_NODES = (np.polynomial.legendre.leggauss(4)[0] + 1) / 2


class Grid:
    """Shapes have the cells on their last axis, and any other axes before it."""

    def __init__(self, low: float, high: float, cells: int = CELLS) -> None:
        self.low, self.high, self.cells = low, high, cells
        self.edges = np.linspace(low, high, cells + 1)
        self.centres = (self.edges[1:] + self.edges[:-1]) / 2
        self.step = (high - low) / cells

    def padded(self) -> tuple["Grid", slice]:
        """Return a grid that is twice as long, and where this one's cells lie in it."""
        margin = self.cells // 2
        low, high = self.low - margin * self.step, self.high + margin * self.step
        return Grid(low, high, self.cells + 2 * margin), slice(margin, margin + self.cells)

    def cells_of(self, values: Array) -> Array:
        return ((values - self.low) / self.step).astype(np.intp).clip(0, self.cells - 1)

    def counts(self, values: Array, weights: Array) -> Array:
        """Return the sum of the weights in each cell. All values must lie in the range."""
        return np.histogram(values, self.cells, (self.low, self.high), weights=weights)[0]

    def integrals(self, shapes: Array, edges: Array) -> Array:
        """Return the shapes' contents between successive `edges`."""
        cells = self.cells_of(edges)
        above = (self.edges[cells + 1] - edges) / self.step
        below = shapes.cumsum(axis=-1)[..., cells] - above * shapes[..., cells]
        return below[..., 1:] - below[..., :-1]

    def between_centres(self, values: Array) -> tuple[Array, Array]:
        """Return the cell whose centre is below each value, and the way to the next, in cells."""
        places = np.clip((values - self.centres[0]) / self.step, 0, self.cells - 1)
        gaps = np.minimum(places.astype(np.intp), self.cells - 2)
        return gaps, places - gaps

    def condensed(self, values: Array, weights: Array) -> tuple[Array, Array]:
        """Return fewer points that have the same sums of ln(density), for each row of `weights`.

        A density is linear between two centres, so its logarithm is very nearly a cubic there.
        Where events crowd, four points with the events' first four moments stand in for them.
        """
        gaps, shares = self.between_centres(values)
        is_crowded = np.bincount(gaps, minlength=self.cells) > _CROWDED
        if not is_crowded.any():
            return values, weights
        moments, terms = [], weights
        for power in range(len(_NODES)):
            terms = terms * shares if power else terms
            moments.append([np.bincount(gaps, row, self.cells)[is_crowded] for row in terms])
        parts = np.tensordot(moments, np.linalg.inv(np.vander(_NODES, increasing=True)), (0, 0))
        nodes, alone = self.centres[is_crowded, None] + self.step * _NODES, ~is_crowded[gaps]
        return (
            np.append(values[alone], nodes),
            np.hstack([weights[:, alone], parts.reshape(len(weights), -1)]),
        )

    @cached_property
    def _phases(self) -> Array:
        return np.pi * np.arange(self.cells + 1) / self.cells

    @cached_property
    def _damping(self) -> Array:
        return 1 - np.cos(self._phases)

    def gaussian_waves(self, variance: Array, shift: Array) -> Array:
        """Return the Fourier transforms of Gaussians, one for each row of the columns given.

        The kernel is the discrete Gaussian, whose variance is right even below a cell's size.
        The high frequencies are left off where they vanish.
        """
        variance = variance / self.step**2
        kept = slice(np.searchsorted(self._damping, _NEGLIGIBLE / max(variance.min(), 1)))
        exponent = -variance * self._damping[kept] - (1j / self.step) * shift * self._phases[kept]
        return np.exp(exponent)

    def from_waves(self, amplitudes: Array) -> Array:
        return np.maximum(np.fft.irfft(amplitudes, 2 * self.cells)[..., : self.cells], 0.0)

    def convolved(self, shapes: Array, sigma: float, shift: float = 0.0) -> Array:
        """Smear and shift shapes. They are mirrored at both ends, so nothing leaks or wraps."""
        kernel = self.gaussian_waves(np.array(sigma**2), np.array(shift))
        return self.from_waves(waves(shapes)[..., : len(kernel)] * kernel)


def waves(shapes: Array) -> Array:
    """Return the Fourier transforms of shapes, each joined to its mirror image."""
    return np.fft.rfft(np.concatenate([shapes, shapes[..., ::-1]], axis=-1))


def normalised(shapes: Array) -> Array:
    return shapes / np.maximum(shapes.sum(axis=-1, keepdims=True), 1e-300)
