"""A folder of figures, each a grid of panels under a title and one legend."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from charmtag.report.plots.figure_index import Caption, add_caption, start_list
from charmtag.report.plots.panels import Box
from charmtag.report.plots.style import ORANGE, PLUM, RED, VIOLET, figure
from charmtag.report.style_settings import PlotStyle

Look = dict[str, Any]  # keyword arguments of a matplotlib artist
_HEADING, _LEAST_WIDTH = 0.62, 6.4  # inches
_LEFT, _BELOW, _RIGHT, _ABOVE = 0.8, 0.55, 0.22, 0.32
_CURVES = ((RED, ":"), (ORANGE, "--"), (PLUM, "-."), (VIOLET, (0, (5, 1))), ("black", (0, (1, 3))))


class Grid:
    """The cells of a figure, and the one legend that its panels share."""

    def __init__(self, canvas: Figure, rows: int, columns: int, heading: float) -> None:
        self.canvas, self._rows, self._columns = canvas, rows, columns
        self._width = canvas.get_figwidth() / columns
        self._height = (canvas.get_figheight() - heading) / rows
        self._keys: dict[str, Artist] = {}
        self._curves: dict[str, Look] = {}
        self._looks = cycle(_CURVES)

    def box(
        self, index: int, left: float = _LEFT, right: float = _RIGHT, below: float = _BELOW
    ) -> Box:
        """Return the place of a panel, with these margins in its cell."""
        row, column = divmod(index, self._columns)
        x, y = column * self._width, (self._rows - 1 - row) * self._height
        return x + left, y + below, self._width - left - right, self._height - below - _ABOVE

    def line(self, label: str, **look: Any) -> Look:
        """Enter a line in the legend, and return its look."""
        if label not in self._keys:
            self._keys[label] = Line2D([], [], **look)
        return look

    def area(self, label: str, **look: Any) -> Look:
        if label not in self._keys:
            self._keys[label] = Patch(lw=0, **look)
        return look

    def points(self, label: str) -> None:
        self.line(label, color="black", ls="", marker="o", ms=3)

    def curve(self, label: str) -> Look:
        """Return a look that a component keeps in all panels."""
        if label not in self._curves:
            colour, dashes = next(self._looks)
            self._curves[label] = self.line(label, color=colour, ls=dashes, lw=1.4)
        return self._curves[label]

    def draw_legend(self) -> None:
        """Its rows lie between the title and the panels, which may need more room for them."""
        if not self._keys:
            return
        width, height = self.canvas.get_size_inches()
        needed = sum(0.45 + 0.066 * len(label) for label in self._keys)
        rows = int(needed // (0.9 * width)) + 1
        legend = self.canvas.legend(
            self._keys.values(),
            self._keys,
            loc="upper left",
            bbox_to_anchor=(0.12 / width, 1 - 0.33 / height),
            ncols=-(-len(self._keys) // rows),
            borderpad=0,
            borderaxespad=0,
            columnspacing=1.1,
            handletextpad=0.4,
            labelspacing=0.2,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


class FigureFolder:
    """Starts a `folder` of figures. If their `origin` is "toy", every sample is labelled so."""

    def __init__(self, folder: Path, origin: str, style: PlotStyle | None = None) -> None:
        self.style = style or PlotStyle()
        self.folder, self._prefix = folder, "toy " * (origin == "toy")
        self.data, self.mc = self.named("data"), self.named("inclusive MC")
        start_list(folder)

    def named(self, sample: str) -> str:
        return self._prefix + sample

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
        heading = _HEADING + 0.2 * (columns < 3)  # a narrow figure's legend takes two rows
        size = max(columns * cell[0], _LEAST_WIDTH), rows * cell[1] + heading
        with figure(self.folder / f"{name}.png", *size, title) as canvas:
            grid = Grid(canvas, rows, columns, heading)
            yield grid
            grid.draw_legend()
        add_caption(self.folder, Caption(name, topic, f"{title}. {caption}".strip(), size))
