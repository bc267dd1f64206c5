"""The look of all plots."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any

import matplotlib as mpl
import mplhep
from matplotlib.figure import Figure
from matplotlib.text import Text

from charmtag.atomic import atomic_path
from charmtag.descriptors import parse_decay
from charmtag.errors import warn
from charmtag.particles import species

# Petroff, arXiv:2107.02270: readers with any common colour blindness can tell them apart.
BLUE, ORANGE, RED, PLUM, GREY, VIOLET = (
    "#5790fc",
    "#f89c20",
    "#e42536",
    "#964a8b",
    "#9c9ca1",
    "#7a21dd",
)

_SMALL_PANELS: dict[Any, Any] = {
    "font.size": 11,
    "axes.labelsize": 11,
    "axes.titlesize": 12,
    "axes.linewidth": 0.9,
    "legend.fontsize": 9,
    **{f"{axis}tick.labelsize": 10 for axis in "xy"},
    **{f"{axis}tick.major.size": 5 for axis in "xy"},
    **{f"{axis}tick.minor.visible": False for axis in "xy"},  # they double the time to draw
    "mathtext.fontset": "dejavusans",
    "savefig.bbox": "standard",
}


@contextmanager
def figure(path: Path, width: float, height: float, title: str) -> Iterator[Figure]:
    """Yield a figure of that size in inches, and save it afterwards."""
    with mpl.rc_context({**mplhep.style.ROOT, **_SMALL_PANELS}):
        canvas = Figure(figsize=(width, height))
        canvas.suptitle(
            title, y=1 - 0.08 / height, fontsize=13, fontweight="bold", parse_math=False
        )
        yield canvas
        with atomic_path(path) as scratch:
            try:
                canvas.savefig(scratch, dpi=100)
            except ValueError:
                _leave_bad_formulas_as_text(canvas)
                canvas.savefig(scratch, dpi=100)


def _leave_bad_formulas_as_text(canvas: Figure) -> None:
    for text in canvas.findobj(Text):
        try:
            text.get_window_extent()
        except ValueError:
            warn(f"the label '{text.get_text()}' is no valid mathtext, so it is shown as written")
            text.set_parse_math(False)


def typeset(names: Iterable[str], ranks: Iterable[int] = ()) -> str:
    """Return particle names as mathtext, without the dollars; a rank numbers identical ones."""
    symbols = []
    for name in names:
        try:
            symbols.append(species(name).latex.replace("(958)", ""))
        except ValueError:
            symbols.append(r"\mathrm{" + name.replace("_", r"\_") + "}")
    numbers = [f"({rank})" if rank else "" for rank in ranks]
    return " ".join(own + number for own, number in zip_longest(symbols, numbers, fillvalue=""))


def typeset_decay(text: str) -> str:
    decay = parse_decay(text)
    return rf"${typeset([decay.parent])} \to {typeset(decay.daughters)}$"
