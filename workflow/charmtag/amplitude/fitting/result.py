"""The whole fit of a model file, and all that is quoted from it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.channel import mc_covariance
from charmtag.amplitude.fitting.error_ellipsoid import ErrorEllipsoid
from charmtag.amplitude.fitting.fit import Fit, fit_couplings
from charmtag.amplitude.fitting.floating import fit_floating
from charmtag.amplitude.fitting.members import Member, all_channels, all_gauges
from charmtag.amplitude.fitting.observables import EXACT, Observables, propagate
from charmtag.amplitude.fitting.readout import Readout, shape_slopes
from charmtag.amplitude.model.amplitude_model import AmplitudeModel, density
from charmtag.amplitude.model.coefficients import Couplings, to_real
from charmtag.amplitude.model.factors import Factors, polarisation_parameter
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import (
    amplitude_overlaps,
    phase_space_overlaps,
    rate,
    sample_overlaps,
    term_overlaps,
)
from charmtag.core.arrays import Array
from charmtag.results.collection import Results
from charmtag.results.kinds import PARAMETERS
from charmtag.results.quantity import Quantity
from charmtag.results.records import Matrix, correlation_matrix

_POSITIVE = re.compile(r"\.(\w*_)?(mass|width)$|\.(coupling\d+|form_factor)$")


class PolarParameters(NamedTuple):
    """The magnitudes, then the phases, and then the other parameters of a fit.

    `names` are like phases.phi_rho_P and parameters.rho+.mass. `slopes` are their derivatives in
    the fit's own parameters, with shape (names, parameters).
    """

    names: list[str]
    values: Array
    slopes: Array
    is_fixed: Array


@dataclass(frozen=True)
class Result:
    """A valid fit.

    Attributes:
        stated: the model file, as it was before the fit.
        fitted: its amplitudes, with the parameters at the fitted values.
        fit: the parameters and their covariance.
        parts: the phase-space overlaps of the chains, at the fitted lineshapes.
        mc_covariance: the parameters' covariance from the finite normalisation MC.
        shape_slopes: the observables' derivatives in the lineshape parameters, at fixed couplings.
            The shape is (observables, lineshape parameters).
    """

    stated: Model
    fitted: AmplitudeModel
    fit: Fit
    parts: Array
    mc_covariance: Array
    shape_slopes: Array

    @cached_property
    def model(self) -> Model:
        """The model file with the fitted values."""
        return _with_fitted(self.stated, self.fit)

    @cached_property
    def couplings(self) -> Array:
        """Those of the amplitudes."""
        return self.readout.outputs(self.fit.values)[: len(self.stated.amplitudes)]

    @cached_property
    def overlaps(self) -> Array:
        """The phase-space overlaps of the amplitudes."""
        return amplitude_overlaps(self.model, self.parts)

    @cached_property
    def observables(self) -> Observables:
        return Observables(self.model, self.parts)

    @cached_property
    def readout(self) -> Readout:
        parameters = self.fit.parameters.starting_at(self.fit.named_values)
        lineshapes = self.fitted.lineshape_parameters
        return Readout(self.observables, parameters, lineshapes, self.shape_slopes)

    @cached_property
    def slopes(self) -> Array:
        """The derivatives of the observables, with shape (observables, parameters)."""
        return self.readout.slopes(self.fit.values)

    def error_ellipsoid(self, covariance: Array) -> ErrorEllipsoid:
        """Return the observables' neighbourhood, for a `covariance` of the fit's parameters."""
        return self.readout.ellipsoid(self.fit.values, covariance)

    def member(self, samples: Sequence[Sample], label: str = "") -> Member:
        """Return the decay at its fitted values, for further fits of its `samples`."""
        return Member(self.model, self.fitted, samples, self.parts, label)

    def warnings(self) -> list[str]:
        """Name the parameters that ended at a bound."""
        return [
            f"{name} is at a bound, so it has no error and the others are too small; widen it"
            for name in self.fit.parameters.free
            if not self.fit.named_errors[name]
        ]

    def quoted(self) -> Results:
        """Return the observables and the lineshape parameters, with the errors stat and mc_stat."""
        observables = self.observables.quote(
            self.readout.outputs(self.fit.values),
            self.error_ellipsoid(self.fit.covariance).intervals(),
            mc_stat=propagate(self.slopes, self.mc_covariance),
        )
        fit, from_mc = self.fit, self.fit.parameters.named(np.sqrt(self.mc_covariance.diagonal()))
        parameters = {
            name: Quantity(fit.named_values[name], fit.named_errors[name], mc_stat=from_mc[name])
            for name in self.fitted.lineshape_parameters
        }
        return observables | Results({PARAMETERS: parameters})

    def start_for(self, varied: Member) -> dict[str, float]:
        """Return a start for a varied model, by the names that its parameters have in its fit.

        Its amplitudes get the fractions and phases of this fit. New ones start small.
        """
        model, of_varied = varied.model, varied.amplitudes.coefficients.parameters
        values = {name: x for name, x in self.fit.named_values.items() if name in of_varied.free}
        if varied.gauges:
            sizes = self.couplings * np.sqrt(self.overlaps.diagonal().real)
            known = dict(zip(self.stated.amplitudes, sizes / np.linalg.norm(sizes), strict=True))
            moved = Factors(model).stated_at(
                of_varied.named(of_varied.vector(values).clip(*of_varied.bounds))
            )
            units = amplitude_overlaps(moved, varied.parts).diagonal().real ** -0.5
            wanted = [known.get(name, 0.01) for name in model.amplitudes] * units
            parameters = Couplings(dict(zip(model.amplitudes, wanted, strict=True))).parameters
            values |= parameters.named(parameters.start)
        return {varied.names[name]: value for name, value in values.items()}

    def interference(self) -> Matrix:
        """Return the fractions on the diagonal and each pair's term above it; they add up to 1."""
        couplings, overlaps = self.couplings, self.overlaps
        terms = (np.outer(couplings.conj(), couplings) * overlaps).real / rate(couplings, overlaps)
        return Matrix(names=list(self.stated.amplitudes), matrix=np.triu(terms) + np.triu(terms, 1))

    def polar(self) -> PolarParameters:
        observables, others = self.observables, self.fitted.lineshape_parameters
        polar, rows = observables.is_polar, self.fit.parameters.positions(others)
        return PolarParameters(
            [*compress(observables.names, polar), *(f"{PARAMETERS.key}.{name}" for name in others)],
            np.append(self.readout.observed(self.fit.values)[polar], self.fit.values[rows]),
            np.vstack([self.slopes[polar], np.eye(len(self.fit.values))[rows]]),
            np.pad(observables.is_fixed[polar], (0, len(others))),
        )

    def correlations(self) -> Matrix:
        """Return the correlation matrix of the free magnitudes, phases and other parameters."""
        names, _, slopes, is_fixed = self.polar()
        is_fixed = is_fixed | (propagate(slopes, self.fit.covariance) < EXACT)  # at a bound
        covariance = slopes[~is_fixed] @ self.fit.covariance @ slopes[~is_fixed].T
        return correlation_matrix(list(compress(names, ~is_fixed)), covariance)

    def density(self, events: Array, charges: Array | None = None) -> Array:
        """Return the fitted intensity at some four-momenta, over its mean in phase space."""
        return density(self.model, self.fitted, self.parts, events, charges)

    def efficiency_error(self, selected: Array, weights: Array) -> float:
        """Return the relative error of an efficiency from the couplings, at fixed lineshapes.

        `selected` are the true four-momenta of the selected MC, and `weights` make the MC flat.
        """
        accepted = sample_overlaps(self.fitted.basis, selected, weights)
        rows = self.fit.parameters.positions(self.fitted.coefficients.parameters)
        slope, charges = np.zeros(len(self.fit.values)), self.model.charges
        for amplitudes in map(self.fitted.for_charge, charges):
            of_accepted, of_all = (
                2 * to_real(overlaps @ amplitudes.couplings) / rate(amplitudes.couplings, overlaps)
                for overlaps in (accepted, term_overlaps(self.model, self.parts))
            )
            jacobian = amplitudes.coefficients.real_jacobian(self.fit.values[rows])
            slope[rows] += (of_accepted - of_all) @ jacobian / len(charges)
        return float(np.sqrt(slope @ self.fit.covariance @ slope))


def _with_fitted(stated: Model, fit: Fit) -> Model:
    lineshapes = {name: fit.named_values[name] for name in stated.free_parameters}
    return Factors(stated).stated_at(fit.named_values).with_parameters(lineshapes)


def fit_members(
    members: Sequence[Member],
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Mapping[str, float]] = (),
) -> Fit:
    """Search the couplings at the stated lineshapes, and then release the lineshape parameters.

    The search begins at the stated couplings, at a number of random `starts`, and at `guesses`.
    """
    channels = all_channels(members)
    fixed = [channel.with_fixed_lineshapes() for channel in channels]
    fit = fit_couplings(fixed, all_gauges(members), starts, rng, guesses)
    if any(member.model.free_parameters for member in members):
        fit = replace(fit_floating(channels, fit.named_values), minima=fit.minima)
    problems = (_unphysical(member.model, fit.named_values) for member in members)
    return replace(fit, problem=next(filter(None, problems), fit.problem))


def _unphysical(model: Model, values: Mapping[str, float]) -> str | None:
    for name in model.free_parameters:
        if _POSITIVE.search(name) and model.parameters[name] >= 0 and not values[name] > 0:
            return f"{name} went to {values[name]:.3g}; constrain it, or start nearer"
    for name in model.form_factors.free_poles() if model.form_factors else ():
        if not values[name] > model.highest_lepton_mass:
            return f"{name} went to {values[name]:.3g}, inside the range of q²; constrain it"
    axes = model.polarisation.axes if model.polarisation else []
    if sum(values[polarisation_parameter(model, axis)] ** 2 for axis in axes) > 1 + 1e-9:
        return "the polarisation is longer than 1; let fewer of its components float"
    return None


def results_of(
    members: Sequence[Member], fit: Fit, events: int, seed: int, wanted: Sequence[Member] = ()
) -> list[Result]:
    """Complete a valid fit, for each of its members or only for the `wanted` ones.

    If any lineshape has floated, the overlaps are integrated again with that many `events`.
    """
    from_mc, results = mc_covariance(all_channels(members), fit), []
    for member in wanted or members:
        marginal, parts = member.marginal(fit), member.parts
        fitted, model = (
            member.amplitudes.at(marginal.named_values),
            _with_fitted(member.model, marginal),
        )
        observables = Observables(model, parts)
        slopes = np.empty((len(observables.keys), 0))
        if model.free_parameters:
            parts = phase_space_overlaps(model, events, seed)
            steps = 0.1 * fitted.lineshape_parameters.vector(marginal.named_errors)
            slopes = shape_slopes(model, observables.outputs.at({}), steps, seed)
        results.append(
            Result(member.model, fitted, marginal, parts, member.block(fit, from_mc), slopes)
        )
    return results
