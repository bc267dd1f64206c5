"""Extended maximum-likelihood fits of a spectrum, binned or unbinned, with weights."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from iminuit import Minuit

from charmtag.core.arrays import Array
from charmtag.stats.minimiser import jacobian, positive_definite, sandwich
from charmtag.yields.spectrum import SHIFT, WIDTH, Spectrum

_TINY = 1e-12
_ATTEMPTS = 3
_PROBE = 0.5  # in errors


@dataclass(frozen=True)
class SpectrumFit:
    parameters: Array
    covariance: Array
    inverse_hessian: Array
    problem: str | None
    nll: float = np.nan


class _Observations:
    """Events, or bins, each with the sum of its weights and of their squares."""

    def __init__(self, spectrum: Spectrum, values: Array, weights: Array, bins: int | None) -> None:
        self.spectrum, grid, both = spectrum, spectrum.grid, np.stack([weights, weights**2])
        self.edges = None if bins is None else grid.bin_edges(bins)
        if bins is None:
            self.values, (self.weights, self.squares) = grid.condensed(values, both)
        else:
            self.weights, self.squares = (grid.counts(values, own, bins) for own in both)

    def expected(self, total: Array) -> Array:
        if self.edges is None:
            return self.spectrum.grid.densities(total, self.values)
        return self.spectrum.grid.integrals(total, self.edges)

    def logarithms(self, parameters: Array) -> Array:
        return np.log(np.maximum(self.expected(self.spectrum.total(parameters)), _TINY))

    def nll(self, parameters: Array) -> float:
        total = self.spectrum.total(parameters)
        # A negative expectation counts by its size, so that it cannot pay for a peak elsewhere.
        logarithms = np.log(np.maximum(self.expected(total), _TINY))
        return float(np.abs(total).sum() - self.weights @ logarithms) + self.spectrum.penalty(
            parameters
        )


def minimise(
    nll: Callable[[Array], float],
    start: Array,
    steps: Array,
    gradient: Callable[[Array], Array] | None = None,
) -> SpectrumFit:
    offset = nll(start)
    derivatives = _derivatives(gradient, 1e-3 * steps) if gradient else {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "hessian overrides g2")  # yet Migrad calls g2
        minuit = Minuit(lambda parameters: nll(parameters) - offset, start, **derivatives)
    minuit.errordef, minuit.errors, minuit.tol = Minuit.LIKELIHOOD, steps, 0.001
    for attempt in range(_ATTEMPTS):
        if attempt:  # Simplex leaves the kink or saddle at which Migrad has stopped
            minuit.errors, minuit.strategy = steps / attempt, 2
            minuit.simplex()
        minuit.migrad().hesse()
        parameters = np.array(minuit.values)
        if (problem := _fault(minuit, nll)) is None:
            covariance = np.array(minuit.covariance)
            return SpectrumFit(parameters, covariance, covariance, None, offset + minuit.fval)
    return _failed(parameters, str(problem))


def _fault(minuit: Minuit, nll: Callable[[Array], float]) -> str | None:
    parameters = np.array(minuit.values)
    if not (minuit.valid and np.isfinite(parameters).all()):
        return "Minuit did not converge"
    if not (minuit.accurate and positive_definite(np.array(minuit.covariance))):
        return "the covariance is not positive definite"
    if understates_errors(nll, parameters, np.array(minuit.covariance)):
        return "its errors are smaller than the likelihood allows"
    return None


def understates_errors(nll: Callable[[Array], float], best: Array, covariance: Array) -> bool:
    """Hesse now and then takes a step so small that it measures rounding, and calls that valid."""
    steps, least = np.diag(_PROBE / np.sqrt(np.linalg.inv(covariance).diagonal())), nll(best)
    return any(nll(best + own) + nll(best - own) - 2 * least < _PROBE**2 / 2 for own in steps)


def _derivatives(gradient: Callable[[Array], Array], steps: Array) -> dict[str, Any]:
    """Differences of the gradient take far fewer calls than Minuit's own second differences."""

    @lru_cache(maxsize=1)
    def hessian(*values: float) -> Array:
        matrix = jacobian(gradient, np.array(values), steps)
        return (matrix + matrix.T) / 2

    return {
        "grad": gradient,
        "g2": lambda x: hessian(*x).diagonal(),
        "hessian": lambda x: hessian(*x),
    }


def _failed(parameters: Array, problem: str) -> SpectrumFit:
    unknown = np.full((len(parameters),) * 2, np.nan)
    return SpectrumFit(parameters, unknown, unknown, problem)


def with_weights(
    fit: SpectrumFit, logarithms: Callable[[Array], Array], squares: Array
) -> SpectrumFit:
    """Correct the covariance for weights, given each observation's sum of squared weights."""
    scores = jacobian(logarithms, fit.parameters, 0.01 * np.sqrt(fit.covariance.diagonal()))
    return replace(fit, covariance=sandwich(fit.covariance, (scores.T * squares) @ scores))


def fit_spectrum(
    spectrum: Spectrum, values: Array, weights: Array, bins: int | None
) -> SpectrumFit:
    """Fit the values, which all lie in the grid's range."""
    observations = _Observations(spectrum, values, weights, bins)
    start, steps = spectrum.start(spectrum.grid.counts(values, weights))
    if not weights.sum() > 0:
        return _failed(start, "there are no candidates")
    fit = minimise(observations.nll, start, steps)
    if problem := fit.problem or _implausible(spectrum, fit.parameters):
        return _failed(fit.parameters, problem)
    if (weights != 1).any():
        return with_weights(fit, observations.logarithms, observations.squares)
    return fit


def response(
    fit: SpectrumFit,
    spectrum: Spectrum,
    changed: Spectrum,
    values: Array,
    weights: Array,
    bins: int | None,
) -> Array:
    """Return how far the parameters would move, to first order, in a fit of `changed`."""
    before, after = (_Observations(each, values, weights, bins) for each in (spectrum, changed))
    steps = 0.01 * np.diag(np.linalg.inv(fit.inverse_hessian)) ** -0.5
    slope = jacobian(lambda x: np.array(after.nll(x) - before.nll(x)), fit.parameters, steps)
    return -fit.inverse_hessian @ slope


def _implausible(spectrum: Spectrum, parameters: Array) -> str | None:
    reach = (spectrum.grid.edges[-1] - spectrum.grid.edges[0]) / 8
    if spectrum.gaussians and (
        abs(parameters[SHIFT]) > reach or abs(parameters[WIDTH]) > reach + spectrum.signal.bandwidth
    ):
        return "the peak moved or widened by an eighth of the range, so it is not the MC's"
    total = spectrum.total(parameters)
    if total[total < 0].sum() < -0.5:
        return "the expectation is negative in part of the range"
    return None
