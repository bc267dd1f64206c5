"""MINOS intervals and profile-likelihood scans, of magnitudes, phases and lineshape parameters."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from iminuit import Minuit

from charmtag.amplitude.fitting.floating import Constraints
from charmtag.amplitude.fitting.likelihood import Likelihood, to_real
from charmtag.amplitude.fitting.observables import propagate
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.samples.sample import Sample, likelihood_of
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest

_SCAN_POINTS, _SCAN_ERRORS = 21, 3.0


class Profiler:
    """Parameters are named like phases.phi_rho_P and parameters.rho+.mass.

    With weights, the NLL is rescaled for each parameter so that its curvature gives that
    parameter's corrected error.
    """

    def __init__(self, result: Result, samples: Sequence[Sample]) -> None:
        fit, model = result.fit, result.stated
        count, constraints = len(fit.couplings), Constraints(model)

        # A scan goes farther than an expansion of the lineshapes holds.
        @lru_cache(maxsize=4 * len(fit.parameters) + 2)
        def likelihood_at(*shapes: float) -> Likelihood:
            return likelihood_of(model.with_free_values(shapes), samples)

        def nll(polar: Array) -> float:
            z = to_real(polar[:count] * np.exp(1j * polar[count : 2 * count]))
            shapes = polar[2 * count :]
            return likelihood_at(*shapes).value(z) + constraints.value(shapes) - fit.nll

        self.names, slopes, is_fixed = result.polar()
        self.errors, self.curvature_errors = (
            propagate(slopes, own) for own in (fit.covariance, fit.inverse_hessian)
        )
        self.best = np.concatenate([np.abs(fit.couplings), np.angle(fit.couplings), fit.parameters])
        self.nll, self.fixed = nll, np.flatnonzero(is_fixed).tolist()

    def _at_minimum(self, name: str) -> tuple[Minuit, int]:
        free = [each for k, each in enumerate(self.names) if k not in self.fixed]
        if name not in free:
            raise InputError(f"'{name}' is no free parameter; {suggest(name, free)}")
        index = self.names.index(name)
        scale = (self.curvature_errors[index] / self.errors[index]) ** 2
        minuit = Minuit(lambda polar: scale * self.nll(polar), self.best)
        minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, self.errors + 1e-9, 0
        minuit.fixed[self.fixed] = True
        minuit.migrad().hesse()
        if not minuit.valid:
            raise FitError(f"{name}: Minuit finds no valid minimum to profile from")
        return minuit, index

    def interval(self, name: str) -> dict[str, float]:
        """Return how far below and above the best value the profile NLL has risen by 1/2."""
        minuit, index = self._at_minimum(name)
        found = minuit.minos(index).merrors[0]
        if not found.is_valid:
            raise FitError(f"{name}: MINOS finds no interval; look at its scan")
        shift = minuit.values[index] - self.best[index]
        return {"lower": float(found.lower + shift), "upper": float(found.upper + shift)}

    def scan(self, name: str) -> dict[str, Any]:
        """Return the rise of the profile NLL within three errors; NaN where a fit fails."""
        minuit, index = self._at_minimum(name)
        grid = self.best[index] + self.errors[index] * np.linspace(
            -_SCAN_ERRORS, _SCAN_ERRORS, _SCAN_POINTS
        )
        grid = grid[grid > 0] if name.startswith("magnitudes.") else grid
        values, rise, valid = minuit.mnprofile(index, grid=grid)
        best = {"value": self.best[index], "stat": self.errors[index]}
        return best | {"values": values, "delta_nll": np.where(valid, rise, np.nan)}
