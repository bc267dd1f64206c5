"""Whether disjoint parts of the sample agree on the branching fraction."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.results.chi2 import chi2_probability

_OF_A_PART = ("stat", "tag_stat", "mc_stat")  # the other errors are common to all parts


def consistency(parts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the parts, and their χ² about the weighted mean unless one of them failed."""
    found = {own["group"]: own["branching_fraction"] for own in parts if own["valid"]}
    failed = {own["group"]: own["problem"] for own in parts if not own["valid"]}
    if failed:
        return {"parts": found, "failed": failed}
    values = np.array([own["value"] for own in found.values()])
    variances = np.array([sum(own.get(k, 0) ** 2 for k in _OF_A_PART) for own in found.values()])
    chi2 = float(np.sum((values - np.average(values, weights=1 / variances)) ** 2 / variances))
    ndof = len(values) - 1
    return {"parts": found, "chi2": chi2, "ndof": ndof, "probability": chi2_probability(chi2, ndof)}
