"""The correction for the quantum correlation of neutral D pairs.

A signal with the CP-even fraction F appears against a tag at the relative rate 1 − C (2F − 1).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from charmtag.branching.double_tag import Tag, branching_fraction
from charmtag.core.errors import FitError
from charmtag.results.estimates import Estimate
from charmtag.results.quantity import STATISTICAL


def cp_even_fraction(yields: Mapping[str, Estimate], tags: Mapping[str, Sequence[Tag]]) -> Estimate:
    """Return F from the double tags against `cp_even` and `cp_odd` tags: only odd ones see it."""
    if not all(sum(tag.expected for tag in own) > 0 for own in tags.values()):
        raise FitError("the signal MC has no double tags of a CP tag; add MC")
    rates = [branching_fraction(yields[key], tags[key], 1.0) for key in ("cp_odd", "cp_even")]
    odd, even = (rate["value"] for rate in rates)
    errors = [np.linalg.norm([rate.get(key, 0) for key in STATISTICAL]) for rate in rates]
    if not odd + even > np.linalg.norm(errors):
        raise FitError("the CP tags show no signal; give branching.coherence.cp_even_fraction")
    error = np.hypot(even * errors[0], odd * errors[1]) / (odd + even) ** 2
    return {"value": odd / (odd + even), "stat": float(error)}


def correction(
    tags: Sequence[Tag], coherences: Mapping[str, float], fraction: Estimate
) -> Estimate:
    """Return the factor on the efficiency, averaged over the tags."""
    mean = float(np.average([coherences[t.mode] for t in tags], weights=[t.expected for t in tags]))
    return {
        "value": 1 - mean * (2 * fraction["value"] - 1),
        "stat": abs(2 * mean * fraction["stat"]),
    }
