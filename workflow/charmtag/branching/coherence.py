"""The correction for the quantum correlation of neutral D pairs.

A signal with the CP-even fraction F appears against a tag at the relative rate 1 − C (2F − 1).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from charmtag.branching.double_tag import branching_fraction
from charmtag.core.errors import FitError
from charmtag.results.branching_fraction import Tag
from charmtag.results.quantity import Quantity


def cp_even_fraction(yields: Mapping[str, Quantity], tags: Mapping[str, Sequence[Tag]]) -> Quantity:
    """Return F from the double-tag `yields` against the `tags` under "cp_even" and "cp_odd".

    The two mesons have opposite CP, so the signal's CP-even part appears against the odd tags.
    """
    if not all(sum(tag.expected for tag in same_cp) > 0 for same_cp in tags.values()):
        raise FitError("the signal MC has no double tags of a CP tag; add MC")
    rates = [branching_fraction(yields[key], tags[key], 1.0) for key in ("cp_odd", "cp_even")]
    odd, even = (rate.value for rate in rates)
    errors = [rate.statistical_error() for rate in rates]
    if not odd + even > np.linalg.norm(errors):
        raise FitError("the CP tags show no signal; give branching.coherence.cp_even_fraction")
    error = np.hypot(even * errors[0], odd * errors[1]) / (odd + even) ** 2
    return Quantity(odd / (odd + even), stat=error)


def correction(
    tags: Sequence[Tag], coherences: Mapping[str, float], fraction: Quantity
) -> Quantity:
    """Return the factor on the efficiency, given each tag mode's C and the signal's F."""
    mean = float(np.average([coherences[t.mode] for t in tags], weights=[t.expected for t in tags]))
    return Quantity(1 - mean * (2 * fraction.value - 1), stat=abs(2 * mean * fraction.error()))
