"""The LASSO penalty on amplitudes: Guegan et al., J. Instrum. 10, P09002 (2015)."""

import numpy as np

from charmtag.amplitude.model.coefficients import Coefficients, real_form, to_real
from charmtag.core.arrays import Array

_ROUNDING = (
    1e-6  # in a fraction; it rounds off the root's tip, at which Newton's method would stall
)


class Penalty:
    """A term of a likelihood: `strength` times the sum of the roots of the amplitudes' fractions.

    `members` has shape (amplitudes, terms), and marks the terms of each amplitude.
    """

    is_weighted = False

    def __init__(
        self, coefficients: Coefficients, overlaps: Array, members: Array, strength: float
    ) -> None:
        self._coefficients, self.parameters = coefficients, coefficients.parameters
        self._form, self._members, self._strength = (
            real_form(overlaps),
            np.tile(members, 2),
            strength,
        )
        self._own = self._form * (self._members.T @ self._members)  # without interference

    def value(self, values: Array) -> float:
        z = to_real(self._coefficients(values))
        fractions = self._members @ (z * (self._own @ z)) / (z @ self._form @ z)
        return self._strength * float(np.sqrt(fractions + _ROUNDING).sum())

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        z = to_real(self._coefficients(values))
        total, own = z @ self._form @ z, self._members * (self._own @ z)
        fractions, of_total = own @ z / total, 2 * self._form @ z / total
        slopes = 2 * own / total - np.outer(fractions, of_total)
        roots = np.sqrt(fractions + _ROUNDING)
        weights = self._strength / (2 * roots)
        gradient = weights @ slopes
        cross = np.outer(gradient, of_total)
        bent = self._own * (weights @ self._members)[:, None] - (weights @ fractions) * self._form
        hessian = (
            2 * bent / total - cross - cross.T - (slopes.T * (weights / (2 * roots**2))) @ slopes
        )
        return self._strength * float(roots.sum()), *self._coefficients.chained(
            values, gradient, hessian
        )

    def gradient_variance(self, values: Array) -> Array:
        return np.zeros((len(values), len(values)))
