"""Peaking backgrounds, with their shapes and sizes from MC."""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Array, Table, effective_size, length
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.subsets import passing
from charmtag.yields.settings import Peak, SpectrumSettings
from charmtag.yields.shapes.templates import Grid, Template
from charmtag.yields.spectrum import PeakShape

FEWEST_FOR_A_SHAPE = 10


def weighted_values(settings: SpectrumSettings, table: Table) -> tuple[Array, Array]:
    return parse(settings.variable)(table), table["weight"].astype(float)


def peak_shapes(
    settings: SpectrumSettings, grid: Grid, mc: Mapping[str, Table], mode: str | None
) -> tuple[dict[str, PeakShape], dict[str, int]]:
    """Return the peaks of a mode, and the numbers of MC candidates of those that have too few.

    Those are left out, or flat where they are all the background there is.
    """
    peaks, left_out = {}, {}
    for name, peak in settings.peaking.items():
        if peak.modes is None or mode in peak.modes:
            own = passing(mc[peak.sample], peak.keep)
            # A rough shape will do where the size is known.
            if length(own) < (FEWEST_FOR_A_SHAPE if peak.size == "floating" else 2):
                left_out[name] = length(own)
                if settings.replaces_smooth_background(name):
                    flat = np.full(len(grid.centres), 1 / len(grid.centres))
                    peaks[name] = PeakShape(flat, peak.size, max(own["weight"].sum(), 1.0))
            else:
                shape = Template(grid, *weighted_values(settings, own)).shape()
                # All candidates give the shape, but only the fitted ones a known size.
                fitted = passing(
                    mc[peak.sample], "true" if peak.size == "floating" else settings.keep
                )
                peaks[name] = PeakShape(shape, peak.size, *peak_size(peak, fitted))
    return peaks, left_out


def peak_size(peak: Peak, sample: Table) -> tuple[float, float]:
    """Return the peak's weighted count in `sample`, or its ratio to the signal, with its error."""
    own = passing(sample, peak.keep)
    if not length(own):
        return 0.0, 0.0
    size, variance = own["weight"].sum(), 1 / effective_size(own["weight"])
    if peak.relative_to is not None:
        reference = passing(sample, peak.relative_to)["weight"]
        if not reference.sum() > 0:
            raise InputError(
                f"yields: no MC candidate passes relative_to '{peak.relative_to}'; check it"
            )
        size, variance = size / reference.sum(), variance + 1 / effective_size(reference)
    return float(size), float(size * np.sqrt(variance))
