"""A one-dimensional fit: from candidates to a yield, a purity and the curves of a plot."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.formats.subsets import passing
from charmtag.physics.kinematics import signed_root
from charmtag.stats.minimiser import jacobian
from charmtag.yields.fit import SpectrumFit, fit_spectrum, response
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.shapes.backgrounds import Argus, Polynomial
from charmtag.yields.shapes.peaks import peak_shapes, weighted_values
from charmtag.yields.shapes.templates import Grid, Template
from charmtag.yields.spectrum import SHIFT, SIGNAL, WIDTH, Spectrum

Window = tuple[float, float] | None
_UNBINNED_PLOT_BINS = 48
_WORTH_A_GAUSSIAN = 7.0  # in NLL: 3σ for its three parameters


class LineFitter:
    """Fits candidates with shapes from the samples `mc`; all lie in the range."""

    def __init__(
        self,
        settings: SpectrumSettings,
        mc: Mapping[str, Table],
        window: Window,
        mode: str | None = None,
    ) -> None:
        self.settings, self.window = settings, window
        grid, endpoint = Grid(*settings.range), settings.argus_endpoint
        peaks, self.left_out = peak_shapes(settings, grid, mc, mode)
        signal = passing(mc[settings.signal.sample], settings.signal.keep)
        self.spectrum = Spectrum(
            grid,
            Template(grid, *weighted_values(settings, signal)),
            Argus(grid, endpoint) if endpoint else Polynomial(grid, settings.polynomial),
            peaks,
            window or settings.range,
            settings.gaussians,
        )

    def fit(self, table: Table) -> dict[str, Any]:
        spectrum, bins = self.spectrum, self.settings.bins
        data = weighted_values(self.settings, table)
        fit = fit_spectrum(spectrum, *data, bins)
        # A second Gaussian that the data do not need has no sound minimum, so one then has to do.
        if spectrum.gaussians == 2:
            single = replace(spectrum, gaussians=1)
            simpler = fit_spectrum(single, *data, bins)
            gain = (simpler.nll - fit.nll) * data[1].sum() / max(data[1] @ data[1], 1e-300)
            if fit.problem or (not simpler.problem and gain < _WORTH_A_GAUSSIAN):
                spectrum, fit = single, simpler
        components = spectrum.components(fit.parameters)
        plot = curves(spectrum.grid, components, *data, bins or _UNBINNED_PLOT_BINS, self.window)
        result = {
            "valid": fit.problem is None,
            "problem": fit.problem,
            "peaks_without_mc": self.left_out,
            "plots": [plot],
        }
        return result if fit.problem else result | _numbers(spectrum, fit, data, bins)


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
    numbers = {
        "yield": signal | {"mc_stat": np.linalg.norm(shifts)},
        "purity": {
            "value": purity(fit.parameters)[()],
            "stat": np.sqrt(slope @ fit.covariance @ slope),
        },
        "in_window": spectrum.in_window(spectrum.total(fit.parameters)),
        "gaussians": spectrum.gaussians,
        "components": {key: own.sum() for key, own in spectrum.components(fit.parameters).items()},
    }
    if spectrum.gaussians:
        numbers["shift"] = {"value": fit.parameters[SHIFT], "stat": errors[SHIFT]}
        numbers["width"] = {"value": abs(fit.parameters[WIDTH]), "stat": errors[WIDTH]}
        # Negative where the data are narrower than the MC.
        numbers["smearing"] = signed_root(fit.parameters[WIDTH] ** 2 - spectrum.signal.bandwidth**2)
    return numbers


def curves(
    grid: Grid,
    components: Mapping[str, Array],
    values: Array,
    weights: Array,
    bins: int,
    window: Window,
) -> dict[str, Any]:
    edges = grid.bin_edges(bins)
    binned = {name: grid.integrals(shape, edges) for name, shape in components.items()}
    return {
        "edges": edges,
        "counts": grid.counts(values, weights, bins),
        "variances": grid.counts(values, weights**2, bins),
        "total": np.sum(list(binned.values()), axis=0),
        "components": binned,
        "window": window,
    }
