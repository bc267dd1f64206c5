"""Whether disjoint parts of the sample agree on the branching fraction."""

from collections.abc import Sequence

import numpy as np

from charmtag.results.chi2 import chi2_probability
from charmtag.results.uncertainties import Consistency, VariationResult

_INDEPENDENT = ("stat", "tag_stat", "mc_stat")  # The other errors are common to all parts.


def consistency(parts: Sequence[VariationResult]) -> Consistency:
    """Return the parts, and their χ² about the weighted mean unless one of them failed."""
    measured = {part.group: part.branching_fraction for part in parts if part.branching_fraction}
    if failed := {part.group: str(part.problem) for part in parts if not part.valid}:
        return Consistency(parts=measured, failed=failed)
    values = np.array([part.value for part in measured.values()])
    weights = np.array([part.statistical_error(_INDEPENDENT) for part in measured.values()]) ** -2
    chi2 = float(weights @ (values - np.average(values, weights=weights)) ** 2)
    ndof = len(measured) - 1
    return Consistency(
        parts=measured, chi2=chi2, ndof=ndof, probability=chi2_probability(chi2, ndof)
    )
