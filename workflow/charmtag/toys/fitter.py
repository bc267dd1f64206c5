"""Fitting one toy, for its pulls."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.error_ellipsoid import ErrorEllipsoid
from charmtag.amplitude.fitting.fit import fit_from
from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.observables import EXACT, Observables
from charmtag.amplitude.fitting.search import search
from charmtag.amplitude.model.coefficients import Couplings
from charmtag.core.arrays import Array


class ToyFit(NamedTuple):
    """The `pulls` of the free observables, which are all NaN if the fit failed.

    `excess` is how far above the fit's NLL the best random start ended, or NaN without any.
    """

    pulls: Array
    excess: float


@dataclass(frozen=True)
class ToyFitter:
    """Fits start at the `truth`.

    A pull divides by the quoted error on the side of the truth. That of any `extra_covariance`, in
    the truth's parameters, is added in quadrature.
    """

    observables: Observables
    truth: Couplings
    extra_covariance: Array | None = None

    @property
    def names(self) -> list[str]:
        """The names of the pulls, such as fractions.phi_rho_S."""
        return list(compress(self.observables.names, ~self.observables.is_fixed))

    def fit(
        self, channels: Sequence[EvaluatedChannel], starts: int, rng: np.random.Generator
    ) -> ToyFit:
        """Fit a toy, and also search it from a number of random `starts`."""
        fit = fit_from(channels, self.truth.parameters)
        if fit.problem:
            return ToyFit(np.full(len(self.names), np.nan), np.nan)
        observables, free, fitted = (
            self.observables,
            ~self.observables.is_fixed,
            self.truth(fit.values),
        )
        shifts = observables.differences(*map(observables.values, (fitted, self.truth.at({}))))
        lower, upper = ErrorEllipsoid(observables, fitted, fit.covariance).intervals()
        errors = np.where(shifts < 0, upper, -lower)
        if self.extra_covariance is not None:
            errors = np.hypot(errors, observables.errors(fitted, self.extra_covariance))
        excess = search(channels, self.truth, starts, rng)[0].nll - fit.nll if starts else np.nan
        # A group of all amplitudes is 1 without error, and has a pull of 0.
        return ToyFit(shifts[free] / np.maximum(errors[free], EXACT), excess)
