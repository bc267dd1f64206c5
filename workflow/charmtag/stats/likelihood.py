"""A likelihood as a sum of channels, which share the parameters that have the same name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from charmtag.core.arrays import Array
from charmtag.stats.minimiser import Minimum, newton, sandwich
from charmtag.stats.parameters import Parameters


class Channel(Protocol):
    """A model with its data: one term of a negative log-likelihood (NLL).

    `values` is a vector in the order of the channel's `parameters`. A channel leaves out their
    constraints, since a parameter that several channels share is constrained only once.
    """

    @property
    def parameters(self) -> Parameters: ...

    @property
    def is_weighted(self) -> bool: ...

    def value(self, values: Array) -> float: ...

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        """Return the NLL, its gradient and its Hessian."""

    def gradient_variance(self, values: Array) -> Array:
        """Return the covariance of the gradient among repeated experiments."""


@runtime_checkable
class HasGradient(Protocol):
    """A channel whose gradient alone costs much less than its `derivatives`."""

    def gradient(self, values: Array) -> Array: ...


class Likelihood:
    """The sum of the channels' NLLs, and of their parameters' constraints.

    `parameters` replace those that the channels declare, to fix some or to start elsewhere.
    """

    def __init__(self, channels: Sequence[Channel], parameters: Parameters | None = None) -> None:
        if parameters is None:
            parameters = Parameters(
                parameter for channel in channels for parameter in channel.parameters.values()
            )
        self.channels, self.parameters = list(channels), parameters
        self._terms = [(channel, parameters.positions(channel.parameters)) for channel in channels]

    def __add__(self, other: "Likelihood") -> "Likelihood":
        return Likelihood(self.channels + other.channels, self.parameters | other.parameters)

    @property
    def is_weighted(self) -> bool:
        return any(channel.is_weighted for channel in self.channels)

    def value(self, values: Array) -> float:
        centres, precisions = self.parameters.constraints
        penalty = 0.5 * float(precisions @ (values - centres) ** 2)
        return penalty + sum(channel.value(values[rows]) for channel, rows in self._terms)

    def gradient(self, values: Array) -> Array:
        centres, precisions = self.parameters.constraints
        gradient = precisions * (values - centres)
        for channel, rows in self._terms:
            if isinstance(channel, HasGradient):
                gradient[rows] += channel.gradient(values[rows])
            else:
                gradient[rows] += channel.derivatives(values[rows])[1]
        return gradient

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        """Return the NLL, its gradient and its Hessian in all parameters, fixed or not."""
        centres, precisions = self.parameters.constraints
        gradient, hessian = precisions * (values - centres), np.diag(precisions)
        total = 0.5 * float(gradient @ (values - centres))
        for channel, rows in self._terms:
            value, slopes, curvatures = channel.derivatives(values[rows])
            total += value
            gradient[rows] += slopes
            hessian[rows[:, None], rows] += curvatures
        return total, gradient, hessian

    def gradient_variance(self, values: Array) -> Array:
        """A constraint counts as one more measurement."""
        variance = np.diag(self.parameters.constraints[1])
        for channel, rows in self._terms:
            variance[rows[:, None], rows] += channel.gradient_variance(values[rows])
        return variance


@dataclass(frozen=True)
class Optimum:
    """Where a likelihood is largest. If there is a `problem`, the matrices hold NaN.

    Vectors and matrices follow the order of `parameters`. The rows of a parameter that is fixed,
    or held by one of its bounds, are zero.
    """

    parameters: Parameters
    values: Array
    covariance: Array
    inverse_hessian: Array
    nll: float
    problem: str | None

    @cached_property
    def named_values(self) -> dict[str, float]:
        return self.parameters.named(self.values)

    @cached_property
    def named_errors(self) -> dict[str, float]:
        return self.parameters.named(np.sqrt(self.covariance.diagonal()))


class FreeCoordinates:
    """A likelihood as a minimiser should see it.

    The coordinates x are the displacements of the free parameters from their stated values, each
    in units of its step. `steps`, a vector for all parameters, replace those that they state.
    """

    def __init__(self, likelihood: Likelihood, steps: Array | None = None) -> None:
        self.likelihood, parameters = likelihood, likelihood.parameters
        self._start, self._free = parameters.start, parameters.positions(parameters.free)
        self._steps = (parameters.steps if steps is None else steps)[self._free]
        self._block = (self._free[:, None], self._free)
        self._areas = np.outer(self._steps, self._steps)
        bounds = (parameters.bounds - self._start)[:, self._free] / self._steps
        self.bounds = bounds if np.isfinite(bounds).any() else None

    def values(self, x: Array) -> Array:
        """Return the vector of all parameters."""
        values = self._start.copy()
        values[self._free] += self._steps * x
        return values if self.bounds is None else values.clip(*self.likelihood.parameters.bounds)

    def coordinates(self, values: Array) -> Array:
        """The inverse of `values`."""
        return (values - self._start)[self._free] / self._steps

    def value(self, x: Array) -> float:
        return self.likelihood.value(self.values(x))

    def gradient(self, x: Array) -> Array:
        return self._steps * self.likelihood.gradient(self.values(x))[self._free]

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.likelihood.derivatives(self.values(x))
        return value, self._steps * gradient[self._free], self._areas * hessian[self._block]

    def descend(self, x: Array | None = None) -> Minimum:
        """Run Newton's method from `x`, or from the stated values."""
        return newton(self, np.zeros(len(self._free)) if x is None else x, bounds=self.bounds)

    def optimum(self, minimum: Minimum, problem: str | None) -> Optimum:
        """Return a minimum in terms of the parameters, with its covariance."""
        values = self.values(minimum.x)
        inverse = covariance = np.full((len(values), len(values)), np.nan)
        if problem is None:
            inverse = np.zeros_like(inverse)
            inverse[self._block] = self._areas * minimum.inverse_hessian()
            covariance = inverse
            if self.likelihood.is_weighted:  # Langenbruch, Eur. Phys. J. C 82, 393 (2022)
                covariance = sandwich(inverse, self.likelihood.gradient_variance(values))
        parameters = self.likelihood.parameters
        return Optimum(parameters, values, covariance, inverse, minimum.value, problem)
