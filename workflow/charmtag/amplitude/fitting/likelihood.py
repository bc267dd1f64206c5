"""The unbinned likelihood over a fixed basis, with its analytic gradient and Hessian.

Each event contributes ln(w I/N + (1 − w) b). Here w is the purity, I the intensity, N its mean over
accepted phase space, and b the background's density, whose mean there is 1. This is Eq. 8 of
Phys. Rev. D 104, 032011 (2021). Derivatives are taken in z = (Re c, Im c), and the chain rule then
leads to the parameters of the coefficients c.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.amplitude.fitting.event_sums import event_sums
from charmtag.amplitude.model.coefficients import (
    Coefficients,
    Couplings,
    real_form,
    to_complex,
    to_real,
)
from charmtag.compute.interpreter import BLOCK
from charmtag.core.arrays import Array, chunks, gram
from charmtag.core.threads import mapped
from charmtag.stats.parameters import Parameters
from charmtag.stats.weights import no_modes, variance_of_modes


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
        z = self._z(values)
        return sum(mapped(lambda block: block.value(z), self._blocks))

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        z = self._z(values)
        value, gradient, hessian = 0.0, np.zeros(len(z)), np.zeros((len(z), len(z)))
        for nll, slopes, curvatures in mapped(lambda block: block.derivatives(z), self._blocks):
            value, gradient, hessian = value + nll, gradient + slopes, hessian + curvatures
        return value, *self.coefficients.chained(values, gradient, hessian)

    def scores(self, values: Array) -> Array:
        """Return each event's gradient of ln(density), with shape (events, parameters)."""
        z, jacobian = self._z(values), self.coefficients.real_jacobian(values)
        scores = np.zeros((len(self.weights), len(values)))
        for block in self._blocks:
            scores[block.rows] = block.scores(z).T @ jacobian
        return scores

    def gradient_variance(self, values: Array) -> Array:
        z, jacobian = self._z(values), self.coefficients.real_jacobian(values)
        modes = no_modes(len(self.weights)) if self.weight_modes is None else self.weight_modes

        def sums(block: _Block) -> tuple[Array, Array]:
            scores = block.scores(z)
            return gram(scores.T, block.weights**2), np.tensordot(scores, modes[block.rows], 1)

        variance, along_modes = np.zeros((len(z), len(z))), np.zeros((len(z), *modes.shape[1:]))
        for squares, projections in mapped(sums, self._blocks):
            variance, along_modes = variance + squares, along_modes + projections
        return jacobian.T @ (variance + variance_of_modes(along_modes)) @ jacobian

    def _z(self, values: Array) -> Array:
        if isinstance(self.coefficients, Couplings):
            return values
        return to_real(self.coefficients(values))

    @cached_property
    def _blocks(self) -> list["_Block"]:
        rows = {sign: np.flatnonzero(sign * self.weights > 0) for sign in (1, -1)}
        return [
            _Block(self, rows[sign][chunk], sign)
            for sign in rows
            for chunk in chunks(len(rows[sign]), BLOCK)
        ]


class _Block:
    """Some events of a channel, whose weights all have the same `sign`.

    `parts` holds the real parts of the terms above their imaginary parts. Its columns are all
    events in the first state, then all in the second, and so on.
    """

    def __init__(self, channel: EvaluatedChannel, rows: Array, sign: int) -> None:
        self.sign, self.weights = sign, np.abs(channel.weights[rows], dtype=float)
        self.rows, self.overlaps, self.purity = rows, channel.overlaps, channel.purity
        background = np.broadcast_to(channel.background, len(channel.weights))[rows]
        self.background = (1 - channel.purity) * background
        values = channel.basis_values.take(rows, axis=0).T
        terms, self.states, _ = values.shape
        parts = np.empty((2, *values.shape))
        parts[0], parts[1] = values.real, values.imag
        self.parts = parts.reshape(2 * terms, -1)

    @np.errstate(all="ignore")
    def value(self, z: Array) -> float:
        density = self._density(self._intensity(self._totals(z)), self._rate(z)[0])
        return -self.sign * float(self.weights @ np.log(density))

    @np.errstate(all="ignore")
    def derivatives(self, z: Array) -> tuple[float, Array, Array]:
        totals, (rate, rate_slope), half = self._totals(z), self._rate(z), len(z) // 2
        intensity = self._intensity(totals)
        density = self._density(intensity, rate)
        shares = self.purity / rate / density
        if self.states == 1:
            slope, squares, parts = event_sums(self.parts, totals, shares, self.weights, rate_slope)
        else:
            scores = self._scores(totals, shares, rate_slope)
            slope, squares = scores @ self.weights, gram(scores.T, self.weights)
            parts = gram(self.parts.T, np.tile(self.weights * shares, self.states))
        real, imag = parts[:half], parts[half:]
        observed = real[:, :half] + imag[:, half:] + 1j * (real[:, half:] - imag[:, :half])
        expected = self.weights @ (shares * intensity) / rate * self.overlaps
        cross = np.outer(slope, rate_slope)
        hessian = squares + 2 * real_form(expected - observed) + cross + cross.T
        value = float(self.weights @ np.log(density))
        return -self.sign * value, -self.sign * slope, self.sign * hessian

    def scores(self, z: Array) -> Array:
        totals, (rate, rate_slope) = self._totals(z), self._rate(z)
        shares = self.purity / rate / self._density(self._intensity(totals), rate)
        return self._scores(totals, shares, rate_slope)

    def _totals(self, z: Array) -> Array:
        """Return the real and the imaginary part of Σ c A, for each column of `parts`."""
        real, imag = z[: len(z) // 2], z[len(z) // 2 :]
        return np.concatenate([real, -imag, imag, real]).reshape(2, -1) @ self.parts

    def _intensity(self, totals: Array) -> Array:
        squares = totals[0] ** 2 + totals[1] ** 2
        return squares if self.states == 1 else squares.reshape(self.states, -1).sum(axis=0)

    def _rate(self, z: Array) -> tuple[float, Array]:
        """Return N and the gradient of ln N."""
        half_slope = to_real(self.overlaps @ to_complex(z))
        rate = float(z @ half_slope)
        return rate, 2 * half_slope / rate

    def _density(self, intensity: Array, rate: float) -> Array:
        return self.purity / rate * intensity + self.background

    def _scores(self, totals: Array, shares: Array, rate_slope: Array) -> Array:
        """Return each event's gradient of ln(density), with shape (2 terms, events)."""
        (x, y), (u, v) = np.split(self.parts, 2), 2 * totals
        slopes = np.concatenate([x * u + y * v, x * v - y * u])
        slopes = slopes.reshape(len(slopes), self.states, -1).sum(axis=1)
        return shares * (slopes - np.outer(rate_slope, self._intensity(totals)))
