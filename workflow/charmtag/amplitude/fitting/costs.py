"""The likelihood in the coordinates that a minimiser should see.

The likelihood ignores the couplings' common size and phase. A search keeps all of them
free, since a fixed reference makes a barrier where its share vanishes; the final fit
fixes the reference, so that the rest have errors.
"""

from typing import Protocol

import numpy as np

from charmtag.amplitude.fitting.likelihood import Likelihood, to_complex, to_real
from charmtag.core.arrays import Array, gram
from charmtag.stats.minimiser import Cost


class FitCost(Cost, Protocol):
    """Its coordinates x stand for the `parameters`, which move by `basis` @ x."""

    likelihood: Likelihood
    basis: Array

    def parameters(self, x: Array) -> Array: ...

    def gradient_variance(self, x: Array) -> Array: ...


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
        self.basis = reference_basis(origin, likelihood.natural_units(), reference)

    def parameters(self, x: Array) -> Array:
        return self.origin + self.basis @ x

    def value(self, x: Array) -> float:
        return self.likelihood.value(self.parameters(x))

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.likelihood.derivatives(self.parameters(x))
        return value, self.basis.T @ gradient, self.basis.T @ hessian @ self.basis

    def gradient_variance(self, x: Array) -> Array:
        return weighted_variance(
            self.likelihood, self.likelihood.scores(self.parameters(x)) @ self.basis
        )


def reference_basis(origin: Array, units: Array, reference: int) -> Array:
    """Return the steps in (Re c, Im c), of similar effect, that leave the reference alone."""
    scales = np.tile(units * np.linalg.norm(origin / units), 2)
    return np.delete(np.diag(scales), [reference, reference + len(origin)], axis=1)


def weighted_variance(likelihood: Likelihood, scores: Array) -> Array:
    return gram(scores, likelihood.weights() ** 2)
