"""A whole fit of a model, and all that is quoted from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from charmtag.amplitude.fitting.expansion import Expansion
from charmtag.amplitude.fitting.fit import Fit, fit_couplings
from charmtag.amplitude.fitting.floating import fit_floating
from charmtag.amplitude.fitting.likelihood import to_real
from charmtag.amplitude.fitting.observables import Observables, Quoted, propagate
from charmtag.amplitude.model.couplings import reference_index, stated_couplings, with_couplings
from charmtag.amplitude.model.evaluate import amplitude_evaluator
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample, likelihood_of
from charmtag.amplitude.sampling.overlaps import (
    amplitude_overlaps,
    part_overlaps,
    phase_space_overlaps,
    rate,
)
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.compute.interpreter import BLOCK
from charmtag.core.arrays import Array, chunks, gram
from charmtag.core.seeds import stream
from charmtag.core.threads import mapped
from charmtag.stats.minimiser import jacobian, sandwich

_SLOPE_EVENTS = 200_000


@dataclass(frozen=True)
class Result:
    """A valid fit of the model `stated`.

    `parts` are the phase-space overlaps at the fitted lineshapes, and `shape_slopes` the
    derivatives of the observables in the lineshape parameters.
    """

    stated: Model
    fit: Fit
    parts: Array
    mc_covariance: Array
    shape_slopes: Array

    @cached_property
    def model(self) -> Model:
        return with_couplings(self.stated.with_free_values(self.fit.parameters), self.fit.couplings)

    @cached_property
    def observables(self) -> Observables:
        return Observables(self.model, self.parts)

    @cached_property
    def slopes(self) -> Array:
        """The derivatives of the observables in all fitted parameters."""
        return np.hstack([self.observables.jacobian(self.fit.couplings), self.shape_slopes])

    def quoted(self) -> Quoted:
        covariances = {"stat": self.fit.covariance, "mc_stat": self.mc_covariance}
        errors = {key: propagate(self.slopes, own) for key, own in covariances.items()}
        quoted = self.observables.quote(
            {"value": self.observables.values(self.fit.couplings)} | errors
        )
        first = 2 * len(self.fit.couplings)
        quoted["parameters"] = {
            name: {"value": float(self.fit.parameters[k])}
            | {key: float(np.sqrt(own[first + k, first + k])) for key, own in covariances.items()}
            for k, name in enumerate(self.stated.free_parameters)
        }
        return quoted

    def couplings_for(self, varied: Model, parts: Array) -> Array:
        """Return a start for a varied model: these fractions and phases, and little of the rest."""
        rates = amplitude_overlaps(self.model, self.parts).diagonal().real
        sizes = self.fit.couplings * np.sqrt(rates)
        known = dict(zip(self.model.amplitudes, sizes / np.linalg.norm(sizes), strict=True))
        wanted = np.array([known.get(name, 0.01) for name in varied.amplitudes])
        return wanted / np.sqrt(amplitude_overlaps(varied, parts).diagonal().real)

    def interference(self) -> dict[str, Any]:
        """Return the fractions on the diagonal and each pair's term above it; they add up to 1."""
        couplings, overlaps = self.fit.couplings, amplitude_overlaps(self.model, self.parts)
        terms = (np.outer(couplings.conj(), couplings) * overlaps).real / rate(couplings, overlaps)
        return {"names": list(self.model.amplitudes), "matrix": np.triu(terms) + np.triu(terms, 1)}

    def polar(self) -> tuple[list[str], Array, Array]:
        """Return the names and derivatives of the magnitudes, phases and lineshape parameters,
        and which of them are fixed."""
        first, shapes = 2 * len(self.fit.couplings), self.stated.free_parameters
        names = [".".join(key) for key in self.observables.keys[:first]]
        names += [f"parameters.{name}" for name in shapes]
        slopes = np.vstack([self.slopes[:first], np.eye(len(names))[first:]])
        return names, slopes, np.pad(self.observables.is_fixed[:first], (0, len(shapes)))

    def correlations(self) -> dict[str, Any]:
        """Return the correlation matrix of the magnitudes, phases and lineshape parameters."""
        names, slopes, is_fixed = self.polar()
        names, slopes = list(compress(names, ~is_fixed)), slopes[~is_fixed]
        covariance = slopes @ self.fit.covariance @ slopes.T
        errors = np.sqrt(covariance.diagonal())
        return {"names": names, "matrix": covariance / np.outer(errors, errors)}


def fit_model(
    model: Model,
    samples: Sequence[Sample],
    parts: Array,
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Array] = (),
) -> Fit:
    """Search the couplings at the stated lineshapes, then release the free lineshape parameters."""
    reference = reference_index(model)
    stated = stated_couplings(model, parts)
    fit = fit_couplings(likelihood_of(model, samples), stated, reference, starts, rng, guesses)
    if not model.free_parameters:
        return fit
    floated = replace(fit_floating(model, samples, fit.couplings, reference), minima=fit.minima)
    for name, value in zip(model.free_parameters, floated.parameters, strict=True):
        if name.endswith((".mass", ".width", ".coupling1", ".coupling2")) and not value > 0:
            return replace(
                floated, problem=f"{name} went to {value:.3g}; constrain it, or start nearer"
            )
    return floated


def result_of(
    stated: Model, samples: Sequence[Sample], fit: Fit, parts: Array, events: int, seed: int
) -> Result:
    """Complete a valid fit. `parts` are of the stated lineshapes; `events` integrate others."""
    slopes = np.empty((len(Observables(stated, parts).keys), 0))
    if stated.free_parameters:
        fitted = stated.with_free_values(fit.parameters)
        parts, sampler = phase_space_overlaps(fitted, events, seed), Sampler(fitted)
        drawn = sampler.draw_by_channel(_SLOPE_EVENTS, stream(seed, "slopes"))
        weights = 1 / sampler.density(drawn)

        def observed(values: Array) -> Array:
            moved = stated.with_free_values(values)
            return Observables(moved, part_overlaps(moved, drawn, weights)).values(fit.couplings)

        errors = np.sqrt(fit.covariance.diagonal()[2 * len(fit.couplings) :])
        slopes = jacobian(observed, fit.parameters, 0.1 * errors)
    return Result(stated, fit, parts, mc_covariance(stated, samples, fit), slopes)


def mc_covariance(stated: Model, samples: Sequence[Sample], fit: Fit) -> Array:
    """Return the covariance that the finite normalisation MC causes.

    The NLL's gradient holds the signal events times ∇N/N, and N is a sum over MC events.
    """
    count, evaluator = len(fit.couplings), amplitude_evaluator(stated)
    shape_slopes = np.zeros((count, 0))  # of the total amplitude, in terms of the columns
    if len(fit.parameters):
        expansion = Expansion(stated, fit.parameters)
        evaluator, slopes = expansion.evaluator, expansion.factors(0 * fit.parameters)[1]
        shape_slopes = (expansion.owners @ fit.couplings)[:, None] * slopes / expansion.units

    def moments(sample: Sample, rows: slice) -> Array:
        """Return the sum of each event's intensity and its gradient, above their products."""
        columns, weights = evaluator(sample.mc[rows]), sample.mc_weights[rows]
        total = columns[:, :count] @ fit.couplings
        in_couplings = columns[:, :count].conj() * (2 * total)[:, None]
        in_shapes = (columns @ shape_slopes * (2 * total.conj())[:, None]).real
        terms = np.column_stack([np.abs(total) ** 2, to_real(in_couplings), in_shapes])
        return np.vstack([weights @ terms, gram(terms, weights**2)])

    variance = np.zeros_like(fit.inverse_hessian)
    for sample in samples:
        both = np.sum(mapped(partial(moments, sample), chunks(len(sample.mc), BLOCK)), axis=0)
        sums, squares = both[0], both[1:]
        events, weights, purity, background = sample.fitted_events()
        intensity = np.abs(evaluator(events)[:, :count] @ fit.couplings) ** 2
        density = purity * intensity * sample.mc_weights.sum() / sums[0]
        signal = weights @ (density / (density + (1 - purity) * background))
        response = signal / sums[0] * np.column_stack([-sums[1:] / sums[0], np.eye(len(variance))])
        variance += response @ squares @ response.T
    return sandwich(fit.inverse_hessian, variance)
