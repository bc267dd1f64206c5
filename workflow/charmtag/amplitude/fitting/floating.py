"""Fitting lineshape parameters together with the coefficients, in few passes over the MC."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from charmtag.amplitude.fitting.channel import AmplitudeChannel
from charmtag.amplitude.fitting.fit import Fit, fit_in
from charmtag.amplitude.fitting.search import natural_steps
from charmtag.core.arrays import Array
from charmtag.stats.likelihood import FreeCoordinates, Likelihood
from charmtag.stats.parameters import Constraint, Parameter, Parameters

_PASSES = 40  # over the MC
_NEIGHBOURS = 3  # how often Minuit may lead on to a minimum at other lineshapes
# The first passes use only this many MC events for each data event, and some more.
_ROUGH_MC, _ROUGH_MC_MORE = 20, 30_000
_NEAR = 0.1  # in errors; within this, an expansion is as good as exact
_FARTHEST = 3.0  # in the parameters' steps; beyond this, an expansion is not trusted


class _Expanded:
    """The likelihood with its lineshapes expanded around the values `centre`."""

    def __init__(self, channels: Sequence[AmplitudeChannel], centre: Mapping[str, float]) -> None:
        self.centre = centre
        self._channels = [channel.expanded_around(centre) for channel in channels]
        likelihood = Likelihood(self._channels)
        self.parameters = parameters = likelihood.parameters
        self.nll = likelihood.value(parameters.start)
        self._lineshapes = {n for channel in channels for n in channel.model.lineshape_parameters}
        self._is_lineshape = np.array([name in self._lineshapes for name in parameters])
        natural = natural_steps(self._channels, parameters)
        self._steps = np.where(self._is_lineshape, parameters.steps, natural)

    def coordinates(self, stiffness: float = 0.0) -> FreeCoordinates:
        """A `stiffness` adds stiffness × shift²/2 to the NLL, for each of the `shifts`."""
        parameters = Parameters(
            _held_back(parameter, stiffness) if name in self._lineshapes else parameter
            for name, parameter in self.parameters.items()
        )
        return FreeCoordinates(Likelihood(self._channels, parameters), self._steps)

    def shifts(self, values: Array) -> Array:
        """Return how far the lineshape parameters are from the centre, in their steps."""
        return ((values - self.parameters.start) / self._steps)[self._is_lineshape]

    def is_near(self, values: Array, likelihood: Likelihood) -> bool:
        """Whether the lineshape parameters lie near the centre, by the likelihood's curvature."""
        start = self.parameters.start
        squares = (values - start) ** 2 * np.abs(likelihood.derivatives(start)[2].diagonal())
        return bool(squares[self._is_lineshape].max() < _NEAR**2)


def _held_back(parameter: Parameter, stiffness: float) -> Parameter:
    """Add a Gaussian constraint to the stated value. It merges with any that is there."""
    if not stiffness:
        return parameter
    added = stiffness / parameter.step**2
    centre, width = parameter.constraint or (0.0, np.inf)
    precision = added + width**-2
    centre = (added * parameter.value + centre / width**2) / precision
    return replace(parameter, constraint=Constraint(centre, precision**-0.5))


def _settled(channels: Sequence[AmplitudeChannel], start: Mapping[str, float]) -> _Expanded:
    """Minimise an expansion, and expand again around its minimum, until that no longer moves.

    If a move is too long or does not lower the true NLL, it is tried again with more stiffness,
    as in the Levenberg-Marquardt method.
    """
    expanded, stiffness = _Expanded(channels, start), 0.0
    for _ in range(_PASSES):
        coordinates = expanded.coordinates(stiffness)
        minimum, likelihood = coordinates.descend(), coordinates.likelihood
        values = coordinates.values(minimum.x)
        if expanded.is_near(values, likelihood):
            break
        shifts = expanded.shifts(values)
        if np.abs(shifts).max() < _FARTHEST:
            trial = _Expanded(channels, expanded.parameters.named(values))
            if trial.nll < expanded.nll:
                expanded, stiffness = trial, stiffness / 16
                continue
        gain = likelihood.value(expanded.parameters.start) - minimum.value
        stiffness = max(4 * stiffness, 2 * gain / (shifts @ shifts))
    return expanded


def _with_less_mc(channel: AmplitudeChannel) -> AmplitudeChannel:
    sample = channel.sample
    stride = max(len(sample.mc) // (_ROUGH_MC * len(sample.data) + _ROUGH_MC_MORE), 1)
    thinned = replace(
        sample,
        mc=sample.mc[::stride],
        mc_weights=sample.mc_weights[::stride],
        mc_background=sample.mc_background[::stride],
    )
    return AmplitudeChannel(channel.model, thinned)


def fit_floating(channels: Sequence[AmplitudeChannel], start: Mapping[str, float]) -> Fit:
    """Fit all parameters. They start at `start`, or at their stated values if it omits them."""
    start = _settled([*map(_with_less_mc, channels)], start).centre
    for _ in range(_NEIGHBOURS):
        expanded = _settled(channels, start)
        coordinates = expanded.coordinates()
        fit = fit_in(coordinates, confirm=True)
        if fit.problem or expanded.is_near(fit.values, coordinates.likelihood):
            return fit
        start = fit.named_values
    return replace(fit, problem="the lineshape parameters do not settle; constrain them")
