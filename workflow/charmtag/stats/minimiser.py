"""Minimising a negative log-likelihood, and deciding whether the result can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from charmtag.core.arrays import Array

EDM_LIMIT = 1e-3
_LAST_STEP = 1e-4  # in EDM; a Newton step from there about squares it
SAME_MINIMUM = 0.01  # in NLL
# Below this ratio of curvatures, two parameters count as one.
_DEGENERATE = 1e-9


class Cost(Protocol):
    def value(self, x: Array) -> float: ...

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        """Return the value, the gradient and the Hessian."""


@dataclass(frozen=True)
class Minimum:
    x: Array
    value: float
    hessian: Array
    edm: float

    def problem(self) -> str | None:
        """Say why this is no usable minimum, or return None."""
        if not (np.isfinite(self.value) and np.isfinite(self.x).all()):
            return "the likelihood is not finite"
        if not positive_definite(self.hessian):
            return "the covariance is not positive definite; some parameters cannot be told apart"
        if not self.edm < EDM_LIMIT:
            return f"it did not converge (EDM {self.edm:.2g})"
        return None


def positive_definite(matrix: Array) -> bool:
    diagonal = np.diag(matrix)
    if not (np.isfinite(matrix).all() and (diagonal > 0).all()):
        return False
    scale = np.sqrt(diagonal)
    return bool((np.linalg.eigvalsh(matrix / np.outer(scale, scale)) > _DEGENERATE).all())


def _made_positive(hessian: Array) -> Array:
    """Negative curvatures count by their size, which leads away from saddle points."""
    try:
        np.linalg.cholesky(hessian)  # a fifth of the time of the eigenvalues
    except np.linalg.LinAlgError:
        signed, axes = np.linalg.eigh(hessian)
        return (axes * np.abs(signed)) @ axes.T
    return hessian


def newton(cost: Cost, start: Array, iterations: int = 200) -> Minimum:
    """Descend by Levenberg-damped Newton steps, of which the last needs no new Hessian.

    The parameters should have similar scales.
    """
    x, damping, unit = np.array(start, dtype=float), 0.0, np.eye(len(start))
    for remaining in range(iterations, -1, -1):
        value, gradient, hessian = cost.derivatives(x)
        if not (np.isfinite(value) and np.isfinite(hessian).all()):
            return Minimum(x, np.inf, hessian, np.inf)
        curvature = _made_positive(hessian)
        typical = float(curvature.trace()) / max(len(x), 1)
        curvature = curvature + (1e-12 * typical + 1e-300) * unit
        step = np.linalg.solve(curvature, gradient)
        edm = 0.5 * float(gradient @ step)
        if edm < _LAST_STEP:
            if (lower := cost.value(x - step)) < value:
                x, value = x - step, lower
            break
        if not remaining:
            break
        for _ in range(30):
            trial = x - (np.linalg.solve(curvature + damping * unit, gradient) if damping else step)
            if cost.value(trial) < value:
                x, damping = trial, damping / 4
                break
            damping = max(4 * damping, 0.01 * typical)
        else:  # rounding hides any further descent
            break
    return Minimum(x, value, hessian, edm)


def jacobian(function: Callable[[Array], Array], x: Array, steps: Array) -> Array:
    """Return central differences of `function`, with one column a parameter."""
    columns = [
        (function(x + shift) - function(x - shift)) / (2 * step)
        for shift, step in zip(np.diag(steps), steps, strict=True)
    ]
    return np.stack(columns, axis=-1)


def sandwich(inverse_hessian: Array, gradient_variance: Array) -> Array:
    """Return the covariance of parameters that a fluctuating gradient displaces."""
    return inverse_hessian @ gradient_variance @ inverse_hessian
