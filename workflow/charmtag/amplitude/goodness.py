"""Goodness of fit in adaptive cells, and projections of a fit onto masses."""

from typing import Any

import numpy as np

from charmtag.arrays import Array
from charmtag.estimates import chi2_probability


def goodness_of_fit(
    data: Array, weights: Array, mc: Array, expected: Array, per_cell: float, parameters: int
) -> dict[str, float]:
    """Return χ² over cells in the columns of `data` and `mc`.

    Cells are halved at the median of the expectation, one variable after another, while
    each half expects at least `per_cell` events. The data play no part in that choice.
    """
    data_variance = np.sum(weights**2) / weights.sum()  # per expected event
    cells, chi2 = 0, 0.0
    pending = [(np.arange(len(data)), np.arange(len(mc)), 0)]
    while pending:
        data_rows, mc_rows, depth = pending.pop()
        total, axis = expected[mc_rows].sum(), depth % mc.shape[1]
        if total >= 2 * per_cell:
            ordered = mc_rows[np.argsort(mc[mc_rows, axis], kind="stable")]
            edge = mc[ordered[np.searchsorted(np.cumsum(expected[ordered]), total / 2)], axis]
            data_below, mc_below = data[data_rows, axis] < edge, mc[mc_rows, axis] < edge
            if mc_below.any():
                pending.append((data_rows[data_below], mc_rows[mc_below], depth + 1))
                pending.append((data_rows[~data_below], mc_rows[~mc_below], depth + 1))
                continue
        variance = data_variance * total + np.sum(expected[mc_rows] ** 2)
        chi2 += float((weights[data_rows].sum() - total) ** 2 / variance)
        cells += 1
    ndof = cells - 1 - parameters
    result = {"chi2": chi2, "ndof": ndof, "cells": cells}
    return result | {"probability": chi2_probability(chi2, ndof)} if ndof > 0 else result


def projection(
    data: Array, weights: Array, mc: Array, signal: Array, background: Array, edges: Array
) -> dict[str, Any]:
    def filled(values: Array, contents: Array) -> list[float]:
        return np.histogram(values, edges, weights=contents)[0].tolist()

    return {
        "edges": edges.tolist(),
        "counts": filled(data, weights),
        "variances": filled(data, weights**2),
        "total": filled(mc, signal + background),
        "total_variances": filled(mc, (signal + background) ** 2),
        "components": {"background": filled(mc, background)},
    }
