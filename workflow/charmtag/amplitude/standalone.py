"""A whole fit of one sample, outside the workflow, with lineshape parameters that may float."""

from typing import Any

import numpy as np

from charmtag.amplitude.couplings import reference_index, stated_couplings
from charmtag.amplitude.fit import Fit, fit_couplings, fit_lineshapes
from charmtag.amplitude.likelihood import Likelihood
from charmtag.amplitude.model import Model
from charmtag.amplitude.observables import Observables, propagate
from charmtag.amplitude.overlaps import part_overlaps, phase_space_batches, phase_space_overlaps
from charmtag.amplitude.samples import Sample, likelihood_of
from charmtag.arrays import Array
from charmtag.minimiser import jacobian

_SLOPE_EVENTS = 200_000


def fit_model(
    model: Model, sample: Sample, floating: dict[str, float], starts: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Return the result; `floating` names the free lineshape parameters with their starts."""
    parts = phase_space_overlaps(model)
    reference = reference_index(model)
    likelihood = likelihood_of(model, [sample])
    fit = fit_couplings(likelihood, stated_couplings(model, parts), reference, starts, rng)
    if floating:

        def likelihood_at(values: tuple[float, ...]) -> Likelihood:
            moved = model.with_parameters(dict(zip(floating, values, strict=True)))
            return likelihood_of(moved, [sample])

        fit = fit_lineshapes(likelihood_at, np.array([*floating.values()]), fit, reference)
    problem = fit.problem or _unphysical(dict(zip(floating, fit.parameters, strict=True)))
    result = {"valid": problem is None, "nll": fit.nll}
    if problem:
        return result | {"problem": problem}
    if floating:
        model = model.with_parameters(dict(zip(floating, fit.parameters, strict=True)))
        parts = phase_space_overlaps(model)
    observables = Observables(model, parts)
    errors = np.sqrt(fit.covariance.diagonal()[2 * len(fit.couplings) :])
    slopes = observables.jacobian(fit.couplings)
    if floating:
        slopes = np.hstack([slopes, _lineshape_slopes(model, list(floating), fit, errors)])
    columns = {
        "value": observables.values(fit.couplings),
        "stat": propagate(slopes, fit.covariance),
    }
    parameters = {
        name: {"value": value, "stat": error}
        for name, value, error in zip(floating, fit.parameters, errors, strict=True)
    }
    return result | observables.quote(columns) | {"parameters": parameters, "minima": fit.minima}


def _unphysical(parameters: dict[str, float]) -> str | None:
    for name, value in parameters.items():
        if name.endswith((".mass", ".width")) and value <= 0:
            return f"{name} went to {value:.3g}; start it nearer to the peak"
    return None


def _lineshape_slopes(model: Model, names: list[str], fit: Fit, errors: Array) -> Array:
    """Return how the observables move with the lineshapes, on one common set of events."""
    batches = list(phase_space_batches(model, _SLOPE_EVENTS, seed=0))

    def observed(values: Array) -> Array:
        moved = model.with_parameters(dict(zip(names, values, strict=True)))
        return Observables(moved, part_overlaps(moved, batches)).values(fit.couplings)

    return jacobian(observed, fit.parameters, 0.1 * errors)
