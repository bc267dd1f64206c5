"""MINOS intervals and profile-likelihood scans, of magnitudes, phases and lineshape parameters."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from iminuit import Minuit

from charmtag.amplitude.fitting.channel import channels_of
from charmtag.amplitude.fitting.observables import propagate
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.coefficients import coupling_parameters, to_real
from charmtag.amplitude.samples.sample import Sample
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest
from charmtag.results.amplitude_fit import ProfileInterval, ProfileScan
from charmtag.stats.likelihood import Likelihood

_SCAN_POINTS, _SCAN_ERRORS = 21, 3.0


class Profiler:
    """Profiles the likelihood in a parameter such as phases.phi_rho_P or parameters.rho+.mass.

    It uses the exact likelihood, since a scan goes farther than an expansion of the lineshapes
    holds. With weights, the NLL is rescaled for each parameter so that its curvature gives that
    parameter's corrected error.
    """

    def __init__(self, result: Result, samples: Sequence[Sample]) -> None:
        self._fit, self._polar = result.fit, result.polar()
        self._likelihood = Likelihood(channels_of(result.fitted, samples))
        parameters = self._likelihood.parameters
        self._couplings = parameters.positions(coupling_parameters(result.stated.amplitudes))
        self._others = parameters.positions(result.other_parameters)
        self._errors = propagate(self._polar.slopes, result.fit.covariance)
        self._curvature_errors = propagate(self._polar.slopes, result.fit.inverse_hessian)

    def interval(self, name: str) -> ProfileInterval:
        """Return how far below and above the best value the profile NLL has risen by 1/2."""
        minuit, index = self._at_minimum(name)
        found = minuit.minos(index).merrors[0]
        if not found.is_valid:
            raise FitError(f"{name}: MINOS finds no interval; look at its scan")
        shift = minuit.values[index] - self._polar.values[index]
        return ProfileInterval(lower=float(found.lower + shift), upper=float(found.upper + shift))

    def scan(self, name: str) -> ProfileScan:
        """Return the rise of the profile NLL within three errors of the best value."""
        minuit, index = self._at_minimum(name)
        best, error = self._polar.values[index], self._errors[index]
        grid = best + error * np.linspace(-_SCAN_ERRORS, _SCAN_ERRORS, _SCAN_POINTS)
        grid = grid[grid > 0] if name.startswith("magnitudes.") else grid
        values, rise, is_valid = minuit.mnprofile(index, grid=grid)
        return ProfileScan(
            value=best, stat=error, values=values, delta_nll=np.where(is_valid, rise, np.nan)
        )

    def _rise(self, polar: Array) -> float:
        count, values = len(self._couplings) // 2, self._likelihood.parameters.start.copy()
        magnitudes, phases, values[self._others] = np.split(polar, [count, 2 * count])
        values[self._couplings] = to_real(magnitudes * np.exp(1j * phases))
        return self._likelihood.value(values) - self._fit.nll

    def _at_minimum(self, name: str) -> tuple[Minuit, int]:
        names, best, _, is_fixed = self._polar
        free = list(compress(names, ~is_fixed))
        if name not in free:
            raise InputError(f"'{name}' is no free parameter; {suggest(name, free)}")
        index = names.index(name)
        scale = (self._curvature_errors[index] / self._errors[index]) ** 2
        minuit = Minuit(lambda polar: scale * self._rise(polar), best)
        minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, self._errors + 1e-9, 0
        minuit.fixed = is_fixed.tolist()
        minuit.migrad().hesse()
        if not minuit.valid:
            raise FitError(f"{name}: Minuit finds no valid minimum to profile from")
        return minuit, index
