"""The look of all plots."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import matplotlib as mpl
import mplhep
from matplotlib.figure import Figure
from matplotlib.text import Text

from charmtag.core.atomic import atomic_path
from charmtag.core.errors import warn
from charmtag.physics.descriptors import parse_decay
from charmtag.report.names import latex_name
from charmtag.report.plots.figure_index import DOTS_PER_INCH, FORMATS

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
    "legend.fontsize": 10,
    "mathtext.fontset": "dejavusans",
    "savefig.bbox": "standard",
}
# Without a date, the same figure is the same file.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}


@contextmanager
def figure(path: Path, width: float, height: float, title: str) -> Iterator[Figure]:
    """Yield a figure of that size in inches, and save it afterwards in each format."""
    with mpl.rc_context({**mplhep.style.ROOT, **_SMALL_PANELS}):
        canvas = Figure(figsize=(width, height))
        look: dict[str, Any] = {"size": 12, "weight": "bold", "va": "top", "parse_math": False}
        canvas.text(0.12 / width, 1 - 0.1 / height, title, **look)
        yield canvas
        for ending in FORMATS:
            with atomic_path(path.with_suffix(f".{ending}")) as scratch:
                save = partial(canvas.savefig, scratch, dpi=DOTS_PER_INCH, **_SAVING[ending])
                try:
                    save()
                except ValueError:
                    _leave_bad_formulas_as_text(canvas)
                    save()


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
            symbols.append(latex_name(name))
        except ValueError:
            symbols.append(r"\mathrm{" + name.replace("_", r"\_") + "}")
    numbers = [f"({rank})" if rank else "" for rank in ranks]
    return " ".join(
        symbol + number for symbol, number in zip_longest(symbols, numbers, fillvalue="")
    )


def typeset_decay(text: str) -> str:
    decay = parse_decay(text)
    return rf"${typeset([decay.parent])} \to {typeset(decay.daughters)}$"
