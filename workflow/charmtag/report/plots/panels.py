"""A frame with linear or logarithmic scales, drawn straight onto a figure.

matplotlib's Axes take several times as long to build and draw, mostly for their tick objects,
and a run has some five hundred panels.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, BboxTransform, TransformedBbox
from numpy.typing import ArrayLike

from charmtag.core.arrays import Array

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches
Limits = Sequence[float] | Array
_MAJOR, _MINOR, _GAP = 0.075, 0.035, 0.05  # inches
_TICK_SIZE = 10


def _ticks(limits: Limits, most: int) -> tuple[Array, Array]:
    """Return the major and the minor ticks."""
    low, high = sorted(limits)
    major = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
    step = major[1] - major[0]
    parts = 4 if f"{step:.0e}".startswith("2") else 5
    minor = np.linspace(major[0], major[-1], parts * (len(major) - 1) + 1)
    slack = 1e-6 * step
    major, minor = (
        ticks[(ticks > low - slack) & (ticks < high + slack)] for ticks in (major, minor)
    )
    return major, minor


def _numbers(ticks: Array) -> list[str]:
    """Give each the decimals that their distance needs."""
    if np.abs(ticks).max(initial=0) >= 1e6:
        return [f"{tick:.3g}".replace("+0", "").replace("-", "−") for tick in ticks]
    step = np.ptp(ticks) / (len(ticks) - 1) if len(ticks) > 1 else 1
    decimals = max(-int(np.floor(np.log10(step) + 1e-6)), 0)
    return [f"{round(tick, decimals) + 0.0:.{decimals}f}".replace("-", "−") for tick in ticks]


def _broken(*corners: ArrayLike) -> Array:
    """Join strokes into one line, which a NaN interrupts after each."""
    return np.column_stack(np.broadcast_arrays(*corners, np.nan)).ravel()


class Panel:
    """Draws in the `box` of a figure, between the limits `x` and `y`. A `log` scale is of y."""

    def __init__(self, canvas: Figure, box: Box, x: Limits, y: Limits, log: bool = False) -> None:
        self.canvas, self.box, self.is_log = canvas, box, log
        self.x, self.y = np.array(x, dtype=float), np.log10(y) if log else np.array(y, dtype=float)
        inches = Bbox.from_bounds(*box)
        self._to_inches = BboxTransform(Bbox(np.column_stack([self.x, self.y])), inches)
        self._transform = self._to_inches + canvas.dpi_scale_trans
        self._clip = TransformedBbox(inches, canvas.dpi_scale_trans)

    def _scaled(self, y: ArrayLike) -> Array:
        heights = np.asarray(y, dtype=float)
        return np.log10(np.maximum(heights, 10 ** (self.y[0] - 1))) if self.is_log else heights

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self._transform)
        artist.set_clip_box(self._clip)
        self.canvas.add_artist(artist)

    def line(self, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        self._add(Line2D(np.asarray(x, dtype=float), self._scaled(y), **look))

    def steps(self, edges: ArrayLike, heights: ArrayLike, **look: Any) -> None:
        self.line(np.repeat(edges, 2)[1:-1], np.repeat(np.array(heights, dtype=float), 2), **look)

    def area(self, edges: ArrayLike, heights: ArrayLike, **look: Any) -> None:
        y = self._scaled([0, *np.repeat(heights, 2), 0])
        self._add(Polygon(np.column_stack([np.repeat(edges, 2), y]), lw=0, **look))

    def points(self, x: Array, y: Array, low: Array, high: Array) -> None:
        self.line(_broken(x, x), _broken(low, high), color="black", lw=0.7, solid_capstyle="butt")
        self.line(x, y, color="black", ls="", marker="o", ms=2.6, mew=0)

    def across(self, low: ArrayLike, high: ArrayLike, y: ArrayLike, **look: Any) -> None:
        self.line(_broken(low, high), _broken(y, y), **look)

    def marks(self, x: ArrayLike, height: float = 1.0, **look: Any) -> None:
        """Draw upright lines over that share of the height."""
        top = np.full(np.size(x), self.y[0] + height * (self.y[1] - self.y[0]))
        self._add(Line2D(_broken(x, x), _broken(self.y[0], top), **look))

    def band(self, x: Limits, height: float = 1.0, **look: Any) -> None:
        top = self.y[0] + height * (self.y[1] - self.y[0])
        corners = [(x[0], self.y[0]), (x[0], top), (x[1], top), (x[1], self.y[0])]
        self._add(Polygon(corners, lw=0, **look))

    def cells(self, x: ArrayLike, y: ArrayLike, values: Array, norm: Normalize, map_: str) -> None:
        """`values` has a row for each bin in x, and NaN where a cell stays blank."""
        corners = np.stack(np.meshgrid(x, y), axis=-1).astype(float)
        mesh = QuadMesh(corners, antialiased=False, cmap=map_, norm=norm, edgecolors="none")
        mesh.set_array(np.ma.masked_invalid(values.T))
        self._add(mesh)

    def _text(self, x: float, y: float, text: str, **look: Any) -> None:
        self.canvas.add_artist(Text(x, y, text, transform=self.canvas.dpi_scale_trans, **look))

    def text_at(self, x: float, y: float, text: str, **look: Any) -> None:
        left, bottom = self._to_inches.transform((x, y))
        self._text(left, bottom, text, ha="center", va="center", **look)

    def note(self, text: str, **look: Any) -> None:
        left, bottom, _, height = self.box
        self._text(left + 0.13, bottom + height - 0.12, text, va="top", size=9, **look)

    def title(self, text: str, **look: Any) -> None:
        left, bottom, width, height = self.box
        self._text(left + width / 2, bottom + height + 0.08, text, ha="center", **look)

    def _places(self, axis: int, values: ArrayLike) -> Array:
        low, high = (self.x, self.y)[axis]
        return self.box[axis] + self.box[2 + axis] * (np.asarray(values) - low) / (high - low)

    def _strokes(self, axis: int, ticks: ArrayLike, length: float) -> Array:
        along, near = np.tile(self._places(axis, ticks), 2), self.box[1 - axis]
        far, count = near + self.box[3 - axis], np.size(ticks)
        starts, ends = (
            np.repeat(pair, count) for pair in ([near, far], [near + length, far - length])
        )
        return np.array([_broken(along, along), _broken(starts, ends)])[:: 1 - 2 * axis]

    def _outline(self, strokes: Sequence[Array]) -> None:
        left, bottom, width, height = self.box
        x, y = left + width * np.array([0, 1, 1, 0, 0]), bottom + height * np.array([0, 0, 1, 1, 0])
        points = np.hstack([*strokes, [x, y]])
        transform = self.canvas.dpi_scale_trans
        self.canvas.add_artist(
            Line2D(*points, transform=transform, color="black", lw=0.8, snap=True)
        )

    def names(self, axis: int, values: ArrayLike, names: Sequence[str], **look: Any) -> None:
        """Write names at these values, below the frame or to its left."""
        look = {"size": _TICK_SIZE, "parse_math": False} | look
        for place, name in zip(self._places(axis, values), names, strict=True):
            if axis:
                self._text(
                    self.box[0] - _GAP, place, name, ha="right", va="center_baseline", **look
                )
            else:
                self._text(place, self.box[1] - _GAP, name, ha="center", va="top", **look)

    def _y_ticks(self) -> tuple[Array, Array, list[str]]:
        if not self.is_log:
            major, minor = _ticks(self.y, max(round(2.9 * self.box[3]), 2))
            return major, minor, _numbers(major)
        major = np.arange(np.ceil(self.y[0]), self.y[1])
        minor = np.add.outer(np.append(major, major[0] - 1), np.log10(np.arange(2, 10))).ravel()
        names = [f"{10**power:g}" if power < 6 else f"1e{power:.0f}" for power in major]
        return major, minor[(minor > self.y[0]) & (minor < self.y[1])], names

    def frame(self, x: str | None, y: str | None, y_ticks: Sequence[int] = (), **look: Any) -> None:
        """Draw the frame with the axes' labels; `look` is that of the label of x.

        With None for x, its ticks have no numbers. With None for y, it has no ticks.
        """
        left, bottom, width, height = self.box
        major, minor = _ticks(self.x, max(round(2.1 * width), 2))
        strokes = [self._strokes(0, major, _MAJOR), self._strokes(0, minor, _MINOR)]
        if x is not None:
            self.names(0, major, _numbers(major))
            self._text(left + width, bottom - 0.25, x, ha="right", va="top", **look)
        if y is not None:
            given = np.array(y_ticks)
            major, minor, names = (given, given, _numbers(given)) if y_ticks else self._y_ticks()
            strokes += [self._strokes(1, major, _MAJOR), self._strokes(1, minor, _MINOR)]
            self.names(1, major, names)
            offset = 0.12 + 0.078 * max(*map(len, names), 3)
            self._text(left - offset, bottom + height, y, rotation=90, ha="right", va="top")
        self._outline(strokes)

    def border(self) -> None:
        self._outline([])

    def colour_scale(self, norm: Normalize, map_: str, label: str) -> None:
        left, bottom, width, height = self.box
        limits = np.array([norm.vmin, norm.vmax])
        bar = Panel(self.canvas, (left + width + 0.08, bottom, 0.12, height), (0, 1), limits)
        edges = np.linspace(limits[0], limits[1], 41)
        bar.cells([0, 1], edges, (edges[None, 1:] + edges[None, :-1]) / 2, norm, map_)
        bar.border()
        ticks, look = _ticks(limits, 5)[0], {"size": 9, "va": "center_baseline"}
        for place, name in zip(bar._places(1, ticks), _numbers(ticks), strict=True):
            self._text(left + width + 0.25, place, name, **look)
        self._text(left + width + 0.08, bottom + height + 0.08, label, size=9)
