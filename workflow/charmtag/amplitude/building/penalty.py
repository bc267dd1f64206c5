"""The LASSO penalty on amplitudes: Guegan et al., J. Instrum. 10, P09002 (2015)."""

import numpy as np

from charmtag.amplitude.model.coefficients import Coefficients, real_form, to_real
from charmtag.core.arrays import Array

# Added to each fraction. It rounds off the root's tip, at which Newton's method would stall.
_ROUNDING = 1e-6


class Penalty:
    """A term of a likelihood: `strength` times the sum of the roots of the amplitudes' fractions.

    `members` has shape (amplitudes, terms), and marks the terms of each amplitude.
    """

    is_weighted = False

    def __init__(
        self, coefficients: Coefficients, overlaps: Array, members: Array, strength: float
    ) -> None:
        self._coefficients, self.parameters = coefficients, coefficients.parameters
        self._form = real_form(overlaps)
        self._members = np.tile(members, 2)
        self._strength = strength
        self._incoherent = self._form * (self._members.T @ self._members)  # without interference

    def value(self, values: Array) -> float:
        z = to_real(self._coefficients(values))
        fractions = self._members @ (z * (self._incoherent @ z)) / (z @ self._form @ z)
        return self._strength * float(np.sqrt(fractions + _ROUNDING).sum())

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        z = to_real(self._coefficients(values))
        total, by_amplitude = z @ self._form @ z, self._members * (self._incoherent @ z)
        fractions, of_total = by_amplitude @ z / total, 2 * self._form @ z / total
        slopes = 2 * by_amplitude / total - np.outer(fractions, of_total)
        roots = np.sqrt(fractions + _ROUNDING)
        weights = self._strength / (2 * roots)
        gradient = weights @ slopes
        cross = np.outer(gradient, of_total)
        bent = (
            self._incoherent * (weights @ self._members)[:, None]
            - (weights @ fractions) * self._form
        )
        hessian = (
            2 * bent / total - cross - cross.T - (slopes.T * (weights / (2 * roots**2))) @ slopes
        )
        return self._strength * float(roots.sum()), *self._coefficients.chained(
            values, gradient, hessian
        )

    def gradient_variance(self, values: Array) -> Array:
        return np.zeros((len(values), len(values)))
