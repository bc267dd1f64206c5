"""Normalised shapes as functions of their parameters, for several sets of those at once.

`values` always has the shape (sets, parameters), in the order of a density's `names`. A result
has a row for each set, or a single one if they are all alike.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from charmtag.core.arrays import Array
from charmtag.yields.model.grid import Grid, normalised, waves
from charmtag.yields.model.spaces import Cells, Probe
from charmtag.yields.shapes.base import Shape


class Density(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def at(self, values: Array, probe: Probe) -> Array:
        """Return an array (sets, places)."""


def distinct(values: Array) -> Array:
    """Return only the first row if all are equal."""
    return values[:1] if len(values) > 1 and (values == values[0]).all() else values


class Curve:
    """A shape in one variable. It remembers its last table, which several probes then read."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._last: tuple[bytes | None, Array] = None, np.empty(0)

    def tabulated(self, values: Array) -> Array:
        raise NotImplementedError

    def cells(self, values: Array) -> Array:
        values = distinct(values)
        if (key := values.tobytes()) != self._last[0]:
            self._last = key, self.tabulated(values)
        return self._last[1]

    def at(self, values: Array, probe: Probe) -> Array:
        return probe.of(self.cells(values))


class Table(Curve):
    """A shape without parameters."""

    def __init__(self, cells: Array) -> None:
        super().__init__([])
        self._cells = cells[None]

    def tabulated(self, values: Array) -> Array:
        return self._cells


class Formula(Curve):
    """`names` maps the shape's own names of its parameters to those in the fit.

    If the fit's range is only the cells `inner`, a function that is not finite beyond is 0 there.
    """

    def __init__(
        self, shape: Shape, grid: Grid, names: dict[str, str], inner: slice | None = None
    ) -> None:
        super().__init__(list(names.values()))
        self._shape, self._grid, self._keys, self._inner = shape, grid, list(names), inner

    def tabulated(self, values: Array) -> Array:
        varies = (values != values[0]).any(axis=0)
        columns = {
            key: values[: None if varies[k] else 1, k, None] for k, key in enumerate(self._keys)
        }
        heights = self._shape.density(self._grid, columns)
        if self._inner is not None:
            is_undefined = ~np.isfinite(heights)
            is_undefined[:, self._inner] = False
            heights = np.where(is_undefined, 0.0, heights)
        return normalised(heights)


class Convolved(Curve):
    """A curve on `grid`, convolved with one or two Gaussians, and then cut to the cells `kept`.

    `names` are the first Gaussian's shift and width, then the second's, and its fraction. Each
    has the variance width² + its entry of `variances`.
    """

    def __init__(
        self,
        curve: Curve,
        grid: Grid,
        kept: slice,
        names: Sequence[str],
        variances: Sequence[float],
    ) -> None:
        super().__init__([*curve.names, *names])
        self._curve, self._grid, self._kept, self._variances = curve, grid, kept, variances
        self._waves: tuple[Array | None, Array] = None, np.empty(0)

    def tabulated(self, values: Array) -> Array:
        count = len(self._curve.names)
        cells, gaussians = self._curve.cells(values[:, :count]), values[:, count:]
        if cells is not self._waves[0]:
            self._waves = cells, waves(cells)
        kernel = self._kernel(gaussians[:, :2], self._variances[0])
        if len(self._variances) == 2 and gaussians[:, 4].any():
            second, share = self._kernel(gaussians[:, 2:4], self._variances[1]), gaussians[:, 4:]
            mixed = np.zeros((len(share), max(kernel.shape[1], second.shape[1])), dtype=complex)
            mixed[:, : kernel.shape[1]] += (1 - share) * kernel
            mixed[:, : second.shape[1]] += share * second
            kernel = mixed
        smeared = self._grid.from_waves(self._waves[1][:, : kernel.shape[1]] * kernel)
        return normalised(smeared[:, self._kept])

    def _kernel(self, gaussian: Array, variance: float) -> Array:
        return self._grid.gaussian_waves(gaussian[:, 1:] ** 2 + variance, gaussian[:, :1])


class Surface:
    """A shape in two variables."""

    names: Sequence[str]

    def in_cells(self, values: Array, i: Array, j: Array) -> Array:
        """Return the probabilities of the cells (i, j)."""
        raise NotImplementedError

    def projection(self, axis: int) -> Curve | None:
        return None

    def at(self, values: Array, probe: Probe) -> Array:
        assert isinstance(probe, Cells)
        return probe.of(self.in_cells(values, probe.i, probe.j))


class Product(Surface):
    """Two independent variables. Each curve may have several cells for each of the plane's."""

    def __init__(self, curves: Sequence[Curve], shape: tuple[int, int]) -> None:
        self.names = [name for curve in curves for name in curve.names]
        self._curves, self._shape = curves, shape

    def in_cells(self, values: Array, i: Array, j: Array) -> Array:
        count = len(self._curves[0].names)
        x, y = self._along(0, values[:, :count]), self._along(1, values[:, count:])
        return x.take(i, axis=1) * y.take(j, axis=1)

    def _along(self, axis: int, values: Array) -> Array:
        cells = self._curves[axis].cells(values)
        if cells.shape[1] == self._shape[axis]:
            return cells
        return cells.reshape(len(cells), self._shape[axis], -1).sum(axis=2)

    def projection(self, axis: int) -> Curve:
        return self._curves[axis]
