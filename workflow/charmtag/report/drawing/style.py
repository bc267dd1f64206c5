"""The look of all figures, and saving one in that look."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import font_scalings
from matplotlib.rcsetup import cycler

from charmtag.core.atomic import atomic_path
from charmtag.report.drawing.canvas import FONT_SIZE, Canvas
from charmtag.report.drawing.figure_index import DOTS_PER_INCH, FORMATS
from charmtag.report.drawing.fonts import check_family, without_font_warnings
from charmtag.report.drawing.typesetting import Typesetter
from charmtag.report.style_settings import DEFAULT_STYLE, PlotStyle, mplhep_styles

# Places in the style's cycle of colours, named by what they are in the default one.
BLUE, ORANGE, RED, PLUM, VIOLET = "C0", "C1", "C2", "C3", "C5"
GREY = "#9c9ca1"
# Petroff, arXiv:2107.02270: readers with any common colour blindness can tell them apart.
_COLOURS = ["#5790fc", "#f89c20", "#e42536", "#964a8b", GREY, "#7a21dd"]
# mplhep's sizes are meant for one frame of ten inches.
_SMALL_PANELS = {
    "axes.labelsize": "medium",
    "axes.linewidth": 0.8,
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


@cache
def _typesetter_of(_: PlotStyle) -> Typesetter:
    return Typesetter()


def text_size(key: Any) -> float:
    """Return a size that the style gives, such as axes.labelsize, as `Canvas.write` takes it."""
    size = mpl.rcParams[key]
    share = font_scalings[size] if isinstance(size, str) else size / mpl.rcParams["font.size"]
    return float(FONT_SIZE * share)


@contextmanager
def styled_canvas(
    style: PlotStyle, font_size: float = FONT_SIZE, largest_font: float | None = None
) -> Iterator[Canvas]:
    """Yield an empty canvas while the style applies. A matplotlibrc's font size wins."""
    with mpl.rc_context(), without_font_warnings():
        mpl.rcdefaults()  # No rerun would follow the settings that matplotlib finds by itself.
        mpl.rcParams.update(_rc_of(style, font_size, largest_font))
        if named := [f"{key}: {value}" for key, value in style.rc if key in _FAMILIES]:
            check_family("; ".join(named))
        yield Canvas(_typesetter_of(style))


def save(canvas: Canvas, path: Path, dpi: int = DOTS_PER_INCH) -> None:
    """Save a canvas in each format, which gives `path` its ending."""
    for ending in FORMATS:
        with atomic_path(path.with_name(f"{path.name}.{ending}")) as scratch:
            canvas.savefig(scratch, dpi=dpi, **_SAVING[ending])


def _warm_up() -> None:
    """Load the default style's fonts, the writers of both formats and the grammar of mathtext.

    Every figure needs them, and the jobs of a workflow inherit what an import has loaded.
    """
    with styled_canvas(PlotStyle()) as canvas:
        canvas.set_size_inches(0.1, 0.1)
        for size in (9.5, 10, FONT_SIZE):
            canvas.write(0, 0, "$x$ x", size)
        for ending in FORMATS:
            canvas.savefig(io.BytesIO(), format=ending, **_SAVING[ending])


_warm_up()
