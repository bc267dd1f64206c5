"""A matplotlib figure on which everything is placed by hand, in inches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from charmtag.report.drawing.figure_index import DOTS_PER_INCH
from charmtag.report.drawing.typesetting import Line, Piece, Typesetter

if TYPE_CHECKING:
    from charmtag.report.drawing.panels import Panel

Look = dict[str, Any]  # keyword arguments of a matplotlib artist, or of `Canvas.write`
FONT_SIZE = 11  # points, for which all distances are given
_POINTS_PER_INCH = 72
_LINE_SPACING = 1.25
_HALF_A_DIGIT = 0.36  # of the font's size
_SHARE_TO_THE_LEFT = {"left": 0.0, "center": 0.5, "right": 1.0}


@dataclass
class Text:
    """Lines at the point `x`, `y`. `ha` and `va` say which point of the text that is."""

    x: float
    y: float
    lines: list[Line]
    ha: str
    va: str
    color: Any
    is_upright: bool

    def pieces(self) -> Iterator[tuple[Piece, float, float]]:
        """Yield each piece with its start, in points from `x` and `y`."""
        first = self.lines[0]
        up = {"top": -first.ascent, "center": -_HALF_A_DIGIT * first.size, "baseline": 0}[self.va]
        for line in self.lines:
            along = -_SHARE_TO_THE_LEFT[self.ha] * line.width
            for piece in line.pieces:
                yield (piece, -up, along) if self.is_upright else (piece, along, up)
                along += piece.width
            up -= _LINE_SPACING * line.size


class _AllTexts(Artist):
    """Draws a canvas's texts: as filled outlines in a PNG, and as real text in a PDF."""

    zorder = 3

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__()
        self._canvas = canvas

    def draw(self, renderer: Any) -> None:
        canvas, is_png = self._canvas, isinstance(renderer, RendererAgg)
        if tracer := getattr(renderer, "_text2path", None):  # Without it, we are only slower.
            tracer.mathtext_parser = canvas.typesetter.parser
        dots, inch = renderer.points_to_pixels(1), canvas.scale * canvas.dpi
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        for text in canvas.written:
            pen.set_foreground(text.color)
            angle = 90 * text.is_upright
            for piece, dx, dy in text.pieces():
                x, y = inch * text.x + dots * dx, inch * text.y + dots * dy
                if is_png:  # Letters are sharper if their baseline lies between two pixels.
                    start = (round(x), y) if text.is_upright else (x, round(y))
                    place = Affine2D().scale(dots).rotate_deg(angle).translate(*start)
                    renderer.draw_path(pen, piece.outline, place, pen.get_rgb())
                else:
                    renderer.draw_text(pen, x, y, piece.words, piece.font, angle, piece.is_math)
        pen.restore()


class Canvas(Figure):
    """A figure whose distances and sizes of text grow with the style's font.

    They are given in inches and points as they would be at `FONT_SIZE`, from the lower left corner.
    """

    def __init__(self, typesetter: Typesetter) -> None:
        super().__init__(dpi=DOTS_PER_INCH)
        self.scale = mpl.rcParams["font.size"] / FONT_SIZE
        self.inches = Affine2D().scale(self.scale) + self.dpi_scale_trans
        self.typesetter = typesetter
        self.panels: list[Panel] = []
        self.written: list[Text] = []
        self.add_artist(_AllTexts(self))

    @property
    def size(self) -> tuple[float, float]:
        return self.get_figwidth() / self.scale, self.get_figheight() / self.scale

    def grow(self, height: float) -> None:
        self.set_figheight(self.get_figheight() + self.scale * height)

    def _lines(self, words: str, size: float, weight: str, parse_math: bool) -> list[Line]:
        points = round(self.scale * size, 2)
        return [self.typesetter.line(w, points, weight, parse_math) for w in words.split("\n")]

    def width_of(
        self, words: str, size: float = FONT_SIZE, weight: str = "normal", parse_math: bool = True
    ) -> float:
        widest = max(line.width for line in self._lines(words, size, weight, parse_math))
        return widest / (_POINTS_PER_INCH * self.scale)

    def write(
        self,
        x: float,
        y: float,
        words: str,
        size: float = FONT_SIZE,
        *,
        ha: str = "left",
        va: str = "baseline",
        color: Any = None,
        weight: str = "normal",
        parse_math: bool = True,
        is_upright: bool = False,
        room: float = float("inf"),
    ) -> None:
        """Write `words` of that `size`, or smaller ones if they would be wider than `room`."""
        if (width := self.width_of(words, size, weight, parse_math)) > room:
            size *= room / width
        lines = self._lines(words, size, weight, parse_math)
        colour = color or mpl.rcParams["text.color"]
        self.written.append(Text(x, y, lines, ha, va, colour, is_upright))
