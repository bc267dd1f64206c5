"""MINOS intervals and profile-likelihood scans, of magnitudes, phases and lineshape parameters."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from iminuit import Minuit

from charmtag.amplitude.fitting.members import Member, all_channels
from charmtag.amplitude.fitting.observables import propagate
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.coefficients import coupling_parameters
from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.polar import polar_parameters
from charmtag.amplitude.samples.sample import Sample
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest
from charmtag.results.amplitude_fit import ProfileInterval, ProfileScan
from charmtag.results.kinds import MAGNITUDES, PHASES
from charmtag.stats.likelihood import Likelihood

_SCAN_POINTS, _SCAN_ERRORS = 21, 3.0


class Profiler:
    """Profiles the likelihood in a parameter such as phases.phi_rho_P or parameters.rho+.mass.

    It uses the exact likelihood, since a scan goes farther than an expansion of the lineshapes
    holds. With weights, the NLL is rescaled for each parameter so that its curvature gives that
    parameter's corrected error. `partners` are the other decays of the fit, at their fitted values.
    """

    def __init__(
        self, result: Result, samples: Sequence[Sample], partners: Sequence[Member] = ()
    ) -> None:
        self._nll, polar = result.fit.nll, result.polar()
        self._likelihood = Likelihood(all_channels([result.member(samples), *partners]))
        errors, curvature_errors = (
            propagate(polar.slopes, matrix)
            for matrix in (result.fit.covariance, result.fit.inverse_hessian)
        )
        rows = zip(polar.values.tolist(), errors.tolist(), curvature_errors.tolist(), strict=True)
        self._free = dict(compress(zip(polar.names, rows, strict=True), ~polar.is_fixed))
        own = polar_parameters(result.model, Factors(result.model))
        self._polar = {f"{one.kind.key}.{one.name}": one for one in own}

    def interval(self, name: str) -> ProfileInterval:
        """Return how far below and above the best value the profile NLL has risen by 1/2."""
        minuit, index = self._at_minimum(name)
        found = minuit.minos(index).merrors[0]
        if not found.is_valid:
            raise FitError(f"{name}: MINOS finds no interval; look at its scan")
        shift = minuit.values[index] - self._free[name][0]
        return ProfileInterval(lower=float(found.lower + shift), upper=float(found.upper + shift))

    def scan(self, name: str) -> ProfileScan:
        """Return the rise of the profile NLL within three errors of the best value."""
        minuit, index = self._at_minimum(name)
        (best, error, _), (low, high) = self._free[name], minuit.limits[index]
        is_size = name.startswith("magnitudes.") and not self._polar[name].is_signed
        grid = best + error * np.linspace(-_SCAN_ERRORS, _SCAN_ERRORS, _SCAN_POINTS)
        grid = grid[(grid > max(low, 0 if is_size else low)) & (grid < high)]
        values, rise, is_valid = minuit.mnprofile(index, grid=grid)
        return ProfileScan(
            value=best, stat=error, values=values, delta_nll=np.where(is_valid, rise, np.nan)
        )

    def _place_of(self, name: str) -> tuple[int, Array | None]:
        """Return a parameter's position, and those of a Cartesian coupling that must turn polar."""
        parameters, one = self._likelihood.parameters, self._polar.get(name)
        if one is None or one.kind not in (MAGNITUDES, PHASES):
            return parameters.position(one.factor if one else name.partition(".")[2]), None
        if (pair := coupling_parameters([one.name]))[0] in parameters:
            rows = parameters.positions(pair)
            return int(rows[int(one.kind == PHASES)]), rows
        return parameters.position(
            f"{'phase' if one.kind == PHASES else 'magnitude'}({one.name})"
        ), None

    def _at_minimum(self, name: str) -> tuple[Minuit, int]:
        if name not in self._free:
            raise InputError(f"'{name}' is no free parameter; {suggest(name, self._free)}")
        (_, error, curvature_error), parameters = self._free[name], self._likelihood.parameters
        if not error:
            raise FitError(f"{name} is at a bound, so it has no profile; widen that")
        (index, pair), start = self._place_of(name), parameters.start.copy()
        errors = (np.abs(self._likelihood.derivatives(start)[2].diagonal()) + 1e-9) ** -0.5
        if pair is not None:
            coupling = complex(*start[pair])
            start[pair] = abs(coupling), np.angle(coupling)
            errors[pair[1]] /= abs(coupling)

        def rise(values: Array) -> float:
            values = values.copy()
            if pair is not None:
                magnitude, phase = values[pair]
                values[pair] = magnitude * np.cos(phase), magnitude * np.sin(phase)
            return (curvature_error / error) ** 2 * (self._likelihood.value(values) - self._nll)

        minuit = Minuit(rise, start)
        minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, errors, 0
        minuit.limits = parameters.bounds.T.tolist()
        minuit.fixed = [one.is_fixed for one in parameters.values()]
        minuit.migrad().hesse()
        if not minuit.valid:
            raise FitError(f"{name}: Minuit finds no valid minimum to profile from")
        return minuit, index
