"""The extended likelihood of a density that is linear in its parameters.

It has one minimum. An interior-point method finds it while the expectation stays positive, also
where the minimum lies on that boundary, as it does for few events or none.
"""

from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError

_ITERATIONS, _TOLERANCE = 100, 1e-8


class Linear(NamedTuple):
    """Quantities x @ slopes + offsets, for a batch of parameter rows x."""

    slopes: Array
    offsets: Array

    def at(self, x: Array) -> Array:
        return x @ self.slopes + self.offsets

    def holding_first(self, values: Array) -> "Linear":
        return Linear(self.slopes[1:], self.offsets + np.outer(values, self.slopes[0]))

    def products(self) -> Array:
        return (self.slopes[:, None] * self.slopes).reshape(len(self.slopes) ** 2, -1).T


def _reach(values: Array, steps: Array, share: float) -> Array:
    """Return how much of its step each row may take, so that its values stay positive."""
    return 1 / np.maximum(np.max(-steps / values, axis=1, initial=0.0) / share, 1)


def minimum(
    total: Linear, densities: Linear, weights: Array, bounds: Linear, start: Array
) -> tuple[Array, Array]:
    """Return the rows x that minimise total − Σ w ln(density) with bounds ≥ 0, and that NLL."""
    x, size = start.copy(), start.shape[1]
    multipliers = 0.01 / bounds.at(x)
    event_products, bound_products = densities.products(), bounds.products()
    for _ in range(_ITERATIONS):
        density, slack = densities.at(x), bounds.at(x)
        gap = np.mean(multipliers * slack, axis=1, keepdims=True)
        target = np.maximum(0.1 * gap, 1e-3 * _TOLERANCE)
        descent = (weights / density) @ densities.slopes.T + (target / slack) @ bounds.slopes.T
        descent -= total.slopes.T
        hessian = (weights / density**2) @ event_products + (multipliers / slack) @ bound_products
        step = np.linalg.solve(hessian.reshape(-1, size, size), descent[:, :, None])[:, :, 0]
        if max(gap.max(), np.sum(step * descent, axis=1).max()) < _TOLERANCE:
            return x, total.at(x)[:, 0] - np.log(density) @ weights
        change = step @ bounds.slopes
        dual = (target - multipliers * (slack + change)) / slack
        share = np.minimum(
            _reach(slack, change, 0.99), _reach(density, step @ densities.slopes, 0.7)
        )
        x += share[:, None] * step
        multipliers += _reach(multipliers, dual, 0.99)[:, None] * dual
    raise FitError("the likelihood did not converge")
