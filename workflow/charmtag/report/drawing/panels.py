"""A frame with linear or logarithmic scales, drawn straight onto a figure.

matplotlib's Axes take several times as long to build and draw, mostly for their tick objects,
and a run has some five hundred panels.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.path import Path
from matplotlib.transforms import Bbox, BboxTransform, TransformedBbox
from numpy.typing import ArrayLike

from charmtag.core.arrays import Array
from charmtag.report.drawing.canvas import Canvas
from charmtag.report.drawing.style import text_size
from charmtag.report.drawing.ticks import Limits, round_ticks, tick_labels

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches
_MAJOR, _MINOR, _GAP = 0.075, 0.035, 0.05  # inches
_SHADES = 64  # of a colour scale
_NOTE = 9.5  # points
_OUTWARD = {"in": 0.0, "inout": 0.5, "out": 1.0}  # the share of a tick that is outside the frame
POINTS: dict[str, Any] = {"color": "black", "ls": "", "marker": "o", "ms": 2.6, "mew": 0}
Arguments = ParamSpec("Arguments")


class Series(NamedTuple):
    """Something drawn, with its `numbers` by the columns of the CSV file.

    `height` is the share of the frame that it covers, if it has no values in y.
    """

    look: dict[str, Any]
    numbers: dict[str, Any]
    height: float = 0.0


def _recorded(
    method: Callable[Concatenate["Panel", Arguments], None],
) -> Callable[Concatenate["Panel", Arguments], None]:
    """Keep the call, so that the panel can be drawn again at another size."""

    @wraps(method)
    def recording(panel: "Panel", /, *args: Arguments.args, **keys: Arguments.kwargs) -> None:
        panel.calls.append(lambda other: method(other, *args, **keys))
        method(panel, *args, **keys)

    return recording


def _bins(edges: ArrayLike, **numbers: ArrayLike) -> dict[str, Any]:
    low, high = np.asarray(edges)[:-1], np.asarray(edges)[1:]
    return {"x": (low + high) / 2, "x_low": low, "x_high": high, **numbers}


def _rc(axis: int, key: str) -> Any:
    name: Any = f"{'xy'[axis]}{key}"
    return mpl.rcParams[name]


def _broken(*corners: ArrayLike) -> Array:
    """Join strokes into one line, which a NaN interrupts after each."""
    return np.column_stack(np.broadcast_arrays(*corners, np.nan)).ravel()


def _power_of_ten(exponent: float) -> str:
    """It is upright like the other numbers, also where a style's math is italic."""
    return rf"$\mathdefault{{10^{{{exponent:.0f}}}}}$"


def _polygons(cells: Sequence[Array]) -> Path:
    starts = np.cumsum([0, *map(len, cells)])
    codes = np.full(starts[-1], Path.LINETO)
    codes[starts[:-1]] = Path.MOVETO
    return Path(np.concatenate(cells), codes)


class Panel:
    """Draws in the `box` of a figure, between the limits `x` and `y`. A `log` scale is of y."""

    def __init__(self, canvas: Canvas, box: Box, x: Limits, y: Limits, log: bool = False) -> None:
        self.canvas, self.box, self.is_log = canvas, box, log
        self.x, self.y = np.array(x, dtype=float), np.log10(y) if log else np.array(y, dtype=float)
        inches = Bbox.from_bounds(*box)
        self._to_inches = BboxTransform(Bbox(np.column_stack([self.x, self.y])), inches)
        self._transform = self._to_inches + canvas.inches
        self._clip = TransformedBbox(inches, canvas.inches)
        self.calls: list[Callable[[Panel], None]] = []
        self.series: list[Series] = []
        self.labels = "", ""  # of the axes
        self.heading: tuple[str, dict[str, Any]] | None = None
        self.has_rows_of_text, self.note_width = False, 0.0
        canvas.panels.append(self)

    def draw_again(self, canvas: Canvas, box: Box, growth: float = 1.0) -> None:
        """Draw all but the title on another canvas, with a range in y that is so much longer."""
        y = self.y[0] + np.array([0, growth * (self.y[1] - self.y[0])])
        other = Panel(canvas, box, self.x, 10**y if self.is_log else y, self.is_log)
        for call in self.calls:
            call(other)

    def growth_to_clear(self, start: float, free: float) -> float:
        """Return the `growth` that keeps all beyond `start` below `free`, as shares of the box."""
        left, growth = self.x[0] + start * (self.x[1] - self.x[0]), 1.0
        for _, numbers, height in self.series:
            x, y = np.broadcast_arrays(
                numbers.get("x_high", numbers.get("x", np.nan)),
                np.asarray(numbers.get("y_high", numbers.get("y", np.nan)), dtype=float),
            )
            if height > free and (x >= left).any():
                return np.inf
            shares = (self._scaled(y[x >= left]) - self.y[0]) / (self.y[1] - self.y[0])
            growth = max(growth, np.nanmax(shares, initial=0) / free)
        return growth

    def _scaled(self, y: ArrayLike) -> Array:
        heights = np.asarray(y, dtype=float)
        return np.log10(np.maximum(heights, 10 ** (self.y[0] - 1))) if self.is_log else heights

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self._transform)
        artist.set_clip_box(self._clip)
        self.canvas.add_artist(artist)

    def _line(self, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        self._add(Line2D(np.asarray(x, dtype=float), self._scaled(y), **look))

    def _points(self, x: Array, y: Array, low: Array, high: Array) -> None:
        self._line(_broken(x, x), _broken(low, high), color="black", lw=0.7, solid_capstyle="butt")
        self._line(x, y, **POINTS)

    @_recorded
    def line(self, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        self.series.append(Series(look, {"x": x, "y": y}))
        self._line(x, y, **look)

    @_recorded
    def steps(self, edges: ArrayLike, heights: ArrayLike, **look: Any) -> None:
        heights = np.array(heights, dtype=float)
        self.series.append(Series(look, _bins(edges, y=heights)))
        self._line(np.repeat(edges, 2)[1:-1], np.repeat(heights, 2), **look)

    @_recorded
    def area(self, edges: ArrayLike, heights: ArrayLike, **look: Any) -> None:
        self.series.append(Series(look, _bins(edges, y=heights)))
        y = self._scaled([0, *np.repeat(np.nan_to_num(heights), 2), 0])
        self._add(Polygon(np.column_stack([np.repeat(edges, 2), y]), lw=0, **look))

    @_recorded
    def points(self, x: Array, y: Array, low: Array, high: Array) -> None:
        self.series.append(Series(POINTS, {"x": x, "y": y, "y_low": low, "y_high": high}))
        self._points(x, y, low, high)

    @_recorded
    def counts(self, edges: Array, counts: Array, low: Array, high: Array) -> None:
        """Draw a histogram as points. Its empty bins have none, and are only in the numbers."""
        numbers, seen = _bins(edges, y=counts, y_low=low, y_high=high), counts > 0
        self.series.append(Series(POINTS, numbers))
        self._points(numbers["x"][seen], counts[seen], low[seen], high[seen])

    @_recorded
    def across(self, low: ArrayLike, high: ArrayLike, y: ArrayLike, **look: Any) -> None:
        self.series.append(Series(look, {"x_low": low, "x_high": high, "y": y}))
        self._line(_broken(low, high), _broken(y, y), **look)

    @_recorded
    def marks(self, x: ArrayLike, height: float = 1.0, **look: Any) -> None:
        """Draw upright lines over that share of the height."""
        self.series.append(Series(look, {"x": x}, height))
        top = np.full(np.size(x), self.y[0] + height * (self.y[1] - self.y[0]))
        self._add(Line2D(_broken(x, x), _broken(self.y[0], top), **look))

    @_recorded
    def band(self, x: Limits, height: float = 1.0, **look: Any) -> None:
        self.series.append(Series(look, {"x_low": x[0], "x_high": x[1]}, height))
        top = self.y[0] + height * (self.y[1] - self.y[0])
        corners = [(x[0], self.y[0]), (x[0], top), (x[1], top), (x[1], self.y[0])]
        self._add(Polygon(corners, lw=0, **look))

    @_recorded
    def cells(self, x: ArrayLike, y: ArrayLike, values: Array, norm: Normalize, map_: str) -> None:
        """`values` has a row for each bin in x, and NaN where a cell stays blank."""
        across = {key: column[:, None] for key, column in _bins(x).items()}
        upright = {key.replace("x", "y"): row for key, row in _bins(y).items()}
        self.series.append(Series({}, across | upright | {"z": values}, 1.0))
        column, row = np.nonzero(np.isfinite(values))
        corners = (
            np.take(x, np.add.outer(column, [0, 1, 1, 0])),
            np.take(y, np.add.outer(row, [0, 0, 1, 1])),
        )
        self._fill(np.stack(corners, axis=-1), values[column, row], norm, map_)

    @_recorded
    def polygons(self, corners: Sequence[Array], values: Array, norm: Normalize, map_: str) -> None:
        """Colour cells of any shape, each (corners, 2). Their numbers give only their extent."""
        (left, low), (right, high) = (
            np.reshape([end(cell, axis=0) for cell in corners], (-1, 2)).T
            for end in (np.min, np.max)
        )
        extent = {"x_low": left, "x_high": right, "y_low": low, "y_high": high}
        self.series.append(Series({}, extent | {"z": values}, 1.0))
        self._fill(corners, values, norm, map_)

    def _fill(self, cells: Iterable[Array], values: Array, norm: Normalize, map_: str) -> None:
        """Draw all cells of one shade as one path. A path for each would make the PDF slow."""
        by_shade: dict[float, list[Array]] = {}
        shades = np.round(_SHADES * np.clip(np.ma.filled(norm(values), np.nan), 0, 1)) / _SHADES
        for cell, shade in zip(cells, shades.tolist(), strict=True):
            if np.isfinite(shade) and len(cell):
                by_shade.setdefault(shade, []).append(cell)
        colours = mpl.colormaps[map_](list(by_shade))
        paths = [*map(_polygons, by_shade.values())]
        # Without edges, viewers of a PDF would show hairlines between the cells.
        self._add(PathCollection(paths, facecolors=colours, edgecolors=colours, linewidths=0.25))

    @_recorded
    def text_at(self, x: float, y: float, text: str, **look: Any) -> None:
        left, bottom = self._to_inches.transform((x, y))
        self.canvas.write(left, bottom, text, ha="center", va="center", **look)

    @_recorded
    def note(self, text: str, parse_math: bool = True, color: Any = None) -> None:
        left, bottom, _, height = self.box
        self.note_width = 0.13 + self.canvas.width_of(text, _NOTE, parse_math=parse_math)
        top = bottom + height - 0.11
        self.canvas.write(
            left + 0.13, top, text, _NOTE, va="top", parse_math=parse_math, color=color
        )

    def title(self, text: str, **look: Any) -> None:
        left, bottom, width, height = self.box
        self.heading = text, look
        top, room = bottom + height + 0.08, width + 0.3
        self.canvas.write(left + width / 2, top, text, ha="center", room=room, **look)

    def _places(self, axis: int, values: ArrayLike) -> Array:
        low, high = (self.x, self.y)[axis]
        return self.box[axis] + self.box[2 + axis] * (np.asarray(values) - low) / (high - low)

    def _strokes(self, axis: int, major: Array, minor: Array) -> Array:
        """Return the ticks of an axis as the style wants them, in one broken line."""
        minor = minor if _rc(axis, "tick.minor.visible") else minor[:0]
        along = self._places(axis, np.append(major, minor))
        lengths = np.repeat([_MAJOR, _MINOR], [len(major), len(minor)])
        outside, near = _OUTWARD[_rc(axis, "tick.direction")] * lengths, self.box[1 - axis]
        starts, ends = near - outside, near - outside + lengths
        if _rc(axis, "tick.right" if axis else "tick.top"):
            mirror, along = 2 * near + self.box[3 - axis], np.tile(along, 2)
            starts, ends = np.append(starts, mirror - starts), np.append(ends, mirror - ends)
        return np.array([_broken(along, along), _broken(starts, ends)])[:: 1 - 2 * axis]

    def _outline(self, strokes: Sequence[Array]) -> None:
        left, bottom, width, height = self.box
        x, y = left + width * np.array([0, 1, 1, 0, 0]), bottom + height * np.array([0, 0, 1, 1, 0])
        points = np.hstack([*strokes, [x, y]])
        look = {"color": mpl.rcParams["axes.edgecolor"], "lw": mpl.rcParams["axes.linewidth"]}
        self.canvas.add_artist(Line2D(*points, transform=self.canvas.inches, snap=True, **look))

    def _names(self, axis: int, values: ArrayLike, names: Sequence[str], **look: Any) -> None:
        look = {"size": text_size(f"{'xy'[axis]}tick.labelsize")} | look
        edge = self.box[1 - axis] - _GAP - _MAJOR * _OUTWARD[_rc(axis, "tick.direction")]
        for place, name in zip(self._places(axis, values), names, strict=True):
            if axis:
                self.canvas.write(edge, place, name, ha="right", va="center", **look)
            else:
                self.canvas.write(place, edge, name, ha="center", va="top", **look)

    @_recorded
    def names(self, axis: int, values: ArrayLike, names: Sequence[str], **look: Any) -> None:
        """Write names at these values, below the frame or to its left."""
        self.has_rows_of_text = True
        self._names(axis, values, names, **look)

    def _label(self, axis: int, distance: float, text: str, **look: Any) -> None:
        where = _rc(axis, "axis.labellocation")
        align = {"bottom": "left", "top": "right"}.get(where, where)
        along = self.box[axis] + self.box[2 + axis] * {"left": 0, "center": 0.5, "right": 1}[align]
        away = self.box[1 - axis] - distance - _MAJOR * _OUTWARD[_rc(axis, "tick.direction")]
        look = {"size": text_size("axes.labelsize"), "ha": align} | look
        room = self.box[2 + axis] + (0.15 if axis else 0.6 if align == "right" else 0.25)
        if axis:
            self.canvas.write(away, along, text, is_upright=True, room=room, **look)
        else:
            self.canvas.write(along, away, text, va="top", room=room, **look)

    def _y_ticks(self) -> tuple[Array, Array, list[str]]:
        if not self.is_log:
            major, minor = round_ticks(self.y, max(round(3.2 * self.box[3]), 2))
            power = 3 * int(np.log10(top) // 3) if (top := np.abs(major).max()) >= 1e5 else 0
            if power:  # Six digits have no room.
                self.canvas.write(
                    self.box[0],
                    self.box[1] + self.box[3] + 0.05,
                    f"×{_power_of_ten(power)}",
                    _NOTE,
                    ha="right",
                )
            return major, minor, tick_labels(major / 10**power)
        major = np.arange(np.ceil(self.y[0]), self.y[1])
        minor = np.add.outer(
            np.append(major, np.floor(self.y[0])), np.log10(np.arange(2, 10))
        ).ravel()
        names = [f"{10**n:g}" if -2 < n < 2 else _power_of_ten(n) for n in major]
        return major, minor[(minor > self.y[0]) & (minor < self.y[1])], names

    @_recorded
    def frame(self, x: str | None, y: str | None, y_ticks: Sequence[int] = (), **look: Any) -> None:
        """Draw the frame with the axes' labels; `look` is that of the label of x.

        With None for x, its ticks have no numbers. With None for y, it has no ticks.
        """
        self.labels = x or "", y or ""
        major, minor = round_ticks(self.x, max(round(2.2 * min(self.box[2], 5)), 2))
        strokes = [self._strokes(0, major, minor)]
        if x is not None:
            self._names(0, major, tick_labels(major))
            self._label(0, 0.23, x, **look)
        if y is not None:
            given = np.array(y_ticks)
            major, minor, names = (given, given, tick_labels(given)) if y_ticks else self._y_ticks()
            strokes.append(self._strokes(1, major, minor))
            self._names(1, major, names)
            self._label(1, 0.16 + 0.078 * (3 if self.is_log else max([3, *map(len, names)])), y)
        self._outline(strokes)

    @_recorded
    def border(self) -> None:
        self._outline([])

    @_recorded
    def colour_scale(self, norm: Normalize, map_: str, label: str) -> None:
        left, bottom, width, height = self.box
        limits = np.array([norm.vmin, norm.vmax])
        bar = Panel(self.canvas, (left + width + 0.08, bottom, 0.12, height), (0, 1), limits)
        self.canvas.panels.remove(bar)  # It is part of this one.
        edges = np.linspace(limits[0], limits[1], 41)
        bar.cells([0, 1], edges, (edges[None, 1:] + edges[None, :-1]) / 2, norm, map_)
        bar.border()
        ticks = round_ticks(limits, 5)[0]
        for place, name in zip(bar._places(1, ticks), tick_labels(ticks), strict=True):
            self.canvas.write(left + width + 0.25, place, name, size=9, va="center")
        self.canvas.write(left + width + 0.08, bottom + height + 0.08, label, size=9)
