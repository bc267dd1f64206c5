"""The keys of a figure's legend, and its place above the panels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from charmtag.report.plots.style import Canvas

Look = dict[str, Any]  # keyword arguments of a matplotlib artist


class Key(NamedTuple):
    look: Look
    is_area: bool = False

    def artist(self) -> Artist:
        without_edge: Look = {"lw": 0} | self.look
        return Patch(**without_edge) if self.is_area else Line2D([], [], **self.look)


def legend_of(canvas: Canvas, keys: Mapping[str, Key], columns: int) -> Legend:
    """Return a legend that is not yet on the canvas."""
    legend = Legend(
        canvas,
        [key.artist() for key in keys.values()],
        list(keys),
        loc="upper left",
        ncols=columns,
        borderpad=0,
        borderaxespad=0,
        columnspacing=1.1,
        handletextpad=0.4,
        labelspacing=0.2,
    )
    canvas.prepare(legend.get_texts())
    return legend


def place(canvas: Canvas, legend: Legend, left: float, top: float) -> None:
    legend.set_bbox_to_anchor((left, top), canvas.inches)
    canvas.legends.append(legend)


def add_legend_above(canvas: Canvas, keys: Mapping[str, Key], left: float) -> None:
    """Make the canvas taller by a legend, which has as many columns as fit."""
    if not keys:
        return
    room, columns = canvas.size[0] - left - 0.1, len(keys)
    while True:
        legend = legend_of(canvas, keys, columns)
        width, height = canvas.extent(legend)
        if width <= room or columns == 1:
            break
        rows = -(-len(keys) // max(min(columns - 1, int(columns * room / width)), 1))
        columns = -(-len(keys) // rows)
    canvas.grow(height + 0.08)
    place(canvas, legend, left, canvas.size[1] - 0.04)
