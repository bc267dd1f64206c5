"""Finding an installed font for the letters that a style's own font lacks, such as Chinese ones."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from matplotlib import font_manager

from charmtag.core.errors import warn


def _lacking(path: str, letters: Iterable[str]) -> frozenset[str]:
    font = font_manager.get_font(path)
    return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))


@cache
def _add_new_fonts() -> None:
    """matplotlib lists the system's fonts only once, and misses those that are installed later."""
    known = {entry.fname for entry in font_manager.fontManager.ttflist}
    for path in sorted({*font_manager.findSystemFonts()} - known):
        with suppress(OSError, RuntimeError):
            font_manager.fontManager.addfont(path)


def _listed_family_with(letters: frozenset[str]) -> str | None:
    entries = sorted(font_manager.fontManager.ttflist, key=lambda e: ("Sans" not in e.name, e.name))
    for entry in entries:
        with suppress(OSError, RuntimeError):
            # The font Last Resort has a box for every letter.
            if "Last Resort" not in entry.name and not _lacking(entry.fname, letters):
                return entry.name
    return None


@cache
def _family_with(letters: frozenset[str]) -> str | None:
    if family := _listed_family_with(letters):
        return family
    _add_new_fonts()
    return _listed_family_with(letters)


class _WarnOnce:
    has_warned = False

    def __call__(self, label: str) -> None:
        if not self.has_warned:
            warn(
                f"no installed font has the letters of the label '{label}', so figures show boxes "
                "for such letters; install one (for Chinese: Noto Sans CJK), and draw them again"
            )
        self.has_warned = True


_warn_of_boxes = _WarnOnce()


@cache
def check_family(named: str) -> None:
    """Warn if the style's font is not installed. `named` is how the user asked for it."""
    font = font_manager.FontProperties()
    with suppress(ValueError):
        font_manager.findfont(font, fallback_to_default=False)
        return
    _add_new_fonts()
    try:
        font_manager.findfont(font, fallback_to_default=False)
    except ValueError:
        warn(f"no font is installed for '{named}', so DejaVu Sans stands in; install or change it")


def font_for(words: str, size: float, weight: str, is_math: bool) -> font_manager.FontProperties:
    """Return the style's font, or one that has these letters. Warn once if there is none."""
    font = font_manager.FontProperties(size=size, weight=weight)
    if words.isascii():
        return font
    if not (letters := _lacking(font_manager.findfont(font), filter(str.isprintable, words))):
        return font
    if (family := _family_with(letters)) is None:
        _warn_of_boxes(words)
    else:  # mathtext reads only the first font
        font.set_family([family] if is_math else [*font.get_family(), family])
    return font


@contextmanager
def without_font_warnings() -> Iterator[None]:
    """matplotlib would warn for each missing letter, and each time that it misses a font."""
    loggers = [logging.getLogger(f"matplotlib.{name}") for name in ("mathtext", "font_manager")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
