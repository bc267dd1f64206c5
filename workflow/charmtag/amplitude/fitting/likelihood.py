"""The unbinned likelihood over a fixed basis, with its analytic gradient and Hessian.

Each event contributes ln(w I/N + (1 − w) b). Here w is the purity, I the intensity, N its mean over
accepted phase space, and b the background's density, whose mean there is 1. This is Eq. 8 of
Phys. Rev. D 104, 032011 (2021). Derivatives are taken in z = (Re c, Im c), and the chain rule then
leads to the parameters of the coefficients c.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.amplitude.fitting import event_sums
from charmtag.amplitude.model.amplitude_model import intensity_slopes
from charmtag.amplitude.model.coefficients import (
    Coefficients,
    Couplings,
    real_form,
    to_complex,
    to_real,
)
from charmtag.compute.lanes import LANES, SPARE_ROWS, zeroed_lanes
from charmtag.compute.program import BLOCK
from charmtag.core.arrays import Array, chunks, gram
from charmtag.core.threads import mapped
from charmtag.stats.parameters import Parameters
from charmtag.stats.weights import no_modes, variance_of_modes

_TILES_AT_ONCE = 64  # a thread's share of work


@dataclass(frozen=True)
class EvaluatedChannel:
    """A term of a likelihood whose basis has been evaluated, so that only the coefficients move.

    `basis_values` have shape (events, states, terms), and `overlaps` are the basis's over accepted
    phase space. `weights` and the `background` density have one entry for each event.
    """

    coefficients: Coefficients
    basis_values: Array
    overlaps: Array
    weights: Array
    purity: float = 1.0
    background: Array | float = 1.0
    weight_modes: Array | None = None  # see stats/weights.py

    @property
    def parameters(self) -> Parameters:
        return self.coefficients.parameters

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def value(self, values: Array) -> float:
        return -float(self._sums(self._z(values), event_sums.VALUE)[-1])

    def gradient(self, values: Array) -> Array:
        z = self._z(values)
        sums = self._sums(z, event_sums.GRADIENT)
        gradient, _ = event_sums.derivatives(sums, z, self._form, self._is_pure)
        return gradient @ self.coefficients.real_jacobian(values)

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        z = self._z(values)
        sums = self._sums(z, event_sums.HESSIAN)
        gradient, hessian = event_sums.derivatives(sums, z, self._form, self._is_pure)
        return -float(sums[-1]), *self.coefficients.chained(values, gradient, hessian)

    def scores(self, values: Array) -> Array:
        """Return each event's gradient of ln(density), with shape (events, parameters)."""
        scores = self._scores(self._z(values), slice(None))
        return scores @ self.coefficients.real_jacobian(values)

    def gradient_variance(self, values: Array) -> Array:
        z, jacobian = self._z(values), self.coefficients.real_jacobian(values)
        modes = no_modes(len(self.weights)) if self.weight_modes is None else self.weight_modes

        def sums(rows: slice) -> tuple[Array, Array]:
            scores = self._scores(z, rows)
            return gram(scores, self.weights[rows] ** 2), np.tensordot(scores.T, modes[rows], 1)

        variance, along_modes = np.zeros((len(z), len(z))), np.zeros((len(z), *modes.shape[1:]))
        for squares, projections in mapped(sums, chunks(len(self.weights), BLOCK)):
            variance, along_modes = variance + squares, along_modes + projections
        return jacobian.T @ (variance + variance_of_modes(along_modes)) @ jacobian

    def _z(self, values: Array) -> Array:
        if isinstance(self.coefficients, Couplings):
            return np.array(values, dtype=float)
        return to_real(self.coefficients(values))

    def _sums(self, z: Array, order: int) -> Array:
        rate = float(z @ self._form @ z)
        scale = self.purity / rate if rate else np.nan

        def sums(tiles: tuple[Array, Array, Array]) -> Array:
            return event_sums.event_sums(*tiles, z, scale, order, self._is_pure)

        if len(self._tiles) == 1:
            return sums(self._tiles[0])
        return np.sum(mapped(sums, self._tiles), axis=0)

    @np.errstate(all="ignore")
    def _scores(self, z: Array, rows: slice) -> Array:
        """Those of events without weight are 0."""
        rate = z @ self._form @ z
        intensity, slopes = intensity_slopes(self.basis_values[rows], to_complex(z))
        shares = self.purity / (self.purity * intensity + rate * self._background[rows])
        scores = shares[:, None] * (slopes - np.outer(intensity, 2 * self._form @ z / rate))
        return np.where(self.weights[rows, None] != 0, scores, 0.0)

    @cached_property
    def _form(self) -> Array:
        return np.ascontiguousarray(real_form(self.overlaps), dtype=float)

    @cached_property
    def _is_pure(self) -> bool:
        return bool(self.purity == 1 and self.basis_values.shape[1] == 1)

    @cached_property
    def _background(self) -> Array:
        return (1 - self.purity) * np.broadcast_to(self.background, len(self.weights))

    @cached_property
    def _tiles(self) -> list[tuple[Array, Array, Array]]:
        """The parts, weights and background that `event_sums` takes, for each share of work."""
        used, (_, states, terms) = np.flatnonzero(self.weights), self.basis_values.shape

        def tiled(chunk: slice) -> tuple[Array, Array, Array]:
            rows = used[chunk]
            count = -(-len(rows) // LANES)
            parts = zeroed_lanes(count, states, 2 * terms + SPARE_ROWS)
            values = self.basis_values.take(rows, axis=0).astype(complex, copy=False)
            event_sums.fill_tiles(values.view(float), parts)
            # Spare lanes have no weight, and a density that is positive.
            weights, background = np.zeros((count, LANES)), np.ones((count, LANES))
            weights.ravel()[: len(rows)] = self.weights[rows]
            background.ravel()[: len(rows)] = self._background[rows]
            return parts, weights, background

        return mapped(tiled, [*chunks(len(used), _TILES_AT_ONCE * LANES)] or [slice(0)])
