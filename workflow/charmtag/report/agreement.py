"""How well counts in bins agree with what is expected of them."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.records import Projection

MEAN_LIMITS, WIDTH_LIMITS = (-0.25, 0.25), (0.85, 1.15)  # of the pulls in a toy study
_LEAST_IN_A_BIN = 5


def mean_weight(counts: Array, variances: Array) -> float:
    """Weighted counts are taken as Poisson counts of this weight."""
    return float(np.sum(variances) / np.sum(counts)) if np.sum(counts) > 0 else 1.0


def poisson_interval(counts: Array) -> tuple[Array, Array]:
    """Return Garwood's 68% interval, to 1% of its length.

    The cube-root approximation, Gehrels, Astrophys. J. 303, 336 (1986), saves importing SciPy.
    """
    low, high = np.maximum(counts, 1e-9), np.maximum(counts, 0) + 1
    return (
        low * np.maximum(1 - 1 / (9 * low) - 1 / (3 * np.sqrt(low)), 0) ** 3,
        high * (1 - 1 / (9 * high) + 1 / (3 * np.sqrt(high))) ** 3,
    )


def pulls(counts: Array, expected: Array) -> Array:
    """Return the signed root of the Poisson deviance, which suits empty bins too."""
    counts, expected = np.maximum(counts, 0), np.maximum(expected, 1e-9)
    deviance = 2 * (expected - counts + counts * np.log(np.maximum(counts, 1e-9) / expected))
    return np.sign(counts - expected) * np.sqrt(np.maximum(deviance, 0))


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
