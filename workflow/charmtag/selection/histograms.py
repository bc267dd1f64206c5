"""Histograms of several series of candidates, filled a batch at a time."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.binning import round_edges

_ENOUGH_FOR_A_RANGE = 20_000
_TAIL, _MARGIN = 0.005, 0.04


class Binning(NamedTuple):
    """One axis of a histogram, with the values `lines` to be marked on it.

    Without a `range`, the axis covers the central 99% of the first entries, and all `lines`,
    with about so many `bins` of a round width.
    """

    variable: str
    range: tuple[float, float] | None = None
    bins: int = 40
    lines: Sequence[float] = ()

    def edges(self, values: Array) -> Array:
        if self.range is not None:
            return np.linspace(*self.range, self.bins + 1)
        bulk: Array = np.quantile(values, [_TAIL, 1 - _TAIL]) if len(values) else values
        marks = np.array([*bulk, *filter(np.isfinite, self.lines)] or [0.0])
        margin = _MARGIN * np.ptp(marks) or 0.5
        low = marks.min() - margin
        return round_edges(
            max(low, 0) if marks.min() >= 0 else low, marks.max() + margin, self.bins
        )


class HistogramContent(TypedDict):
    """The `edges` of each axis, and each series' "counts" and, in one dimension, "variances"."""

    edges: list[Array]
    series: dict[str, dict[str, Array]]


class Histogram:
    """A weighted histogram of one or more dimensions, with separate sums for each series."""

    def __init__(self, axes: Sequence[Binning]) -> None:
        self._axes = axes
        self._edges: list[Array] = []
        self._pending: list[tuple[str, Array, Array]] = []
        self._sums: dict[str, Array] = {}

    def fill(self, series: str, values: Sequence[Array], weights: Array) -> None:
        """Add entries to `series`. `values` has one array for each axis, as long as `weights`."""
        points = np.column_stack(values).astype(float)
        finite = np.isfinite(points).all(axis=1)
        self._pending.append((series, points[finite], weights[finite].astype(float)))
        if (
            self._edges
            or sum(len(pending_weights) for *_, pending_weights in self._pending)
            >= _ENOUGH_FOR_A_RANGE
        ):
            self._count_pending()

    def _count_pending(self) -> None:
        if not self._edges:
            seen = [
                np.empty((0, len(self._axes))),
                *(pending_points for _, pending_points, _ in self._pending),
            ]
            columns = np.concatenate(seen).T
            self._edges = [
                axis.edges(column) for axis, column in zip(self._axes, columns, strict=True)
            ]
        for series, points, weights in self._pending:
            sums = [self._binned(points, power) for power in (weights, weights**2)]
            self._sums[series] = self._sums.get(series, 0) + np.array(sums)
        self._pending = []

    def _binned(self, points: Array, weights: Array) -> Array:
        if len(self._edges) > 1:
            return np.histogramdd(points, self._edges, weights=weights)[0]
        (edges,) = self._edges  # NumPy is quicker with a number of equal bins than with their edges
        return np.histogram(points[:, 0], len(edges) - 1, (edges[0], edges[-1]), weights=weights)[0]

    def content(self) -> HistogramContent:
        self._count_pending()
        kept = ("counts", "variances") if len(self._axes) == 1 else ("counts",)
        series = {name: dict(zip(kept, sums, strict=False)) for name, sums in self._sums.items()}
        return {"edges": self._edges, "series": series}
