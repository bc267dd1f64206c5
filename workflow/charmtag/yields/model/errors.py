"""The errors that the curvature of the likelihood does not give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.stats.parameters import Parameter
from charmtag.yields.model.assembly import SpectrumModel
from charmtag.yields.model.channel import SpectrumChannel
from charmtag.yields.model.components import Events
from charmtag.yields.model.grid import Grid
from charmtag.yields.model.spaces import Observations

_MORE_EVENTS = np.geomspace(0.1, 1000, 60)


class Slopes(NamedTuple):
    """How a parameter raises a channel's `total`, and the logarithm of each observed density."""

    total: float
    scores: Array
    weights: Array

    @classmethod
    def of(cls, channel: SpectrumChannel, values: Array, name: str) -> "Slopes":
        expected, slopes = channel.in_sizes(values)
        row, observed = slopes[channel.parameters.position(name)], channel.observed
        return cls(float(row[-1]), row[observed] / expected[observed], channel.weights)


def near_zero(size: Parameter, slopes: Sequence[Slopes], value: float, error: float) -> float:
    """Return the error of a yield. Near 0 the curvature may give far too little."""
    rate = sum(channel.total for channel in slopes)
    is_far = rate * value > 1 and value - size.bounds[0] > error
    if is_far or size.is_fixed or size.constraint or not rate > 0:
        return error
    steps = _MORE_EVENTS / rate
    gains = sum(np.log1p(np.outer(steps, c.scores.clip(0))) @ c.weights for c in slopes)
    return max(error, float(np.interp(0.5, np.maximum.accumulate(_MORE_EVENTS - gains), steps)))


def from_templates(model: SpectrumModel, channel: SpectrumChannel, values: Array) -> Array:
    """Return the covariance of the NLL's gradient that the templates' MC statistics cause.

    A change δf of the expectation moves the gradient by ∫ δf ∂ln f/∂θ. So each MC event moves it
    by its share of the component, times how far its score ∂ln f/∂θ is from the mean one.
    """
    variance = np.zeros((len(values),) * 2)
    for name in model.uncertain_templates:
        component = model.components[name]
        mc = component.mc
        assert mc is not None
        places = Observations(
            model.space.points(_binned(model, mc)), mc.weights, mc.weights, 1, False
        )
        at_mc = SpectrumChannel(model.terms, channel.parameters, places)
        expected, slopes = at_mc.expectation(values)
        scores, shares = (slopes / expected)[:, at_mc.observed], mc.weights / mc.weights.sum()
        windows = [window or (-np.inf, np.inf) for window in component.windows]
        counts = np.ones(len(mc), dtype=bool)
        for column, (low, high) in zip(mc.values.T, windows, strict=False):
            counts &= (column >= low) & (column <= high)
        size = model.expected(values, None)[name][0] / channel.scale
        moves = size * shares * (scores - np.outer(scores @ shares, counts / (shares @ counts)))
        variance += moves @ moves.T
    return variance


def _binned(model: SpectrumModel, events: Events) -> Array:
    """A binned fit sees only the bin of each event."""
    if not model.bins:
        return events.values
    grids = [Grid(*limits, bins) for limits, bins in zip(model.ranges, model.bins, strict=True)]
    return np.stack(
        [g.centres[g.cells_of(x)] for g, x in zip(grids, events.values.T, strict=True)], 1
    )
