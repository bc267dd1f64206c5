"""Minimising a negative log-likelihood, and deciding whether the result can be trusted."""

from collections.abc import Callable, Sequence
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
    """`edm` is the estimated distance to the true minimum, in NLL.

    `held` marks the coordinates that press against one of their bounds, if there are bounds.
    """

    x: Array
    value: float
    hessian: Array
    edm: float
    held: Array | None = None

    def inverse_hessian(self) -> Array:
        """The rows of held coordinates are zero, as if those were fixed."""
        inverse = np.linalg.inv(_decoupled(self.hessian, self.held))
        return inverse if self.held is None else inverse * np.outer(~self.held, ~self.held)

    def problem(self, names: Sequence[str] = ()) -> str | None:
        """Say why this is no usable minimum, or return None. `names` are the coordinates'."""
        if not (np.isfinite(self.value) and np.isfinite(self.x).all()):
            return "the likelihood is not finite"
        if not positive_definite(_decoupled(self.hessian, self.held)):
            problem = (
                "the covariance is not positive definite; some parameters cannot be told apart"
            )
            flattest = _flattest(_decoupled(self.hessian, self.held), names) if names else []
            return f"{problem}, above all {', '.join(flattest)}" if flattest else problem
        if not self.edm < EDM_LIMIT:
            return f"it did not converge (EDM {self.edm:.2g})"
        return None


def positive_definite(matrix: Array) -> bool:
    diagonal = np.diag(matrix)
    if not (np.isfinite(matrix).all() and (diagonal > 0).all()):
        return False
    scale = np.sqrt(diagonal)
    return bool((np.linalg.eigvalsh(matrix / np.outer(scale, scale)) > _DEGENERATE).all())


def _flattest(hessian: Array, names: Sequence[str]) -> list[str]:
    """Return up to four coordinates that lead the direction of the least curvature."""
    if not np.isfinite(hessian).all():
        return []
    scale = np.sqrt(np.abs(hessian.diagonal()) + 1e-9 * np.abs(hessian).max() + 1e-300)
    shares = np.linalg.eigh(hessian / np.outer(scale, scale))[1][:, 0] ** 2
    return [names[k] for k in np.argsort(-shares)[:4] if shares[k] > 0.1 * shares.max()]


def _decoupled(hessian: Array, held: Array | None) -> Array:
    """Give the held coordinates a unit curvature, and no correlation with the others."""
    if held is None:
        return hessian
    return np.where(held | held[:, None], np.eye(len(held)), hessian)


def _made_positive(hessian: Array) -> Array:
    """Negative curvatures count by their size, which leads away from saddle points."""
    try:
        np.linalg.cholesky(hessian)  # a fifth of the time of the eigenvalues
    except np.linalg.LinAlgError:
        signed, axes = np.linalg.eigh(hessian)
        return (axes * np.abs(signed)) @ axes.T
    return hessian


def newton(cost: Cost, start: Array, iterations: int = 200, bounds: Array | None = None) -> Minimum:
    """Descend by Levenberg-damped Newton steps, of which the last needs no new Hessian.

    The coordinates should have similar scales. `bounds`, with shape (2, coordinates), are the
    lower and upper ones. A step ends at a bound, and the coordinate stays there for as long as
    the gradient points outward.
    """

    def moved(x: Array, step: Array) -> Array:
        return x - step if bounds is None else (x - step).clip(*bounds)

    held = None
    x, damping, unit = np.array(start, dtype=float), 0.0, np.eye(len(start))
    for remaining in range(iterations, -1, -1):
        value, gradient, hessian = cost.derivatives(x)
        if not (np.isfinite(value) and np.isfinite(hessian).all()):
            return Minimum(x, np.inf, hessian, np.inf)
        if bounds is not None:
            held = np.where(gradient > 0, x <= bounds[0], x >= bounds[1]) & (gradient != 0)
            gradient = np.where(held, 0.0, gradient)
        curvature = _made_positive(_decoupled(hessian, held))
        typical = float(curvature.trace()) / max(len(x), 1)
        curvature = curvature + (1e-12 * typical + 1e-300) * unit
        step: Array = np.linalg.solve(curvature, gradient)
        edm = 0.5 * float(gradient @ step)
        if edm < _LAST_STEP:
            if (lower := cost.value(moved(x, step))) < value:
                x, value = moved(x, step), lower
            break
        if not remaining:
            break
        for _ in range(30):
            if damping:
                step = np.linalg.solve(curvature + damping * unit, gradient)
            trial = moved(x, step)
            if cost.value(trial) < value:
                x, damping = trial, damping / 4
                break
            damping = max(4 * damping, 0.01 * typical)
        else:  # rounding hides any further descent
            break
    return Minimum(x, value, hessian, edm, held)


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
