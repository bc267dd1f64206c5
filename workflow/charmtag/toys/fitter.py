"""Fitting one toy, for its pulls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from charmtag.amplitude.fitting.fit import fit_from, search
from charmtag.amplitude.fitting.likelihood import FitSample, Likelihood
from charmtag.amplitude.fitting.observables import Observables
from charmtag.core.arrays import Array


@dataclass(frozen=True)
class ToyFitter:
    """Fits start at the truth. `extra_covariance` is added to that of each fit."""

    observables: Observables
    truth: Array
    reference: int
    extra_covariance: Array | float = 0.0

    @property
    def names(self) -> list[str]:
        keys = zip(self.observables.keys, self.observables.is_fixed, strict=True)
        return [f"{kind}.{name}" for (kind, name), fixed in keys if not fixed]

    def fit(
        self, samples: Sequence[FitSample], starts: int, rng: np.random.Generator
    ) -> tuple[Array, float]:
        """Return the pulls, all NaN if the fit failed, and the best random start's excess NLL."""
        likelihood = Likelihood(samples)
        fit = fit_from(likelihood, self.truth, self.reference)
        if fit.problem:
            return np.full(len(self.names), np.nan), np.nan
        observables, free = self.observables, ~self.observables.is_fixed
        shifts = observables.differences(*map(observables.values, (fit.couplings, self.truth)))
        errors = observables.errors(fit.couplings, fit.covariance + self.extra_covariance)
        excess = search(likelihood, starts, rng)[0][0] - fit.nll if starts else np.nan
        # A group of all amplitudes is 1 without error, and has a pull of 0.
        return shifts[free] / np.maximum(errors[free], 1e-12), excess
