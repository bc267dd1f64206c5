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
from charmtag.core.arrays import Array
from charmtag.results.amplitude_fit import LocalMinimum
from charmtag.stats.likelihood import FreeCoordinates, Likelihood, Optimum
from charmtag.stats.minimiser import SAME_MINIMUM, Minimum
from charmtag.stats.parameters import Parameters

_NEIGHBOURS = 5  # how often Minuit may lead on to a lower minimum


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
        minimum, problem = _confirmed(coordinates, minimum)
    return Fit(**vars(coordinates.optimum(minimum, problem)))


def _confirmed(coordinates: FreeCoordinates, minimum: Minimum) -> tuple[Minimum, str | None]:
    """Have Migrad, with its own derivatives, look for a lower point from one error away.

    An event near a zero of the amplitude can split a minimum into close neighbours. So a lower
    point becomes the new minimum, and is checked in the same way.
    """
    for _ in range(_NEIGHBOURS):
        x, gain = _migrad(coordinates, minimum, distance=1.0)
        if not gain > -SAME_MINIMUM:  # it ended in a higher neighbour, or it failed
            x, gain = _migrad(coordinates, minimum, distance=0.0)
        if abs(gain) <= SAME_MINIMUM:
            return minimum, None
        if not gain > 0:
            return minimum, "Minuit does not converge at the best minimum"
        minimum = coordinates.descend(x)
        if problem := minimum.problem():
            return minimum, problem
    return minimum, "Minuit keeps finding lower points"


def _migrad(coordinates: FreeCoordinates, minimum: Minimum, distance: float) -> tuple[Array, float]:
    """Return where Migrad ends and how much lower the NLL is there, or NaN if it fails.

    Coordinates that a bound holds stay where they are. Migrad sees those without bounds along the
    axes of their errors, since it would otherwise need a step for each to learn their correlations.
    """
    from iminuit import Minuit  # toy studies never need it

    is_free = np.ones(len(minimum.x), dtype=bool) if minimum.held is None else ~minimum.held
    if not is_free.any():
        return minimum.x, 0.0
    errors = np.where(is_free, minimum.hessian.diagonal(), 1.0) ** -0.5
    bounds = (
        np.outer([-np.inf, np.inf], errors) if coordinates.bounds is None else coordinates.bounds
    )
    axes, block = np.diag(errors), np.ix_(*[np.isinf(bounds).all(axis=0)] * 2)
    axes[block] = np.linalg.inv(np.linalg.cholesky(minimum.hessian[block])).T
    start = np.linalg.solve(axes, is_free * distance * errors / np.sqrt(is_free.sum()))
    minuit = Minuit(lambda u: coordinates.value(minimum.x + axes @ u) - minimum.value, start)
    minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, 1.0, 0
    minuit.limits, minuit.fixed = ((bounds - minimum.x) / errors).T.tolist(), (~is_free).tolist()
    minuit.tol = 0.01
    minuit.migrad()
    return minimum.x + axes @ np.array(minuit.values), -minuit.fval if minuit.valid else np.nan
