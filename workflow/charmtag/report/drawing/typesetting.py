"""Texts that are laid out once, however many panels and file formats show them.

matplotlib's `Text` lays its words out anew for every figure and format, and parses their math each
time. That would take most of the time that a figure needs.
"""

import re
from functools import cache
from typing import Any, NamedTuple, cast

import matplotlib as mpl
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

from charmtag.core.errors import warn
from charmtag.report.drawing.fonts import font_for

_ASCENT = 0.76  # Every line is at least so high, in units of its size, so that lines align.
_DOLLAR = re.compile(r"(?<!\\)\$")
_RAISED_PRIME = re.compile(r"\^(\\prime|\{\\prime\s*\})")


class Piece(NamedTuple):
    """Plain words or one formula. Lengths are in points, and the `outline` starts at the origin."""

    words: str
    font: FontProperties
    is_math: bool
    outline: Path
    width: float
    top: float


class Line(NamedTuple):
    """Pieces in a row. `size` is that of their font."""

    pieces: list[Piece]
    size: float

    @property
    def width(self) -> float:
        return sum(piece.width for piece in self.pieces)

    @property
    def ascent(self) -> float:
        return max([_ASCENT * self.size, *(piece.top for piece in self.pieces)])


class _RememberingParser:
    """matplotlib's own parser forgets all but its last fifty formulas."""

    def __init__(self) -> None:
        self._parser = MathTextParser("path")
        self._parsed: dict[tuple[str, float, int], Any] = {}

    def parse(self, s: str, dpi: float = 72, prop: Any = None, **_: Any) -> Any:
        if (key := (s, dpi, hash(prop))) not in self._parsed:
            self._parsed[key] = self._parser.parse(s, dpi, prop)
        return self._parsed[key]


class Typesetter:
    """Keeps the pieces that it has set, so it serves one style only."""

    def __init__(self) -> None:
        self.parser = _RememberingParser()
        self._piece, self._bar = cache(self._set_piece), cache(self._corners_of_a_bar)
        self.line = cache(self._set_line)

    def _set_line(self, words: str, size: float, weight: str, parse_math: bool) -> Line:
        parts = _DOLLAR.split(words) if parse_math else []
        try:
            if len(parts) % 2:
                texts = (f"${p}$" if k % 2 else p.replace(r"\$", "$") for k, p in enumerate(parts))
                found = [self._piece(t, size, weight, k % 2 > 0) for k, t in enumerate(texts) if t]
                return Line(found, size)
        except ValueError:
            warn(f"the label '{words}' is no valid mathtext, so it is shown as written")
        return Line([self._piece(words, size, weight, False)] if words else [], size)

    def _tracer(self, size: float) -> TextToPath:
        """It works at the font's own size, so that the PDF can use the same parsed formula."""
        tracer = TextToPath()
        tracer.FONT_SCALE, tracer.mathtext_parser = size, cast(Any, self.parser)
        return tracer

    def _corners_of_a_bar(self, size: float, weight: str) -> Any:
        return self._tracer(size).get_text_path(font_for("|", size, weight, False), "|")[0]

    def _set_piece(self, words: str, size: float, weight: str, is_math: bool) -> Piece:
        font, tracer = font_for(words, size, weight, is_math), self._tracer(size)
        if is_math:
            if mpl.rcParams["mathtext.fontset"] != "cm":  # Other fonts' primes stand high already.
                words = _RAISED_PRIME.sub(r"{\\prime}", words)
            corners, codes = tracer.get_text_path(font, words, ismath=True)
            width = self.parser.parse(words, tracer.DPI, font).width
        else:  # Spaces leave no outline, so the place of one more letter tells the width.
            bar = self._bar(size, weight)
            corners, codes = tracer.get_text_path(font, f"{words}|")
            width = corners[-len(bar)][0] - bar[0][0]
            corners, codes = corners[: -len(bar)], codes[: -len(bar)]
        points = np.reshape(corners, (-1, 2))
        top = points[:, 1].max(initial=0)
        return Piece(words, font, is_math, Path(points, codes or None), width, top)
