"""Fitting the coefficients: a search from many starts, and then a careful fit from the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.search import (
    distinct_minima,
    natural_steps,
    search,
    with_references,
)
from charmtag.amplitude.model.coefficients import Couplings
from charmtag.results.amplitude_fit import LocalMinimum
from charmtag.stats.confirmation import confirmed
from charmtag.stats.likelihood import FreeCoordinates, Likelihood, Optimum
from charmtag.stats.parameters import Parameters


@dataclass(frozen=True)
class Fit(Optimum):
    """The best point of an amplitude fit, with the distinct `minima` of any search before it."""

    minima: list[LocalMinimum] = field(default_factory=list)


def fit_from(
    channels: Sequence[EvaluatedChannel], start: Parameters | None = None, confirm: bool = False
) -> Fit:
    """Descend from the parameters `start`, or from the values that the channels state.

    With `confirm`, Minuit checks the minimum.
    """
    likelihood = Likelihood(channels, start)
    steps = natural_steps(channels, likelihood.parameters)
    return fit_in(FreeCoordinates(likelihood, steps), confirm)


def fit_couplings(
    channels: Sequence[EvaluatedChannel],
    gauges: Sequence[Couplings],
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Mapping[str, float]] = (),
) -> Fit:
    """Search from the stated couplings and from random ones, and have Minuit confirm the best.

    The arguments are those of `search`. Each gauge's reference keeps its stated value.
    """
    ends = search(channels, gauges, starts, rng, [{}, *guesses])
    values = with_references(gauges, ends[0].values)
    fit = fit_from(channels, Likelihood(channels).parameters.starting_at(values), confirm=True)
    return replace(fit, minima=distinct_minima(ends))


def fit_in(coordinates: FreeCoordinates, confirm: bool) -> Fit:
    """Descend from the origin of the `coordinates`. With `confirm`, Minuit checks the minimum."""
    minimum = coordinates.descend()
    problem = minimum.problem(coordinates.likelihood.parameters.free)
    if confirm and problem is None:
        minimum, problem = confirmed(coordinates, minimum)
    return Fit(**vars(coordinates.optimum(minimum, problem)))
