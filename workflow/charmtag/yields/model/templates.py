"""Smooth shapes from MC events, in one variable or two."""

from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Array, effective_size
from charmtag.yields.model.components import Events
from charmtag.yields.model.densities import Curve, Surface, Table, distinct
from charmtag.yields.model.grid import Grid, normalised, waves
from charmtag.yields.model.spaces import Plane

_UNFOLDING_STEPS = 30
# The Gaussians of a mixture that misses its own events by so many σ are halved, up to so often.
_MISFIT_SIGMAS, _HALVINGS = 3, 3
_FEWEST_FOR_A_VARIANCE = 25  # events in a bin
_IN_SIGMAS = 1.349  # the interquartile range of a Gaussian
_FINE_CELLS = 2**16
# In a plane, events are smoothed by the least of these widths, in cells, that meets enough others.
_BANDWIDTHS, _NEIGHBOURS = (0.5, 1, 2, 4, 8, 16), 30


def shares_of(grid: Grid, events: Events) -> Array:
    """Return the events' share in each cell. Negative weights cancel against their neighbours.

    Setting negative cells to 0 would add events wherever a background has been subtracted. So
    the cumulative sum is replaced by the nearest one that never falls.
    """
    counts = grid.counts(events.values[:, 0], events.weights)
    if (counts < 0).any():
        from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

        rising = isotonic_regression(counts.cumsum()[:-1]).x.clip(0, counts.sum())
        counts = np.diff(rising, prepend=0, append=counts.sum())
    return normalised(counts)


def _quartiles(grid: Grid, shares: Array) -> Array:
    return np.interp([0.25, 0.5, 0.75], shares.cumsum(), grid.edges[1:])


def median_and_width(events: Events, low: float, high: float) -> tuple[float, float]:
    """The width is that of a Gaussian with the events' interquartile range."""
    grid = Grid(low, high, _FINE_CELLS)
    first, median, third = _quartiles(grid, shares_of(grid, events))
    return float(median), max(float(third - first) / _IN_SIGMAS, grid.step)


def unfolded(grid: Grid, events: Events) -> tuple[Array, float]:
    """Return a mixture of Gaussians that is fitted to the events, as their centres and one width.

    A plain kernel estimate would be wider than the events; the mixture is not. Changing its
    Gaussians' variance convolves it, and can also narrow it a little. So a fit whose data need
    no smearing has an ordinary minimum there, not one at a limit.
    """
    shares = shares_of(grid, events)
    first, _, third = _quartiles(grid, shares)
    factor = 0.5 * (effective_size(events.weights) / 1000) ** (-1 / 9)
    usual = factor * float(third - first) / _IN_SIGMAS
    # The quartiles know nothing of a sharp edge, or of a narrow peak on a broad base.
    for halvings in range(_HALVINGS + 1):
        bandwidth = max(usual / 2**halvings, 2 * grid.step)
        centres = _mixture(grid, shares, bandwidth)
        if _describes(grid, grid.convolved(centres, bandwidth), events, bandwidth / 2):
            break
    return centres, bandwidth


def _mixture(grid: Grid, shares: Array, bandwidth: float) -> Array:
    kernel = grid.gaussian_waves(np.array(bandwidth**2), np.zeros(1))

    def smeared(shape: Array) -> Array:
        return grid.from_waves(waves(shape)[: len(kernel)] * kernel)

    centres = smeared(shares)
    for _ in range(_UNFOLDING_STEPS):  # expectation maximisation
        centres *= smeared(shares / np.maximum(smeared(centres), 1e-12))
    return centres


def _describes(grid: Grid, shape: Array, events: Events, bin_width: float) -> bool:
    """Test a shape against the events, in those bins that have enough of them."""
    bins = Grid(grid.low, grid.high, int(np.ceil((grid.high - grid.low) / bin_width)))
    places, weights = bins.cells_of(events.values[:, 0]), events.weights
    counts, variances, entries = (
        np.bincount(places, terms, bins.cells) for terms in (weights, weights**2, weights != 0)
    )
    misses = counts - counts.sum() * grid.integrals(normalised(shape), bins.edges)
    is_full = entries >= _FEWEST_FOR_A_VARIANCE
    chi2, ndof = np.sum(misses[is_full] ** 2 / variances[is_full]), is_full.sum()
    return bool(chi2 <= ndof + _MISFIT_SIGMAS * np.sqrt(2 * ndof))


def _gaussian(cells: int, sigma: float) -> Array:
    """Return the matrix that smears along one axis by `sigma` cells, and loses nothing."""
    places = np.arange(cells)
    kernel = np.exp(-0.5 * np.minimum((places / sigma) ** 2, 200))[abs(places[:, None] - places)]
    return kernel / kernel.sum(axis=0)


def smoothed(
    plane: Plane, events: Events, shifts: Sequence[float], smearings: Sequence[float]
) -> Array:
    """Return the probabilities of the plane's cells, with a Gaussian applied along each axis."""
    rows, columns = plane.shape
    i, j = plane.cells_of(events.values + shifts)
    counts, entries = (
        np.bincount(i * columns + j, weights, rows * columns).reshape(plane.shape)
        for weights in (events.weights, events.weights / np.abs(events.weights).mean())
    )
    least = [smearing / grid.step for smearing, grid in zip(smearings, plane.grids, strict=True)]
    shape = np.zeros(plane.shape)
    for bandwidth in _BANDWIDTHS:
        x, y = _gaussian(rows, bandwidth), _gaussian(columns, bandwidth)
        is_dense = 4 * np.pi * bandwidth**2 * (x @ entries @ y.T) >= _NEIGHBOURS
        taken = counts * (is_dense | (bandwidth == _BANDWIDTHS[-1]))
        x, y = (_gaussian(plane.shape[k], max(bandwidth, least[k])) for k in range(2))
        shape, counts = shape + x @ taken @ y.T, counts - taken
    shape = np.maximum(shape, 0)
    return shape / shape.sum()


class JointTemplate(Surface):
    """A table of a plane. `gaussians` has the names of a shift and a width, by their axis."""

    def __init__(self, plane: Plane, table: Array, gaussians: dict[int, list[str]]) -> None:
        self.names = [name for pair in gaussians.values() for name in pair]
        self._grids, self._table, self._axes = plane.grids, table, list(gaussians)

    def in_cells(self, values: Array, i: Array, j: Array) -> Array:
        return np.array([self._convolved(row)[i, j] for row in distinct(values)])

    def _convolved(self, values: Array) -> Array:
        table = self._table
        for axis, (shift, sigma) in zip(self._axes, values.reshape(-1, 2), strict=True):
            table = self._grids[axis].convolved(table.swapaxes(axis, 1), sigma, shift)
            table = table.swapaxes(axis, 1) / table.sum()
        return table

    def projection(self, axis: int) -> Curve:
        """It leaves out a Gaussian that floats."""
        return Table(self._table.sum(axis=1 - axis))
