"""The keys of a figure's legend, and its place above the panels."""

from collections.abc import Mapping
from typing import NamedTuple

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from charmtag.report.drawing.canvas import Canvas, Look
from charmtag.report.drawing.style import text_size

_SYMBOL, _GAP, _BETWEEN = 0.26, 0.06, 0.17  # inches: a key's symbol, to its words, to the next key
_ROW = 0.021  # inches for each point of the font's size, which leaves room for indices


class Key(NamedTuple):
    look: Look
    is_area: bool = False

    def draw(self, canvas: Canvas, left: float, middle: float) -> None:
        look: Look = self.look | {"transform": canvas.inches}
        if self.is_area:
            canvas.add_artist(Rectangle((left, middle - 0.05), _SYMBOL, 0.1, lw=0, **look))
        else:
            x = [left, left + _SYMBOL / 2, left + _SYMBOL]
            canvas.add_artist(Line2D(x, [middle] * 3, markevery=[1], **look))


class Legend:
    """Keys in columns, of which there are as many as fit into the `room`."""

    def __init__(self, canvas: Canvas, keys: Mapping[str, Key], room: float = 0) -> None:
        self._canvas, self._keys, self._size = canvas, keys, text_size("legend.fontsize")
        widths = [_SYMBOL + _GAP + canvas.width_of(label, self._size) for label in keys]
        for rows in range(1, len(keys) + 1):
            self._rows = rows
            self._columns = [max(widths[k : k + rows]) for k in range(0, len(keys), rows)]
            self.width = sum(self._columns) + _BETWEEN * (len(self._columns) - 1)
            if self.width <= room:
                break
        self.height = self._rows * _ROW * self._size

    def draw(self, left: float, top: float) -> None:
        for number, (label, key) in enumerate(self._keys.items()):
            column, row = divmod(number, self._rows)
            x = left + sum(self._columns[:column]) + column * _BETWEEN
            y = top - (row + 0.5) * _ROW * self._size
            key.draw(self._canvas, x, y)
            self._canvas.write(x + _SYMBOL + _GAP, y, label, self._size, va="center")


def add_legend_above(canvas: Canvas, keys: Mapping[str, Key], left: float) -> None:
    """Make the canvas taller by a legend."""
    if keys:
        legend = Legend(canvas, keys, canvas.size[0] - left - 0.1)
        canvas.grow(legend.height + 0.04)
        legend.draw(left, canvas.size[1] - 0.02)
