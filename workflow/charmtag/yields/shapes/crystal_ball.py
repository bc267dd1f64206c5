"""A double-sided Crystal Ball function plus a bifurcated Gaussian, fitted to signal MC."""

import numpy as np
from iminuit import Minuit

from charmtag.core.arrays import Array, effective_size
from charmtag.core.errors import FitError
from charmtag.yields.shapes.templates import Grid

_LARGEST_MISFIT = 0.02  # between the cumulative shapes, beyond the MC's own scatter


def crystal_ball(t: Array, low: tuple[float, float], high: tuple[float, float]) -> Array:
    """Return exp(−t²/2), joined smoothly to a power law on each side, given as (α, n)."""
    alpha, power = (np.where(t < 0, *pair) for pair in zip(low, high, strict=True))
    beyond = np.maximum(np.abs(t) - alpha, 0)
    return np.exp(-0.5 * np.minimum(np.abs(t), alpha) ** 2) * (1 + alpha * beyond / power) ** -power


def _shape(x: Array, parameters: Array) -> Array:
    mean, sigma, alpha_low, n_low, alpha_high, n_high, sigma_low, sigma_high, share = parameters
    tailed = crystal_ball((x - mean) / sigma, (alpha_low, n_low), (alpha_high, n_high))
    split = np.exp(-0.5 * ((x - mean) / np.where(x < mean, sigma_low, sigma_high)) ** 2)
    return (1 - share) * tailed / tailed.sum() + share * split / split.sum()


def fitted_peak(grid: Grid, values: Array, weights: Array) -> Array:
    """Return the shape. Its parameters are not all told apart, and need not be."""
    counts = np.histogram(values, grid.edges, weights=weights)[0]
    cumulative = np.cumsum(counts) / counts.sum()
    low, median, high = np.interp([0.25, 0.5, 0.75], cumulative, grid.centres)
    x = (grid.centres - median) / ((high - low) / 1.349)
    minuit = Minuit(
        lambda parameters: -counts @ np.log(_shape(x, parameters) + 1e-300),
        [0.0, 0.8, 1.0, 3.0, 1.5, 5.0, 1.5, 1.0, 0.2],
    )
    widths, tail = (0.1, 10), [(0.1, 5), (0.3, 50)]
    minuit.limits = [(-3, 3), widths, *tail, *tail, widths, widths, (0, 1)]
    minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, 0.05, 0
    shape = _shape(x, np.array(minuit.migrad(iterate=2).values))
    misfit = np.abs(np.cumsum(shape) - cumulative).max()
    if not misfit < _LARGEST_MISFIT + 2 / np.sqrt(effective_size(weights)):
        raise FitError("the Crystal Ball shape does not describe the MC; use shape: template")
    return shape
