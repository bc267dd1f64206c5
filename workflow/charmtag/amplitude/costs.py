"""The likelihood in the coordinates that a minimiser should see.

The likelihood ignores the couplings' common size and phase. A search keeps all of them
free, since a fixed reference makes a barrier where its share vanishes; the final fit
fixes the reference, so that the rest have errors.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from charmtag.amplitude.likelihood import Likelihood, to_complex, to_real
from charmtag.arrays import Array
from charmtag.minimiser import jacobian


class SearchCost:
    """All couplings in natural units; the Hessian is made stiff along the two flat directions."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.units = np.tile(likelihood.natural_units(), 2)
        self.stiffness = float(np.abs(likelihood.weights()).sum())

    def couplings(self, x: Array) -> Array:
        return to_complex(self.units * x)

    def value(self, x: Array) -> float:
        return self.likelihood.value(self.units * x)

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.likelihood.derivatives(self.units * x)
        gauge = np.stack([x, to_real(1j * to_complex(x))]) / np.sqrt(x @ x)
        along = gauge.T @ gauge
        across = np.eye(len(x)) - along
        hessian = across @ (np.outer(self.units, self.units) * hessian) @ across
        return value, self.units * gradient, hessian + self.stiffness / (x @ x) * along


class ReferenceCost:
    """Displacements from `origin`, in natural units, of all couplings but the reference."""

    def __init__(self, likelihood: Likelihood, origin: Array, reference: int) -> None:
        self.likelihood = likelihood
        self.origin = to_real(origin)
        units = likelihood.natural_units()
        scales = np.tile(units * np.linalg.norm(origin / units), 2)
        self.basis = np.delete(np.diag(scales), [reference, reference + len(origin)], axis=1)

    def parameters(self, x: Array) -> Array:
        return self.origin + self.basis @ x

    def value(self, x: Array) -> float:
        return self.likelihood.value(self.parameters(x))

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.likelihood.derivatives(self.parameters(x))
        return value, self.basis.T @ gradient, self.basis.T @ hessian @ self.basis

    def gradient_variance(self, x: Array) -> Array:
        return _weighted_variance(
            self.likelihood, self.likelihood.scores(self.parameters(x)) @ self.basis
        )


class FloatingCost:
    """The couplings as in ReferenceCost, followed by lineshape parameters.

    `likelihood_at` gives the likelihood at other lineshape parameters, and the
    derivatives in those are finite differences.
    """

    _STEP = 1e-3

    def __init__(
        self,
        fixed: ReferenceCost,
        likelihood_at: Callable[[tuple[float, ...]], Likelihood],
        start: Array,
        centres: Array,
        widths: Array,
    ) -> None:
        """Gaussians of `widths`, which may be infinite, hold the parameters near `centres`."""
        self.likelihood, self.centres, self.widths = fixed.likelihood, centres, widths
        self.likelihood_at = lru_cache(maxsize=4 * len(start) + 2)(likelihood_at)
        self.rows, self.free = fixed.basis.shape
        self.origin = np.concatenate([fixed.origin, start])
        self.basis = np.zeros((self.rows + len(start), self.free + len(start)))
        self.basis[: self.rows, : self.free] = fixed.basis
        self.basis[self.rows :, self.free :] = np.diag(0.1 * np.maximum(np.abs(start), 0.1))

    def parameters(self, x: Array) -> Array:
        return self.origin + self.basis @ x

    def _split(self, x: Array) -> tuple[Likelihood, Array]:
        parameters = self.parameters(x)
        return self.likelihood_at(tuple(parameters[self.rows :])), parameters[: self.rows]

    def _along_lineshapes(self, function: Callable[[Array], Array], x: Array) -> Array:
        couplings, shapes = x[: self.free], x[self.free :]
        steps = np.full(len(shapes), self._STEP)
        return jacobian(lambda moved: function(np.concatenate([couplings, moved])), shapes, steps)

    def value(self, x: Array) -> float:
        likelihood, z = self._split(x)
        pulls = (self.parameters(x)[self.rows :] - self.centres) / self.widths
        return likelihood.value(z) + 0.5 * float(pulls @ pulls)

    def _gradient(self, x: Array) -> Array:
        likelihood, z = self._split(x)
        couplings = self.basis[: self.rows, : self.free].T @ likelihood.derivatives(z)[1]
        shapes = self._along_lineshapes(lambda moved: np.array(self.value(moved)), x)
        return np.concatenate([couplings, shapes])

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        likelihood, z = self._split(x)
        coupling_hessian = likelihood.derivatives(z)[2]
        basis = self.basis[: self.rows]
        hessian = basis.T @ coupling_hessian @ basis
        hessian[:, self.free :] = self._along_lineshapes(self._gradient, x)
        hessian[self.free :, :] = hessian[:, self.free :].T.copy()
        return self.value(x), self._gradient(x), hessian

    def scores(self, x: Array) -> Array:
        def log_densities(moved: Array) -> Array:
            likelihood, z = self._split(moved)
            return np.concatenate([each.log_densities(z) for each in likelihood.samples])

        likelihood, z = self._split(x)
        couplings = likelihood.scores(z) @ self.basis[: self.rows, : self.free]
        return np.concatenate([couplings, self._along_lineshapes(log_densities, x)], axis=1)

    def gradient_variance(self, x: Array) -> Array:
        """A constraint counts as one more measurement."""
        constraints = self.basis[self.rows :] / self.widths[:, None]
        return _weighted_variance(self.likelihood, self.scores(x)) + constraints.T @ constraints


def _weighted_variance(likelihood: Likelihood, scores: Array) -> Array:
    weighted = scores * likelihood.weights()[:, None]
    return weighted.T @ weighted
