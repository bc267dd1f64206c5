"""The two-dimensional fit of both sides' beam-constrained masses.

The components are those of Phys. Rev. D 110, 092006 (2024), Section IV: the signal; BG-I,
with one side right; BG-II along the diagonal, from particles given to the wrong meson; and
BG-III, with both sides wrong. Shapes are tabulated in cells far smaller than the resolution,
and every candidate enters the likelihood by itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.arrays import Array, Table
from charmtag.expressions import parse
from charmtag.minimiser import jacobian
from charmtag.shapes import argus
from charmtag.subsets import passing
from charmtag.yields.backgrounds import SLOPE_PRIOR
from charmtag.yields.fit import SpectrumFit, minimise, with_weights
from charmtag.yields.line import fit_line
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.spectrum import fixed_shape_yields

_CELLS, _CELLS_A_BIN = 200, 4
_COMPONENTS = ("signal", "BG-I", "BG-I", "BG-II", "BG-III")
# The slopes in x, y and z; ln of the diagonal's width in GeV at _REFERENCE below the corner; and
# the power p of its growth. Wide priors hold them where their component is empty.
_PRIOR_MEANS = np.array([0.0, 0.0, 0.0, np.log(0.002), 0.5])
_PRIOR_WIDTHS = np.array([SLOPE_PRIOR, SLOPE_PRIOR, SLOPE_PRIOR, 0.7, 0.5])
_REFERENCE = 0.04


class PlaneFitter:
    """Fits any region with the signal shape of the signal region.

    That shape's shifts and smearings come from one-dimensional fits to `central`.
    """

    def __init__(
        self,
        settings: SpectrumSettings,
        central: Table,
        mc: Mapping[str, Table],
        windows: Sequence[tuple[float, float] | None],
    ) -> None:
        self.axes, self.windows = settings.axes, windows
        self.endpoint = settings.argus_endpoint or 0.0
        self.edges = [np.linspace(*axis.range, _CELLS + 1) for axis in self.axes]
        self.x, self.y = ((own[1:] + own[:-1]) / 2 for own in self.edges)
        self.diagonal = np.add.outer(self.x, self.y) / np.sqrt(2)
        self.across_squared = np.subtract.outer(self.x, self.y) ** 2 / 2
        self.log_depth = np.log((np.sqrt(2) * self.endpoint - self.diagonal) / _REFERENCE)
        shares = [
            np.diff(np.clip(edges, *(window or axis.range))) / np.diff(edges)
            for axis, edges, window in zip(self.axes, self.edges, windows, strict=True)
        ]
        self.box = np.outer(*shares)
        lines = [
            fit_line(
                settings.model_copy(
                    update={"variable": axis.variable, "range": axis.range, "peaking": {}}
                ),
                central,
                mc,
                None,
            )
            for axis in self.axes
        ]
        self.problem = next((line["problem"] for line in lines if not line["valid"]), None)
        if self.problem is None:
            self.signal = self._signal_shape(
                passing(mc[settings.signal.sample], settings.signal.keep), lines
            )

    def _filled(self, table: Table, weights: Array, shifts: Sequence[float] = (0, 0)) -> Array:
        x, y = (
            parse(axis.variable)(table) + shift
            for axis, shift in zip(self.axes, shifts, strict=True)
        )
        return np.histogram2d(x, y, self.edges, weights=weights)[0]

    def _signal_shape(self, signal: Table, lines: list[dict[str, Any]]) -> Array:
        shape = self._filled(signal, signal["weight"], [line["shift"]["value"] for line in lines])
        smearing = []
        for centres, line in zip((self.x, self.y), lines, strict=True):
            sigma = max(line["smearing"], 0.5 * (centres[1] - centres[0]))
            kernel = np.exp(-0.5 * (np.subtract.outer(centres, centres) / sigma) ** 2)
            smearing.append(kernel / kernel.sum(axis=0))
        shape = smearing[0] @ shape @ smearing[1].T
        return shape / shape.sum()

    def _shapes(self, parameters: Array) -> list[Array]:
        slope_x, slope_y, slope_z, log_width, power = parameters
        wrong_x, wrong_y = (
            argus(self.x, self.endpoint, slope_x),
            argus(self.y, self.endpoint, slope_y),
        )
        precision = np.exp(-log_width - power * self.log_depth)
        ridge = argus(self.diagonal, np.sqrt(2) * self.endpoint, slope_z) * precision
        ridge *= np.exp(np.maximum(-0.5 * self.across_squared * precision**2, -200))
        return [
            self.signal,
            np.outer(self.signal.sum(axis=1), wrong_y),
            np.outer(wrong_x, self.signal.sum(axis=0)),
            ridge / ridge.sum(),
            np.outer(wrong_x, wrong_y),
        ]

    def _expected(self, parameters: Array) -> list[Array]:
        """The parameters are the roots of the five yields, then those of the shapes."""
        roots, shapes = np.split(parameters, [len(_COMPONENTS)])
        return [root**2 * shape for root, shape in zip(roots, self._shapes(shapes), strict=True)]

    def fit(self, table: Table) -> dict[str, Any]:
        if self.problem:
            return {"valid": False, "problem": f"in a projection, {self.problem}"}
        weights, squares = (self._filled(table, table["weight"] ** n) for n in (1, 2))
        seen = np.nonzero(squares)

        def logarithms(parameters: Array) -> Array:
            return np.log(
                np.maximum(sum(each[seen] for each in self._expected(parameters)), 1e-300)
            )

        def nll(parameters: Array) -> float:
            roots, shapes = np.split(parameters, [len(_COMPONENTS)])
            prior = 0.5 * np.sum(((shapes - _PRIOR_MEANS) / _PRIOR_WIDTHS) ** 2)
            return float(roots @ roots - weights[seen] @ logarithms(parameters) + prior)

        shapes = np.array([shape[seen] for shape in self._shapes(_PRIOR_MEANS)])
        roots = np.sqrt(fixed_shape_yields(shapes, np.maximum(weights[seen], 0)) + 0.5)
        steps = np.concatenate([np.full(len(roots), 0.5), _PRIOR_WIDTHS / 5])
        fit = minimise(nll, np.concatenate([roots, _PRIOR_MEANS]), steps)
        result = {
            "valid": fit.problem is None,
            "problem": fit.problem,
            "plots": self._curves(fit, weights, squares),
        }
        if fit.problem:
            return result
        if (table["weight"] != 1).any():
            fit = with_weights(fit, logarithms, squares[seen])
        return result | self._numbers(fit)

    def _numbers(self, fit: SpectrumFit) -> dict[str, Any]:
        def in_box(parameters: Array) -> Array:
            return np.array([np.sum(each * self.box) for each in self._expected(parameters)])

        def purity(parameters: Array) -> Array:
            counts = in_box(parameters)
            return counts[0] / max(counts.sum(), 1e-300)

        counts, errors = in_box(fit.parameters), np.sqrt(fit.covariance.diagonal())
        slope = jacobian(purity, fit.parameters, 0.01 * errors)
        # The second term is the whole error of an empty region.
        error = np.hypot(2 * fit.parameters[0] * errors[0], errors[0] ** 2) * np.sum(
            self.signal * self.box
        )
        return {
            "yield": {"value": counts[0], "stat": error, "mc_stat": 0.0},
            "purity": {
                "value": float(purity(fit.parameters)),
                "stat": np.sqrt(slope @ fit.covariance @ slope),
            },
            "in_window": counts.sum(),
            "components": _by_name(fit.parameters[: len(_COMPONENTS)] ** 2),
        }

    def _curves(self, fit: SpectrumFit, weights: Array, squares: Array) -> list[dict[str, Any]]:
        def projected(cells: Array, axis: int) -> Array:
            return cells.sum(axis=1 - axis).reshape(-1, _CELLS_A_BIN).sum(axis=1)

        expected = self._expected(fit.parameters)
        return [
            {
                "edges": self.edges[axis][::_CELLS_A_BIN],
                "counts": projected(weights, axis),
                "variances": projected(squares, axis),
                "total": projected(np.sum(expected, axis=0), axis),
                "components": _by_name([projected(each, axis) for each in expected]),
                "window": self.windows[axis],
            }
            for axis in range(2)
        ]


def _by_name(values: Array | list[Array]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in zip(_COMPONENTS, values, strict=True):
        named[name] = named.get(name, 0) + value
    return named
