"""Bayesian upper limits on a yield, from its profile likelihood and a flat prior above zero.

A relative uncertainty σ of the efficiency smears the likelihood: L'(n) = ∫ L(k n) G(k; 1, σ) dk.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from charmtag.core.arrays import Array

Scan = Mapping[str, ArrayLike]  # `yields` from 0 up, and `delta_nll` at each
_POINTS = 1500
_NEGLIGIBLE = 15.0  # in NLL
LOWEST_FACTOR = 0.05  # the integral would diverge at an efficiency of 0


def likelihood_curve(scan: Scan, systematic: float = 0.0) -> tuple[Array, Array]:
    """Return yields, and the smeared likelihood at each."""
    yields, nll = np.asarray(scan["yields"]), np.asarray(scan["delta_nll"])
    # A narrow likelihood far from 0 gets all points, and factors closer than its width.
    negligible = np.flatnonzero(nll[: nll.argmin()] > nll.min() + _NEGLIGIBLE)
    first = yields[negligible[-1]] if len(negligible) else 0.0
    count = int(np.clip(100 * systematic * yields[-1] / (yields[-1] - first), 20, 500))
    sigmas = np.linspace(-4, 4, 2 * count + 1) if systematic else np.zeros(1)
    sigmas = sigmas[1 + systematic * sigmas > LOWEST_FACTOR]
    factors, shares = 1 + systematic * sigmas, np.exp(-(sigmas**2) / 2)
    low, high = first / factors.max(), yields[-1] / factors.min()
    fine = low + (high - low) * np.linspace(0, 1, _POINTS) ** 2
    smeared = np.exp(nll.min() - np.interp(np.outer(factors, fine), yields, nll, right=np.inf))
    return fine, shares @ smeared / shares.sum()


def upper_limit(scan: Scan, confidence: float, systematic: float = 0.0) -> float:
    """Return the yield below which the likelihood has that share of its integral.

    >>> round(upper_limit({"yields": [0, 20], "delta_nll": [0, 20]}, 0.9), 3)
    2.303
    """
    yields, curve = likelihood_curve(scan, systematic)
    cumulative = np.concatenate([[0], np.cumsum(np.diff(yields) * (curve[1:] + curve[:-1]))])
    return float(np.interp(confidence * cumulative[-1], cumulative, yields))
