"""Data events with the accepted MC that normalises them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from charmtag.amplitude.evaluate import BLOCK, amplitudes, intensity
from charmtag.amplitude.fit import Fit
from charmtag.amplitude.likelihood import FitSample, Likelihood, intensity_slopes, to_real
from charmtag.amplitude.model import Model
from charmtag.amplitude.overlaps import amplitude_overlaps, part_overlaps
from charmtag.arrays import Array, chunks
from charmtag.minimiser import sandwich


@dataclass(frozen=True)
class Sample:
    """Events of the decay as written, in any frame.

    `mc_weights` turn the MC into accepted flat phase space; their scale is free.
    The background density, relative to that and of any scale, is given at each event.
    """

    data: Array
    data_weights: Array
    mc: Array
    mc_weights: Array
    purity: float
    data_background: Array
    mc_background: Array

    @classmethod
    def pure(cls, data: Array, data_weights: Array, mc: Array, mc_weights: Array) -> "Sample":
        return cls(data, data_weights, mc, mc_weights, 1.0, np.ones(len(data)), np.ones(len(mc)))

    def for_fit(self, model: Model) -> FitSample:
        overlaps = amplitude_overlaps(model, part_overlaps(model, [(self.mc, self.mc_weights)]))
        background = self.data_background / np.average(self.mc_background, weights=self.mc_weights)
        values = amplitudes(model, self.data)
        return FitSample(values, overlaps, self.data_weights, self.purity, background)

    def expectation(self, model: Model, couplings: Array) -> tuple[Array, Array]:
        """Return the signal and the background events that each MC event stands for."""
        signal = self.mc_weights * intensity(model, couplings, self.mc)
        background = self.mc_weights * self.mc_background
        total = self.data_weights.sum()
        return (
            total * self.purity * signal / signal.sum(),
            total * (1 - self.purity) * background / background.sum(),
        )


def likelihood_of(model: Model, samples: Sequence[Sample]) -> Likelihood:
    return Likelihood([sample.for_fit(model) for sample in samples])


def mc_covariance(model: Model, samples: Sequence[Sample], fit: Fit) -> Array:
    """Return the covariance of the couplings that the finite normalisation MC causes."""
    z = to_real(fit.couplings)
    variance = np.zeros((len(z), len(z)))
    for sample in samples:
        fitted = sample.for_fit(model)
        rate, slope = fitted.rate_slope(z)
        scale = (fitted.weights @ fitted.scores(z)[1]) / (rate * sample.mc_weights.sum())
        for rows in chunks(len(sample.mc), BLOCK):
            values, slopes = intensity_slopes(amplitudes(model, sample.mc[rows]), fit.couplings)
            pulls = (slopes - values[:, None] * slope) * (scale * sample.mc_weights[rows, None])
            variance += pulls.T @ pulls
    return sandwich(fit.inverse_hessian, variance)
