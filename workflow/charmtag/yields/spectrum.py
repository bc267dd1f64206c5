"""The model of a mass spectrum: a smeared signal template, a smooth background, and peaks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal, NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.yields.shapes.backgrounds import Argus, Polynomial
from charmtag.yields.shapes.templates import Grid, Template

SIGNAL, SHIFT, WIDTH = 0, 1, 2


class PeakShape(NamedTuple):
    """`size` is the peak's yield, its start, or its ratio to the signal; with its MC error."""

    shape: Array
    kind: Literal["floating", "fixed", "relative"]
    size: float
    error: float = 0.0


@dataclass(frozen=True)
class Spectrum:
    """Parameters: the signal yield in `window`, and a Gaussian's shift and width; the background's;
    the floating peaks' yields; and for a second Gaussian its shift, width and mixing angle."""

    grid: Grid
    signal: Template
    background: Polynomial | Argus
    peaks: Mapping[str, PeakShape]
    window: tuple[float, float]
    gaussians: int = 1

    @cached_property
    def _window_shares(self) -> Array:
        return self.grid.shares_within(*self.window)

    def in_window(self, shape: Array) -> float:
        return float(self._window_shares @ shape)

    def _beyond_signal(self, parameters: Array) -> Array:
        return parameters[(WIDTH if self.gaussians else SIGNAL) + 1 :]

    def _background_parameters(self, parameters: Array) -> Array:
        return self._beyond_signal(parameters)[: len(self.background.steps)]

    def penalty(self, parameters: Array) -> float:
        return self.background.penalty(self._background_parameters(parameters))

    def components(self, parameters: Array) -> dict[str, Array]:
        """Return each component's expected events in each cell."""
        shape = self.signal.shape(
            *((parameters[WIDTH], parameters[SHIFT]) if self.gaussians else ())
        )
        if self.gaussians == 2:
            shift, width, angle = parameters[-3:]
            shape = shape + np.sin(angle) ** 2 * (self.signal.shape(width, shift) - shape)
        total = parameters[SIGNAL] / max(self.in_window(shape), 1e-12)
        smooth = self.background.expected(self._background_parameters(parameters))
        components = {"signal": total * shape} | (
            {self.background.name: smooth} if self.background.steps else {}
        )
        free = iter(self._beyond_signal(parameters)[len(self.background.steps) :])
        for name, peak in self.peaks.items():
            factor = total if peak.kind == "relative" else 1.0
            size = next(free) if peak.kind == "floating" else peak.size * factor
            components[name] = size * peak.shape
        return components

    def total(self, parameters: Array) -> Array:
        return reduce(np.add, self.components(parameters).values())

    def start(self, counts: Array) -> tuple[Array, Array]:
        """Return starting values and step sizes, from the data's contents of the cells."""
        shapes = np.vstack([self.signal.shape(), self.background.basis])
        counts = np.maximum(counts, 0)
        yields = fixed_shape_yields(shapes, counts)
        floating = [peak.size for peak in self.peaks.values() if peak.kind == "floating"]
        signal, width = yields[0] * self.in_window(shapes[0]), self.signal.bandwidth
        noise, fine = np.sqrt(counts.sum()), width * min(3 / np.sqrt(signal + 1), 0.3)
        values = [signal, 0.0, width, *self.background.start(yields[1:]), *floating]
        steps = [noise, fine, fine, *self.background.steps, *[noise] * len(floating)]
        if not self.gaussians:
            del values[SHIFT : WIDTH + 1], steps[SHIFT : WIDTH + 1]
        if self.gaussians == 2:
            values, steps = [*values, 0.0, 4 * width, 0.2], [*steps, width, width, 0.05]
        return np.array(values), np.array(steps)


def fixed_shape_yields(shapes: Array, counts: Array) -> Array:
    """Share counts among normalised shapes, by expectation maximisation."""
    yields = np.full(len(shapes), counts.sum() / len(shapes))
    for _ in range(50):
        yields *= shapes @ (counts / np.maximum(yields @ shapes, 1e-300))
    return yields
