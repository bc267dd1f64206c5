"""Histograms of several series of candidates, filled a batch at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array

_ENOUGH_FOR_A_RANGE = 20_000
_TAIL, _MARGIN = 0.005, 0.04


class Binning(NamedTuple):
    """Without a `range`, it holds nearly all of the first entries, and the `lines`."""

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
        return np.linspace(
            max(low, 0) if marks.min() >= 0 else low, marks.max() + margin, self.bins + 1
        )


class Histogram:
    def __init__(self, axes: Sequence[Binning]) -> None:
        self._axes = axes
        self._edges: list[Array] = []
        self._pending: list[tuple[str, Array, Array]] = []
        self._sums: dict[str, Array] = {}

    def fill(self, series: str, values: Sequence[Array], weights: Array) -> None:
        points = np.column_stack(values).astype(float)
        finite = np.isfinite(points).all(axis=1)
        self._pending.append((series, points[finite], weights[finite].astype(float)))
        if self._edges or sum(len(own) for *_, own in self._pending) >= _ENOUGH_FOR_A_RANGE:
            self._count_pending()

    def _count_pending(self) -> None:
        if not self._edges:
            seen = [np.empty((0, len(self._axes))), *(own for _, own, _ in self._pending)]
            columns = np.concatenate(seen).T
            self._edges = [axis.edges(own) for axis, own in zip(self._axes, columns, strict=True)]
        for series, points, weights in self._pending:
            sums = [self._binned(points, own) for own in (weights, weights**2)]
            self._sums[series] = self._sums.get(series, 0) + np.array(sums)
        self._pending = []

    def _binned(self, points: Array, weights: Array) -> Array:
        if len(self._edges) > 1:
            return np.histogramdd(points, self._edges, weights=weights)[0]
        (edges,) = self._edges  # NumPy is quicker with a number of equal bins than with their edges
        return np.histogram(points[:, 0], len(edges) - 1, (edges[0], edges[-1]), weights=weights)[0]

    def content(self) -> dict[str, Any]:
        """Return the `edges` of each axis, and each series' `counts` and, in 1D, `variances`."""
        self._count_pending()
        kept = ("counts", "variances") if len(self._axes) == 1 else ("counts",)
        series = {name: dict(zip(kept, own, strict=False)) for name, own in self._sums.items()}
        return {"edges": self._edges, "series": series}
