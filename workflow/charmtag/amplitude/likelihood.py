"""The unbinned likelihood of the couplings, with its analytic gradient and Hessian.

Each event contributes ln(w |A·c|²/N + (1 − w) b), with the purity w, the rate N on accepted
phase space, and the background density b, which averages to 1 there: Eq. 8 of
Phys. Rev. D 104, 032011 (2021). The parameters are z = (Re c, Im c).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from charmtag.arrays import Array


def to_real(couplings: Array) -> Array:
    return np.concatenate([couplings.real, couplings.imag], axis=-1)


def to_complex(z: Array) -> Array:
    half = z.shape[-1] // 2
    return z[..., :half] + 1j * z[..., half:]


def _real_form(hermitian: Array) -> Array:
    """Return Q such that z·Qz = c†Hc."""
    top = np.concatenate([hermitian.real, -hermitian.imag], axis=1)
    return np.concatenate([top, np.concatenate([hermitian.imag, hermitian.real], axis=1)])


def intensity_slopes(amplitudes: Array, couplings: Array) -> tuple[Array, Array]:
    """Return each event's |A·c|² and its gradient."""
    total = amplitudes @ couplings
    return total.real**2 + total.imag**2, to_real(amplitudes.conj() * (2 * total)[:, None])


@dataclass(frozen=True)
class FitSample:
    """Events that share an acceptance and a purity."""

    amplitudes: Array
    overlaps: Array
    weights: Array
    purity: float = 1.0
    background: Array | float = 1.0

    def rate_slope(self, z: Array) -> tuple[float, Array]:
        """Return the rate N and the gradient of ln N."""
        half_slope = to_real(self.overlaps @ to_complex(z))
        rate = float(z @ half_slope)
        return rate, 2 * half_slope / rate

    def density(self, intensity: Array, rate: float) -> Array:
        return self.purity / rate * intensity + (1 - self.purity) * self.background

    def log_densities(self, z: Array) -> Array:
        total = self.amplitudes @ to_complex(z)
        return np.log(self.density(total.real**2 + total.imag**2, self.rate_slope(z)[0]))

    def scores(self, z: Array) -> tuple[Array, Array]:
        """Return each event's gradient of ln(density), and its probability of being signal."""
        intensity, slopes = intensity_slopes(self.amplitudes, to_complex(z))
        rate, rate_slope = self.rate_slope(z)
        share = self.purity / (rate * self.density(intensity, rate))
        signal = share * intensity
        return share[:, None] * slopes - signal[:, None] * rate_slope, signal

    def derivatives(self, z: Array) -> tuple[float, Array, Array]:
        intensity, slopes = intensity_slopes(self.amplitudes, to_complex(z))
        rate, rate_slope = self.rate_slope(z)
        density = self.density(intensity, rate)
        share = self.purity / (rate * density)
        weighted = self.weights * share
        signal = weighted @ intensity
        gradient = signal * rate_slope - weighted @ slopes
        scores = slopes - intensity[:, None] * rate_slope
        curvature = (self.amplitudes.conj().T * weighted) @ self.amplitudes
        cross = np.outer(gradient, rate_slope)
        hessian = (
            (scores.T * (weighted * share)) @ scores
            + 2 * _real_form(signal / rate * self.overlaps - curvature)
            - cross
            - cross.T
        )
        return float(-self.weights @ np.log(density)), gradient, hessian


class Likelihood:
    """The negative log-likelihood of several samples with common couplings."""

    def __init__(self, samples: Sequence[FitSample]) -> None:
        self.samples = [sample for sample in samples if len(sample.weights)]

    @property
    def is_weighted(self) -> bool:
        return any((sample.weights != 1).any() for sample in self.samples)

    def natural_units(self) -> Array:
        """Return, for each coupling, the magnitude at which it alone has a rate of 1."""
        return np.mean([each.overlaps.diagonal().real for each in self.samples], axis=0) ** -0.5

    def value(self, z: Array) -> float:
        with np.errstate(all="ignore"):
            return -sum(float(each.weights @ each.log_densities(z)) for each in self.samples)

    def derivatives(self, z: Array) -> tuple[float, Array, Array]:
        with np.errstate(all="ignore"):
            terms = [sample.derivatives(z) for sample in self.samples]
        values, gradients, hessians = zip(*terms, strict=True)
        return sum(values), np.sum(gradients, axis=0), np.sum(hessians, axis=0)

    def weights(self) -> Array:
        return np.concatenate([sample.weights for sample in self.samples])

    def scores(self, z: Array) -> Array:
        return np.concatenate([sample.scores(z)[0] for sample in self.samples])
