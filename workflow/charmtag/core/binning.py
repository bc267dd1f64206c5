"""Bins whose width is a round number."""

import numpy as np

from charmtag.core.arrays import Array

_ROUND = (1, 2, 2.5, 4, 5)
_LEEWAY = 1.6  # the factor by which the number of bins may differ from the wanted one


def _awkwardness(width: float) -> int:
    """Return 0 for a round number, and else its significant digits."""
    mantissa = float(f"{width:.7e}".partition("e")[0])
    return 0 if mantissa in _ROUND else len(f"{mantissa:.7f}".replace(".", "").rstrip("0"))


def round_bins(low: float, high: float, about: int) -> int:
    """Return the number of bins, near `about`, that divides a range into the roundest widths.

    >>> round_bins(1.87, 2.06, 48)  # of 5 MeV
    38
    """
    counts = range(int(np.ceil(about / _LEEWAY)), int(about * _LEEWAY) + 1)
    return min(counts, key=lambda n: (_awkwardness((high - low) / n), abs(np.log(n / about))))


def round_edges(low: float, high: float, about: int) -> Array:
    """Return the edges of `about` so many bins that cover a range, at multiples of a round width.

    >>> round_edges(0.13, 0.92, 4).tolist()
    [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]
    """
    wanted = (high - low) / about
    widths = np.array([*_ROUND, 10]) * 10 ** np.floor(np.log10(wanted))
    width = widths[np.abs(np.log(widths / wanted)).argmin()]
    multiples = np.arange(np.floor(low / width), np.ceil(high / width) + 1)
    return np.round(width * multiples, 2 - int(np.floor(np.log10(width))))
