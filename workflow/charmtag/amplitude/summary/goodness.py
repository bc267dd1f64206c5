"""Goodness of fit, as a χ² over adaptive cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.chi2 import Chi2Test, chi2_probability, chi2_test


class Cell(NamedTuple):
    """`bounds` has the shape (variables, 2). The `excess` is of the data over the fit."""

    bounds: Array
    excess: float
    variance: float


def adaptive_cells(
    data: Array, weights: Array, mc: Array, expected: Array, per_cell: float
) -> Iterator[Cell]:
    """Compare weighted data with a fit, in cells that expect about the same number of events.

    `data` and `mc` have shape (events, variables). `expected` is the number of data events for
    which each MC event stands. Cells are halved at the median of the expectation, in one variable
    after another, for as long as each half expects at least `per_cell` events. The data play no
    part in that choice.
    """
    data_variance = np.sum(weights**2) / weights.sum()  # for each expected event
    everything = np.tile([-np.inf, np.inf], (mc.shape[1], 1))
    pending = [(np.arange(len(data)), np.arange(len(mc)), 0, everything)]
    while pending:
        data_rows, mc_rows, depth, bounds = pending.pop()
        total, axis = expected[mc_rows].sum(), depth % mc.shape[1]
        if total >= 2 * per_cell:
            ordered = mc_rows[np.argsort(mc[mc_rows, axis], kind="stable")]
            edge = mc[ordered[np.searchsorted(np.cumsum(expected[ordered]), total / 2)], axis]
            data_below, mc_below = data[data_rows, axis] < edge, mc[mc_rows, axis] < edge
            if mc_below.any():
                below, above = bounds.copy(), bounds.copy()
                below[axis, 1] = above[axis, 0] = edge
                pending.append((data_rows[data_below], mc_rows[mc_below], depth + 1, below))
                pending.append((data_rows[~data_below], mc_rows[~mc_below], depth + 1, above))
                continue
        variance = data_variance * total + np.sum(expected[mc_rows] ** 2)
        yield Cell(bounds, weights[data_rows].sum() - total, variance)


def goodness_of_fit(
    data: Array, weights: Array, mc: Array, expected: Array, per_cell: float, parameters: int
) -> Chi2Test:
    """Test a fit with a number of free `parameters`, in its `adaptive_cells`."""
    cells, chi2 = 0, 0.0
    for cell in adaptive_cells(data, weights, mc, expected, per_cell):
        chi2 += float(cell.excess**2 / cell.variance)
        cells += 1
    ndof = cells - 1 - parameters
    test = chi2_test(chi2, ndof).replace(cells=cells)
    if ndof <= 0:
        return test
    # An unbinned fit spends only part of its parameters on these cells, so p lies between two
    # values: Chernoff and Lehmann, Ann. Math. Stat. 25, 579 (1954).
    return test.replace(probability_at_most=chi2_probability(chi2, cells - 1))
