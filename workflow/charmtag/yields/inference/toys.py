"""Toys that are drawn from a fitted model, and fitted as the data were."""

from collections.abc import Iterator, Mapping

import numpy as np

from charmtag.yields.model.assembly import SpectrumModel, summed
from charmtag.yields.model.components import Events
from charmtag.yields.model.fit import SpectrumFit
from charmtag.yields.model.spaces import centres_of


def _drawn(
    model: SpectrumModel, truth: Mapping[str, float], weight: float, rng: np.random.Generator
) -> Events:
    values = np.array([truth[name] for name in model.parameters])
    expected = summed(model.tables(values)).ravel().clip(0) / weight
    cells = rng.permutation(np.repeat(np.arange(len(expected)), rng.poisson(expected)))
    steps = [grid.step for grid in model.space.grids]
    within = rng.uniform(-0.5, 0.5, (len(cells), len(steps))) * steps
    return Events(centres_of(model.space, cells) + within, np.full(len(cells), weight))


def toy_fits(
    fit: SpectrumFit, count: int, rng: np.random.Generator, truth: Mapping[str, float] | None = None
) -> Iterator[SpectrumFit]:
    """Yield the fits of toys, drawn at the fitted values or at another `truth` of all parameters.

    Their events have the data's typical weight, so that they are about as precise as the data.
    Each toy also redraws the centres of the constraints.
    """
    values = truth or fit.values
    for _ in range(count):
        centres = {
            name: rng.normal(values[name], parameter.constraint.width)
            for name, parameter in fit.solution.likelihood.parameters.items()
            if parameter.constraint
        }
        data = {
            category: _drawn(model, values, fit.channels[category].scale, rng)
            for category, model in fit.models.items()
        }
        yield fit.refit(data, centres=centres)
