"""The profile likelihood of one parameter: its MINOS interval, and a scan for limits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.stats.likelihood import FreeCoordinates, Likelihood, Optimum
from charmtag.stats.minimiser import SAME_MINIMUM, Minimum

SCAN_POINTS = 41
_SCAN_DEPTH = 12.0  # in NLL
_WIDENINGS = 30
_CROSSING_PRECISION = 2e-3  # relative
Descent = Callable[[FreeCoordinates], Minimum]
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


def crossing(profile: Profile, best: float, guess: float, bound: float) -> float:
    """Return one end of an `interval` from few points, or NaN if a fit fails or finds a lower one.

    `guess` is the distance to that end, with its sign, and `bound` is the one on that side.
    """
    farthest, reach = (bound - best) / guess, 1.0  # in units of the guess
    inside, outside = (0.0, 0.0), (np.inf, np.inf)  # a distance, and √(2 ΔNLL) there
    for _ in range(_WIDENINGS):
        reach = min(reach, farthest)
        (rise,) = profile(np.array([bound if reach == farthest else best + reach * guess]))
        if not -SAME_MINIMUM < rise < np.inf:
            break
        root = float(np.sqrt(2 * max(rise, 0)))
        if root <= 1 and reach == farthest:
            return bound - best
        if abs(root - 1) < _CROSSING_PRECISION or outside[0] - inside[0] < _CROSSING_PRECISION:
            return reach * guess / (root if abs(root - 1) < _CROSSING_PRECISION else 1)
        inside, outside = ((reach, root), outside) if root < 1 else (inside, (reach, root))
        if outside[0] == np.inf:
            reach /= max(root, 0.5)
        else:  # at least a hundredth into the bracket, so that it shrinks
            share = np.clip((1 - inside[1]) / (outside[1] - inside[1]), 0.01, 0.99)
            reach = inside[0] + float(share) * (outside[0] - inside[0])
    return np.nan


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


def of_a_sum(curves: Sequence[tuple[Array, Array]]) -> Profile:
    """Return the profile of a sum of independent numbers, each given by values and their NLL.

    The cheapest way to raise the sum always takes the flattest piece that any of the convex curves
    has left. So the sum's curve is all their pieces, in the order of their slopes.
    """
    first, pieces = np.zeros((2, 1)), []
    for values, rises in curves:
        kept = np.flatnonzero(np.isfinite(rises))
        if np.ptp(values):  # a number with the factor 0 stays at its best
            points = np.array([values, rises])[:, kept[np.argsort(values[kept])]]
            first += points[:, :1]
            pieces.append(np.diff(points))
    steps = np.hstack(pieces)
    steps = steps[:, np.argsort(np.arctan2(steps[1], steps[0]))]
    sums, least = np.hstack([first, steps]).cumsum(axis=1)
    return lambda values: np.interp(values, sums, least - least.min(), np.inf, np.inf)


def profiled(
    likelihood: Likelihood, optimum: Optimum, name: str, values: Array, descend: Descent
) -> Array:
    """Return the least NLL at each value of a parameter, as `descend` finds it.

    The fits go outward from the optimum, and each starts where the last one ended.
    """
    parameters = likelihood.parameters
    position = parameters.position(name)
    offsets, nll = values - optimum.values[position], np.full(len(values), np.inf)
    column, errors = (
        optimum.inverse_hessian[position],
        abs(optimum.inverse_hessian.diagonal()) ** 0.5,
    )
    steps = np.where(errors > 0, np.minimum(errors, 3 * parameters.steps), parameters.steps)
    low, high = parameters[name].bounds
    is_allowed = (values >= low) & (values <= high)
    for side in (is_allowed & (offsets < 0), is_allowed & (offsets >= 0)):
        last, drift = optimum.values, column / (column[position] or np.inf)
        for index in np.flatnonzero(side)[np.argsort(np.abs(offsets[side]))]:
            distance = values[index] - last[position]
            for start in (last + distance * drift, last):
                stated = parameters.starting_at(parameters.named(start.clip(*parameters.bounds)))
                held = Likelihood(
                    likelihood.channels, stated.fixed_at({name: float(values[index])})
                )
                minimum = descend(coordinates := FreeCoordinates(held, steps))
                nll[index], found = minimum.value, coordinates.values(minimum.x)
                if np.isfinite(nll[index]):
                    last, drift = found, (found - last) / distance if distance else drift
                    break
    return nll
