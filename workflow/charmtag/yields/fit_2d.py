"""The two-dimensional fit of both sides' beam-constrained masses.

The components are those of Phys. Rev. D 110, 092006 (2024), Section IV: the signal; BG-I,
with one side right; BG-II along the diagonal, from particles given to the wrong meson; and
BG-III, with both sides wrong. Shapes are tabulated in cells far smaller than the resolution,
and every candidate enters the likelihood by itself.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.subsets import passing
from charmtag.yields.fit import SpectrumFit, minimise, with_weights
from charmtag.yields.fit_1d import LineFitter, Window
from charmtag.yields.settings import Axis, SpectrumSettings
from charmtag.yields.shapes.backgrounds import SLOPE_PRIOR
from charmtag.yields.shapes.diagonal_background import Ridge, Wrong
from charmtag.yields.spectrum import fixed_shape_yields

_CELLS, _CELLS_A_BIN = 200, 4
_COMPONENTS = ("signal", "BG-I", "BG-I", "BG-II", "BG-III")
# The slopes in x, y and z; ln of the diagonal's width in GeV; and the power p of its growth.
# Wide priors hold them where their component is empty.
_PRIOR_MEANS = np.array([0.0, 0.0, 0.0, np.log(0.002), 0.5])
_PRIOR_WIDTHS = np.array([SLOPE_PRIOR, SLOPE_PRIOR, SLOPE_PRIOR, 0.7, 0.5])
_MORE_SIGNAL = np.geomspace(0.1, 1000, 120)
# MC events are smoothed by the least of these widths, in cells, that reaches enough others.
_BANDWIDTHS, _NEIGHBOURS = (0.5, 1, 2, 4, 8, 16), 30


def _gaussian(sigma: float) -> Array:
    """Return the matrix that smears along one axis by `sigma` cells, and loses nothing."""
    cells = np.arange(_CELLS)
    kernel = np.exp(-0.5 * np.minimum((np.subtract.outer(cells, cells) / sigma) ** 2, 200))
    return kernel / kernel.sum(axis=0)


def _smoothed(counts: Array, smearings: Sequence[float]) -> Array:
    shape, pending = np.zeros_like(counts), counts.copy()
    for bandwidth in _BANDWIDTHS:
        kernel = _gaussian(bandwidth)
        dense = 4 * np.pi * bandwidth**2 * (kernel @ counts @ kernel.T) >= _NEIGHBOURS
        own = pending * (dense | (bandwidth == _BANDWIDTHS[-1]))
        x, y = (_gaussian(max(bandwidth, smearing)) for smearing in smearings)
        shape, pending = shape + x @ own @ y.T, pending - own
    return shape / shape.sum()


class PlaneFitter:
    """Fits any region with the signal shape of the signal region.

    That shape's shifts and smearings come from one-dimensional fits to `central`.
    """

    def __init__(
        self,
        settings: SpectrumSettings,
        central: Table,
        mc: Mapping[str, Table],
        windows: Sequence[Window],
    ) -> None:
        self.axes, self.windows = settings.axes, windows
        self.edges, endpoint = (
            np.linspace(*settings.range, _CELLS + 1),
            settings.argus_endpoint or 0,
        )
        self.wrong = Wrong((self.edges[1:] + self.edges[:-1]) / 2, endpoint)
        self.ridge = Ridge(self.edges, endpoint)
        shares = [
            np.diff(np.clip(self.edges, *(window or settings.range))) / np.diff(self.edges)
            for window in windows
        ]
        self.box = np.outer(*shares)
        shifts, smearings = np.array(
            [_convolution(settings, axis, central, mc) for axis in self.axes]
        ).T
        signal = passing(mc[settings.signal.sample], settings.signal.keep)
        counts = self._filled(signal, signal["weight"] / signal["weight"].mean(), shifts)
        self.signal = _smoothed(counts, smearings / self.ridge.step)
        self.right = self.signal.sum(axis=1), self.signal.sum(axis=0)

    def _filled(self, table: Table, weights: Array, shifts: Sequence[float] = (0, 0)) -> Array:
        i, j = (
            np.clip(
                (parse(axis.variable)(table) + shift - self.edges[0]) / self.ridge.step,
                0,
                _CELLS - 1,
            ).astype(int)
            for axis, shift in zip(self.axes, shifts, strict=True)
        )
        return np.bincount(i * _CELLS + j, weights, _CELLS**2).reshape(_CELLS, _CELLS)

    def _shapes(self, parameters: Array, i: Array, j: Array) -> tuple[Array, Array]:
        """Return the components in the cells (i, j), and the slopes of the shapes' logarithms."""
        (x, slope_x), (y, slope_y) = self.wrong(parameters[0]), self.wrong(parameters[1])
        ridge, ridge_slopes = self.ridge(parameters[2:], i, j)
        x, y = x[i], y[j]
        shapes = [self.signal[i, j], self.right[0][i] * y, x * self.right[1][j], ridge, x * y]
        return np.array(shapes), np.vstack([slope_x[i], slope_y[j], ridge_slopes])

    def _expected(self, parameters: Array, i: Array, j: Array) -> tuple[Array, Array]:
        """Return the components, and their sum's gradient in the yields' roots and the shapes."""
        roots = parameters[: len(_COMPONENTS), None]
        shapes, slopes = self._shapes(parameters[len(_COMPONENTS) :], i, j)
        terms = roots**2 * shapes
        slopes[0] *= terms[2] + terms[4]
        slopes[1] *= terms[1] + terms[4]
        slopes[2:] *= terms[3]
        return terms, np.vstack([2 * roots * shapes, slopes])

    def fit(self, table: Table, in_full: bool = True) -> dict[str, Any]:
        """Toys need no purity and no plots, which only a fit `in_full` gives."""
        weights, squares = (self._filled(table, table["weight"] ** n) for n in (1, 2))
        i, j = np.nonzero(squares)
        seen = weights[i, j]

        @lru_cache(maxsize=1)
        def evaluated(*values: float) -> tuple[float, Array, Array]:
            parameters = np.array(values)
            roots, shapes = parameters[: len(_COMPONENTS)], parameters[len(_COMPONENTS) :]
            terms, slopes = self._expected(parameters, i, j)
            total, pulls = terms.sum(axis=0) + 1e-300, (shapes - _PRIOR_MEANS) / _PRIOR_WIDTHS
            gradient = np.concatenate([2 * roots, pulls / _PRIOR_WIDTHS]) - slopes @ (seen / total)
            logarithms = np.log(total)
            return roots @ roots - seen @ logarithms + pulls @ pulls / 2, gradient, logarithms

        yields = fixed_shape_yields(self._shapes(_PRIOR_MEANS, i, j)[0], np.maximum(seen, 0))
        start = np.concatenate([np.sqrt(yields + 0.5), _PRIOR_MEANS])
        steps = np.concatenate([np.full(len(yields), 0.5), _PRIOR_WIDTHS / 5])
        fit = minimise(lambda x: evaluated(*x)[0], start, steps, lambda x: evaluated(*x)[1])
        result: dict[str, Any] = {"valid": fit.problem is None, "problem": fit.problem}
        if not fit.problem:
            if (table["weight"] != 1).any():
                fit = with_weights(fit, lambda x: evaluated(*x)[2], squares[i, j])
            ratios = self.signal[i, j] * np.exp(-evaluated(*fit.parameters)[2])
            result["yield"] = self._yield(fit, ratios, seen)
        return result | self._details(fit, weights, squares) if in_full else result

    def _yield(self, fit: SpectrumFit, ratios: Array, weights: Array) -> dict[str, float]:
        """`ratios` are the signal's shape over the expectation, in the cells with `weights`."""
        root, variance = fit.parameters[0], fit.covariance[0, 0]
        share = np.sum(self.signal * self.box)
        error = 2 * abs(root) * np.sqrt(variance)
        if root**2 < error or root**2 < 1:  # near zero the root's parabola says nothing
            rises = _MORE_SIGNAL - np.log1p(np.outer(_MORE_SIGNAL, ratios)) @ weights
            error = np.interp(0.5, rises, _MORE_SIGNAL)
        return {"value": share * root**2, "stat": share * error, "mc_stat": 0.0}

    def _details(self, fit: SpectrumFit, weights: Array, squares: Array) -> dict[str, Any]:
        terms, slopes = self._expected(fit.parameters, *np.indices(weights.shape).reshape(2, -1))

        def projected(cells: Array, axis: int) -> Array:
            return (
                cells.reshape(weights.shape)
                .sum(axis=1 - axis)
                .reshape(-1, _CELLS_A_BIN)
                .sum(axis=1)
            )

        plots = [
            {
                "edges": self.edges[::_CELLS_A_BIN],
                "counts": projected(weights, axis),
                "variances": projected(squares, axis),
                "total": projected(terms.sum(axis=0), axis),
                "components": _by_name([projected(each, axis) for each in terms]),
                "window": self.windows[axis],
            }
            for axis in range(2)
        ]
        if fit.problem:
            return {"plots": plots}
        counts, slope = terms @ self.box.ravel(), slopes @ self.box.ravel()
        total = max(counts.sum(), 1e-100)
        slope = (slope * (np.arange(len(slope)) == 0) - slope * counts[0] / total) / total
        return {
            "plots": plots,
            "purity": {"value": counts[0] / total, "stat": np.sqrt(slope @ fit.covariance @ slope)},
            "in_window": total,
            "components": _by_name(fit.parameters[: len(_COMPONENTS)] ** 2),
        }


def _convolution(
    settings: SpectrumSettings, axis: Axis, central: Table, mc: Mapping[str, Table]
) -> tuple[float, float]:
    """Return the shift and the smearing that take the MC to the data along one axis."""
    if not settings.gaussians:
        return 0.0, 0.0
    projection = settings.model_copy(update={"variable": axis.variable, "peaking": {}})
    fitter = LineFitter(projection, mc, None)
    line = fitter.fit(central)
    if not line["valid"]:
        raise FitError(f"in a projection, {line['problem']}")
    shift, width = (
        line[key]["value"] + getattr(settings.offsets, key) * line[key]["stat"]
        for key in ("shift", "width")
    )
    return shift, np.sqrt(max(max(width, 0) ** 2 - fitter.spectrum.signal.bandwidth**2, 0))


def _by_name(values: Array | list[Array]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in zip(_COMPONENTS, values, strict=True):
        named[name] = named.get(name, 0) + value
    return named
