"""The look of all plots."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from charmtag.core.atomic import atomic_path
from charmtag.core.errors import warn
from charmtag.report.names import latex_name
from charmtag.report.plots.figure_index import DOTS_PER_INCH, FORMATS
from charmtag.report.plots.fonts import check_family, find_fonts, without_font_warnings
from charmtag.report.style_settings import DEFAULT_STYLE, PlotStyle, mplhep_styles

if TYPE_CHECKING:
    from charmtag.report.plots.panels import Panel

# Places in the style's cycle of colours, named by what they are in the default one.
BLUE, ORANGE, RED, PLUM, VIOLET = "C0", "C1", "C2", "C3", "C5"
GREY = "#9c9ca1"
FONT_SIZE = 11  # points, for which all distances are given
# Petroff, arXiv:2107.02270: readers with any common colour blindness can tell them apart.
_COLOURS = ["#5790fc", "#f89c20", "#e42536", "#964a8b", GREY, "#7a21dd"]
# mplhep's sizes are meant for one frame of ten inches.
_SMALL_PANELS = {
    "axes.labelsize": "medium",
    "axes.linewidth": 0.8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markeredgewidth": 1.0,
}
_FAMILIES = ("font.family", "font.serif", "font.sans-serif", "font.monospace")
_OWN_LAYOUT = {
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
# Without a date, the same figure is the same file.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}


class Canvas(Figure):
    """A figure whose distances and sizes of text grow with the style's font.

    They are given in inches and points as they would be at `FONT_SIZE`, from the lower left corner.
    """

    def __init__(self) -> None:
        super().__init__(dpi=DOTS_PER_INCH)
        self.scale = mpl.rcParams["font.size"] / FONT_SIZE
        self.inches = Affine2D().scale(self.scale) + self.dpi_scale_trans
        self.panels: list[Panel] = []
        self._ruler = RendererAgg(1, 1, DOTS_PER_INCH)

    @property
    def size(self) -> tuple[float, float]:
        return self.get_figwidth() / self.scale, self.get_figheight() / self.scale

    def grow(self, height: float) -> None:
        self.set_figheight(self.get_figheight() + self.scale * height)

    def write(self, x: float, y: float, words: str, size: float = FONT_SIZE, **look: Any) -> Text:
        text = Text(x, y, words, transform=self.inches, size=self.scale * size, **look)
        self.add_artist(text)
        find_fonts([text])
        return text

    def prepare(self, texts: Iterable[Text]) -> None:
        """Mend the texts that could not be drawn as they are."""
        for text in texts:
            find_fonts([text])
            try:
                if "$" in text.get_text():
                    text.get_window_extent(self._ruler)
            except ValueError:
                warn(
                    f"the label '{text.get_text()}' is no valid mathtext, so it is shown as written"
                )
                text.set_parse_math(False)

    def extent(self, artist: Artist) -> tuple[float, float]:
        """Return the width and the height of a text or a legend."""
        self.prepare(artist.findobj(Text))
        width, height = artist.get_window_extent(self._ruler).size / (self.scale * self.dpi)
        return width, height


def _rc_of(style: PlotStyle, font_size: float, forced_size: float | None) -> dict[Any, Any]:
    rc: dict[str, Any] = {"axes.prop_cycle": cycler(color=_COLOURS)}
    rc |= mplhep_styles()[style.mplhep] | _SMALL_PANELS
    if style.mplhep == DEFAULT_STYLE:
        rc["mathtext.fontset"] = "dejavusans"
    rc |= {"font.size": font_size} | dict(style.rc) | _OWN_LAYOUT
    rc["font.size"] = min(float(rc["font.size"]), forced_size or float("inf"))
    small = rc["font.size"] * 10 / FONT_SIZE
    sizes = dict.fromkeys(("legend.fontsize", "xtick.labelsize", "ytick.labelsize"), small)
    return rc | {key: dict(style.rc).get(key, size) for key, size in sizes.items()}


def text_size(key: Any) -> float:
    """Return a size that the style gives, such as axes.labelsize, as `Canvas.write` takes it."""
    points = FontProperties(size=mpl.rcParams[key]).get_size_in_points()
    return float(points * FONT_SIZE / mpl.rcParams["font.size"])


@contextmanager
def drawing(
    path: Path,
    style: PlotStyle,
    font_size: float = FONT_SIZE,
    largest_font: float | None = None,
    dpi: int = DOTS_PER_INCH,
) -> Iterator[Canvas]:
    """Yield a canvas, and save it afterwards in each format. A matplotlibrc's font size wins."""
    with mpl.rc_context(), without_font_warnings():
        mpl.rcdefaults()  # No rerun would follow the settings that matplotlib finds by itself.
        mpl.rcParams.update(_rc_of(style, font_size, largest_font))
        if named := [f"{key}: {value}" for key, value in style.rc if key in _FAMILIES]:
            check_family("; ".join(named))
        canvas = Canvas()
        yield canvas
        for ending in FORMATS:
            with atomic_path(path.with_suffix(f".{ending}")) as scratch:
                try:
                    canvas.savefig(scratch, dpi=dpi, **_SAVING[ending])
                except ValueError:
                    canvas.prepare(canvas.findobj(Text))
                    canvas.savefig(scratch, dpi=dpi, **_SAVING[ending])


@contextmanager
def figure(
    path: Path,
    width: float,
    height: float,
    title: str,
    style: PlotStyle | None = None,
    stamp: str = "",
) -> Iterator[Canvas]:
    """Yield a canvas of that size. It then gets the title above, and the `stamp` beside it."""
    with drawing(path, style or PlotStyle()) as canvas:
        canvas.set_size_inches(canvas.scale * width, canvas.scale * height)
        yield canvas
        canvas.grow(0.3)
        look: dict[str, Any] = {"size": 12, "weight": "bold", "va": "top"}
        top = canvas.size[1] - 0.1
        heading = canvas.write(0.12, top, title, **look)
        if stamp:
            label = canvas.write(width - 0.12, top, stamp, ha="right", **look)
            if canvas.extent(heading)[0] + canvas.extent(label)[0] + 0.4 > width:
                canvas.grow(0.24)
                label.set_y(top + 0.24)


def typeset(names: Iterable[str], ranks: Iterable[int] = ()) -> str:
    """Return particle names as mathtext, without the dollars; a rank numbers identical ones."""
    symbols = []
    for name in names:
        try:
            symbols.append(latex_name(name))
        except ValueError:
            symbols.append(r"\mathrm{" + name.replace("_", r"\_") + "}")
    numbers = [f"({rank})" if rank else "" for rank in ranks]
    return " ".join(
        symbol + number for symbol, number in zip_longest(symbols, numbers, fillvalue="")
    )
