"""Toys with acceptance and background, resampled from fully simulated MC.

The selected MC is the parent population. From it, each toy draws its data and, independently, a
new normalisation sample. So the pulls contain the statistical error of the normalisation. That
sample has as many MC events for each data event as the analysis has. If the analysis subtracts its
background, each toy does the same, with newly drawn control events.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from charmtag.amplitude.fitting.channel import mc_covariance
from charmtag.amplitude.fitting.fit import fit_from
from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.members import Member, all_channels, all_gauges
from charmtag.amplitude.fitting.readout import Readout
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.amplitude_model import AmplitudeModel
from charmtag.amplitude.samples.sample import FLOOR_EVENTS, FLOOR_SHARE, Sample, with_floor
from charmtag.amplitude.sampling.overlaps import summed_products
from charmtag.compute.program import BLOCK
from charmtag.core.arrays import Array, chunks, effective_size
from charmtag.stats.likelihood import Likelihood
from charmtag.toys.fitter import ToyFit, ToyFitter


def _drawn(weights: Array, count: int, rng: np.random.Generator) -> Array:
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, cumulative[-1] * np.sort(1 - rng.random(count)))


class Population:
    """One sample's MC, weighted to the signal model `truth` and to the sample's background."""

    def __init__(self, truth: AmplitudeModel, sample: Sample) -> None:
        self.sample, self.expected = sample, np.add(*sample.expectation(truth))
        observed = sample.observed(truth.expanded())
        self._coefficients, basis = observed.coefficients, observed.basis
        self._basis_values = np.concatenate(
            [basis(sample.mc[rows]) for rows in chunks(len(sample.mc), BLOCK)]
        )

    def draw(self, scale: float, rng: np.random.Generator) -> EvaluatedChannel:
        """Return a toy that is `scale` times as large as the data."""
        sample, values = self.sample, self._basis_values
        channel = partial(EvaluatedChannel, self._coefficients)
        size = round(scale * sample.data_weights.sum())
        rows = _drawn(self.expected, size, rng)
        flat = sample.mc_weights * rng.poisson(scale, len(sample.mc))
        overlaps = summed_products(values.__getitem__, flat) / flat.sum()
        if not len(sample.control):
            background = sample.mc_background[rows] / np.average(sample.mc_background, weights=flat)
            return channel(values[rows], overlaps, np.ones(size), sample.purity, background)
        count = max(round(scale * effective_size(sample.control_weights)), 1)
        control = _drawn(sample.mc_weights * sample.mc_background, count, rng)
        weights = np.append(np.ones(size), np.full(count, (sample.purity - 1) * size / count))
        rows = np.concatenate([rows, control, _drawn(flat, FLOOR_EVENTS, rng)])
        return channel(values[rows], overlaps, with_floor(weights), 1 - FLOOR_SHARE)


class ResampledToys:
    """Toys of a fit to some `samples`, and to its `partners`. The fitted model is their truth.

    Each has that many `events`, or by default as many as the data. Lineshape parameters that float
    do so in an expansion around the truth.
    """

    def __init__(
        self,
        result: Result,
        samples: Sequence[Sample],
        events: int | None,
        partners: Sequence[Member] = (),
        fixed_lineshapes: bool = False,
    ) -> None:
        size = sum(float(sample.data_weights.sum()) for sample in samples)
        self._scale = (events or size) / size
        self.events = round(self._scale * size)
        members, from_mc = [result.member(samples), *partners], result.mc_covariance
        if fixed_lineshapes and any(one.amplitudes.lineshape_parameters for one in members):
            members = [member.with_fixed_lineshapes() for member in members]
            fit = fit_from([channel.with_fixed_lineshapes() for channel in all_channels(members)])
            from_mc = members[0].block(fit, mc_covariance(all_channels(members), fit))
        truth, signal = Likelihood(all_channels(members)).parameters, members[0].amplitudes
        choice = np.eye(len(truth))[truth.positions(signal.parameters)]
        readout = Readout(
            result.observables, truth, signal.lineshape_parameters, result.shape_slopes
        )
        extra = choice.T @ from_mc @ choice / self._scale
        self._fitter = ToyFitter({"": readout}, truth, all_gauges(members), extra)
        self._populations = [Population(one.labelled, s) for one in members for s in one.samples]
        self.names = self._fitter.names

    def fit_one(self, starts: int, rng: np.random.Generator) -> ToyFit:
        """Draw a toy and fit it. It is also searched from a number of random `starts`."""
        channels = [population.draw(self._scale, rng) for population in self._populations]
        return self._fitter.fit(channels, starts, rng)
