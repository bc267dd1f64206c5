"""The profile likelihood of one parameter: its MINOS interval, and a scan for limits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.stats.likelihood import FreeCoordinates, Likelihood, Optimum

SCAN_POINTS = 41
_SCAN_DEPTH = 12.0  # in NLL
_WIDENINGS = 30
Profile = Callable[[Array], Array]  # from values of the parameter to the NLL above its minimum


class Interval(NamedTuple):
    """The distances from the best value at which the NLL has risen by ½; `lower` is negative."""

    lower: float
    upper: float


def interval(profile: Profile, best: float, guess: float, bounds: tuple[float, float]) -> Interval:
    """`guess` is a rough error. An interval that reaches one of the `bounds` ends there."""
    reaches, found = {-1: guess, 1: guess}, {}
    for _ in range(_WIDENINGS):
        points = best + np.outer(
            [k * reach for k, reach in reaches.items()], np.linspace(0, 1.5, 13)
        )
        points = points.clip(*bounds)
        roots = np.sqrt(2 * np.minimum(profile(points.ravel()), 1e12)).reshape(points.shape)
        for side, values, rises in zip(list(reaches), points, roots, strict=True):
            if rises[2] > 1 and reaches[side] > 1e-3 * guess:
                reaches[side] /= 6
            elif rises.max() > 1 or values[-1] in bounds:
                found[side] = float(np.interp(1, np.maximum.accumulate(rises), values) - best)
                del reaches[side]
            else:
                reaches[side] *= 3
        if not reaches:
            return Interval(found[-1], found[1])
    raise FitError("the likelihood does not rise by ½")


def scan(
    profile: Profile, best: float, errors: Interval, unit: float, highest: float = np.inf
) -> tuple[Array, Array]:
    """Return values from 0 up to where the likelihood has died out, and the NLL at each.

    `unit` is the change of the parameter that adds one event.
    """
    centre, first = max(best, 0), best + 6 * errors.lower
    reach = 5 * errors.upper + _SCAN_DEPTH * unit
    for _ in range(_WIDENINGS):
        last = min(centre + reach, highest)
        if first > 0:  # the likelihood is narrow, and far from 0
            values = np.append(0.0, np.linspace(first, last, SCAN_POINTS - 1))
        else:
            values = last * np.linspace(0, 1, SCAN_POINTS) ** 2
        rises = np.minimum(profile(values), 1e12)  # it is infinite out of bounds
        if rises[-1] - rises.min() > _SCAN_DEPTH or last == highest:
            return values, rises
        reach *= 2
    raise FitError("the likelihood does not die out")


def profiled(likelihood: Likelihood, optimum: Optimum, name: str, values: Array) -> Array:
    """Return the least NLL at each value of a parameter, by Newton's method.

    The fits go outward from the optimum, and each starts where the last one ended.
    """
    position = likelihood.parameters.position(name)
    offsets, nll = values - optimum.values[position], np.full(len(values), np.inf)
    column, errors = optimum.inverse_hessian[position], optimum.inverse_hessian.diagonal() ** 0.5
    steps = likelihood.parameters.steps
    steps = np.where(errors > 0, np.minimum(errors, 3 * steps), steps)
    low, high = likelihood.parameters[name].bounds
    is_allowed = (values >= low) & (values <= high)
    for side in (is_allowed & (offsets < 0), is_allowed & (offsets >= 0)):
        last, drift = optimum.values, column / (column[position] or np.inf)
        for index in np.flatnonzero(side)[np.argsort(np.abs(offsets[side]))]:
            distance = values[index] - last[position]
            for start in (last + distance * drift, last):
                nll[index], found = _least(likelihood, start, steps, name, float(values[index]))
                if np.isfinite(nll[index]):
                    last, drift = found, (found - last) / distance if distance else drift
                    break
    return nll


def _least(
    likelihood: Likelihood, start: Array, steps: Array, name: str, value: float
) -> tuple[float, Array]:
    parameters = likelihood.parameters
    parameters = parameters.starting_at(parameters.named(start.clip(*parameters.bounds)))
    likelihood = Likelihood(likelihood.channels, parameters.fixed_at({name: value}))
    coordinates = FreeCoordinates(likelihood, steps)
    with np.errstate(all="ignore"):  # a trial step may overflow, and is then dropped
        minimum = coordinates.descend()
    return minimum.value, coordinates.values(minimum.x)
