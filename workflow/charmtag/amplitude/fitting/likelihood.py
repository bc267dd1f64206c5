"""The unbinned likelihood of the couplings, with its analytic gradient and Hessian.

Each event contributes ln(w |A·c|²/N + (1 − w) b), with the purity w, the rate N on accepted
phase space, and the background density b, which averages to 1 there: Eq. 8 of
Phys. Rev. D 104, 032011 (2021). The parameters are z = (Re c, Im c).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from charmtag.amplitude.fitting.event_sums import event_sums
from charmtag.compute.interpreter import BLOCK
from charmtag.core.arrays import Array, chunks
from charmtag.core.threads import mapped


def to_real(couplings: Array) -> Array:
    return np.concatenate([couplings.real, couplings.imag], axis=-1)


def to_complex(z: Array) -> Array:
    half = z.shape[-1] // 2
    return z[..., :half] + 1j * z[..., half:]


def _real_form(form: Array) -> Array:
    """Return Q such that z·Qz = c†Hc."""
    top = np.concatenate([form.real, -form.imag], axis=1)
    return np.concatenate([top, np.concatenate([form.imag, form.real], axis=1)])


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

    def scores(self, z: Array) -> Array:
        """Return each event's gradient of ln(density)."""
        totals, (rate, rate_slope) = self.amplitudes @ to_complex(z), self.rate_slope(z)
        intensity = totals.real**2 + totals.imag**2
        slopes = to_real(self.amplitudes.conj() * (2 * totals)[:, None])
        shares = self.purity / (rate * self.density(intensity, rate))
        return shares[:, None] * (slopes - intensity[:, None] * rate_slope)


class _Block:
    """Some events of a sample, whose weights have one `sign`, laid out for `event_sums`."""

    def __init__(self, sample: FitSample, rows: Array, sign: int) -> None:
        self.sign, self.weights = sign, np.abs(sample.weights[rows], dtype=float)
        background = np.broadcast_to(sample.background, len(sample.weights))[rows]
        self.sample, amplitudes = (
            replace(sample, background=background),
            sample.amplitudes.take(rows, 0).T,
        )
        self.parts = np.empty((2 * len(amplitudes), len(rows)))
        self.parts[: len(amplitudes)], self.parts[len(amplitudes) :] = (
            amplitudes.real,
            amplitudes.imag,
        )

    def _totals(self, z: Array) -> Array:
        real, imag = z[: len(z) // 2], z[len(z) // 2 :]
        return np.concatenate([real, -imag, imag, real]).reshape(2, -1) @ self.parts

    @np.errstate(all="ignore")
    def value(self, z: Array) -> float:
        real, imag = self._totals(z)
        density = self.sample.density(real**2 + imag**2, self.sample.rate_slope(z)[0])
        return -self.sign * float(self.weights @ np.log(density))

    @np.errstate(all="ignore")
    def derivatives(self, z: Array) -> tuple[float, Array, Array]:
        sample, totals, half = self.sample, self._totals(z), len(z) // 2
        intensity, (rate, rate_slope) = totals[0] ** 2 + totals[1] ** 2, sample.rate_slope(z)
        density = sample.density(intensity, rate)
        shares = sample.purity / rate / density
        slope, squares, parts = event_sums(self.parts, totals, shares, self.weights, rate_slope)
        real, imag = parts[:half], parts[half:]
        observed = real[:, :half] + imag[:, half:] + 1j * (real[:, half:] - imag[:, :half])
        expected = self.weights @ (shares * intensity) / rate * sample.overlaps
        cross = np.outer(slope, rate_slope)
        hessian = squares + 2 * _real_form(expected - observed) + cross + cross.T
        value = float(self.weights @ np.log(density))
        return -self.sign * value, -self.sign * slope, self.sign * hessian


def _blocks(sample: FitSample) -> Iterator[_Block]:
    for sign in (1, -1):
        rows = np.flatnonzero(sign * sample.weights > 0)
        for own in chunks(len(rows), BLOCK):
            yield _Block(sample, rows[own], sign)


class Likelihood:
    """The negative log-likelihood of several samples with common couplings."""

    def __init__(self, samples: Sequence[FitSample]) -> None:
        self.samples = [sample for sample in samples if len(sample.weights)]
        self._blocks = [block for sample in self.samples for block in _blocks(sample)]

    @property
    def is_weighted(self) -> bool:
        return any((sample.weights != 1).any() for sample in self.samples)

    def natural_units(self) -> Array:
        """Return, for each coupling, the magnitude at which it alone has a rate of 1."""
        return np.mean([each.overlaps.diagonal().real for each in self.samples], axis=0) ** -0.5

    def value(self, z: Array) -> float:
        return sum(mapped(lambda block: block.value(z), self._blocks))

    def derivatives(self, z: Array) -> tuple[float, Array, Array]:
        terms = mapped(lambda block: block.derivatives(z), self._blocks)
        values, gradients, hessians = zip(*terms, strict=True)
        return sum(values), np.sum(gradients, axis=0), np.sum(hessians, axis=0)

    def weights(self) -> Array:
        return np.concatenate([sample.weights for sample in self.samples])

    def scores(self, z: Array) -> Array:
        return np.concatenate([sample.scores(z) for sample in self.samples])
