"""A folder of figures, each a grid of panels under a title and one legend."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charmtag.report.drawing.canvas import Canvas, Look
from charmtag.report.drawing.figure_index import Caption, add_caption, start_list
from charmtag.report.drawing.legends import Key, add_legend_above
from charmtag.report.drawing.panels import POINTS, Box, Panel
from charmtag.report.drawing.single_panels import save_alone
from charmtag.report.drawing.style import ORANGE, PLUM, RED, VIOLET, save, styled_canvas
from charmtag.report.style_settings import PlotStyle

PANELS = "panels"  # the folder of the panels that are saved alone
_TOY = "Toy"
# In inches. The note shrinks the widest figure to 68%, at which its numbers still have 7 points.
CELL, _LEAST_WIDTH, PAGE_WIDTH = (3.25, 3.15), 5.8, 9.8
_LEFT, _BELOW, _RIGHT, _ABOVE, _EDGE = 0.72, 0.52, 0.16, 0.3, 0.12
_TITLE: Look = {"size": 12, "weight": "bold"}
# Their numbers have no common factor, so 35 curves all look different.
_COLOURS = (RED, ORANGE, PLUM, VIOLET, "black", "#1b9e77", "#a96b59")
_DASHES = (":", "--", "-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))


class Grid:
    """The cells of a figure, and the one legend that its panels share."""

    def __init__(self, canvas: Canvas, rows: int, columns: int) -> None:
        self.canvas, self._rows, self._columns = canvas, rows, columns
        self._width, self._height = canvas.size[0] / columns, canvas.size[1] / rows
        self.keys: dict[str, Key] = {}
        self._curves: dict[str, Look] = {}

    def _cell(self, index: int) -> Box:
        row, column = divmod(index, self._columns)
        return (
            column * self._width,
            (self._rows - 1 - row) * self._height,
            self._width,
            self._height,
        )

    def box(
        self, index: int, left: float = _LEFT, right: float = _RIGHT, below: float = _BELOW
    ) -> Box:
        """Return the place of a panel, with these margins in its cell."""
        x, y, width, height = self._cell(index)
        return x + left, y + below, width - left - right, height - below - _ABOVE

    def line(self, label: str, **look: Any) -> Look:
        """Enter a line in the legend, and return its look."""
        self.keys.setdefault(label, Key(look))
        return look

    def area(self, label: str, **look: Any) -> Look:
        self.keys.setdefault(label, Key(look, is_area=True))
        return look

    def points(self, label: str) -> None:
        self.line(label, **POINTS)

    def curve(self, label: str) -> Look:
        """Return a look that a component keeps in all panels."""
        if label not in self._curves:
            count = len(self._curves)
            colour, dashes = _COLOURS[count % len(_COLOURS)], _DASHES[count % len(_DASHES)]
            width = 1.4 + 0.4 * (count // (len(_COLOURS) * len(_DASHES)))
            self._curves[label] = self.line(label, color=colour, ls=dashes, lw=width)
        return self._curves[label]

    def filled_cells(self) -> Iterator[tuple[int, Box, list[Panel]]]:
        """Yield the index and the box of each cell that has panels, with those."""
        for index in range(self._rows * self._columns):
            x, y, width, height = cell = self._cell(index)
            panels = [
                panel
                for panel in self.canvas.panels
                if x <= panel.box[0] < x + width and y <= panel.box[1] < y + height
            ]
            if panels:
                yield index, cell, panels


def _add_title(canvas: Canvas, title: str, stamp: str) -> None:
    """Make the canvas taller by the title, and by the `stamp` if it has no room beside that."""
    width = canvas.size[0] - 2 * _EDGE
    canvas.grow(0.3)
    canvas.write(_EDGE, canvas.size[1] - 0.23, title, room=width, **_TITLE)
    if stamp and canvas.width_of(title, **_TITLE) + canvas.width_of(stamp, **_TITLE) + 0.2 > width:
        canvas.grow(0.24)
    canvas.write(_EDGE + width, canvas.size[1] - 0.23, stamp, ha="right", **_TITLE)


class FigureFolder:
    """Starts a `folder` of figures. If their `origin` is "toy", every sample is labelled so."""

    def __init__(self, folder: Path, origin: str, style: PlotStyle | None = None) -> None:
        self.style = style or PlotStyle()
        self.folder, self._prefix = folder, "toy " * (origin == "toy")
        self.data, self.mc = self.named("data"), self.named("inclusive MC")
        start_list(folder)

    def named(self, sample: str) -> str:
        return self._prefix + sample

    def widest(self, texts: Iterable[str], size: float) -> float:
        """Return the width of the widest of these texts, in inches."""
        with styled_canvas(self.style) as canvas:
            return max((canvas.width_of(text, size) for text in texts), default=0)

    def _stamp(self, topic: str) -> str:
        """Toy data and pseudo-experiments never carry the collaboration's name."""
        return _TOY if self._prefix or topic == "toys" else self.style.collaboration or ""

    @contextmanager
    def figure(
        self,
        name: str,
        topic: str,
        title: str,
        caption: str,
        panels: int = 1,
        cell: tuple[float, float] = CELL,
    ) -> Iterator[Grid]:
        """Yield a grid of cells of that size in inches, with as many in a row as a page holds.

        The caption follows the title.
        """
        if panels == 1 and cell[0] == CELL[0]:  # Alone, it would be stretched only in width.
            cell = 1.25 * cell[0], 1.25 * cell[1]
        rows = math.ceil(panels / max(PAGE_WIDTH // cell[0], 1))
        columns, title = math.ceil(panels / rows), title[0].upper() + title[1:]
        width, stamp = max(columns * cell[0], _LEAST_WIDTH), self._stamp(topic)
        with styled_canvas(self.style) as canvas:
            canvas.set_size_inches(canvas.scale * width, canvas.scale * rows * cell[1])
            grid = Grid(canvas, rows, columns)
            yield grid
            add_legend_above(canvas, grid.keys, _EDGE)
            _add_title(canvas, title, "" if stamp == _TOY and "toy" in title.lower() else stamp)
            save(canvas, self.folder / name)
        size = round(canvas.get_figwidth(), 2), round(canvas.get_figheight(), 2)
        text, row_height = f"{title}. {caption.strip()}".strip(), round(canvas.scale * cell[1], 4)
        add_caption(self.folder, Caption(name, topic, text, size, rows, row_height))
        for index, box, drawn in grid.filled_cells() if topic in self.style.panels else ():
            path = self.folder / PANELS / f"{name}_{index + 1}"
            save_alone(path, drawn, box, cell[0], grid.keys, self.style, stamp)
