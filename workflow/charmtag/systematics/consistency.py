"""Whether disjoint parts of the sample agree on the branching fraction."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.estimates import chi2_probability


def consistency(parts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the parts, and their χ² about the weighted mean unless one of them failed."""
    found = {own["group"]: own["branching_fraction"] for own in parts if own["valid"]}
    failed = {own["group"]: own["problem"] for own in parts if not own["valid"]}
    if failed:
        return {"parts": found, "failed": failed}
    values = np.array([own["value"] for own in found.values()])
    variances = np.array([own["stat"] ** 2 + own["mc_stat"] ** 2 for own in found.values()])
    chi2 = float(np.sum((values - np.average(values, weights=1 / variances)) ** 2 / variances))
    ndof = len(values) - 1
    return {"parts": found, "chi2": chi2, "ndof": ndof, "probability": chi2_probability(chi2, ndof)}
