"""Toys with acceptance and background, resampled from fully simulated MC.

The selected MC is the parent population. Each toy draws from it, independently, both
its data and a normalisation sample of its own, so the pulls contain the statistical
error of the normalisation. That sample has as many MC events for each data event as
the analysis has.
"""

import numpy as np

from charmtag.amplitude.evaluate import amplitudes
from charmtag.amplitude.likelihood import FitSample
from charmtag.amplitude.model import Model
from charmtag.amplitude.samples import Sample
from charmtag.arrays import Array


class Population:
    """One sample's MC, with the fitted signal and the background as its truth."""

    def __init__(self, model: Model, couplings: Array, sample: Sample) -> None:
        self.sample = sample
        self.amplitudes = amplitudes(model, sample.mc)
        self.expected = np.add(*sample.expectation(model, couplings))

    def draw(self, scale: float, rng: np.random.Generator) -> FitSample:
        """Return a toy `scale` times as large as the data."""
        sample = self.sample
        size = round(scale * sample.data_weights.sum())
        counts = rng.multinomial(size, self.expected / self.expected.sum())
        rows = np.repeat(np.arange(len(counts)), counts)
        weights = sample.mc_weights * rng.poisson(scale, len(counts))
        overlaps = (self.amplitudes.conj().T * weights) @ self.amplitudes / weights.sum()
        background = sample.mc_background[rows] / np.average(sample.mc_background, weights=weights)
        return FitSample(self.amplitudes[rows], overlaps, np.ones(size), sample.purity, background)
