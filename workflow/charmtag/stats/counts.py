"""The errors and the pulls of counts in bins."""

import numpy as np

from charmtag.core.arrays import Array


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


def error_bars(counts: Array, variances: Array) -> tuple[Array, Array]:
    """Return the lower and the upper ends."""
    weight = mean_weight(counts, variances)
    low, high = poisson_interval(counts / weight)
    return weight * low, weight * high


def pulls(counts: Array, expected: Array) -> Array:
    """Return the signed root of the Poisson deviance, which suits empty bins too."""
    counts, expected = np.maximum(counts, 0), np.maximum(expected, 1e-9)
    deviance = 2 * (expected - counts + counts * np.log(np.maximum(counts, 1e-9) / expected))
    return np.sign(counts - expected) * np.sqrt(np.maximum(deviance, 0))
