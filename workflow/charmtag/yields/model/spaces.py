"""The range of one variable or of two, and the places in it at which a fit looks at its shapes.

A `Probe` is such a set of places. At points it gives the density relative to a flat one, and in
bins or windows the probability.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.yields.model.components import Events, Windows
from charmtag.yields.model.grid import Grid


class Points:
    """Values of one variable. Densities are linear between the centres of the cells."""

    def __init__(self, grid: Grid, values: Array) -> None:
        self._below, shares = grid.between_centres(values)
        self._above = self._below + 1
        self._weights = grid.cells * (1 - shares), grid.cells * shares

    def of(self, shapes: Array) -> Array:
        below, above = shapes.take(self._below, axis=1), shapes.take(self._above, axis=1)
        return below * self._weights[0] + above * self._weights[1]


class Bins:
    """The bins between `edges` of one variable, or only those with the numbers `kept`."""

    def __init__(self, grid: Grid, edges: Array, kept: Array | slice = slice(None)) -> None:
        self._grid, self._edges, self._kept = grid, edges, kept

    def of(self, shapes: Array) -> Array:
        return self._grid.integrals(shapes, self._edges)[:, self._kept]


class Cells(NamedTuple):
    """The cells (i, j) of a plane, each with a factor. With `starts`, runs of them are summed."""

    i: Array
    j: Array
    factors: Array | float = 1.0
    starts: Array | None = None

    def of(self, probabilities: Array) -> Array:
        scaled = probabilities * self.factors
        if self.starts is None or not len(self.starts):
            return scaled
        return np.add.reduceat(scaled, self.starts, axis=1)


Probe = Points | Bins | Cells


class Observations(NamedTuple):
    """Events or bins, each with the sum of its weights and of their squares."""

    probe: Probe
    weights: Array
    squares: Array
    typical_weight: float
    is_signed: bool


def observations_of(space: "Space", events: Events, bins: Sequence[int] | None) -> Observations:
    """All `events` must lie in the range."""
    is_signed = bool((events.weights < 0).any())
    return Observations(*space.summed(events, bins), events.typical_weight, is_signed)


class Line:
    _CHECKED = 33

    def __init__(self, grid: Grid) -> None:
        self.grids = (grid,)

    def points(self, values: Array) -> Probe:
        return Points(self.grids[0], values[:, 0])

    def everywhere(self) -> Probe:
        return Bins(self.grids[0], self.grids[0].edges)

    def window(self, windows: Windows) -> Probe:
        return Bins(self.grids[0], np.array(windows[0]))

    def lattice(self) -> Array:
        """Return points, with shape (points, 1), at which an expectation must not be negative."""
        (grid,) = self.grids
        return grid.centres[np.linspace(0, grid.cells - 1, self._CHECKED).astype(int), None]

    def summed(self, events: Events, bins: Sequence[int] | None) -> tuple[Probe, Array, Array]:
        (grid,), values = self.grids, events.values[:, 0]
        # Without weights, one row serves as the weights and as their squares.
        both = events.weights[None]
        if (events.weights != 1).any():
            both = np.stack([events.weights, events.weights**2])
        if bins is None:
            values, both = grid.condensed(values, both)
            return Points(grid, values), both[0], both[-1]
        coarse = Grid(grid.low, grid.high, bins[0])
        sums = [coarse.counts(values, row) for row in both]
        weights, squares = sums[0], sums[-1]
        kept = np.flatnonzero(squares)
        return Bins(grid, coarse.edges, kept), weights[kept], squares[kept]


class Plane:
    """The cells are far smaller than the resolution, and densities are constant within them."""

    _CHECKED = 9

    def __init__(self, grids: Sequence[Grid]) -> None:
        self.grids = tuple(grids)
        self.shape = (grids[0].cells, grids[1].cells)

    def cells_of(self, values: Array) -> tuple[Array, Array]:
        return self.grids[0].cells_of(values[:, 0]), self.grids[1].cells_of(values[:, 1])

    def points(self, values: Array) -> Probe:
        return Cells(*self.cells_of(values), self.shape[0] * self.shape[1])

    def everywhere(self) -> Probe:
        i, j = np.indices(self.shape).reshape(2, -1)
        return Cells(i, j)

    def window(self, windows: Windows) -> Probe:
        x, y = (
            np.diff(grid.edges.clip(*(window or (grid.low, grid.high)))) / grid.step
            for grid, window in zip(self.grids, windows, strict=True)
        )
        shares = np.outer(x, y)
        i, j = np.nonzero(shares)
        return Cells(i, j, shares[i, j], np.zeros(1, dtype=int))

    def lattice(self) -> Array:
        axes = [np.linspace(grid.low, grid.high, self._CHECKED) for grid in self.grids]
        return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)

    def summed(self, events: Events, bins: Sequence[int] | None) -> tuple[Probe, Array, Array]:
        """Each number of `bins` must divide its axis's number of cells."""
        rows, columns = bins or self.shape
        height, width = self.shape[0] // rows, self.shape[1] // columns
        i, j = self.cells_of(events.values)
        filled, labels = np.unique(i // height * columns + j // width, return_inverse=True)
        weights, squares = (np.bincount(labels, events.weights**n, len(filled)) for n in (1, 2))
        i, j = np.divmod(filled, columns)
        if bins is None:
            return Cells(i, j, rows * columns), weights, squares
        down, across = np.indices((height, width)).reshape(2, 1, -1)
        i, j = (height * i[:, None] + down).ravel(), (width * j[:, None] + across).ravel()
        return Cells(i, j, 1.0, np.arange(0, len(i), height * width)), weights, squares


Space = Line | Plane


def centres_of(space: Space, cells: Array) -> Array:
    """Return the centres (cells, variables) of cells, numbered as in `everywhere`."""
    indices = np.unravel_index(cells, [grid.cells for grid in space.grids])
    return np.stack([grid.centres[k] for grid, k in zip(space.grids, indices, strict=True)], axis=1)
