"""An unbinned fit with fixed shapes, for few events: profile errors, significance and a scan."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import FitError
from charmtag.formats.subsets import passing
from charmtag.yields.convex import Linear, minimum
from charmtag.yields.fit_1d import Window, curves
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.shapes.crystal_ball import fitted_peak
from charmtag.yields.shapes.peaks import peak_shapes, weighted_values
from charmtag.yields.shapes.templates import Grid, Template
from charmtag.yields.spectrum import PeakShape

SCAN_POINTS = 41
_SCAN_DEPTH = 12.0  # in NLL
_PLOT_BINS = 28
_CHECKED_CELLS = 33
_FLOOR = 1e-9  # of a flat shape, so that no event has a density of 0


class Likelihood:
    """The parameters are the signal yield, the Chebyshev coefficients, and the floating peaks."""

    def __init__(
        self, grid: Grid, signal: Array, degree: int | None, peaks: Mapping[str, PeakShape]
    ) -> None:
        self.grid, self.signal, self.peaks = grid, signal, peaks
        cells = len(grid.centres)
        axis = (2 * np.arange(cells) + 1) / cells - 1
        self.smooth = np.empty((0, cells))
        if degree is not None:
            self.smooth = np.polynomial.chebyshev.chebvander(axis, degree).T / cells
        sized = {"relative": signal.copy(), "fixed": np.full(cells, _FLOOR / cells)}
        floating = [peak.shape for peak in peaks.values() if peak.kind == "floating"]
        for peak in peaks.values():
            if peak.kind != "floating":
                sized[peak.kind] += (
                    peak.size * peak.shape * (signal.sum() if peak.kind == "relative" else 1)
                )
        self.cells = Linear(np.vstack([sized["relative"], self.smooth, *floating]), sized["fixed"])
        if len(self.cells.slopes) == 1:
            raise FitError("the background has no shape; add MC, or give chebyshev")
        self.total = Linear(*(each.sum(axis=-1, keepdims=True) for each in self.cells))
        self.bounds = self._bounds()

    def _bounds(self) -> Linear:
        """The background is not negative. Over a polynomial the signal may be, if their sum is not.

        Peaks that scale with the signal count as background. Otherwise a broad one would hold the
        polynomial at its bound, and could only lower the yield.
        """
        size, terms = len(self.cells.slopes), len(self.smooth)
        if not terms:
            return Linear(np.eye(size), np.full(size, _FLOOR))
        checked = np.linspace(0, len(self.signal) - 1, _CHECKED_CELLS).astype(int)
        checked = np.append(checked, np.argmax(self.signal))
        both = len(self.signal) * self.cells.slopes[:, checked]
        both[1 + terms :] = 0
        alone = both.copy()
        alone[0] -= len(self.signal) * self.signal[checked]
        slopes = np.hstack([both, alone, np.eye(size)[:, 1 + terms :]])
        return Linear(slopes, np.zeros(slopes.shape[1]))

    def components(self, x: Array) -> dict[str, Array]:
        found, terms = {"signal": x[0] * self.signal}, len(self.smooth)
        if terms:
            found["Chebyshev"] = x[1 : 1 + terms] @ self.smooth
        free = iter(x[1 + terms :])
        for name, peak in self.peaks.items():
            factor = found["signal"].sum() if peak.kind == "relative" else 1.0
            found[name] = (
                next(free) if peak.kind == "floating" else factor * peak.size
            ) * peak.shape
        return found

    def of(self, values: Array, weights: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Return the best parameters, and the profile NLL above its minimum, by signal yield."""
        slopes = np.array([self.grid.densities(own, values) for own in self.cells.slopes])
        densities = Linear(slopes, self.grid.densities(self.cells.offsets, values))
        start = np.full(len(slopes), weights.sum() + 1)
        start[2 : 1 + len(self.smooth)] = 0
        start[0] = 1 + 0.1 * weights.sum()
        (best,), (least,) = minimum(self.total, densities, weights, self.bounds, start[None])
        scale = weights.sum() / (weights @ weights) if len(weights) else 1.0

        def profile(yields: Array) -> Array:
            starts = np.tile(start[1:], (len(yields), 1))
            # Enough flat background to fill the dip of a negative signal.
            starts[:, 0] += (
                2 * len(self.signal) * self.cells.slopes[0].max() * np.maximum(-yields, 0)
            )
            total, held, bounds = (
                own.holding_first(yields) for own in (self.total, densities, self.bounds)
            )
            return scale * np.maximum(minimum(total, held, weights, bounds, starts)[1] - least, 0)

        return best, profile


class CountingFitter:
    def __init__(
        self,
        settings: SpectrumSettings,
        mc: Mapping[str, Table],
        window: Window,
        mode: str | None = None,
    ) -> None:
        self.settings, self.window, grid = settings, window, Grid(*settings.range)
        peaks, self.left_out = peak_shapes(settings, grid, mc, mode)
        signal = weighted_values(
            settings, passing(mc[settings.signal.sample], settings.signal.keep)
        )
        is_template = settings.signal.shape == "template"
        shape = Template(grid, *signal).shape() if is_template else fitted_peak(grid, *signal)
        shape = grid.convolved(shape, settings.signal.smearing)
        self.edges = np.array(window or settings.range)
        shape /= grid.integrals(shape, self.edges)[0]
        self.likelihood = Likelihood(grid, shape, settings.chebyshev, peaks)

    def fit(self, table: Table) -> dict[str, Any]:
        own, data = self.likelihood, weighted_values(self.settings, table)
        try:
            best, result = self.count(*data)
            shifts = [self._raised(name).of(*data)[0][0] - best[0] for name in own.peaks]
        except FitError as error:
            return {"valid": False, "problem": str(error)}
        result["yield"]["mc_stat"] = np.linalg.norm(shifts)
        components = own.components(best)
        in_window = own.grid.integrals(own.cells.at(best), self.edges)[0]
        return result | {
            "valid": True,
            "problem": None,
            "peaks_without_mc": self.left_out,
            "in_window": in_window,
            "purity": {key: result["yield"][key] / in_window for key in ("value", "stat")},
            "components": {name: cells.sum() for name, cells in components.items()},
            "plots": [curves(own.grid, components, *data, _PLOT_BINS, self.window)],
        }

    def _raised(self, name: str) -> Likelihood:
        own, peak = self.likelihood, self.likelihood.peaks[name]
        peaks = {**own.peaks, name: peak._replace(size=peak.size + peak.error)}
        return Likelihood(own.grid, own.signal, self.settings.chebyshev, peaks)

    def count(self, values: Array, weights: Array) -> tuple[Array, dict[str, Any]]:
        """Return the parameters; and the yield, its significance and the scan above zero."""
        own = self.likelihood
        best, profile = own.of(values, weights)
        near = own.grid.densities(own.signal, values) * own.grid.step > 0.05 * own.signal.max()
        signal, rough = best[0], float(np.sqrt(weights[near] @ weights[near] + 1))
        floor = -np.inf if len(own.smooth) else 0.0
        lower, upper = (_crossing(profile, signal, sign * rough, floor) for sign in (-1, 1))
        reach = max(signal, 0) + 5 * upper + _SCAN_DEPTH
        while True:
            yields = reach * np.linspace(0, 1, SCAN_POINTS) ** 2
            scan = profile(yields)
            if scan[-1] - scan.min() > _SCAN_DEPTH:
                break
            reach *= 2
        return best, {
            "yield": {"value": signal, "stat": (upper - lower) / 2, "lower": lower, "upper": upper},
            "significance": np.sqrt(2 * scan[0]) if signal > 0 else 0.0,
            "likelihood": {"yields": yields, "delta_nll": scan},
        }


def _crossing(profile: Callable[[Array], Array], best: float, guess: float, floor: float) -> float:
    """Return how far from `best`, in the direction of `guess`, the NLL has risen by a half."""
    while True:
        yields = np.maximum(best + guess * np.linspace(0, 1.5, 13), floor)
        roots = np.sqrt(2 * profile(yields))
        if roots[-1] > 1 or yields[-1] == floor:
            return float(np.interp(1, roots, yields) - best)
        guess *= 3
