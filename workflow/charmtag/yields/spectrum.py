"""The model of a mass spectrum: a smeared signal template, a polynomial, and peaks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from charmtag.arrays import Array
from charmtag.shapes import Grid, Template

SIGNAL, SHIFT, WIDTH = 0, 1, 2


class PeakShape(NamedTuple):
    """`size` is the peak's yield, its start, or its ratio to the signal; with its MC error."""

    shape: Array
    kind: Literal["floating", "fixed", "relative"]
    size: float
    error: float = 0.0


@dataclass(frozen=True)
class Spectrum:
    """Parameters: the signal yield in `window`, its shift and width, the roots of the
    polynomial's Bernstein yields, and the floating peaks' yields.

    The roots keep the polynomial positive without any limit on a parameter.
    """

    grid: Grid
    signal: Template
    polynomial: Array
    peaks: Mapping[str, PeakShape]
    window: tuple[float, float]

    def in_window(self, shape: Array) -> float:
        return float(self.grid.integrals(shape, np.array(self.window))[0])

    def components(self, parameters: Array) -> dict[str, Array]:
        """Return each component's expected events in each cell."""
        shape = self.signal.shape(parameters[WIDTH], parameters[SHIFT])
        total = parameters[SIGNAL] / max(self.in_window(shape), 1e-12)
        roots, floating = np.split(parameters[WIDTH + 1 :], [len(self.polynomial)])
        free = iter(floating)
        components = {"signal": total * shape, "polynomial": roots**2 @ self.polynomial}
        for name, peak in self.peaks.items():
            factor = total if peak.kind == "relative" else 1.0
            size = next(free) if peak.kind == "floating" else peak.size * factor
            components[name] = size * peak.shape
        return components

    def total(self, parameters: Array) -> Array:
        return np.sum(list(self.components(parameters).values()), axis=0)

    def start(self, counts: Array) -> tuple[Array, Array]:
        """Return starting values and step sizes, from the data's contents of the cells."""
        shapes = np.vstack([self.signal.shape(), self.polynomial])
        counts = np.maximum(counts, 0)
        yields = np.full(len(shapes), counts.sum() / len(shapes))
        for _ in range(50):  # expectation maximisation, with the shapes fixed
            yields *= shapes @ (counts / np.maximum(yields @ shapes, 1e-300))
        floating = [peak.size for peak in self.peaks.values() if peak.kind == "floating"]
        signal, width = yields[0] * self.in_window(shapes[0]), self.signal.bandwidth
        values = np.array([signal, 0.0, width, *np.sqrt(yields[1:] + 1), *floating])
        noise, precision = np.sqrt(counts.sum()), min(3 / np.sqrt(signal + 1), 0.3)
        steps = [noise, *[width * precision] * 2, *[0.5] * len(self.polynomial)]
        return values, np.array([*steps, *[noise] * len(floating)])
