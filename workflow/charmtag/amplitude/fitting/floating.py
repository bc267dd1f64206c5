"""Fitting lineshape parameters together with the coefficients, in few passes over the MC."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from charmtag.amplitude.fitting.channel import AmplitudeChannel
from charmtag.amplitude.fitting.fit import Fit, fit_in
from charmtag.amplitude.fitting.search import natural_steps
from charmtag.core.arrays import Array
from charmtag.core.spill import picked
from charmtag.stats.likelihood import FreeCoordinates, Likelihood
from charmtag.stats.minimiser import EDM_LIMIT, Minimum
from charmtag.stats.parameters import Constraint, Parameter, Parameters

_PASSES = 40  # over the MC
_NEIGHBOURS = 3  # how often Minuit may lead on to a minimum at other lineshapes
_NEAR = 0.1  # in errors; within this, an expansion is as good as exact
_FARTHEST = 3.0  # in the parameters' steps; beyond this, an expansion is not trusted
_SAME_NLL = 0.01  # if an expansion misses the NLL by less, its minimum is the true one to 0.001


class _Expanded:
    """The likelihood with its lineshapes expanded around the values `centre`.

    The parameters named `held` stay at those values.
    """

    def __init__(
        self,
        channels: Sequence[AmplitudeChannel],
        centre: Mapping[str, float],
        held: Collection[str] = (),
    ) -> None:
        self.centre = centre
        self._channels = [channel.expanded_around(centre) for channel in channels]
        likelihood = Likelihood(self._channels)
        self.parameters = parameters = likelihood.parameters.fixed_at({k: centre[k] for k in held})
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

    def descend(self, stated: Parameters) -> tuple[Minimum, Array]:
        """Return the minimum and its values, from other `stated` values and fixed parameters."""
        coordinates = FreeCoordinates(Likelihood(self._channels, stated), self._steps)
        minimum = coordinates.descend()
        return minimum, coordinates.values(minimum.x)

    def shifts(self, values: Array) -> Array:
        """Return how far the lineshape parameters are from the centre, in their steps."""
        return ((values - self.parameters.start) / self._steps)[self._is_lineshape]

    def is_near(self, values: Array, likelihood: Likelihood) -> bool:
        """Whether the lineshape parameters lie near the centre, by the likelihood's curvature."""
        start = self.parameters.start
        squares = (values - start) ** 2 * np.abs(likelihood.derivatives(start)[2].diagonal())
        return bool(squares[self._is_lineshape].max(initial=0) < _NEAR**2)


def _held_back(parameter: Parameter, stiffness: float) -> Parameter:
    """Add a Gaussian constraint to the stated value. It merges with any that is there."""
    if not stiffness:
        return parameter
    added = stiffness / parameter.step**2
    centre, width = parameter.constraint or (0.0, np.inf)
    precision = added + width**-2
    centre = (added * parameter.value + centre / width**2) / precision
    return replace(parameter, constraint=Constraint(centre, precision**-0.5))


def _settled(
    channels: Sequence[AmplitudeChannel], start: Mapping[str, float], held: Collection[str] = ()
) -> _Expanded:
    """Minimise an expansion, and expand again around its minimum, until that no longer moves.

    If a move is too long or does not lower the true NLL, it is tried again with more stiffness,
    as in the Levenberg-Marquardt method.
    """
    expanded, stiffness = _Expanded(channels, start, held), 0.0
    for _ in range(_PASSES):
        coordinates = expanded.coordinates(stiffness)
        minimum, likelihood = coordinates.descend(), coordinates.likelihood
        values = coordinates.values(minimum.x)
        if expanded.is_near(values, likelihood):
            break
        shifts = expanded.shifts(values)
        if np.abs(shifts).max() < _FARTHEST:
            trial = _Expanded(channels, expanded.parameters.named(values), held)
            if trial.nll < expanded.nll:
                expanded, stiffness = trial, stiffness / 16
                continue
        gain = likelihood.value(expanded.parameters.start) - minimum.value
        stiffness = max(4 * stiffness, 2 * gain / (shifts @ shifts))
    return expanded


class NearbyFits:
    """Fits that end close to each other, as along a profile, so that they can share an expansion.

    Each is checked with the exact NLL at its end. If that differs, the expansion moves there.
    """

    def __init__(self, channels: Sequence[AmplitudeChannel]) -> None:
        self._channels, self._expanded = channels, _Expanded(channels, {})
        self.first = fit_in(self._expanded.coordinates(), confirm=False)

    def descend(self, exact: FreeCoordinates) -> Minimum:
        """Return the minimum in coordinates of the exact likelihood, without its Hessian.

        Its value is infinite if the fit fails.
        """
        stated = exact.likelihood.parameters
        minimum, values = self._expanded.descend(stated)
        nll = minimum.value
        if self._expanded.shifts(values).size:
            is_trusted = np.abs(self._expanded.shifts(values)).max() < _FARTHEST
            nll = exact.likelihood.value(values) if is_trusted else np.nan
        if not abs(nll - minimum.value) < _SAME_NLL:
            start = values if nll < minimum.value + 1 else stated.start
            held = [name for name, parameter in stated.items() if parameter.is_fixed]
            self._expanded = _settled(self._channels, stated.named(start), held)
            minimum, values = self._expanded.descend(self._expanded.parameters)
            is_near = self._expanded.is_near(values, self._expanded.coordinates().likelihood)
            nll = minimum.value if is_near else np.inf
        nll = nll if minimum.edm < EDM_LIMIT else np.inf
        return Minimum(exact.coordinates(values), nll, np.empty((0, 0)), minimum.edm)


def _with_less_mc(channel: AmplitudeChannel) -> AmplitudeChannel:
    sample = channel.sample
    rows, repeats = sample.thinned_mc()
    thinned = replace(
        sample,
        mc=picked(sample.mc, rows),
        mc_weights=sample.mc_weights[rows] * repeats,
        mc_background=sample.mc_background[rows],
    )
    return AmplitudeChannel(channel.model, thinned)


def fit_floating(channels: Sequence[AmplitudeChannel], start: Mapping[str, float]) -> Fit:
    """Fit all parameters. They start at `start`, or at their stated values if it omits them."""
    rough = [*map(_with_less_mc, channels)]
    if any(a.sample.mc.shape != b.sample.mc.shape for a, b in zip(rough, channels, strict=True)):
        start = _settled(rough, start).centre
    for _ in range(_NEIGHBOURS):
        expanded = _settled(channels, start)
        coordinates = expanded.coordinates()
        fit = fit_in(coordinates, confirm=True)
        if fit.problem or expanded.is_near(fit.values, coordinates.likelihood):
            return fit
        start = fit.named_values
    return replace(fit, problem="the lineshape parameters do not settle; constrain them")
