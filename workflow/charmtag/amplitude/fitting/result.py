"""The whole fit of a model file, and all that is quoted from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.channel import channels_of, mc_covariance
from charmtag.amplitude.fitting.error_ellipsoid import ErrorEllipsoid
from charmtag.amplitude.fitting.fit import Fit, fit_couplings
from charmtag.amplitude.fitting.floating import fit_floating
from charmtag.amplitude.fitting.observables import Observables, propagate
from charmtag.amplitude.model.amplitude_model import AmplitudeModel, amplitude_model, free_couplings
from charmtag.amplitude.model.basis import amplitude_basis, part_basis
from charmtag.amplitude.model.coefficients import coupling_parameters, to_real
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import (
    amplitude_overlaps,
    phase_space_overlaps,
    rate,
    require_amplitudes,
    sample_overlaps,
)
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.core.arrays import Array
from charmtag.core.seeds import stream
from charmtag.results.collection import Results
from charmtag.results.kinds import PARAMETERS
from charmtag.results.quantity import Quantity
from charmtag.results.records import Matrix
from charmtag.stats.minimiser import jacobian

_SLOPE_EVENTS = 200_000
_POSITIVE = (".mass", ".width", ".coupling1", ".coupling2")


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

    @property
    def couplings(self) -> Array:
        return self.fitted.couplings

    @cached_property
    def model(self) -> Model:
        """The model file with the fitted values."""
        return _with_lineshapes(self.stated, self.fit).with_couplings(self.couplings)

    @cached_property
    def overlaps(self) -> Array:
        """The phase-space overlaps of the amplitudes."""
        return amplitude_overlaps(self.stated, self.parts)

    @cached_property
    def observables(self) -> Observables:
        return Observables(self.stated, self.parts)

    @cached_property
    def other_parameters(self) -> list[str]:
        """The names of the free parameters that are no amplitude's coupling."""
        couplings = coupling_parameters(self.stated.amplitudes)
        return [name for name in self.fit.parameters.free if name not in couplings]

    @cached_property
    def slopes(self) -> Array:
        """The derivatives of the observables, with shape (observables, parameters)."""
        return self.observables.jacobian(self.couplings) @ self._coupling_jacobian + self._drifts

    def error_ellipsoid(self, covariance: Array) -> ErrorEllipsoid:
        """Return the observables' neighbourhood, for a `covariance` of the fit's parameters."""
        return ErrorEllipsoid(
            self.observables, self.couplings, covariance, self._coupling_jacobian, self._drifts
        )

    @cached_property
    def _drifts(self) -> Array:
        """The `shape_slopes`, with a column for every parameter of the fit."""
        lineshapes = self.fit.parameters.positions(self.fitted.lineshape_parameters)
        return self.shape_slopes @ np.eye(len(self.fit.values))[lineshapes]

    @cached_property
    def _coupling_jacobian(self) -> Array:
        """The derivatives of (Re c, Im c) in all parameters of the fit."""
        coefficients = self.fitted.coefficients
        rows = self.fit.parameters.positions(coefficients.parameters)
        return (
            coefficients.real_jacobian(self.fit.values[rows]) @ np.eye(len(self.fit.values))[rows]
        )

    def quoted(self) -> Results:
        """Return the observables and the `other_parameters`, with the errors stat and mc_stat."""
        observables = self.observables.quote(
            self.couplings,
            self.error_ellipsoid(self.fit.covariance).intervals(),
            mc_stat=propagate(self.slopes, self.mc_covariance),
        )
        fit, from_mc = self.fit, self.fit.parameters.named(np.sqrt(self.mc_covariance.diagonal()))
        parameters = {
            name: Quantity(fit.named_values[name], fit.named_errors[name], mc_stat=from_mc[name])
            for name in self.other_parameters
        }
        return observables | Results({PARAMETERS: parameters})

    def couplings_for(self, varied: Model, parts: Array) -> Array:
        """Return a start for a varied model, whose chains have the phase-space overlaps `parts`.

        Its amplitudes get the fractions and phases of this fit. New ones start small.
        """
        sizes = self.couplings * np.sqrt(self.overlaps.diagonal().real)
        known = dict(zip(self.stated.amplitudes, sizes / np.linalg.norm(sizes), strict=True))
        wanted = np.array([known.get(name, 0.01) for name in varied.amplitudes])
        return wanted / np.sqrt(amplitude_overlaps(varied, parts).diagonal().real)

    def interference(self) -> Matrix:
        """Return the fractions on the diagonal and each pair's term above it; they add up to 1."""
        couplings, overlaps = self.couplings, self.overlaps
        terms = (np.outer(couplings.conj(), couplings) * overlaps).real / rate(couplings, overlaps)
        return Matrix(names=list(self.stated.amplitudes), matrix=np.triu(terms) + np.triu(terms, 1))

    def polar(self) -> PolarParameters:
        observables, others = self.observables, self.other_parameters
        polar, rows = observables.is_polar, self.fit.parameters.positions(others)
        return PolarParameters(
            [*compress(observables.names, polar), *(f"{PARAMETERS.key}.{name}" for name in others)],
            np.append(observables.values(self.couplings)[polar], self.fit.values[rows]),
            np.vstack([self.slopes[polar], np.eye(len(self.fit.values))[rows]]),
            np.pad(observables.is_fixed[polar], (0, len(others))),
        )

    def correlations(self) -> Matrix:
        """Return the correlation matrix of the free magnitudes, phases and other parameters."""
        names, _, slopes, is_fixed = self.polar()
        covariance = slopes[~is_fixed] @ self.fit.covariance @ slopes[~is_fixed].T
        errors = np.sqrt(covariance.diagonal())
        return Matrix(
            names=list(compress(names, ~is_fixed)), matrix=covariance / np.outer(errors, errors)
        )

    def density(self, events: Array) -> Array:
        """Return the fitted intensity at some four-momenta, over its mean in phase space."""
        return self.fitted.intensity(events) / rate(self.couplings, self.overlaps)

    def efficiency_error(self, selected: Array, weights: Array) -> float:
        """Return the relative error of an efficiency from the couplings, at fixed lineshapes.

        `selected` are the true four-momenta of the selected MC, and `weights` make the MC flat.
        """
        couplings, accepted = self.couplings, sample_overlaps(self.fitted.basis, selected, weights)
        of_accepted, of_all = (
            2 * to_real(overlaps @ couplings) / rate(couplings, overlaps)
            for overlaps in (accepted, self.overlaps)
        )
        slope = (of_accepted - of_all) @ self._coupling_jacobian
        return float(np.sqrt(slope @ self.fit.covariance @ slope))


def _with_lineshapes(stated: Model, fit: Fit) -> Model:
    return stated.with_parameters({name: fit.named_values[name] for name in stated.free_parameters})


def fit_model(
    model: Model,
    samples: Sequence[Sample],
    parts: Array,
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Array] = (),
) -> Fit:
    """Search the couplings at the stated lineshapes, and then release the lineshape parameters.

    `parts` are the phase-space overlaps of the model's chains. The search begins at the stated
    couplings, at a number of random `starts`, and at `guesses` with shape (amplitudes,).
    """
    require_amplitudes(model, parts)
    couplings = free_couplings(model, stated_couplings(model, parts))
    channels = channels_of(AmplitudeModel(amplitude_basis(model), couplings), samples)
    fixed = [channel.with_fixed_lineshapes() for channel in channels]
    fit = fit_couplings(fixed, couplings, starts, rng, guesses)
    if not model.free_parameters:
        return fit
    fit = replace(fit_floating(channels, fit.named_values), minima=fit.minima)
    for name in model.free_parameters:
        if name.endswith(_POSITIVE) and not (value := fit.named_values[name]) > 0:
            problem = f"{name} went to {value:.3g}; constrain it, or start nearer"
            return replace(fit, problem=problem)
    return fit


def result_of(
    stated: Model, samples: Sequence[Sample], fit: Fit, parts: Array, events: int, seed: int
) -> Result:
    """Complete a valid fit of the model `stated` to the `samples`.

    `parts` are the phase-space overlaps at the stated lineshapes. If any lineshape has floated,
    they are integrated again with that many `events`.
    """
    fitted = amplitude_model(stated, stated_couplings(stated, parts)).at(fit.named_values)
    slopes = np.empty((len(Observables(stated, parts).keys), 0))
    if stated.free_parameters:
        moved = _with_lineshapes(stated, fit)
        parts = phase_space_overlaps(moved, events, seed)
        slopes = _shape_slopes(moved, fitted.couplings, fit, seed)
    from_mc = mc_covariance(channels_of(fitted, samples), fit)
    return Result(stated, fitted, fit, parts, from_mc, slopes)


def _shape_slopes(model: Model, couplings: Array, fit: Fit, seed: int) -> Array:
    """Differentiate the observables numerically, with the same events on both sides."""
    sampler, basis = Sampler(model), part_basis(model)
    events = sampler.draw_by_channel(_SLOPE_EVENTS, stream(seed, "slopes"))
    weights = 1 / sampler.density(events)

    def observed(values: Array) -> Array:
        parts = sample_overlaps(basis.at(basis.parameters.named(values)), events, weights)
        return Observables(model, parts).values(couplings)

    return jacobian(
        observed, basis.parameters.start, 0.1 * basis.parameters.vector(fit.named_errors)
    )
