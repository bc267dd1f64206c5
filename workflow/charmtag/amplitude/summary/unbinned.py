"""Goodness of fit without bins: the data's sums of smooth kernels, against the fit's.

This is the test of mean embeddings of Chwialkowski et al., Adv. Neural Inf. Process. Syst. 28, 1981
(2015). The part of each kernel that the fit's scores explain is taken out, as in Neyman's C(α)
test. So the statistic is a χ² whatever was fitted, and needs no toys.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.model.amplitude_model import AmplitudeModel
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.variables import Combination, masses, ordered
from charmtag.amplitude.sampling.overlaps import rate, sample_overlaps
from charmtag.compute.program import BLOCK
from charmtag.core.arrays import Array, chunks, effective_size, gram
from charmtag.core.seeds import stream
from charmtag.results.chi2 import Chi2Test, chi2_test

_EVENTS_PER_KERNEL, _MOST_KERNELS = 40, 60
_MC_PER_EVENT = 100  # more would only cost time
_NEIGHBOUR, _OVERLAP = 2, 0.7  # a kernel's width is this share of the way to that nearest other
_Features = Callable[[Array], Array]


def unbinned_goodness(
    fitted: AmplitudeModel, samples: Sequence[Sample], kinds: list[str], chosen: list[Combination]
) -> Chi2Test:
    """Test a fit in the masses of the `chosen` daughters, whose `kinds` tell the identical ones."""

    def variables(events: Array) -> Array:
        return masses(ordered(events, kinds), chosen)

    compared = [_Compared(fitted, sample) for sample in samples]
    size = sum(effective_size(sample.data_weights) for sample in samples)
    count = int(min(size / _EVENTS_PER_KERNEL, _MOST_KERNELS))
    if count <= _NEIGHBOUR or not chosen:
        return Chi2Test(chi2=0.0, ndof=0)
    mc, expected = map(
        np.concatenate, zip(*((part.mc, part.expected) for part in compared), strict=True)
    )
    drawn = mc[stream(0, "kernels").choice(len(mc), 5000, p=expected / expected.sum())]
    kernels = _kernels(variables(drawn), count)
    sums = [part.sums(lambda events: kernels(variables(events))) for part in compared]
    excess, variance, spread = (np.sum(parts, axis=0) for parts in zip(*sums, strict=True))
    scale = np.sqrt(spread.diagonal()[:-count, None]) + 1e-300
    fit = np.linalg.lstsq(
        spread[:-count, :-count] / scale / scale.T, spread[:-count, -count:] / scale, 1e-10
    )
    residual = np.vstack([-fit[0] / scale, np.eye(count)])
    variances, axes = np.linalg.eigh(residual.T @ variance @ residual)
    kept = variances > 1e-6 * variances.max()
    chi2 = float(np.sum((excess @ residual @ axes)[kept] ** 2 / variances[kept]))
    ndof = int(kept.sum())
    return chi2_test(chi2, ndof)


def _kernels(drawn: Array, count: int) -> _Features:
    """Return Gaussians around some events `drawn` from the fit, in the ranks of its variables.

    The ranks spread a narrow peak out, so the kernels are as fine as the events are dense.
    """
    from scipy.cluster.vq import kmeans2
    from scipy.spatial.distance import cdist

    levels = np.linspace(0, 1, 101)
    quantiles = np.quantile(drawn, levels, axis=0).T

    def ranks(points: Array) -> Array:
        return np.transpose(
            [np.interp(x, q, levels) for x, q in zip(points.T, quantiles, strict=True)]
        )

    points = ranks(drawn)
    centres = kmeans2(
        points, np.unique(points[: 2 * count], axis=0)[::2][:count].copy(), minit="matrix"
    )[0]
    widths = _OVERLAP * np.sort(cdist(centres, centres), axis=1)[:, _NEIGHBOUR]
    return lambda events: np.exp(-0.5 * cdist(ranks(events), centres, "sqeuclidean") / widths**2)


class _Compared:
    """A sample's events as its likelihood has them, and those `expected` for each of `mc`."""

    def __init__(self, fitted: AmplitudeModel, sample: Sample) -> None:
        self._model = sample.observed(fitted.for_charge(sample.charge).expanded())
        self._events = events = sample.fitted_events()
        stride = max(len(sample.mc) // (_MC_PER_EVENT * len(sample.data)), 1)
        self.mc, flat = sample.mc[::stride], sample.mc_weights[::stride]
        self._overlaps = sample_overlaps(self._model.basis, self.mc, flat)
        self._background = np.ones(len(flat))
        if len(events.momenta) == len(sample.data):  # otherwise it is the flat floor
            self._background = sample.mc_background[::stride]
            self._background = self._background / np.average(self._background, weights=flat)
        signal = self._model.intensity(self.mc) / rate(self._model.couplings, self._overlaps)
        density = events.purity * signal + (1 - events.purity) * self._background
        self.expected = events.weights.sum() * density * flat / flat.sum()

    def sums(self, kernels: _Features) -> tuple[Array, Array, Array]:
        """Return the features' excess in the data, its variance, and their spread under the fit.

        The features are the scores of the free parameters, followed by the `kernels`.
        """
        expected, (events, weights, _, background, _) = self.expected, self._events

        def of_mc() -> Iterator[tuple[slice, Array]]:
            return self._features(self.mc, self._background, kernels)

        mean = sum(expected[rows] @ features for rows, features in of_mc()) / expected.sum()
        squares = [[gram(x - mean, expected[rows] ** n) for n in (1, 2)] for rows, x in of_mc()]
        spread, from_mc = np.sum(squares, axis=0)
        backgrounds = np.broadcast_to(background, len(weights))
        data = np.vstack([part for _, part in self._features(events, backgrounds, kernels)]) - mean
        from_data = spread if (weights == 1).all() else gram(data, weights**2)
        return weights @ data, from_data + from_mc, spread

    def _features(
        self, events: Array, background: Array, kernels: _Features
    ) -> Iterator[tuple[slice, Array]]:
        model, parameters = self._model, self._model.parameters
        for rows in chunks(len(events), BLOCK):
            values, weights = model.basis(events[rows]), np.ones(len(events[rows]))
            channel = EvaluatedChannel(
                model.coefficients,
                values,
                self._overlaps,
                weights,
                self._events.purity,
                background[rows],
            )
            scores = channel.scores(parameters.start)[:, parameters.positions(parameters.free)]
            yield rows, np.hstack([scores, kernels(events[rows])])
