"""A folder of figures, each a grid of panels under a title and one legend."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charmtag.report.plots.alone.pictures import save_alone
from charmtag.report.plots.figure_index import Caption, add_caption, start_list
from charmtag.report.plots.legends import Key, add_legend_above
from charmtag.report.plots.legends import Look as Look
from charmtag.report.plots.panels import POINTS, Box, Panel
from charmtag.report.plots.style import ORANGE, PLUM, RED, VIOLET, Canvas, figure
from charmtag.report.style_settings import PlotStyle

PANELS = "panels"  # the folder of the panels that are saved alone
_TOY = "Toy"
_LEAST_WIDTH = 6.4  # inches
_LEFT, _BELOW, _RIGHT, _ABOVE = 0.8, 0.55, 0.22, 0.32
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


class FigureFolder:
    """Starts a `folder` of figures. If their `origin` is "toy", every sample is labelled so."""

    def __init__(self, folder: Path, origin: str, style: PlotStyle | None = None) -> None:
        self.style = style or PlotStyle()
        self.folder, self._prefix = folder, "toy " * (origin == "toy")
        self.data, self.mc = self.named("data"), self.named("inclusive MC")
        start_list(folder)

    def named(self, sample: str) -> str:
        return self._prefix + sample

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
        cell: tuple[float, float] = (3.9, 3.5),
        columns: int | None = None,
    ) -> Iterator[Grid]:
        """Yield a grid with cells of that size in inches. The caption follows the title."""
        columns = min(columns or (3 if panels in (5, 6, 9) else 4), panels)
        rows, title = -(-panels // columns), title[0].upper() + title[1:]
        size, stamp = (max(columns * cell[0], _LEAST_WIDTH), rows * cell[1]), self._stamp(topic)
        beside_title = "" if stamp == _TOY and "toy" in title.lower() else stamp
        with figure(self.folder / f"{name}.png", *size, title, self.style, beside_title) as canvas:
            grid = Grid(canvas, rows, columns)
            yield grid
            add_legend_above(canvas, grid.keys, 0.12)
        size = round(canvas.get_figwidth(), 2), round(canvas.get_figheight(), 2)
        add_caption(self.folder, Caption(name, topic, f"{title}. {caption.strip()}".strip(), size))
        for index, box, drawn in grid.filled_cells() if topic in self.style.panels else ():
            path = self.folder / PANELS / f"{name}_{index + 1}.png"
            save_alone(path, drawn, box, cell[0], grid.keys, self.style, stamp)
