"""How well a fit describes its spectrum: the curves of a plot, and a χ²."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.binning import round_bins
from charmtag.results.chi2 import chi2_probability
from charmtag.yields.model.assembly import SpectrumModel, summed
from charmtag.yields.model.components import Events

_FEWEST_EXPECTED = 5  # events in a bin of the χ²
_BINS = {1: [50], 2: [10, 10]}


class Curves(NamedTuple):
    """A spectrum along one axis. All arrays but `edges` hold events in each bin."""

    edges: Array
    counts: Array
    variances: Array
    components: dict[str, Array]

    @property
    def total(self) -> Array:
        return summed(self.components)


class Chi2(NamedTuple):
    value: float
    ndof: int

    @property
    def probability(self) -> float:
        """It is NaN without degrees of freedom."""
        return chi2_probability(self.value, self.ndof) if self.ndof > 0 else np.nan


def smooth_curves(model: SpectrumModel, values: Array, axis: int) -> tuple[Array, dict[str, Array]]:
    """Return points over the whole range, and each component's events per unit of the variable."""
    grid = model.space.grids[axis]
    x = np.array([grid.low, *grid.centres, grid.high])
    cells = model.projected(values, axis, grid.edges).items()
    return x, {name: np.pad(part, 1, mode="edge") / grid.step for name, part in cells}


def curves_of(
    model: SpectrumModel, values: Array, data: Events, axis: int, bins: int | None
) -> Curves:
    bins = bins or (model.bins[axis] if model.bins else round_bins(*model.ranges[axis], *_BINS[1]))
    (counts, edges), (variances, _) = (
        np.histogram(data.values[:, axis], bins, model.ranges[axis], weights=data.weights**power)
        for power in (1, 2)
    )
    return Curves(edges, counts, variances, model.projected(values, axis, edges))


def pearson_terms(
    model: SpectrumModel, values: Array, data: Events, bins: Sequence[int] | None
) -> Array:
    """Return the terms of Pearson's χ². Neighbouring bins are joined until they expect 5 events.

    With weights, the variance of a bin is the sum of its squared weights. It takes 25 events to
    measure that.
    """
    grids = model.space.grids
    bins = bins or model.bins or _BINS[len(grids)]
    edges = [np.linspace(grid.low, grid.high, n + 1) for grid, n in zip(grids, bins, strict=True)]
    expected = summed(model.tables(values))
    for axis, grid in enumerate(grids):
        expected = np.moveaxis(
            grid.integrals(np.moveaxis(expected, axis, -1), edges[axis]), -1, axis
        )
    counts, squares, entries = (
        np.histogramdd(data.values, edges, weights=weights)[0]
        for weights in (data.weights, data.weights**2, data.weights != 0)
    )
    is_weighted = bool((data.weights != data.weights**2).any())
    sizes = entries / _FEWEST_EXPECTED if is_weighted else expected
    starts, gathered = [0], 0.0
    for position, size in enumerate(np.ravel(sizes).tolist(), 1):
        gathered += size
        if gathered >= _FEWEST_EXPECTED:
            starts, gathered = [*starts, position], 0.0
    # The last start is dropped, so that what remains after it joins the bin before.
    misses, variances = (
        np.add.reduceat(np.ravel(cells), starts[:-1] or [0])
        for cells in (counts - expected, squares if is_weighted else expected)
    )
    return misses**2 / np.maximum(variances, 1e-9 * data.typical_weight**2)
