"""The extended likelihood of a density that is linear in its parameters.

It has one minimum. An interior-point method finds it while the expectation stays positive, also
where the minimum lies on that boundary, as it does for few events or none.
"""

from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError

_ITERATIONS, _TOLERANCE = 200, 1e-8
_PROFILE_TOLERANCE = 1e-5  # in NLL


class Linear(NamedTuple):
    """Quantities x @ slopes + offsets, for a batch of parameter rows x."""

    slopes: Array
    offsets: Array

    def at(self, x: Array) -> Array:
        return x @ self.slopes + self.offsets

    def holding(self, position: int, values: Array) -> "Linear":
        others = np.delete(self.slopes, position, axis=0)
        return Linear(others, self.offsets + np.outer(values, self.slopes[position]))

    def products(self) -> Array:
        size, count = self.slopes.shape
        return (self.slopes[:, None] * self.slopes).reshape(size**2, count).T


class ConvexLikelihood(NamedTuple):
    """The NLL total − Σ w ln(densities) + Σ pulls²/2, where no bound may be negative.

    `start` lies within the parameters' own limits. Moving along `inward` raises every density,
    and keeps to those limits.
    """

    total: Linear
    densities: Linear
    weights: Array
    pulls: Linear
    bounds: Linear
    start: Array
    inward: Array

    def value(self, x: Array) -> Array:
        penalty = 0.5 * np.sum(self.pulls.at(x) ** 2, axis=1)
        return self.total.at(x)[:, 0] - np.log(self.densities.at(x)) @ self.weights + penalty

    def profile(self, best: Array, position: int, values: Array) -> Array:
        """Return the least NLL at each value of one parameter; it is infinite out of bounds."""
        near = self._replace(start=0.9 * best + 0.1 * self.start)
        held, nll = near._holding(position, values), np.full(len(values), np.inf)
        x, is_allowed = held._inside(len(values))
        if not is_allowed.all():
            held, x = near._holding(position, values[is_allowed]), x[is_allowed]
        nll[is_allowed] = held.value(held._descended(x, _PROFILE_TOLERANCE)[0] if x.size else x)
        return nll

    def _holding(self, position: int, values: Array) -> "ConvexLikelihood":
        # A bound on the held parameter alone may be met exactly, and is then no obstacle.
        bounds = self.bounds.holding(position, values)
        is_met = ~bounds.slopes.any(axis=0) & (bounds.offsets > -_TOLERANCE)
        return ConvexLikelihood(
            self.total.holding(position, values),
            self.densities.holding(position, values),
            self.weights,
            self.pulls.holding(position, values),
            Linear(bounds.slopes, np.where(is_met, 1.0, bounds.offsets)),
            np.delete(self.start, position),
            np.delete(self.inward, position),
        )

    def _inside(self, rows: int) -> tuple[Array, Array]:
        """Return starts at which all densities and bounds are positive, and whether they are."""
        x = np.tile(self.start, (rows, 1))
        values = np.hstack([self.densities.at(x), self.bounds.at(x)])
        rates = self.inward @ np.hstack([self.densities.slopes, self.bounds.slopes])
        needed = np.max(-values[:, rates > 0] / rates[rates > 0], axis=1, initial=-1.0)
        distance = np.where(needed < 0, 0, 2 * needed + 1)[:, None]
        return x + distance * self.inward, (values + distance * rates > 0).all(axis=1)

    def minimum(self) -> tuple[Array, Array]:
        """Return the best parameters, and the Hessian. That is huge across a bound that holds."""
        start, is_allowed = self._inside(1)
        if not is_allowed.all():
            raise FitError("the expectation is negative, whatever the yields")
        (best,), (hessian,) = self._descended(start, _TOLERANCE)
        return best, hessian

    def _descended(self, x: Array, tolerance: float) -> tuple[Array, Array]:
        (total, densities, weights, pulls, bounds), size = self[:5], x.shape[1]
        multipliers = 0.01 / bounds.at(x)
        event_products, bound_products = densities.products(), bounds.products()
        constraints = pulls.slopes @ pulls.slopes.T
        offsets = total.slopes.T + pulls.offsets @ pulls.slopes.T
        for _ in range(_ITERATIONS):
            density, slack = densities.at(x), bounds.at(x)
            gap = (multipliers * slack).sum(axis=1, keepdims=True) / max(slack.shape[1], 1)
            target = np.maximum(0.03 * gap, 1e-3 * tolerance)
            ratios = weights / density
            descent = ratios @ densities.slopes.T + (target / slack) @ bounds.slopes.T
            descent -= offsets + x @ constraints
            hessian = (ratios / density) @ event_products + (multipliers / slack) @ bound_products
            hessian = hessian.reshape(-1, size, size) + constraints
            step = np.linalg.solve(hessian, descent[:, :, None])[:, :, 0]
            if max(gap.max(), (step * descent).sum(axis=1).max()) < tolerance:
                return x, hessian
            change = step @ bounds.slopes
            dual = (target - multipliers * (slack + change)) / slack
            share = np.minimum(
                _reach(slack, change, 0.99), _reach(density, step @ densities.slopes, 0.7)
            )
            x += share[:, None] * step
            multipliers += _reach(multipliers, dual, 0.99)[:, None] * dual
        raise FitError("the likelihood did not converge")


def _reach(values: Array, steps: Array, share: float) -> Array:
    """Return how much of its step each row may take, so that its values stay positive."""
    return 1 / np.maximum((-steps / values).max(axis=1, initial=0.0) / share, 1)
