"""From selected candidates to a yield, a purity and the curves of a plot."""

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
from charmtag.subsets import inside, passing
from charmtag.yields.fit import SpectrumFit, fit_spectrum
from charmtag.yields.settings import Peak, SpectrumSettings
from charmtag.yields.spectrum import SHIFT, SIGNAL, WIDTH, PeakShape, Spectrum

FEWEST_FOR_A_SHAPE = 10
_UNBINNED_PLOT_BINS = 48


def measure(
    settings: SpectrumSettings,
    samples: Mapping[str, Table],
    fitted: str,
    window: tuple[float, float] | None,
    mode: str | None = None,
) -> dict[str, Any]:
    """Fit the sample `fitted`, with shapes from the MC among `samples`."""
    samples = {key: inside(own, settings.variable, settings.range) for key, own in samples.items()}
    grid = Grid(*settings.range)

    def values(table: Table) -> tuple[Array, Array]:
        return parse(settings.variable)(table), table["weight"].astype(float)

    signal = passing(samples[settings.signal.sample], settings.signal.keep)
    if length(signal) < FEWEST_FOR_A_SHAPE:
        problem = f"only {length(signal)} MC candidates give the signal shape; add MC"
        return {"valid": False, "problem": problem}
    peaks, left_out = {}, {}
    for name, peak in settings.peaking.items():
        if peak.modes is None or mode in peak.modes:
            own = passing(samples[peak.sample], peak.keep)
            # A rough shape will do where the size is known.
            if length(own) < (FEWEST_FOR_A_SHAPE if peak.size == "floating" else 2):
                left_out[name] = length(own)
            else:
                shape = Template(grid, *values(own)).shape()
                peaks[name] = PeakShape(shape, peak.size, *_size(peak, own, samples[peak.sample]))
    polynomial = grid.bernstein(settings.polynomial)
    spectrum = Spectrum(
        grid, Template(grid, *values(signal)), polynomial, peaks, window or settings.range
    )
    data = values(samples[fitted])
    fit = fit_spectrum(spectrum, *data, settings.bins)
    result = {
        "valid": fit.problem is None,
        "problem": fit.problem,
        "peaks_without_mc": left_out,
        "plot": _curves(spectrum, fit, *data, settings.bins or _UNBINNED_PLOT_BINS, window),
    }
    return result if fit.problem else result | _numbers(spectrum, fit, data, settings.bins)


def _size(peak: Peak, own: Table, sample: Table) -> tuple[float, float]:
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
            refit = fit_spectrum(replace(spectrum, peaks=raised), *data, bins)
            if refit.problem:
                return {
                    "valid": False,
                    "problem": f"with {name} raised by its error, {refit.problem}",
                }
            shifts.append(refit.parameters[SIGNAL] - fit.parameters[SIGNAL])
    signal = {"value": fit.parameters[SIGNAL], "stat": errors[SIGNAL]}
    return {
        "yield": signal | {"mc_stat": np.linalg.norm(shifts)},
        "purity": {
            "value": purity(fit.parameters)[()],
            "stat": np.sqrt(slope @ fit.covariance @ slope),
        },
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
