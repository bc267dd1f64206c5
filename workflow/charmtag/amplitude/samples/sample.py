"""Data events with the accepted MC that normalises them, and their background."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.likelihood import FitSample, Likelihood
from charmtag.amplitude.model.evaluate import Evaluator, amplitude_evaluator, intensity
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, part_overlaps
from charmtag.core.arrays import Array, evenly_resampled

# With negative weights, the likelihood has no bound wherever the amplitude has a zero. So a
# small flat component is added to the model and, as weighted MC events, to the data alike.
FLOOR_SHARE, FLOOR_EVENTS = 0.05, 2000


class FittedEvents(NamedTuple):
    momenta: Array
    weights: Array
    purity: float
    background: Array | float


def with_floor(weights: Array) -> Array:
    """Append the weights of FLOOR_EVENTS flat events."""
    floor = weights.sum() * FLOOR_SHARE / (1 - FLOOR_SHARE)
    return np.append(weights, np.full(FLOOR_EVENTS, floor / FLOOR_EVENTS))


@dataclass(frozen=True)
class Sample:
    """Events of the decay as written, in any frame.

    `mc_weights` turn the MC into accepted flat phase space; their scale is free.
    The background density, relative to that and of any scale, is given at each event.
    If there are `control` events, the fit subtracts those instead of using the density.
    """

    data: Array
    data_weights: Array
    mc: Array
    mc_weights: Array
    purity: float
    data_background: Array
    mc_background: Array
    control: Array = field(default_factory=lambda: np.empty(0))
    control_weights: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def pure(cls, data: Array, data_weights: Array, mc: Array, mc_weights: Array) -> "Sample":
        return cls(data, data_weights, mc, mc_weights, 1.0, np.ones(len(data)), np.ones(len(mc)))

    def fitted_events(self) -> FittedEvents:
        events, weights = self.data, self.data_weights
        if len(self.control):
            scale = (1 - self.purity) * weights.sum() / self.control_weights.sum()
            events = np.concatenate([events, self.control])
            weights = np.append(weights, -scale * self.control_weights)
        elif self.purity < 1 or (weights >= 0).all():
            mean = np.average(self.mc_background, weights=self.mc_weights)
            return FittedEvents(events, weights, self.purity, self.data_background / mean)
        floor = self.mc[evenly_resampled(self.mc_weights, FLOOR_EVENTS)]
        return FittedEvents(
            np.concatenate([events, floor]), with_floor(weights), 1 - FLOOR_SHARE, 1.0
        )

    def for_fit(self, model: Model) -> FitSample:
        overlaps = amplitude_overlaps(model, part_overlaps(model, self.mc, self.mc_weights))
        return self.with_overlaps(amplitude_evaluator(model), overlaps)

    def with_overlaps(self, evaluator: Evaluator, overlaps: Array) -> FitSample:
        events, weights, purity, background = self.fitted_events()
        return FitSample(evaluator(events), overlaps, weights, purity, background)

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
