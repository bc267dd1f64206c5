"""The χ² fit of a form factor to partial rates in q², for one lepton or for several at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.physics.form_factors import HBAR, FormFactor, Masses, ModifiedPole, Pole
from charmtag.results.binned import NANOSECOND, RateCurve
from charmtag.stats.minimiser import positive_definite

NORMALISATION = "f_plus_V"  # f+(0)·|Vcq|
_PER_NANOSECOND = NANOSECOND / HBAR  # for a width in GeV
_LEAST_DRAWN = 1e-4  # GeV²; an electron's threshold is too steep to show
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


class Spectrum(NamedTuple):
    """Bins in q², in GeV², of a decay with these `masses`."""

    masses: Masses
    edges: Array


class RateModel:
    """The partial rates, in ns⁻¹, that a form factor gives in the bins of all `spectra` in turn.

    Attributes:
        names: those of its parameters, which are f+(0)·|Vcq| and the form's own.
    """

    def __init__(self, form: FormFactor, spectra: Sequence[Spectrum], isospin: float = 1.0) -> None:
        self._form, self._spectra, self._scale = form, spectra, isospin * _PER_NANOSECOND
        if isinstance(form, Pole):
            self._start = {"pole": form.pole}
        elif isinstance(form, ModifiedPole):
            self._start = {"alpha": form.alpha}
        else:
            self._start = {f"r{order}": ratio for order, ratio in enumerate(form.ratios, 1)}
        self.names = [NORMALISATION, *self._start]

    def _form_at(self, x: Array) -> FormFactor:
        shape = dict(zip(self._start, x[1:], strict=True))
        return self._form.model_copy(update={"ratios": [*x[1:]]} if "r1" in shape else shape)

    def _in_bins(self, x: Array, spectrum: Spectrum) -> Array:
        """Integrating in √q² resolves the muon's threshold."""
        roots = np.sqrt(np.clip(spectrum.edges, *spectrum.masses.q2_range))
        middle, half = (roots[1:] + roots[:-1]) / 2, np.diff(roots) / 2
        q = middle[:, None] + half[:, None] * _NODES
        density = 2 * q * self._form_at(x).rate(q**2, spectrum.masses)
        return x[0] ** 2 * self._scale * half * (density @ _WEIGHTS)

    def __call__(self, x: Array) -> Array:
        return np.concatenate([self._in_bins(x, spectrum) for spectrum in self._spectra])

    def start(self, rates: Array) -> Array:
        x = np.array([1.0, *self._start.values()])
        x[0] = np.sqrt(np.abs(rates).sum() / self(x).sum())
        return x

    def curves(self, x: Array) -> list[RateCurve]:
        form, curves = self._form_at(x), []
        for spectrum in self._spectra:
            lowest, highest = spectrum.masses.q2_range
            q2 = np.linspace(max(lowest, _LEAST_DRAWN), highest, 120)
            rate = x[0] ** 2 * self._scale * form.rate(q2, spectrum.masses)
            f_plus = x[0] * form.f_plus(q2, spectrum.masses)
            curves.append(
                RateCurve(q2=q2, rate=rate, f_plus=f_plus, in_bins=self._in_bins(x, spectrum))
            )
        return curves


class RateFitResult(NamedTuple):
    """`slopes` are the derivatives of the parameters `x` by the rates: (parameters, rates)."""

    x: Array
    chi2: float
    slopes: Array
    covariance: Array


def _minimum(model: RateModel, rates: Array, covariance: Array) -> RateFitResult:
    if not positive_definite(covariance):
        raise FitError("the rates' covariance cannot be inverted; merge some bins")
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    solution = least_squares(
        lambda x: whitening @ (model(x) - rates), model.start(rates), "3-point", x_scale="jac"
    )
    curvature = solution.jac.T @ solution.jac
    if not (solution.success and positive_definite(curvature)):
        raise FitError("the fit has no clear minimum; use fewer parameters, or other starts")
    inverse = np.linalg.inv(curvature)
    return RateFitResult(
        solution.x, 2 * solution.cost, inverse @ solution.jac.T @ whitening, inverse
    )


def _at_the_fitted_rates(of_data: Array, response: Array, excess: Array) -> Array:
    """Return the data's covariance if each yield had the Poisson variance that the fit expects."""
    inverse = np.linalg.inv(response)
    variances = (response @ of_data @ response.T).diagonal()
    return of_data + (inverse * np.maximum(response @ excess, -variances / 2)) @ inverse.T


def fit_rates(
    model: RateModel, rates: Array, of_data: Array, relative: Array, response: Array
) -> RateFitResult:
    """Fit `rates` whose covariance is the sum of `of_data` and `relative`, or raise FitError.

    The second holds errors that are in proportion to the rates, such as an efficiency's. `response`
    gives the yields for these rates, as (measured bin, true bin).

    Both kinds of error are smaller where a rate has fluctuated down, which would pull the fit down
    (D'Agostini, Nucl. Instrum. Meth. A 346, 306). So they are taken at the rates of a first fit.
    """
    fitted = model(_minimum(model, rates, of_data).x)
    scale = np.clip(fitted / np.maximum(rates, 1e-300), 0.5, 2.0)
    of_data = _at_the_fitted_rates(of_data, response, fitted - rates)
    return _minimum(model, rates, of_data + relative * np.outer(scale, scale))
