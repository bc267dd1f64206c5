"""A one-dimensional fit: from candidates to a yield, a purity and the curves of a plot."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from charmtag.arrays import Array, Table, effective_size, length
from charmtag.errors import InputError
from charmtag.expressions import parse
from charmtag.kinematics import signed_root
from charmtag.minimiser import jacobian
from charmtag.shapes import Grid, Template
from charmtag.subsets import passing
from charmtag.yields.backgrounds import Argus, Polynomial
from charmtag.yields.fit import SpectrumFit, fit_spectrum, response
from charmtag.yields.settings import Peak, SpectrumSettings
from charmtag.yields.spectrum import SHIFT, SIGNAL, WIDTH, PeakShape, Spectrum

FEWEST_FOR_A_SHAPE = 10
_UNBINNED_PLOT_BINS = 48


def fit_line(
    settings: SpectrumSettings,
    fitted: Table,
    mc: Mapping[str, Table],
    window: tuple[float, float] | None,
    mode: str | None = None,
) -> dict[str, Any]:
    """Fit the candidates `fitted`, with shapes from the samples `mc`; all lie in the range."""
    grid = Grid(*settings.range)

    def values(table: Table) -> tuple[Array, Array]:
        return parse(settings.variable)(table), table["weight"].astype(float)

    peaks, left_out = {}, {}
    for name, peak in settings.peaking.items():
        if peak.modes is None or mode in peak.modes:
            own = passing(mc[peak.sample], peak.keep)
            # A rough shape will do where the size is known.
            if length(own) < (FEWEST_FOR_A_SHAPE if peak.size == "floating" else 2):
                left_out[name] = length(own)
            else:
                shape = Template(grid, *values(own)).shape()
                peaks[name] = PeakShape(shape, peak.size, *peak_size(peak, own, mc[peak.sample]))
    signal = Template(grid, *values(passing(mc[settings.signal.sample], settings.signal.keep)))
    endpoint, data = settings.argus_endpoint, values(fitted)
    background = Argus(grid, endpoint) if endpoint else Polynomial(grid, settings.polynomial or 0)
    # A second Gaussian that the data do not need has no minimum, so one then has to do.
    for gaussians in range(settings.gaussians, 0, -1):
        spectrum = Spectrum(grid, signal, background, peaks, window or settings.range, gaussians)
        fit = fit_spectrum(spectrum, *data, settings.bins)
        if fit.problem is None:
            break
    result = {
        "valid": fit.problem is None,
        "problem": fit.problem,
        "peaks_without_mc": left_out,
        "plots": [_curves(spectrum, fit, *data, settings.bins or _UNBINNED_PLOT_BINS, window)],
    }
    return result if fit.problem else result | _numbers(spectrum, fit, data, settings.bins)


def peak_size(peak: Peak, own: Table, sample: Table) -> tuple[float, float]:
    size, variance = own["weight"].sum(), 1 / effective_size(own["weight"])
    if peak.relative_to is not None:
        reference = passing(sample, peak.relative_to)["weight"]
        if not reference.sum() > 0:
            raise InputError(
                f"yields: no MC candidate passes relative_to '{peak.relative_to}'; check it"
            )
        size, variance = size / reference.sum(), variance + 1 / effective_size(reference)
    return float(size), float(size * np.sqrt(variance))


def _numbers(
    spectrum: Spectrum, fit: SpectrumFit, data: tuple[Array, Array], bins: int | None
) -> dict[str, Any]:
    def purity(parameters: Array) -> Array:
        return np.array(parameters[SIGNAL] / spectrum.in_window(spectrum.total(parameters)))

    errors = np.sqrt(fit.covariance.diagonal())
    slope = jacobian(purity, fit.parameters, 0.01 * errors)
    shifts = []
    for name, peak in spectrum.peaks.items():
        if peak.kind != "floating":
            raised = {**spectrum.peaks, name: peak._replace(size=peak.size + peak.error)}
            moved = response(fit, spectrum, replace(spectrum, peaks=raised), *data, bins)
            shifts.append(moved[SIGNAL])
    signal = {"value": fit.parameters[SIGNAL], "stat": errors[SIGNAL]}
    return {
        "yield": signal | {"mc_stat": np.linalg.norm(shifts)},
        "purity": {
            "value": purity(fit.parameters)[()],
            "stat": np.sqrt(slope @ fit.covariance @ slope),
        },
        "in_window": spectrum.in_window(spectrum.total(fit.parameters)),
        "gaussians": spectrum.gaussians,
        "shift": {"value": fit.parameters[SHIFT], "stat": errors[SHIFT]},
        # Negative where the data are narrower than the MC.
        "smearing": signed_root(fit.parameters[WIDTH] ** 2 - spectrum.signal.bandwidth**2),
        "components": {key: own.sum() for key, own in spectrum.components(fit.parameters).items()},
    }


def _curves(
    spectrum: Spectrum,
    fit: SpectrumFit,
    values: Array,
    weights: Array,
    bins: int,
    window: tuple[float, float] | None,
) -> dict[str, Any]:
    edges = spectrum.grid.bin_edges(bins)
    components = {
        name: spectrum.grid.integrals(shape, edges)
        for name, shape in spectrum.components(fit.parameters).items()
    }
    return {
        "edges": edges,
        "counts": np.histogram(values, edges, weights=weights)[0],
        "variances": np.histogram(values, edges, weights=weights**2)[0],
        "total": np.sum(list(components.values()), axis=0),
        "components": components,
        "window": window,
    }
