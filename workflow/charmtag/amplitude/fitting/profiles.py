"""MINOS intervals and profile-likelihood scans, of magnitudes, phases and lineshape parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from charmtag.amplitude.fitting.channel import AmplitudeChannel
from charmtag.amplitude.fitting.floating import NearbyFits
from charmtag.amplitude.fitting.members import Member, all_channels
from charmtag.amplitude.fitting.observables import propagate
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.coefficients import InPolar, coupling_parameters
from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.polar import polar_parameters
from charmtag.amplitude.samples.sample import Sample
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest
from charmtag.results.amplitude_fit import ProfileInterval, ProfileScan
from charmtag.results.kinds import MAGNITUDES, PHASES
from charmtag.stats.likelihood import Likelihood
from charmtag.stats.profiles import Profile, crossing, profiled

_SCAN_POINTS, _SCAN_ERRORS = 21, 3.0


class Profiler:
    """Profiles the likelihood in a parameter such as phases.phi_rho_P or parameters.rho+.mass.

    Each point is checked with the exact likelihood, since a scan may go farther than an expansion
    of the lineshapes holds. With weights, the NLL is rescaled for each parameter so that its
    curvature gives that parameter's corrected error. `partners` are the other decays of the fit, at
    their fitted values.
    """

    def __init__(
        self, result: Result, samples: Sequence[Sample], partners: Sequence[Member] = ()
    ) -> None:
        self._channels, polar = all_channels([result.member(samples), *partners]), result.polar()
        errors, curvature_errors = (
            propagate(polar.slopes, matrix)
            for matrix in (result.fit.covariance, result.fit.inverse_hessian)
        )
        rows = zip(polar.values.tolist(), errors.tolist(), curvature_errors.tolist(), strict=True)
        self._free = dict(compress(zip(polar.names, rows, strict=True), ~polar.is_fixed))
        quoted = polar_parameters(result.model, Factors(result.model))
        self._polar = {f"{one.kind.key}.{one.name}": one for one in quoted}

    def interval(self, name: str) -> ProfileInterval:
        """Return how far below and above the best value the profile NLL has risen by 1/2."""
        profile, (low, high) = self._profile(name)
        best, error, _ = self._free[name]
        lower, upper = crossing(profile, best, -error, low), crossing(profile, best, error, high)
        if np.isnan(lower + upper):
            raise FitError(f"{name}: MINOS finds no interval; look at its scan")
        return ProfileInterval(lower=lower, upper=upper)

    def scan(self, name: str) -> ProfileScan:
        """Return the rise of the profile NLL within three errors of the best value."""
        profile, (low, high) = self._profile(name)
        best, error, _ = self._free[name]
        grid = best + error * np.linspace(-_SCAN_ERRORS, _SCAN_ERRORS, _SCAN_POINTS)
        grid = grid[(grid > low) & (grid < high)]
        rises = profile(grid)
        return ProfileScan(
            value=best, stat=error, values=grid, delta_nll=np.where(rises < np.inf, rises, np.nan)
        )

    def _in_the_fit(self, name: str) -> tuple[str, list[AmplitudeChannel]]:
        """Return a parameter's name in the fit, and channels that have it."""
        one = self._polar.get(name)
        if one is None or one.kind not in (MAGNITUDES, PHASES):
            return one.factor if one else name.partition(".")[2], self._channels
        real, _ = coupling_parameters([one.name])
        channels = [_in_polar(c, one.name) if real in c.parameters else c for c in self._channels]
        return f"{'phase' if one.kind == PHASES else 'magnitude'}({one.name})", channels

    def _profile(self, name: str) -> tuple[Profile, tuple[float, float]]:
        """Return the profile, and the bounds of its parameter."""
        if name not in self._free:
            raise InputError(f"'{name}' is no free parameter; {suggest(name, self._free)}")
        best, error, curvature_error = self._free[name]
        if not error:
            raise FitError(f"{name} is at a bound, so it has no profile; widen that")
        parameter, channels = self._in_the_fit(name)
        likelihood, fits = Likelihood(channels), NearbyFits(channels)
        if fits.first.problem:
            raise FitError(f"{name}: there is no minimum to profile from: {fits.first.problem}")
        # A phase is quoted within one turn, which the fit's own may have left.
        turns = best - likelihood.parameters[parameter].value
        low, high = np.add(likelihood.parameters[parameter].bounds, turns).tolist()
        if name.startswith(f"{MAGNITUDES.key}.") and not self._polar[name].is_signed:
            low = max(low, 0.0)

        def profile(values: Array) -> Array:
            nll = profiled(likelihood, fits.first, parameter, values - turns, fits.descend)
            return (curvature_error / error) ** 2 * (nll - fits.first.nll)

        return profile, (low, high)


def _in_polar(channel: AmplitudeChannel, coupling: str) -> AmplitudeChannel:
    coefficients = InPolar(channel.model.coefficients, coupling)
    return AmplitudeChannel(replace(channel.model, coefficients=coefficients), channel.sample)
