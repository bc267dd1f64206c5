"""Finding the maximum of a spectrum's likelihood, and saying what is wrong if there is none.

With fixed shapes the likelihood is convex, and a method that cannot fail with few events does it.
Otherwise Newton's method does.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.stats.convex import ConvexLikelihood, Linear
from charmtag.stats.likelihood import FreeCoordinates, Likelihood, Optimum
from charmtag.stats.minimiser import Minimum, newton, positive_definite, sandwich
from charmtag.stats.parameters import Parameters
from charmtag.stats.profiles import profiled
from charmtag.yields.model.channel import FLOOR, STIFFNESSES, SpectrumChannel

_SHARING_STEPS = 25
_RESTARTS = 2
_ROUGH_STEPS = 40
_AT_A_BOUND = 1e-5  # in steps
_ENOUGH_FOR_A_PARAMETER = 10  # events


class Solution(NamedTuple):
    """`idle` names the free parameters that have no effect, such as an empty component's.

    It has the `convex` form of the likelihood, or else the `hessian` in all parameters.
    """

    likelihood: Likelihood
    optimum: Optimum
    idle: list[str]
    convex: ConvexLikelihood | None = None
    hessian: Array | None = None

    def profile(self, name: str, values: Array) -> Array:
        """Return the least NLL at each value of a free parameter."""
        if self.convex is None:
            return profiled(self.likelihood, self.optimum, name, values, _descended)
        parameters = self.likelihood.parameters
        best = self.optimum.values[parameters.positions(parameters.free)]
        return self.convex.profile(best, parameters.free.index(name), values)

    def at_bounds(self) -> dict[str, float]:
        parameters = self.likelihood.parameters
        values = parameters.named(self.optimum.values)
        return {
            name: bound
            for name in parameters.free
            for bound in parameters[name].bounds
            if abs(values[name] - bound) < _AT_A_BOUND * parameters[name].step
            and name not in self.idle
        }


def solve(channels: Sequence[SpectrumChannel], unstarted: Collection[str] = ()) -> Solution:
    """The yields that are `unstarted` get their starts from the data."""
    # A shared parameter starts where the fullest category puts it; the others may show no peak.
    fullest = Likelihood(sorted(channels, key=lambda channel: -channel.weights.sum())).parameters
    names = (name for channel in channels for name in channel.parameters)
    likelihood = Likelihood(channels, Parameters(fullest[name] for name in names))
    idle = []
    if not any(len(channel.weights) for channel in channels):  # no shape matters without events
        shapes = {
            name for channel in channels for term in channel.terms for name in term.shape_names
        }
        idle = [name for name in likelihood.parameters.free if name in shapes]
        starts = {name: likelihood.parameters[name].value for name in idle}
        likelihood = Likelihood(channels, likelihood.parameters.fixed_at(starts))
    is_convex = all(channel.is_convex(likelihood.parameters.free) for channel in channels)
    with np.errstate(all="ignore"):  # a trial step may overflow, and is then dropped
        parameters = _started(likelihood, channels, unstarted, 0 if is_convex else _SHARING_STEPS)
        likelihood = Likelihood(channels, parameters)
        if is_convex and parameters.free:
            return _by_interior_points(likelihood, channels)._replace(idle=idle)
        return _by_newton(likelihood)


def roughly_solved(channel: SpectrumChannel) -> Array:
    """Return parameters near a minimum, which need not be a distinct one."""
    with np.errstate(all="ignore"):
        coordinates = _rescaled(Likelihood([channel]), channel.parameters.start)
        start = np.zeros(len(channel.parameters.free))
        return coordinates.values(newton(coordinates, start, _ROUGH_STEPS, coordinates.bounds).x)


def _in_sizes(
    channels: Sequence[SpectrumChannel], parameters: Parameters, names: Sequence[str]
) -> tuple[Linear, Linear, Linear, Array]:
    """Return the total, the densities and the guarded places as linear in `names`, and weights."""
    parts, positions = [], parameters.positions(names)
    for channel in channels:
        rows = parameters.positions(channel.parameters)
        expected, slopes = channel.in_sizes(parameters.start[rows])
        every = np.zeros((len(parameters), len(expected)))
        every[rows] = slopes
        both = np.vstack(
            [every[positions], expected - parameters.start[positions] @ every[positions]]
        )
        parts.append((both[:, -1:], both[:, channel.observed], both[:, channel.guarded]))
    totals, densities, guarded = (np.hstack(kind) for kind in zip(*parts, strict=True))
    total = totals.sum(axis=1, keepdims=True)
    weights = np.concatenate([channel.weights for channel in channels])
    return (
        Linear(total[:-1], total[-1]),
        Linear(densities[:-1], densities[-1]),
        Linear(guarded[:-1], guarded[-1]),
        weights,
    )


def _started(
    likelihood: Likelihood,
    channels: Sequence[SpectrumChannel],
    unstarted: Collection[str],
    steps: int,
) -> Parameters:
    """Share the events among the components, by some `steps` of expectation maximisation."""
    parameters = likelihood.parameters
    names = [name for name in parameters.free if name in unstarted]
    if not names:
        return parameters
    total, densities, _, weights = _in_sizes(channels, parameters, names)
    rates, positive = total.slopes[:, 0], np.maximum(weights, 0)
    x = np.full(len(names), positive.sum() / len(names) + 1) / rates
    for _ in range(steps):
        x *= densities.slopes @ (positive / np.maximum(densities.at(x), FLOOR)) / rates
    counts = np.nan_to_num(x * rates).clip(0) * max(weights.sum(), 1) / max(positive.sum(), 1) + 0.5
    found = dict(
        zip(names, np.stack([counts, np.sqrt(counts + 1)], 1) / rates[:, None], strict=True)
    )
    return Parameters(
        replace(
            parameter, value=float(np.clip(found[name][0], *parameter.bounds)), step=found[name][1]
        )
        if name in found and np.isfinite(found[name]).all()
        else parameter
        for name, parameter in parameters.items()
    )


def _by_interior_points(likelihood: Likelihood, channels: Sequence[SpectrumChannel]) -> Solution:
    parameters = likelihood.parameters
    free = parameters.positions(parameters.free)
    total, densities, guarded, weights = _in_sizes(channels, parameters, parameters.free)
    (low, high), unit = parameters.bounds[:, free], np.eye(len(free))
    slopes, offsets = np.hstack([guarded.slopes, unit, -unit]), [guarded.offsets, -low, high]
    is_bound = np.isfinite(np.hstack(offsets)) & slopes.any(axis=0)
    centres, precisions = parameters.constraints
    roots, is_constrained = np.sqrt(precisions), precisions > 0
    pulls = Linear(
        np.diag(roots)[free][:, is_constrained],
        (roots * (np.where(np.isin(np.arange(len(roots)), free), 0, parameters.start) - centres))[
            is_constrained
        ],
    )
    margin = np.minimum(0.01 * parameters.steps[free], (high - low) / 4)
    rates = total.slopes[:, 0]
    convex = ConvexLikelihood(
        total,
        densities,
        weights,
        pulls,
        Linear(slopes[:, is_bound], np.hstack(offsets)[is_bound]),
        parameters.start[free].clip(low + margin, high - margin),
        np.where((rates > 0) & (high == np.inf), 1 / rates, 0.0),
    )
    values, inverse = parameters.start.copy(), np.zeros((len(parameters),) * 2)
    try:
        values[free], hessian = convex.minimum()
        inverse[free[:, None], free] = np.linalg.inv(hessian)
        problem = _indistinct(convex, values[free], parameters.free)
    except FitError as error:
        problem = str(error)
    except np.linalg.LinAlgError:
        problem = _alike(densities.slopes @ densities.slopes.T, parameters.free)
    if problem:
        return _failed(likelihood, values, problem)
    covariance = inverse
    if likelihood.is_weighted:
        covariance = sandwich(inverse, likelihood.gradient_variance(values))
    nll = float(convex.value(values[None, free])[0])
    return Solution(
        likelihood, Optimum(parameters, values, covariance, inverse, nll, None), [], convex
    )


def _indistinct(convex: ConvexLikelihood, x: Array, names: Sequence[str]) -> str | None:
    """A few events may leave some parameters open, but many do only if two shapes are the same."""
    if len(convex.weights) < _ENOUGH_FOR_A_PARAMETER * len(x):
        return None
    scores = convex.densities.slopes / convex.densities.at(x)
    information = (scores * convex.weights) @ scores.T + convex.pulls.slopes @ convex.pulls.slopes.T
    seen = information.diagonal() > 0
    information = information[seen][:, seen]
    return None if positive_definite(information) else _alike(information, np.array(names)[seen])


def _alike(hessian: Array, names: Sequence[str] | Array) -> str:
    """Name the parameters along the direction in which the likelihood is flattest."""
    curvatures = hessian.diagonal()
    if not (curvatures > 0).all():
        return f"the data do not determine {names[int(np.argmin(curvatures > 0))]}; fix it"
    correlations = hessian / np.sqrt(np.outer(curvatures, curvatures))
    first, second = np.argsort(-np.abs(np.linalg.eigh(correlations)[1][:, 0]))[:2]
    return f"{names[first]} and {names[second]} cannot be told apart; fix one of them"


def _failed(likelihood: Likelihood, values: Array, problem: str) -> Solution:
    unknown = np.full((len(values),) * 2, np.nan)
    optimum = Optimum(likelihood.parameters, values, unknown, unknown, np.nan, problem)
    return Solution(likelihood, optimum, [])


def _rescaled(likelihood: Likelihood, values: Array) -> FreeCoordinates:
    """Start at `values`, with steps of about one error, as the minimiser's damping needs."""
    parameters = likelihood.parameters
    errors = np.abs(likelihood.derivatives(values)[2].diagonal()) ** -0.5
    steps = np.where(errors > 0, np.minimum(errors, 3 * parameters.steps), parameters.steps)
    if values is not parameters.start:
        likelihood = Likelihood(
            likelihood.channels, parameters.starting_at(parameters.named(values))
        )
    return FreeCoordinates(likelihood, steps)


def _descended(coordinates: FreeCoordinates) -> Minimum:
    """Stiffen the penalty by stages, since Newton's method would crawl along a stiff wall."""
    likelihood, x = coordinates.likelihood, None
    channels = cast(list[SpectrumChannel], likelihood.channels)
    rows = [likelihood.parameters.positions(channel.parameters) for channel in channels]
    for stiffness in STIFFNESSES:
        for channel in channels:
            channel.stiffness = stiffness
        with np.errstate(all="ignore"):
            minimum = coordinates.descend(x)
            x, values = minimum.x, coordinates.values(minimum.x)
            if not any(c.is_negative(values[k]) for c, k in zip(channels, rows, strict=True)):
                break
    return minimum


def _by_newton(likelihood: Likelihood) -> Solution:
    values = likelihood.parameters.start
    for _ in range(1 + _RESTARTS):
        coordinates = _rescaled(likelihood, values)
        minimum = _descended(coordinates)
        values, names = coordinates.values(minimum.x), np.array(likelihood.parameters.free)
        if not np.isfinite(minimum.value):
            problem = "the expectation is negative or not finite at the start; change the starts"
            return _failed(likelihood, values, problem)
        held = np.zeros(len(names), dtype=bool) if minimum.held is None else minimum.held
        gradient = coordinates.derivatives(minimum.x)[1]
        effects = np.column_stack([gradient, minimum.hessian[:, ~held]])
        is_idle = (np.abs(effects) < 1e-9).all(axis=1) & ~held
        minimum = replace(minimum, held=held | is_idle)
        if minimum.problem() is None:
            optimum, hessian = coordinates.optimum(minimum, None), likelihood.derivatives(values)[2]
            return Solution(likelihood, optimum, names[is_idle].tolist(), hessian=hessian)
    return _failed(likelihood, values, _fault(minimum, gradient, names))


def _fault(minimum: Minimum, gradient: Array, names: Array) -> str:
    assert minimum.held is not None
    loose = ~minimum.held
    hessian, gradient = (
        minimum.hessian[loose][:, loose],
        gradient[loose],
    )
    if not positive_definite(hessian):
        return _alike(hessian, names[loose])
    farthest = np.argmax(np.abs(gradient * np.linalg.solve(hessian, gradient)))
    return f"{names[loose][farthest]} did not converge; give it another start, or fix it"
