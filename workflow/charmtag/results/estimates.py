"""Numbers with errors, and their comparison with the values that were generated."""

from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Array

# Keys: value, and whichever apply of the statistical errors, syst and generated.
Estimate = dict[str, float]


def weighted_sum(factors: Sequence[float] | Array, terms: Sequence[Estimate]) -> Estimate:
    """Add up independent estimates; each kind of error adds in quadrature."""
    total = {"value": float(np.dot(factors, [term["value"] for term in terms]))}
    for key in terms[0].keys() - {"value"}:
        total[key] = float(np.linalg.norm(np.multiply(factors, [term[key] for term in terms])))
    return dict(sorted(total.items(), reverse=True))
