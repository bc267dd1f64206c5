"""Toys with acceptance and background, resampled from fully simulated MC.

The selected MC is the parent population. Each toy draws from it, independently, both
its data and a normalisation sample of its own, so the pulls contain the statistical
error of the normalisation. That sample has as many MC events for each data event as
the analysis has. Where the analysis subtracts its background, so does each toy, with
control events of its own.
"""

import numpy as np

from charmtag.amplitude.fitting.likelihood import FitSample
from charmtag.amplitude.model.evaluate import amplitudes
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import FLOOR_EVENTS, FLOOR_SHARE, Sample, with_floor
from charmtag.amplitude.sampling.overlaps import summed_products
from charmtag.core.arrays import Array, effective_size


def _drawn(weights: Array, count: int, rng: np.random.Generator) -> Array:
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, cumulative[-1] * np.sort(1 - rng.random(count)))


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
        rows = _drawn(self.expected, size, rng)
        flat = sample.mc_weights * rng.poisson(scale, len(sample.mc))
        overlaps = summed_products(self.amplitudes.__getitem__, flat) / flat.sum()
        if not len(sample.control):
            background = sample.mc_background[rows] / np.average(sample.mc_background, weights=flat)
            return FitSample(
                self.amplitudes[rows], overlaps, np.ones(size), sample.purity, background
            )
        count = max(round(scale * effective_size(sample.control_weights)), 1)
        control = _drawn(sample.mc_weights * sample.mc_background, count, rng)
        weights = np.append(np.ones(size), np.full(count, (sample.purity - 1) * size / count))
        rows = np.concatenate([rows, control, _drawn(flat, FLOOR_EVENTS, rng)])
        return FitSample(self.amplitudes[rows], overlaps, with_floor(weights), 1 - FLOOR_SHARE)
