"""How well counts in bins agree with what is expected of them."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.records import Projection
from charmtag.stats.counts import mean_weight, pulls

MEAN_LIMITS, WIDTH_LIMITS = (-0.25, 0.25), (0.85, 1.15)  # of the pulls in a toy study
_LEAST_IN_A_BIN = 5


def pulls_of_two(counts: Array, weight: float, others: Array, other_weight: float) -> Array:
    """Compare two weighted histograms, whose bins both fluctuate about a common mean."""
    first, second = np.maximum(counts, 0) / weight, np.maximum(others, 0) / other_weight
    share = other_weight / (weight + other_weight)
    both = first + second
    size = np.hypot(pulls(first, share * both), pulls(second, (1 - share) * both))
    return np.sign(counts - others) * size


def fit_chi2(plot: Projection) -> tuple[float, int] | None:
    """Return Pearson's χ² and the number of bins, which are joined until each expects five events.

    A blind plot has none, and nor has one with too few events.
    """
    if plot.hidden:
        return None
    counts, total = plot.counts, plot.total
    weight, starts, held = mean_weight(counts, plot.variances), [0], 0.0
    for position, expected in enumerate(total / weight, 1):
        held += expected
        if held >= _LEAST_IN_A_BIN:
            starts, held = [*starts, position], 0.0
    if len(starts) < 3:
        return None
    seen, expected = (np.add.reduceat(bins / weight, starts[:-1]) for bins in (counts, total))
    return float(np.sum((seen - expected) ** 2 / expected)), len(seen)
