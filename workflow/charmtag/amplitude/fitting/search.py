"""Looking for the lowest minimum of the NLL, from many random couplings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.model.coefficients import Couplings, to_complex, to_real
from charmtag.amplitude.model.couplings import with_reference
from charmtag.core.arrays import Array
from charmtag.core.progress import tracked
from charmtag.results.amplitude_fit import LocalMinimum
from charmtag.stats.likelihood import Channel, FreeCoordinates, Likelihood
from charmtag.stats.minimiser import SAME_MINIMUM
from charmtag.stats.parameters import Parameter, Parameters


class EndPoint(NamedTuple):
    """Where one descent ended. Each gauge among its `values` has any common size and phase."""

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
    """Coordinates in which all couplings of the `gauges` are free, and are measured from zero.

    A fixed reference would put a barrier where its share of the rate passes through zero. Without
    one, the NLL is flat along the couplings' common size and phase. So the Hessian is given a
    curvature in those two directions.
    """

    def __init__(
        self,
        channels: Sequence[EvaluatedChannel],
        gauges: Sequence[Couplings],
        penalties: Sequence[Channel],
        stated: Parameters,
    ) -> None:
        self._channels = channels
        released = {name for gauge in gauges for name in gauge.parameters}
        parameters = Parameters(
            Parameter(name, 0.0) if name in released else parameter
            for name, parameter in stated.items()
        )
        super().__init__(
            Likelihood([*channels, *penalties], parameters), natural_steps(channels, stated)
        )
        free = parameters.free
        self._gauges = [np.array([free.index(name) for name in one.parameters]) for one in gauges]
        self._others = [name for name in free if name not in released]
        self._stiffness = sum(float(np.abs(channel.weights).sum()) for channel in channels)

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = super().derivatives(x)
        for rows in self._gauges:
            z, flat = x[rows], np.zeros((2, len(x)))
            flat[:, rows] = z, to_real(1j * to_complex(z))
            along = flat.T @ flat / (z @ z)
            across = np.eye(len(x)) - along
            hessian = across @ hessian @ across + self._stiffness / (z @ z) * along
        return value, gradient, hessian

    def random_starts(self, count: int, rng: np.random.Generator) -> list[Array]:
        """Couplings outside the gauges, such as a spline's, stay in every other one."""
        starts = np.zeros((count, len(self.likelihood.parameters.free)))
        for rows in self._gauges:
            starts[:, rows] = rng.standard_normal((count, len(rows)))
        return [
            self._scattered(self._normalised(x), rng) if number % 2 or not self._gauges else x
            for number, x in enumerate(starts)
        ]

    def end_point(self, start: Array) -> EndPoint:
        minimum = self.descend(self._normalised(start))
        values = self.values(self._normalised(minimum.x))
        return EndPoint(minimum.value, self.likelihood.parameters.named(values))

    def _normalised(self, x: Array) -> Array:
        x = x.copy()
        for rows in self._gauges:
            x[rows] /= np.linalg.norm(x[rows])
        return x

    def _scattered(self, x: Array, rng: np.random.Generator) -> Array:
        if not self._others:
            return x
        parameters = self.likelihood.parameters
        values = parameters.named(self.values(x))
        steps = natural_steps(self._channels, parameters.starting_at(values))
        spreads = parameters.named(steps / np.sqrt(len(parameters.free)))
        for name in self._others:
            if name.startswith(("re(", "im(")):
                values[name] = rng.normal(0, spreads[name])
            elif name.startswith("phase("):
                low, high = parameters[name].bounds
                values[name] = rng.uniform(*((low, high) if np.isfinite(low) else (-np.pi, np.pi)))
        return self.coordinates(parameters.vector(values))


def search(
    channels: Sequence[EvaluatedChannel],
    gauges: Sequence[Couplings],
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Mapping[str, float]] = (),
    penalties: Sequence[Channel] = (),
    stated: Parameters | None = None,
) -> list[EndPoint]:
    """Descend from a number of random `starts` and from `guesses`, and return the best end first.

    Each of the `gauges` holds couplings whose common size and phase the likelihood ignores. What a
    guess leaves out starts at its stated value, which is the channels' own unless `stated` is
    given. Any `penalties` are added to the NLL.
    """
    stated = stated or Likelihood(channels).parameters
    coordinates = _WithoutReference(channels, gauges, penalties, stated)
    points = coordinates.random_starts(starts, rng)
    points += [coordinates.coordinates(stated.vector(one).clip(*stated.bounds)) for one in guesses]
    ends = map(coordinates.end_point, tracked("Searching from each start", points))
    return sorted(ends, key=lambda end: end.nll)


def with_references(gauges: Sequence[Couplings], values: Mapping[str, float]) -> dict[str, float]:
    """Multiply the couplings of each gauge so that its reference has the stated value."""
    moved = dict(values)
    for gauge in gauges:
        reference = gauge.names.index(str(gauge.reference))
        couplings = with_reference(gauge.at(values), reference, gauge.at({})[reference])
        moved |= gauge.parameters.named(to_real(couplings))
    return moved


def distinct_minima(ends: Sequence[EndPoint]) -> list[LocalMinimum]:
    """Count how many of the sorted `ends` of a search lie in each minimum."""
    starts: Counter[float] = Counter()
    lowest = -np.inf  # in the minimum that is being counted
    for nll in filter(np.isfinite, (end.nll for end in ends)):
        if nll - lowest > SAME_MINIMUM:
            lowest = nll
        starts[lowest] += 1
    return [LocalMinimum(nll=nll, starts=count) for nll, count in starts.items()]
