"""Peaking backgrounds, with their shapes and sizes from MC."""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Table, effective_size, length
from charmtag.core.errors import InputError
from charmtag.formats.subsets import passing
from charmtag.yields.model.assembly import FEWEST_FOR_A_SHAPE
from charmtag.yields.model.fit import Measured
from charmtag.yields.settings import Peak, SpectrumSettings

_FEWEST_FOR_A_ROUGH_TEMPLATE = 2


def peaks_of(settings: SpectrumSettings, mode: str | None) -> dict[str, Peak]:
    """Return the peaks that are components of a tag mode's fit."""
    return {
        name: peak
        for name, peak in settings.peaking.items()
        if (peak.modes is None or mode in peak.modes) and not settings.is_look_alike(name)
    }


def without_mc(peaks: Mapping[str, Peak], mc: Mapping[str, Table]) -> dict[str, int]:
    """Return the numbers of MC candidates of the peaks that have too few for a shape."""
    found = {}
    for name, peak in peaks.items():
        if peak.keep is not None:
            count = length(passing(mc[peak.sample], peak.keep))
            # A rough shape will do where the size is known.
            may_be_rough = peak.has_template and not peak.is_floating
            if count < (_FEWEST_FOR_A_ROUGH_TEMPLATE if may_be_rough else FEWEST_FOR_A_SHAPE):
                found[name] = count
    return found


def peak_size(peak: Peak, sample: Table) -> Measured:
    """Return the peak's weighted count in `sample`, or its ratio to the signal."""
    weights = passing(sample, str(peak.keep))["weight"].astype(float)
    if not weights.sum():
        return Measured(0.0, 0.0)
    size, variance = weights.sum(), 1 / effective_size(weights)
    if peak.relative_to is not None:
        reference = passing(sample, peak.relative_to)["weight"].astype(float)
        if not reference.sum() > 0:
            raise InputError(
                f"yields: no MC candidate passes relative_to '{peak.relative_to}'; check it"
            )
        size, variance = size / reference.sum(), variance + 1 / effective_size(reference)
    return Measured(float(size), float(abs(size) * np.sqrt(variance)))
