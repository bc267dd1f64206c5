"""Fitting one toy, for its pulls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.fit import Fit, fit_from
from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.observables import EXACT, propagate
from charmtag.amplitude.fitting.readout import Readout
from charmtag.amplitude.fitting.search import search
from charmtag.amplitude.model.coefficients import Couplings
from charmtag.core.arrays import Array
from charmtag.results.kinds import PARAMETERS
from charmtag.stats.parameters import Constraint, Parameter, Parameters


class ToyFit(NamedTuple):
    """The `pulls` of the free observables, which are all NaN if the fit failed or hit a bound.

    `excess` is how far above the fit's NLL the best random start ended, or NaN without any.
    """

    pulls: Array
    excess: float


@dataclass(frozen=True)
class ToyFitter:
    """Fits start at the `truth`, in whose parameters all else is given.

    There is one of the `readouts` for each decay, by the text that starts the names of its pulls.
    A pull divides by the quoted error on the side of the truth. That of any `extra_covariance` is
    added in quadrature. `gauges` are as in `search`.
    """

    readouts: Mapping[str, Readout]
    truth: Parameters
    gauges: Sequence[Couplings] = ()
    extra_covariance: Array | None = None

    @property
    def names(self) -> list[str]:
        """The names of the pulls, such as fractions.phi_rho_S."""
        return [
            prefix + name
            for prefix, readout in self.readouts.items()
            for name in (
                *compress(readout.observables.names, ~readout.observables.is_fixed),
                *(f"{PARAMETERS.key}.{name}" for name in readout.lineshapes),
            )
        ]

    def fit(
        self, channels: Sequence[EvaluatedChannel], starts: int, rng: np.random.Generator
    ) -> ToyFit:
        """Fit a toy, and also search it from a number of random `starts`."""
        parameters = Parameters(_measured_again(one, rng) for one in self.truth.values())
        fit = fit_from(channels, parameters)
        if fit.problem or not all(map(fit.named_errors.get, parameters.free)):
            return ToyFit(np.full(len(self.names), np.nan), np.nan)
        pulls = np.concatenate([self._pulls(readout, fit) for readout in self.readouts.values()])
        if not starts:
            return ToyFit(pulls, np.nan)
        # An expansion of lineshapes holds only nearby, so the search keeps those where they are.
        shapes = {n: fit.named_values[n] for one in self.readouts.values() for n in one.lineshapes}
        ends = search(channels, self.gauges, starts, rng, stated=parameters.fixed_at(shapes))
        return ToyFit(pulls, ends[0].nll - fit.nll)

    def _pulls(self, readout: Readout, fit: Fit) -> Array:
        observables, truth = readout.observables, self.truth.start
        free, rows = ~observables.is_fixed, self.truth.positions(readout.lineshapes)
        shifts = observables.differences(*map(readout.observed, (fit.values, truth)))
        lower, upper = readout.ellipsoid(fit.values, fit.covariance).intervals()
        errors = np.where(shifts < 0, upper, -lower)[free]
        errors = np.append(errors, np.sqrt(fit.covariance.diagonal()[rows]))
        if self.extra_covariance is not None:
            slopes = np.vstack([readout.slopes(fit.values)[free], np.eye(len(truth))[rows]])
            errors = np.hypot(errors, propagate(slopes, self.extra_covariance))
        # A group of all amplitudes is 1 without error, and has a pull of 0.
        return np.append(shifts[free], (fit.values - truth)[rows]) / np.maximum(errors, EXACT)


def _measured_again(parameter: Parameter, rng: np.random.Generator) -> Parameter:
    """A constraint stands for a measurement, which each toy repeats."""
    if parameter.constraint is None:
        return parameter
    width = parameter.constraint.width
    return replace(parameter, constraint=Constraint(rng.normal(parameter.value, width), width))
