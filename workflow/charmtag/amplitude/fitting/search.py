"""Looking for the lowest minimum of the NLL, from many random couplings."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.model.coefficients import Couplings, to_complex, to_real
from charmtag.core.arrays import Array
from charmtag.core.progress import tracked
from charmtag.results.amplitude_fit import LocalMinimum
from charmtag.stats.likelihood import FreeCoordinates, Likelihood
from charmtag.stats.minimiser import SAME_MINIMUM
from charmtag.stats.parameters import Parameter, Parameters


class EndPoint(NamedTuple):
    """Where one descent ended. The couplings among its `values` have any common size and phase."""

    nll: float
    values: dict[str, float]


def natural_steps(channels: Sequence[EvaluatedChannel], parameters: Parameters) -> Array:
    """Return for each parameter the step that changes the amplitudes by as much as they are.

    Sizes are measured by the rates of the terms, without interference. A parameter that has no
    effect at the stated values keeps its own step.
    """
    sizes, effects = np.zeros((2, len(parameters)))
    for channel in channels:
        rows = parameters.positions(channel.parameters)
        values, rates = parameters.start[rows], channel.overlaps.diagonal().real
        sizes[rows] += rates @ np.abs(channel.coefficients(values)) ** 2
        effects[rows] += rates @ np.abs(channel.coefficients.jacobian(values)) ** 2
    return np.sqrt(np.divide(sizes, effects, out=parameters.steps**2, where=effects > 0))


class _WithoutReference(FreeCoordinates):
    """Coordinates in which all of the `couplings` are free, and are measured from zero.

    A fixed reference would put a barrier where its share of the rate passes through zero. Without
    one, the NLL is flat along the couplings' common size and phase. So the Hessian is given a
    curvature in those two directions.
    """

    def __init__(self, channels: Sequence[EvaluatedChannel], couplings: Couplings) -> None:
        stated = Likelihood(channels).parameters
        parameters = Parameters(
            Parameter(name, 0.0) if name in couplings.parameters else parameter
            for name, parameter in stated.items()
        )
        steps = natural_steps(channels, stated)
        super().__init__(Likelihood(channels, parameters), steps)
        self.coupling_steps = steps[parameters.positions(couplings.parameters)]
        self._couplings = np.array([parameters.free.index(name) for name in couplings.parameters])
        self._stiffness = sum(float(np.abs(channel.weights).sum()) for channel in channels)

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = super().derivatives(x)
        z, flat = x[self._couplings], np.zeros((2, len(x)))
        flat[:, self._couplings] = z, to_real(1j * to_complex(z))
        along = flat.T @ flat / (z @ z)
        across = np.eye(len(x)) - along
        return value, gradient, across @ hessian @ across + self._stiffness / (z @ z) * along

    def end_point(self, direction: Array) -> EndPoint:
        """Descend from couplings in the given direction, and from the other stated values."""
        parameters = self.likelihood.parameters
        x = np.zeros(len(parameters.free))
        x[self._couplings] = direction / np.linalg.norm(direction)
        minimum = self.descend(x)
        x = minimum.x.copy()
        x[self._couplings] /= np.linalg.norm(x[self._couplings])
        return EndPoint(minimum.value, parameters.named(self.values(x)))


def search(
    channels: Sequence[EvaluatedChannel],
    couplings: Couplings,
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Array] = (),
) -> list[EndPoint]:
    """Descend from a number of random `starts` and from `guesses`, and return the best end first.

    `couplings` are those whose common size and phase the likelihood ignores: the coefficients
    themselves, or a factor of them. Each guess has a complex number for each of them.
    """
    coordinates = _WithoutReference(channels, couplings)
    directions = list(rng.standard_normal((starts, len(couplings.parameters))))
    directions += [to_real(guess) / coordinates.coupling_steps for guess in guesses]
    ends = map(coordinates.end_point, tracked("Searching from each start", directions))
    return sorted(ends, key=lambda end: end.nll)


def distinct_minima(ends: Sequence[EndPoint]) -> list[LocalMinimum]:
    """Count how many of the sorted `ends` of a search lie in each minimum."""
    starts: Counter[float] = Counter()
    lowest = -np.inf  # in the minimum that is being counted
    for nll in filter(np.isfinite, (end.nll for end in ends)):
        if nll - lowest > SAME_MINIMUM:
            lowest = nll
        starts[lowest] += 1
    return [LocalMinimum(nll=nll, starts=count) for nll, count in starts.items()]
